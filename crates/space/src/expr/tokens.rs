//! Python's words, numbers and strings.

use winnow::ascii::{digit1, multispace0};
use winnow::combinator::{alt, delimited, not, opt, preceded, terminated};
use winnow::prelude::*;
use winnow::token::{one_of, take_till, take_while};

use super::Value;

const KEYWORDS: &[&str] = &["and", "else", "for", "if", "not", "or"];

fn in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Takes `text` from the input, if it comes next as a whole token.
pub fn eat(input: &mut &str, text: &str) -> bool {
    let Some(rest) = input.trim_start().strip_prefix(text) else { return false };
    let whole = !(text.ends_with(in_word) && rest.starts_with(in_word));
    if whole {
        *input = rest;
    }
    whole
}

/// A name, with the `math.` that Python would want before a function dropped.
pub fn name<'a>(input: &mut &'a str) -> winnow::Result<&'a str> {
    let word = (one_of(|c: char| c.is_alphabetic() || c == '_'), take_while(0.., in_word)).take();
    preceded((multispace0, opt("math.")), word.verify(|word: &str| !KEYWORDS.contains(&word)))
        .parse_next(input)
}

pub fn literal(input: &mut &str) -> winnow::Result<Value> {
    let quoted = |quote| delimited(quote, take_till(0.., [quote, '\\']), quote).map(Value::from);
    let number =
        terminated(alt((radix("0x", 16), radix("0o", 8), radix("0b", 2), decimal)), not(one_of(in_word)));
    preceded(multispace0, alt((number, quoted('\''), quoted('"')))).parse_next(input)
}

fn radix(prefix: &'static str, base: u32) -> impl FnMut(&mut &str) -> winnow::Result<Value> {
    move |input| {
        preceded(winnow::ascii::Caseless(prefix), take_while(1.., in_word))
            .verify_map(|digits: &str| i128::from_str_radix(&digits.replace('_', ""), base).ok())
            .map(Value::Int)
            .parse_next(input)
    }
}

fn decimal(input: &mut &str) -> winnow::Result<Value> {
    let digits = || (digit1, take_while(0.., ('0'..='9', '_')));
    let mantissa = alt(((digits(), opt(('.', opt(digits())))).void(), ('.', digits()).void()));
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1);
    (mantissa, opt(exponent))
        .take()
        .verify_map(|text: &str| match text.replace('_', "") {
            text if text.contains(['.', 'e', 'E']) => text.parse().ok().map(Value::Float),
            text => text.parse().ok().map(Value::Int),
        })
        .parse_next(input)
}
