//! Statements.

use super::{Meaning, Parsed, Parser};
use crate::syntax::tokens::Kind;
use crate::syntax::{Expr, Loop, Stmt};

impl Parser {
    /// The statements up to and with the `}`.
    pub(super) fn rest_of_block(&mut self) -> Parsed<Vec<Stmt>> {
        let mut block = Vec::new();
        while !self.eat("}") {
            self.statement(&mut block)?;
        }
        Ok(block)
    }

    /// What an `if` or a loop governs.
    fn body(&mut self) -> Parsed<Vec<Stmt>> {
        let mut body = Vec::new();
        self.scoped(|it| {
            // A label belongs to the statement after it.
            loop {
                let before = body.len();
                it.statement(&mut body)?;
                if !matches!(body[before..].last(), Some(Stmt::Label(_) | Stmt::Case(_))) {
                    return Ok(());
                }
            }
        })?;
        if let [Stmt::Block(inner)] = &mut body[..] {
            return Ok(std::mem::take(inner));
        }
        Ok(body)
    }

    fn bracketed(&mut self) -> Parsed<Expr> {
        self.expect("(")?;
        let expr = self.expression()?;
        self.expect(")")?;
        Ok(expr)
    }

    fn expression_before(&mut self, end: &str) -> Parsed<Option<Expr>> {
        let expr = if self.peek().is(end) { None } else { Some(self.expression()?) };
        self.expect(end)?;
        Ok(expr)
    }

    fn statement(&mut self, into: &mut Vec<Stmt>) -> Parsed<()> {
        let (outer, start) = (std::mem::take(&mut self.definitions), into.len());
        self.nested(|it| {
            it.statement_within_limit(into)?;
            it.grow()
        })?;
        // A cast may define a union, which is then printed before its statement.
        into.splice(start..start, std::mem::replace(&mut self.definitions, outer));
        Ok(())
    }

    fn statement_within_limit(&mut self, into: &mut Vec<Stmt>) -> Parsed<()> {
        let (start, mut hints) = (self.next, Vec::new());
        while self.peek().kind == Kind::Pragma {
            hints.push(self.take().text);
        }
        self.attributes(&mut hints)?;
        if ["for", "while", "do"].iter().any(|it| self.peek().is(it)) {
            into.push(Stmt::Loop(Loop { hints, ..self.scoped(Self::any_loop)? }.into()));
            return Ok(());
        }
        let after_hints = std::mem::replace(&mut self.next, start);
        while self.peek().kind == Kind::Pragma {
            into.push(Stmt::Remark(self.take().text));
        }
        // An attribute alone, such as `fallthrough`, does nothing.
        if self.tokens[after_hints].is(";") {
            self.next = after_hints;
        }
        if self.peek().is("}") && self.next > start {
            return Ok(());
        }
        if self.starts_type(0) && !self.ahead(1).is(":") {
            return self.declaration(into);
        }
        let (before, first) = (self.next, self.take());
        let stmt = match &*first.text {
            ";" => return Ok(()),
            "{" => Stmt::Block(self.scoped(Self::rest_of_block)?),
            // Macros wrap their statements in GNU C's `({ })`. Where its value is not used, it is a block.
            "(" if self.eat("{") => {
                let block = Stmt::Block(self.scoped(Self::rest_of_block)?);
                self.expect(")")?;
                self.ended(block)?
            }
            "if" => {
                let (test, then) = (self.bracketed()?, self.body()?);
                Stmt::If(test, then, if self.eat("else") { self.body()? } else { Vec::new() })
            }
            "switch" => Stmt::Switch(self.bracketed()?, self.body()?),
            "case" | "default" => Stmt::Case(self.expression_before(":")?),
            "return" => Stmt::Return(self.expression_before(";")?),
            "break" => self.ended(Stmt::Break)?,
            "continue" => self.ended(Stmt::Continue)?,
            "goto" => {
                let label = self.word()?;
                self.ended(Stmt::Goto(label))?
            }
            "asm" | "__asm" | "__asm__" => self.assembly(before)?,
            _ if first.kind == Kind::Word && self.eat(":") => Stmt::Label(first.text),
            _ => {
                self.next = before;
                let expr = self.expression()?;
                self.ended(Stmt::Expr(expr))?
            }
        };
        into.push(stmt);
        Ok(())
    }

    fn ended(&mut self, stmt: Stmt) -> Parsed<Stmt> {
        self.expect(";")?;
        Ok(stmt)
    }

    fn any_loop(&mut self) -> Parsed<Loop> {
        let mut it = Loop::default();
        match &*self.take().text {
            "while" => (it.test, it.body) = (Some(self.bracketed()?), self.body()?),
            "do" => {
                (it.body, it.tests_last) = (self.body()?, true);
                self.expect("while")?;
                it.test = Some(self.bracketed()?);
                self.expect(";")?;
            }
            _ => {
                self.expect("(")?;
                if self.starts_type(0) {
                    self.declaration(&mut it.init)?;
                    let (variables, types) =
                        it.init.into_iter().partition(|it| matches!(it, Stmt::Declare(..)));
                    (it.init, self.definitions) = (variables, types);
                } else {
                    it.init.extend(self.expression_before(";")?.map(Stmt::Expr));
                }
                (it.test, it.step) = (self.expression_before(";")?, self.expression_before(")")?);
                it.body = self.body()?;
            }
        }
        Ok(it)
    }

    fn assembly(&mut self, start: usize) -> Parsed<Stmt> {
        while self.peek().kind == Kind::Word {
            self.take();
        }
        let text = self.bracketed_text(start)?;
        let variable = |name: &str| match self.meaning(name) {
            Some(Meaning::Variable(id)) => Some(self.variable(*id)),
            _ => None,
        };
        let named = self.tokens[start..self.next].iter().filter_map(|it| variable(&it.text)).collect();
        self.ended(Stmt::Assembly(text, named))
    }
}
