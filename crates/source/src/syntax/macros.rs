//! Defining and expanding macros.

use std::collections::HashMap;
use std::sync::Arc;

use clpace_base::error::excerpt;

use super::tokens::{self, Kind, Token};
use super::{Location, MOST_DEPTH, MOST_TOKENS};

/// Tokens that all expansions together may read and make. Most never reach the output.
const MOST_WORK: usize = 4 * MOST_TOKENS;

/// What is wrong, and where.
pub type Fault = (Location, String);

struct Macro {
    /// The position of each. `None` for a macro that takes no brackets.
    parameters: Option<HashMap<Arc<str>, usize>>,
    is_variadic: bool,
    body: Vec<Token>,
}

#[derive(Default)]
pub struct Macros {
    defined: HashMap<Arc<str>, Arc<Macro>>,
    /// Those whose expansion is being read.
    active: Vec<Arc<str>>,
    depth: usize,
    /// Counted against [`MOST_WORK`].
    work: usize,
}

/// What is left to read, the next last. `None` marks where the innermost active macro ends.
type Pending = Vec<Option<Token>>;

impl Macros {
    pub fn has(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    /// `line` is what follows `#define`.
    pub fn define(&mut self, line: &[Token]) -> Option<()> {
        let (name, mut body) = line.split_first()?;
        let (mut parameters, mut is_variadic) = (None, false);
        if body.first().is_some_and(|it| it.is("(") && !it.follows_space) {
            let close = body.iter().position(|it| it.is(")"))?;
            let mut names: Vec<_> =
                body[..close].iter().filter(|it| it.kind == Kind::Word).map(|it| it.text.clone()).collect();
            is_variadic = body[close - 1].is("...");
            if is_variadic && body[close - 2].kind != Kind::Word {
                names.push("__VA_ARGS__".into());
            }
            let count = names.len();
            let positions: HashMap<_, _> = names.into_iter().zip(0..).collect();
            if positions.len() < count {
                return None;
            }
            (parameters, body) = (Some(positions), &body[close + 1..]);
        }
        self.defined.insert(name.text.clone(), Macro { parameters, is_variadic, body: body.to_vec() }.into());
        Some(())
    }

    pub fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, Fault> {
        let (mut pending, mut output): (Pending, _) =
            (tokens.into_iter().rev().map(Some).collect(), Vec::new());
        while let Some(token) = self.next(&mut pending) {
            let is_call = || pending.iter().rev().flatten().next().is_some_and(|it| it.is("("));
            match self.defined.get(&token.text).cloned() {
                Some(it) if !token.is_final && (it.parameters.is_none() || is_call()) => {
                    let body = self.replace(&token, &it, &mut pending)?;
                    if output.len() > MOST_TOKENS || self.active.len() == MOST_DEPTH {
                        return Err(past_the_limit(&token));
                    }
                    self.active.push(token.text);
                    pending.push(None);
                    pending.extend(body.into_iter().rev().map(|it| Some(Token { at: token.at, ..it })));
                }
                None if token.is("__LINE__") => {
                    output.push(Token::new(Kind::Number, &token.at.line.to_string(), token.at))
                }
                _ => output.push(token),
            }
        }
        Ok(output)
    }

    fn next(&mut self, pending: &mut Pending) -> Option<Token> {
        loop {
            match pending.pop()? {
                Some(token) => {
                    return Some(Token {
                        is_final: token.is_final || self.active.contains(&token.text),
                        ..token
                    });
                }
                None => self.active.pop(),
            };
        }
    }

    /// Takes the call's arguments from `pending`.
    fn arguments(
        &mut self,
        name: &Token,
        it: &Macro,
        pending: &mut Pending,
    ) -> Result<Vec<Vec<Token>>, Fault> {
        let Some(parameters) = &it.parameters else { return Ok(Vec::new()) };
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        self.next(pending);
        loop {
            let token = self
                .next(pending)
                .ok_or_else(|| (name.at, format!("the call of `{}` has no `)`", name.text)))?;
            let takes_the_rest = it.is_variadic && arguments.len() + 1 == parameters.len();
            match &*token.text {
                ")" if depth == 0 => break,
                "," if depth == 0 && !takes_the_rest => arguments.push(std::mem::take(&mut current)),
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    current.push(token);
                }
            }
            self.count_work(name, 1)?;
        }
        if !parameters.is_empty() || !current.is_empty() {
            arguments.push(current);
        }
        if it.is_variadic && arguments.len() + 1 == parameters.len() {
            arguments.push(Vec::new());
        }
        if arguments.len() != parameters.len() {
            return Err((name.at, format!("`{}` takes {} argument(s)", name.text, parameters.len())));
        }
        Ok(arguments)
    }

    fn replace(&mut self, name: &Token, it: &Macro, pending: &mut Pending) -> Result<Vec<Token>, Fault> {
        let arguments = self.arguments(name, it, pending)?;
        self.count_work(name, 1)?;
        let argument = |token: &Token| Some(&arguments[*it.parameters.as_ref()?.get(&token.text)?]);
        let (mut output, mut body) = (Vec::<Token>::new(), it.body.iter().peekable());
        let (mut pastes, mut left_is_empty) = (false, false);
        while let Some(token) = body.next() {
            if token.is("##") {
                self.count_work(name, 1)?;
                pastes = true;
                continue;
            }
            let quoted = if token.is("#") { body.peek().and_then(|next| argument(next)) } else { None };
            let is_pasted = pastes || body.peek().is_some_and(|next| next.is("##"));
            let mut piece = match (quoted, argument(token)) {
                (Some(quoted), _) => {
                    body.next();
                    vec![Token::new(Kind::Quoted, &format!("{:?}", tokens::spell(quoted)), token.at)]
                }
                (None, Some(raw)) if is_pasted => raw.clone(),
                (None, Some(raw)) => self.expand_argument(name, raw)?,
                (None, None) => vec![token.clone()],
            };
            if let Some(first) = piece.first_mut() {
                first.follows_space = token.follows_space;
            }
            let is_empty = piece.is_empty();
            if pastes
                && !left_is_empty
                && let Some(left) = output.pop_if(|left| !is_empty || left.is(","))
                && !is_empty
            {
                // `, ## __VA_ARGS__` drops its comma before no arguments, and otherwise lexes as two tokens.
                let mut joined = tokens::lines(&format!("{}{}", left.text, piece[0].text), 0).concat();
                if let Some(first) = joined.first_mut() {
                    first.follows_space = left.follows_space;
                }
                piece.splice(..1, joined);
            }
            (left_is_empty, pastes) = (is_empty && (!pastes || left_is_empty), false);
            self.count_work(name, piece.iter().map(|it| tokens::weight(&it.text)).sum())?;
            output.append(&mut piece);
            if output.len() > MOST_TOKENS {
                return Err(past_the_limit(name));
            }
        }
        Ok(output)
    }

    fn count_work(&mut self, name: &Token, tokens: usize) -> Result<(), Fault> {
        self.work += tokens.max(1);
        if self.work > MOST_WORK { Err(past_the_limit(name)) } else { Ok(()) }
    }

    fn expand_argument(&mut self, name: &Token, argument: &[Token]) -> Result<Vec<Token>, Fault> {
        if self.depth == MOST_DEPTH {
            return Err((name.at, format!("macro calls nest deeper than the limit of {MOST_DEPTH}")));
        }
        self.count_work(name, argument.len())?;
        self.depth += 1;
        let expanded = self.expand(argument.to_vec());
        self.depth -= 1;
        expanded
    }
}

fn past_the_limit(name: &Token) -> Fault {
    (name.at, format!("`{}` expands past the limit", excerpt(&name.text)))
}
