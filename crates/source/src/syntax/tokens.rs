//! Text as lines of preprocessing tokens.

use std::sync::Arc;

use super::{Location, MOST_TOKENS};

/// Against the limit on tokens, so many bytes of text count as one more.
const BYTES_PER_TOKEN: usize = 16;

/// The longest first.
const PUNCTUATORS: [&str; 23] = [
    "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "*=", "/=", "%=",
    "+=", "-=", "&=", "^=", "|=", "##",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// A string or a character, with its quotes.
    Quoted,
    Punctuator,
    /// A whole `#pragma` line.
    Pragma,
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Arc<str>,
    pub at: Location,
    pub follows_space: bool,
    /// It names a macro within that macro's own expansion, and so is never expanded.
    pub is_final: bool,
}

impl Token {
    pub fn new(kind: Kind, text: &str, at: Location) -> Self {
        Self { kind, text: text.into(), at, follows_space: true, is_final: false }
    }

    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }
}

/// How many tokens a text counts as, so that long tokens and comments are limited too.
pub fn weight(text: &str) -> usize {
    1 + text.len() / BYTES_PER_TOKEN
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The tokens' text, spaced as it was.
pub fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        let would_join = text.ends_with(is_in_word) && token.text.starts_with(is_in_word);
        if would_join || token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text += &token.text;
    }
    text
}

/// The logical lines that have any tokens. It stops at the first token past the limit.
pub fn lines(text: &str, file: u32) -> Vec<Vec<Token>> {
    let (joined, line_starts) = join_continued_lines(text);
    let (mut lines, mut line, mut start, mut follows_space) = (Vec::new(), Vec::new(), 0, true);
    let mut count = 0;
    while let Some(first) = joined[start..].chars().next()
        && count <= MOST_TOKENS
    {
        let rest = &joined[start..];
        let (kind, len) = match first {
            '/' if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
            '/' if rest.starts_with("/*") => (None, rest[2..].find("*/").map_or(rest.len(), |end| end + 4)),
            _ if first.is_whitespace() || ['\0', '\u{feff}'].contains(&first) => (None, first.len_utf8()),
            _ => {
                let (kind, len) = token_at(rest, first);
                (Some(kind), len)
            }
        };
        if let Some(kind) = kind {
            count += 1;
            let at = Location { file, line: line_starts.partition_point(|&it| it <= start) as u32 };
            line.push(Token { follows_space, ..Token::new(kind, &rest[..len], at) });
        } else if first == '\n' && !line.is_empty() {
            lines.push(std::mem::take(&mut line));
        }
        follows_space = kind.is_none();
        start += len;
    }
    if !line.is_empty() {
        lines.push(line);
    }
    lines
}

/// Also gives where each of the text's own lines starts in the result.
fn join_continued_lines(text: &str) -> (String, Vec<usize>) {
    let (mut joined, mut starts) = (String::with_capacity(text.len()), Vec::new());
    for line in text.lines().flat_map(|line| line.split('\r')) {
        starts.push(joined.len());
        match line.trim_end().strip_suffix('\\') {
            Some(continued) => joined += continued,
            None => joined.extend([line, "\n"]),
        }
    }
    (joined, starts)
}

fn token_at(rest: &str, first: char) -> (Kind, usize) {
    if first.is_ascii_digit() || first == '.' && rest[1..].starts_with(|c: char| c.is_ascii_digit()) {
        let ends = |&(at, c): &(usize, char)| {
            !(is_in_word(c) || c == '.' || "+-".contains(c) && rest[..at].ends_with(['e', 'E', 'p', 'P']))
        };
        return (Kind::Number, rest.char_indices().find(ends).map_or(rest.len(), |(at, _)| at));
    }
    if is_in_word(first) {
        return (Kind::Word, rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
    }
    if first == '"' || first == '\'' {
        let mut is_escaped = false;
        for (at, c) in rest.char_indices().skip(1) {
            if c == '\n' {
                return (Kind::Punctuator, at);
            }
            if c == first && !is_escaped {
                return (Kind::Quoted, at + 1);
            }
            is_escaped = c == '\\' && !is_escaped;
        }
        return (Kind::Punctuator, rest.len());
    }
    (
        Kind::Punctuator,
        PUNCTUATORS.iter().find(|it| rest.starts_with(**it)).map_or(first.len_utf8(), |it| it.len()),
    )
}

/// The value of an integer or a character, and its suffix in lower case.
pub fn integer(text: &str) -> Option<(i128, String)> {
    if let Some(character) = text.strip_prefix('\'') {
        let value = match character.strip_suffix('\'')?.as_bytes() {
            [only] => (*only).into(),
            [b'\\', b'n'] => 10,
            [b'\\', b't'] => 9,
            [b'\\', b'r'] => 13,
            [b'\\', b'0'] => 0,
            [b'\\', quoted @ (b'\\' | b'\'' | b'"')] => (*quoted).into(),
            _ => return None,
        };
        return Some((value, String::new()));
    }
    let lower = text.to_ascii_lowercase();
    let digits = lower.trim_end_matches(['u', 'l']);
    let value = match (digits.strip_prefix("0x"), digits.strip_prefix("0b")) {
        (Some(hexadecimal), _) => u64::from_str_radix(hexadecimal, 16),
        (_, Some(binary)) => u64::from_str_radix(binary, 2),
        _ => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    Some((value.ok()?.into(), lower[digits.len()..].to_owned()))
}
