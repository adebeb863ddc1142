//! Expressions.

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
                it.descend()?;
                expr = expr.binary(Binary::Comma, it.assignment()?);
            }
            Ok(expr)
        })
    }

    pub(super) fn assignment(&mut self) -> Parsed<Expr> {
        let left = self.nested(|it| it.binary(Binary::Or.precedence()))?;
        if self.eat("?") {
            let then = self.expression()?;
            self.expect(":")?;
            return Ok(left.choose(then, self.nested(Self::assignment)?));
        }
        let operator = match self.peek().text.strip_suffix('=') {
            Some("") => None,
            Some(symbol) if self.peek().kind == Kind::Punctuator => Binary::of_symbol(symbol),
            _ => return Ok(left),
        };
        self.take();
        Ok(left.assign(operator, self.nested(Self::assignment)?))
    }

    fn binary(&mut self, loosest: u8) -> Parsed<Expr> {
        let mut left = self.unary()?;
        while let Some(operator) = Binary::of_symbol(&self.peek().text)
            && operator.precedence() >= loosest
        {
            self.take();
            self.descend()?;
            left = left.binary(operator, self.nested(|it| it.binary(operator.precedence() + 1))?);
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
            return Ok(Expr::unary(operator, self.unary()?));
        }
        if ["sizeof", "vec_step", "__alignof__", "_Alignof"].iter().any(|it| self.peek().is(it)) {
            let query = self.take().text;
            let ty = match self.bracketed_type()? {
                Some(ty) => ty,
                None => self.unary()?.ty,
            };
            if ty == Type::default() {
                return Err(self.unexpected("an operand of a known type"));
            }
            let result = if &*query == "vec_step" { Number::Int.into() } else { Type::size() };
            return Ok(Expr::new(ExprKind::OfType(query, ty), result));
        }
        let operand = match self.bracketed_type()? {
            None => self.primary()?,
            Some(ty) if self.peek().is("{") => self.initializer(ty.clone())?.cast(ty),
            Some(ty)
                if matches!(ty.kind, TypeKind::Vector(..)) && self.peek().is("(") && !self.starts_type(1) =>
            {
                self.take();
                Expr::new(ExprKind::Vector(self.arguments()?), ty)
            }
            Some(ty) => return Ok(self.unary()?.cast(ty)),
        };
        self.postfix(operand)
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
                Expr::unary(Unary::Dereference, expr).member(&self.word()?, &self.unit.records)
            } else if self.eat("++") {
                Expr::unary(Unary::PostIncrement, expr)
            } else if self.eat("--") {
                Expr::unary(Unary::PostDecrement, expr)
            } else {
                return Ok(expr);
            };
            self.descend()?;
        }
    }

    fn primary(&mut self) -> Parsed<Expr> {
        if self.eat("(") {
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
            Kind::Number | Kind::Quoted => literal(&self.take()),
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
            Some(Meaning::Enumerator(Some(value))) => Expr::new(ExprKind::Integer(*value, name), Number::Int),
            Some(Meaning::Enumerator(None)) => Expr::new(ExprKind::Constant(name), Number::Int),
            _ => Expr::new(
                ExprKind::Constant(name.clone()),
                builtins::constant_type(&name).unwrap_or_default(),
            ),
        })
    }
}

fn literal(token: &Token) -> Expr {
    let text = token.text.clone();
    let Some((value, suffix)) = tokens::integer(&text) else {
        let number = match text.chars().last() {
            Some('\'') => Number::Int,
            Some('f' | 'F') => Number::Float,
            Some('h' | 'H') => Number::Half,
            _ => Number::Double,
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
