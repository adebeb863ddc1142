//! Kernel files that are wrapped as C++ raw strings, so that a host program can `#include` them.

use clpace_base::error::{Place, Result};

/// The text with spaces in the place of each `R"(` and `)"`, so that lines and columns stay as they are. Text that
/// does not start with a raw string is left alone.
pub fn unwrapped(mut text: String, file: &Place) -> Result<String> {
    let mut at = after_comments(&text, 0);
    while let Some(rest) = text[at..].strip_prefix("R\"") {
        let delimiter = rest.split('(').next().unwrap_or_default();
        let (closing, start) = (format!("){delimiter}\""), at + "R\"(".len() + delimiter.len());
        let length = text.get(start..).and_then(|body| body.find(&closing));
        let Some(length) = length.filter(|_| !delimiter.contains(char::is_whitespace)) else {
            let line = text[..at].matches('\n').count() + 1;
            let error = file.at_line(line).error("the raw string that starts here has no end");
            return Err(error.fix("wrap the kernels between `R\"(` and `)\"`, or remove the wrapping"));
        };
        let end = start + length + closing.len();
        for mark in [at..start, start + length..end] {
            text.replace_range(mark.clone(), &" ".repeat(mark.len()));
        }
        at = after_comments(&text, end);
    }
    Ok(text)
}

fn after_comments(text: &str, start: usize) -> usize {
    let mut rest = text[start..].trim_start();
    while let Some((_, end)) = [("//", "\n"), ("/*", "*/")].iter().find(|it| rest.starts_with(it.0)) {
        rest = rest[2..].split_once(end).map_or("", |(_, after)| after.trim_start());
    }
    text.len() - rest.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(clpace_testing::seeded())]
        #[test]
        fn every_line_keeps_its_place(text in r#"(R"\(|\)"|R"é\(|\)é"|R"|//|/\*|\*/|\n| |x){0,12}"#) {
            if let Ok(plain) = unwrapped(text.clone(), &Place::default()) {
                assert!(plain.lines().map(str::len).eq(text.lines().map(str::len)));
            }
        }
    }
}
