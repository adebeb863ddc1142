//! Tokens become a tree. Names are resolved and expressions are typed on the way.

mod declarations;
mod expressions;
mod limits;
mod records;
mod specifiers;
mod statements;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use clpace_base::error::excerpt;

use super::macros::Fault;
use super::preprocess::Preprocessed;
use super::tokens::{self, Kind, Token};
use super::{Expr, Item, Location, Number, Stmt, Type, Unit, VariableId};

type Parsed<T> = Result<T, Fault>;

#[derive(Clone)]
enum Meaning {
    Variable(VariableId),
    Type(Type),
    /// An enumerator, with its value where that is plain.
    Enumerator(Option<i128>),
}

#[derive(Default)]
struct Scope {
    names: HashMap<Arc<str>, Meaning>,
    records: HashMap<Arc<str>, usize>,
}

struct Parser {
    /// The last is the end.
    tokens: Vec<Token>,
    next: usize,
    /// How far the parser has recursed.
    depth: usize,
    /// Of the tallest tree that the innermost [`Self::nested`] has read.
    height: usize,
    /// The source's words that a tag of ours could collide with.
    taken_tags: HashSet<Arc<str>>,
    /// The type of a literal such as `0.5`.
    plain_float: Number,
    /// The file's own first.
    scopes: Vec<Scope>,
    /// The parameters' types and the result of each function, which may be overloaded.
    functions: HashMap<Arc<str>, Vec<(Vec<Type>, Type)>>,
    /// Structs and enums that were defined within the declaration or statement being read.
    definitions: Vec<Stmt>,
    unit: Unit,
}

pub fn unit(Preprocessed { tokens, files }: Preprocessed, options: &str) -> clpace_base::error::Result<Unit> {
    let mut parser = Parser::new(tokens, Location::default());
    if options.split_whitespace().any(|it| it == "-cl-single-precision-constant") {
        parser.plain_float = Number::Float;
    }
    while parser.peek().kind != Kind::End {
        parser.nested(Parser::item).map_err(|(at, message)| at.place(&files).error(message))?;
    }
    Ok(Unit { files, ..parser.unit })
}

pub fn lone_expression(tokens: Vec<Token>, at: Location) -> Parsed<Expr> {
    let mut parser = Parser::new(tokens, at);
    let expr = parser.expression()?;
    if parser.peek().kind == Kind::End { Ok(expr) } else { Err(parser.unexpected("the end of the line")) }
}

impl Parser {
    fn new(mut tokens: Vec<Token>, at: Location) -> Self {
        tokens.push(Token::new(Kind::End, "", tokens.last().map_or(at, |last| last.at)));
        let scopes = vec![Scope::default()];
        Self {
            taken_tags: records::taken_tags(&tokens),
            tokens,
            next: 0,
            depth: 0,
            height: 0,
            plain_float: Number::Double,
            scopes,
            functions: HashMap::new(),
            definitions: Vec::new(),
            unit: Unit::default(),
        }
    }

    fn item(&mut self) -> Parsed<()> {
        let mut declared = Vec::new();
        if self.peek().kind == Kind::Pragma {
            declared.push(Stmt::Remark(self.take().text));
        } else if !self.eat(";") {
            self.declaration(&mut declared)?;
        }
        self.unit.items.extend(declared.into_iter().map(Item::Declaration));
        Ok(())
    }

    fn ahead(&self, by: usize) -> &Token {
        &self.tokens[(self.next + by).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &Token {
        self.ahead(0)
    }

    fn take(&mut self) -> Token {
        let token = self.peek().clone();
        self.next = (self.next + 1).min(self.tokens.len() - 1);
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek().is(text);
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    fn word(&mut self) -> Parsed<Arc<str>> {
        if self.peek().kind == Kind::Word { Ok(self.take().text) } else { Err(self.unexpected("a name")) }
    }

    fn unexpected(&self, wanted: &str) -> Fault {
        let found = match self.peek() {
            Token { kind: Kind::End, .. } => "the end".into(),
            token => format!("`{}`", excerpt(&token.text)),
        };
        (self.peek().at, format!("expected {wanted}, found {found}"))
    }

    /// The text from the token at `start` to the end of the brackets that open next.
    fn bracketed_text(&mut self, start: usize) -> Parsed<Arc<str>> {
        self.expect("(")?;
        let mut open = 1;
        while open > 0 {
            if self.peek().kind == Kind::End {
                return Err(self.unexpected("`)`"));
            }
            let token = self.take();
            open += i32::from(token.is("(")) - i32::from(token.is(")"));
        }
        Ok(tokens::spell(&self.tokens[start..self.next]).into())
    }

    fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.scopes.push(Scope::default());
        let outcome = read(self);
        self.scopes.pop();
        outcome
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the file's own scope is never left")
    }

    fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.scopes.iter().rev().find_map(|scope| scope.names.get(name))
    }
}
