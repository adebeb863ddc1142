//! C literals.

/// Text as a C string literal.
pub fn c_string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '?' => format!("\\{c}"),
        c if c.is_ascii_control() => format!("\\{:03o}", c as u32),
        c => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
