//! Expressions.

use super::records::first_to_hold;
use super::{Meaning, Parsed, Parser};
use crate::syntax::tokens::{self, Kind, Token};
use crate::syntax::{Binary, Expr, ExprKind, Number, Type, TypeKind, Unary, VariableId, builtins};

const PREFIXES: [(&str, Unary); 8] = [
    ("+", Unary::Plus),
    ("-", Unary::Negate),
    ("!", Unary::Not),
    ("~", Unary::Invert),
    ("*", Unary::Dereference),
    ("&", Unary::Address),
    ("++", Unary::PreIncrement),
    ("--", Unary::PreDecrement),
];

impl Parser {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|it| {
            let mut expr = it.assignment()?;
            while it.eat(",") {
                expr = expr.binary(Binary::Comma, it.assignment()?);
                it.grow()?;
            }
            Ok(expr)
        })
    }

    pub(super) fn assignment(&mut self) -> Parsed<Expr> {
        self.nested(Self::assignment_within_limit)
    }

    fn assignment_within_limit(&mut self) -> Parsed<Expr> {
        let left = self.binary(Binary::Or.precedence())?;
        if self.eat("?") {
            let then = self.expression()?;
            self.expect(":")?;
            let otherwise = self.assignment()?;
            return self.grown(left.choose(then, otherwise));
        }
        let operator = match self.peek().text.strip_suffix('=') {
            Some("") => None,
            Some(symbol) if self.peek().kind == Kind::Punctuator => Binary::of_symbol(symbol),
            _ => return Ok(left),
        };
        self.take();
        let value = self.assignment()?;
        self.grown(left.assign(operator, value))
    }

    fn binary(&mut self, loosest: u8) -> Parsed<Expr> {
        let mut left = self.unary()?;
        while let Some(operator) = Binary::of_symbol(&self.peek().text)
            && operator.precedence() >= loosest
        {
            self.take();
            left = left.binary(operator, self.nested(|it| it.binary(operator.precedence() + 1))?);
            self.grow()?;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let at = self.peek().at;
        Ok(Expr { at, ..self.nested(Self::unary_within_limit)? })
    }

    fn unary_within_limit(&mut self) -> Parsed<Expr> {
        if let Some(&(_, operator)) = PREFIXES.iter().find(|(symbol, _)| self.peek().is(symbol)) {
            self.take();
            let operand = self.unary()?;
            return self.grown(Expr::unary(operator, operand));
        }
        if ["sizeof", "vec_step", "__alignof__", "_Alignof"].iter().any(|it| self.peek().is(it)) {
            let query = self.take().text;
            let ty = self.queried_type(Self::unary)?;
            let result = if &*query == "vec_step" { Number::Int.into() } else { Type::size() };
            return self.grown(Expr::new(ExprKind::OfType(query, ty), result));
        }
        let operand = match self.bracketed_type()? {
            None => self.primary()?,
            Some(ty) if self.peek().is("{") => {
                let list = self.initializer(ty.clone())?;
                self.grown(list.cast(ty))?
            }
            Some(ty)
                if matches!(ty.kind, TypeKind::Vector(..)) && self.peek().is("(") && !self.starts_type(1) =>
            {
                self.take();
                Expr::new(ExprKind::Vector(self.arguments()?), ty)
            }
            Some(ty) => {
                let operand = self.unary()?;
                return self.grown(operand.cast(ty));
            }
        };
        self.postfix(operand)
    }

    /// What follows `sizeof` or `typeof`. Only its type is kept, so that must be whole.
    pub(super) fn queried_type(&mut self, operand: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Type> {
        if let Some(ty) = self.bracketed_type()? {
            return Ok(ty);
        }
        let operand = operand(self)?;
        let is_string = matches!(&operand.kind, ExprKind::Constant(_)) && operand.ty.element().is_some();
        if is_string || matches!(operand.ty.kind, TypeKind::Unknown | TypeKind::Array(_, None)) {
            return Err((operand.at, "clpace cannot tell the size or type of this operand".into()));
        }
        Ok(operand.ty)
    }

    fn bracketed_type(&mut self) -> Parsed<Option<Type>> {
        if !(self.peek().is("(") && self.starts_type(1)) {
            return Ok(None);
        }
        self.take();
        let ty = self.type_name()?;
        self.expect(")")?;
        Ok(Some(ty))
    }

    /// Up to and with the `)`.
    fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.assignment()?);
        }
        self.grow()?;
        Ok(arguments)
    }

    fn postfix(&mut self, mut expr: Expr) -> Parsed<Expr> {
        loop {
            expr = if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                expr.index(index)
            } else if self.eat(".") {
                expr.member(&self.word()?, &self.unit.records)
            } else if self.eat("->") {
                self.grow()?;
                Expr::unary(Unary::Dereference, expr).member(&self.word()?, &self.unit.records)
            } else if self.eat("++") {
                Expr::unary(Unary::PostIncrement, expr)
            } else if self.eat("--") {
                Expr::unary(Unary::PostDecrement, expr)
            } else {
                return Ok(expr);
            };
            self.grow()?;
        }
    }

    pub(super) fn primary(&mut self) -> Parsed<Expr> {
        if self.eat("(") {
            if self.peek().is("{") {
                return Err((self.peek().at, "clpace cannot read a `({ })` whose value is used".into()));
            }
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(inner);
        }
        let at = self.peek().at;
        let expr = match self.peek().kind {
            Kind::Word => self.name()?,
            Kind::Quoted if self.peek().text.starts_with('"') => {
                let start = self.next;
                while self.peek().kind == Kind::Quoted {
                    self.take();
                }
                let text = tokens::spell(&self.tokens[start..self.next]);
                Expr::new(ExprKind::Constant(text.into()), Type::from(Number::Char).pointer())
            }
            Kind::Number | Kind::Quoted => literal(&self.take(), self.plain_float),
            _ => return Err(self.unexpected("an expression")),
        };
        Ok(Expr { at, ..expr })
    }

    pub(super) fn variable(&self, id: VariableId) -> Expr {
        Expr::new(ExprKind::Variable(id), self.unit.variables[id.0].ty.clone())
    }

    fn name(&mut self) -> Parsed<Expr> {
        let name = self.take().text;
        if self.eat("(") {
            let arguments = self.arguments()?;
            let Some(overloads) = self.functions.get(&name) else {
                return Ok(Expr::builtin(&name, arguments));
            };
            let matches = |types: &[Type]| {
                types.iter().zip(&arguments).filter(|(ty, it)| ty.kind == it.ty.kind).count()
            };
            let best =
                overloads.iter().max_by_key(|(types, _)| (types.len() == arguments.len(), matches(types)));
            let result = best.map(|(_, result)| result.unqualified()).unwrap_or_default();
            return Ok(Expr::new(ExprKind::Call(name, arguments), result));
        }
        Ok(match self.meaning(&name) {
            Some(Meaning::Variable(id)) => self.variable(*id),
            Some(Meaning::Enumerator(Some(value))) => {
                let number = first_to_hold([Number::Int, Number::UInt, Number::ULong], *value, *value);
                Expr::new(ExprKind::Integer(*value, name), number)
            }
            Some(Meaning::Enumerator(None)) => Expr::new(ExprKind::Constant(name), Number::Int),
            _ => Expr::new(
                ExprKind::Constant(name.clone()),
                builtins::constant_type(&name).unwrap_or_default(),
            ),
        })
    }
}

fn literal(token: &Token, plain_float: Number) -> Expr {
    let text = token.text.clone();
    let Some((value, suffix)) = tokens::integer(&text) else {
        let number = match text.chars().last() {
            Some('\'') => Number::Int,
            Some('f' | 'F') => Number::Float,
            Some('h' | 'H') => Number::Half,
            _ => plain_float,
        };
        return Expr::new(ExprKind::Constant(text), number);
    };
    let (is_unsigned, is_long, is_decimal) =
        (suffix.contains('u'), suffix.contains('l'), !text.starts_with('0'));
    let number = match value {
        ..=0x7FFF_FFFF if !is_long && !is_unsigned => Number::Int,
        ..=0xFFFF_FFFF if !is_long && (is_unsigned || !is_decimal) => Number::UInt,
        ..=0x7FFF_FFFF_FFFF_FFFF if !is_unsigned => Number::Long,
        _ => Number::ULong,
    };
    Expr::new(ExprKind::Integer(value, text), number)
}
