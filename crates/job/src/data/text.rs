//! Telling text from raw elements, whatever the file is called.

use std::collections::HashSet;

use clpace_source::types::Layout;

/// How much of a file is looked at.
pub const SAMPLE_BYTES: u64 = 1 << 16;
/// One value over and over has at most this many different bytes, and all may be letters: 0.54f is `q=\n?`.
const BYTES_OF_A_CONSTANT: usize = 8;

/// Whether a file that begins with `start` is text that would be misread as elements of `layout`.
///
/// Words are fit data for a buffer of bytes. In a file that is `named_raw`, as a capture's are, so is any
/// text, and words may also be packed into wider integers.
pub fn would_be_misread(start: &[u8], layout: &Layout, named_raw: bool) -> bool {
    let takes_bytes = layout.fields.iter().all(|it| it.scalar.size == 1);
    if takes_bytes && named_raw {
        return false;
    }
    let text = encoding_rs::UTF_8.decode(start).0;
    if !is_printable(&text) {
        return false;
    }
    let words: Vec<&str> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
    let is_divided = text.contains(is_separator);
    if 2 * words.iter().filter(|word| is_number(word)).count() > words.len() {
        return is_divided || !named_raw;
    }
    let takes_floats = layout.fields.iter().any(|it| it.scalar.is_float());
    let takes_words = takes_bytes || named_raw && !takes_floats;
    !takes_words && is_divided && start.iter().collect::<HashSet<_>>().len() > BYTES_OF_A_CONSTANT
}

/// A few characters may be in an encoding other than UTF-8 or UTF-16.
fn is_printable(text: &str) -> bool {
    let has_controls = text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace());
    let (all, ascii) = (text.chars().count(), text.chars().filter(char::is_ascii).count());
    let undecoded = text.matches(char::REPLACEMENT_CHARACTER).count();
    !has_controls && 2 * ascii > all && 10 * undecoded < all
}

fn is_separator(c: char) -> bool {
    c.is_ascii_whitespace() || ",;|[]\"".contains(c)
}

fn is_number(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn misread(bytes: &[u8], type_name: &str, named_raw: bool) -> bool {
        would_be_misread(bytes, &Layout::builtin(type_name).unwrap(), named_raw)
    }

    #[test]
    fn text_is_no_array_of_numbers_but_may_be_one_of_bytes() {
        let utf16: Vec<u8> = "\u{feff}1.5\r\n2.5\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for numbers in [&b"1 2\n"[..], b"[1.0,1.0]", b"Temperature in \xb0C\n1\n2\n3\n4\n", &utf16] {
            assert!(misread(numbers, "float", true) && misread(numbers, "int", true));
            assert!(misread(numbers, "uchar", false) && !misread(numbers, "uchar", true));
        }
        let words = b">sequence one\nGATTACA\n";
        assert!(misread(words, "float", true) && misread(words, "uint", false));
        assert!(!misread(words, "char", false) && !misread(words, "uint", true));
    }

    #[test]
    fn a_constant_whose_bytes_are_letters_is_raw() {
        for hundredths in 0..100_000u32 {
            let bytes = (hundredths as f32 / 100.0).to_le_bytes().repeat(16);
            assert!(!misread(&bytes, "float", false), "{hundredths}");
        }
    }

    proptest! {
        #![proptest_config(clpace_testing::seeded())]

        #[test]
        fn floats_are_raw_and_their_text_is_not(floats in prop::collection::vec(-100.0..100f32, 2..40)) {
            let raw: Vec<u8> = floats.iter().flat_map(|it| it.to_le_bytes()).collect();
            let text: String = floats.iter().map(|it| format!("{it:e}\n")).collect();
            prop_assert!(!misread(&raw, "float", false) && misread(text.as_bytes(), "float", true));
        }
    }
}
