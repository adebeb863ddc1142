//! Python's expression grammar, from the loosest operator to the tightest.

use winnow::Parser as _;
use winnow::combinator::opt;

use super::Value;
use super::functions::FUNCTIONS;
use super::operators::{Binary, Comparison, Unary};
use super::tokens;
use super::tree::Tree;
use clpace_base::error::{excerpt, suggest};
use clpace_base::limits;

type Parsed = Result<Tree, String>;

/// Binary operators by rising precedence. A symbol precedes those that it starts with.
const PRECEDENCE: &[&[(&str, Binary)]] = &[
    &[("|", Binary::BitOr)],
    &[("^", Binary::BitXor)],
    &[("&", Binary::BitAnd)],
    &[("<<", Binary::ShiftLeft), (">>", Binary::ShiftRight)],
    &[("+", Binary::Add), ("-", Binary::Subtract)],
    &[("*", Binary::Multiply), ("//", Binary::FloorDivide), ("/", Binary::Divide), ("%", Binary::Modulo)],
];

const COMPARISONS: &[(&str, Comparison)] = &[
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
    ("in", Comparison::In),
    ("not", Comparison::NotIn),
];

const SIGNS: &[(&str, Unary)] = &[("-", Unary::Negate), ("+", Unary::Plus), ("~", Unary::Invert)];

pub fn parse(text: &str) -> Parsed {
    if text.len() > limits::EXPRESSION_BYTES {
        return Err(format!("longer than the limit of {} bytes", limits::EXPRESSION_BYTES));
    }
    let mut parser = Parser { rest: text, depth: 0 };
    let tree = parser.expression()?;
    if parser.rest.trim().is_empty() { Ok(tree) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        tokens::eat(&mut self.rest, token)
    }

    fn eat_any<T: Copy>(&mut self, tokens: &[(&str, T)]) -> Option<T> {
        tokens.iter().find(|(token, _)| self.eat(token)).map(|&(_, meaning)| meaning)
    }

    fn require(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn name(&mut self) -> Option<&'a str> {
        opt(tokens::name).parse_next(&mut self.rest).ok().flatten()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest if rest.starts_with(['&', '|', '!', '?']) => {
                "the syntax is Python's: write `and`, `or`, `not` and `a if test else b`".into()
            }
            rest => format!("expected {what} at `{}`", excerpt(rest)),
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth == limits::EXPRESSION_DEPTH {
            return Err(format!("nested deeper than the limit of {} levels", limits::EXPRESSION_DEPTH));
        }
        self.depth += 1;
        let tree = parse(self);
        self.depth -= 1;
        tree
    }

    fn expression(&mut self) -> Parsed {
        self.nested(|parser| {
            let value = parser.or()?;
            if !parser.eat("if") {
                return Ok(value);
            }
            let test = parser.or()?;
            parser.require("else")?;
            Ok(Tree::Conditional(Box::new([test, value, parser.expression()?])))
        })
    }

    fn joined(
        &mut self,
        word: &str,
        operand: fn(&mut Self) -> Parsed,
        join: fn(Vec<Tree>) -> Tree,
    ) -> Parsed {
        let mut operands = vec![operand(self)?];
        while self.eat(word) {
            operands.push(operand(self)?);
        }
        Ok(if operands.len() == 1 { operands.remove(0) } else { join(operands) })
    }

    fn or(&mut self) -> Parsed {
        self.joined("or", |parser| parser.joined("and", Self::not, Tree::And), Tree::Or)
    }

    fn not(&mut self) -> Parsed {
        if self.eat("not") {
            return Ok(Tree::Unary(Unary::Not, Box::new(self.nested(Self::not)?)));
        }
        let first = self.binary(0)?;
        let mut rest = Vec::new();
        while let Some(comparison) = self.eat_any(COMPARISONS) {
            if comparison == Comparison::NotIn {
                self.require("in")?;
            }
            rest.push((comparison, self.binary(0)?));
        }
        Ok(if rest.is_empty() { first } else { Tree::Compare(Box::new(first), rest) })
    }

    fn binary(&mut self, level: usize) -> Parsed {
        let Some(operators) = PRECEDENCE.get(level) else { return self.signed() };
        let first = self.binary(level + 1)?;
        let mut rest = Vec::new();
        while let Some(operator) = self.eat_any(operators) {
            rest.push((operator, self.binary(level + 1)?));
        }
        Ok(chain(first, rest))
    }

    fn signed(&mut self) -> Parsed {
        if let Some(sign) = self.eat_any(SIGNS) {
            return Ok(Tree::Unary(sign, Box::new(self.nested(Self::signed)?)));
        }
        let base = self.atom()?;
        let mut rest = Vec::new();
        while self.eat("[") {
            rest.push((Binary::Index, self.expression()?));
            self.require("]")?;
        }
        if self.eat("**") {
            rest.push((Binary::Power, self.nested(Self::signed)?));
        }
        Ok(chain(base, rest))
    }

    fn atom(&mut self) -> Parsed {
        if let Ok(Some(value)) = opt(tokens::literal).parse_next(&mut self.rest) {
            return Ok(Tree::Constant(value));
        }
        if let Some(close) = self.eat_any(&[("(", ")"), ("[", "]"), ("{", "}")]) {
            let (mut items, listed) = self.items(close)?;
            let grouping = close == ")" && items.len() == 1 && !listed;
            let comprehension = matches!(items[..], [Tree::ForEach(..)]) && !listed;
            return Ok(if grouping || comprehension { items.remove(0) } else { Tree::List(items) });
        }
        match self.name().ok_or_else(|| self.expected("a value"))? {
            "True" => Ok(Tree::Constant(Value::Bool(true))),
            "False" => Ok(Tree::Constant(Value::Bool(false))),
            name if self.eat("(") => match FUNCTIONS.iter().find(|(known, _)| *known == name) {
                Some(&(name, function)) => Ok(Tree::Call(name, function, self.items(")")?.0)),
                None => {
                    let advice = suggest(name, FUNCTIONS.iter().map(|(known, _)| known));
                    Err(format!("unknown function `{}`; {advice}", excerpt(name)))
                }
            },
            name => Ok(Tree::Name(name.into())),
        }
    }

    /// The items up to `close`, and whether they are a plain list rather than one comprehension or group.
    fn items(&mut self, close: &str) -> Result<(Vec<Tree>, bool), String> {
        let mut items = Vec::new();
        while !self.eat(close) {
            let item = self.expression()?;
            if items.is_empty() && self.eat("for") {
                let comprehension = self.for_clause(item)?;
                return self.require(close).map(|()| (vec![comprehension], false));
            }
            items.push(item);
            if !self.eat(",") {
                self.require(close)?;
                let listed = items.len() > 1 || close != ")";
                return Ok((items, listed));
            }
        }
        Ok((items, true))
    }

    fn for_clause(&mut self, item: Tree) -> Parsed {
        let variable = self.name().ok_or_else(|| self.expected("a name"))?;
        self.require("in")?;
        let source = self.or()?;
        let body = self.nested(|parser| parser.further_clauses(item))?;
        Ok(Tree::ForEach(variable.into(), Box::new([source, body])))
    }

    fn further_clauses(&mut self, item: Tree) -> Parsed {
        if self.eat("for") {
            self.for_clause(item)
        } else if self.eat("if") {
            let test = self.or()?;
            let kept = self.nested(|parser| parser.further_clauses(item))?;
            Ok(Tree::Conditional(Box::new([test, kept, Tree::List(Vec::new())])))
        } else {
            Ok(Tree::List(vec![item]))
        }
    }
}

fn chain(first: Tree, rest: Vec<(Binary, Tree)>) -> Tree {
    if rest.is_empty() { first } else { Tree::Chain(Box::new(first), rest) }
}
