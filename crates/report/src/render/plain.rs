//! Making a user's text harmless.

/// Without control characters, with which a name in a file could drive the terminal.
pub fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}
