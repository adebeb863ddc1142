//! Making the expressions and statements that rewrites add, without needless zeros and ones.

use std::collections::HashMap;

use super::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Loop, Number, Stmt, Type, Unary, VariableId};

pub const UNROLL: &str = "#pragma unroll";

impl Expr {
    /// The value of a literal that has no name.
    fn literal(&self) -> Option<i128> {
        match &self.kind {
            ExprKind::Integer(value, text) if text.bytes().all(|it| it.is_ascii_digit()) => Some(*value),
            _ => None,
        }
    }

    /// Whether it is a comparison or a logical operator.
    pub(super) fn is_logic(&self) -> bool {
        match &self.kind {
            ExprKind::Binary(operator, ..) => operator.compares() || operator.short_circuits(),
            ExprKind::Unary(operator, _) => *operator == Unary::Not,
            _ => false,
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        match (self.literal(), other.literal()) {
            (Some(first), Some(second)) => Self::int(first + second),
            (Some(0), _) => other,
            (_, Some(0)) => self,
            _ => self.binary(Binary::Add, other),
        }
    }

    pub(super) fn offset(self, amount: i128) -> Self {
        match self.literal() {
            Some(value) => Self::int(value + amount),
            None if amount < 0 => self.binary(Binary::Subtract, Self::int(-amount)),
            None => self.plus(Self::int(amount)),
        }
    }

    pub(super) fn times(self, factor: i128) -> Self {
        match (self.literal(), factor) {
            (Some(value), _) => Self::int(value * factor),
            (_, 1) => self,
            _ => self.binary(Binary::Multiply, Self::int(factor)),
        }
    }

    pub(super) fn over(self, divisor: i128) -> Self {
        if divisor == 1 { self } else { self.binary(Binary::Divide, Self::int(divisor)) }
    }

    pub(super) fn modulo(self, divisor: i128) -> Self {
        if divisor == 1 { Self::int(0) } else { self.binary(Binary::Modulo, Self::int(divisor)) }
    }

    pub(super) fn below(self, limit: i128) -> Self {
        self.binary(Binary::Less, Self::int(limit))
    }

    /// The digits of a count below the product of `sizes`, the fastest first.
    pub(super) fn digits(self, sizes: &[i128]) -> Vec<Self> {
        let (whole, mut weight) = (sizes.iter().product::<i128>(), 1);
        let digit = |&size: &i128| {
            let quotient = self.clone().over(weight);
            weight *= size;
            if weight == whole && size > 1 { quotient } else { quotient.modulo(size) }
        };
        sizes.iter().map(digit).collect()
    }

    pub(super) fn negated(self) -> Self {
        Self::unary(Unary::Not, self)
    }

    pub(super) fn set(self, value: Self) -> Stmt {
        Stmt::Expr(self.assign(None, value))
    }

    /// `value` as a number of this type.
    pub(super) fn integer_as(value: i128, ty: &Type) -> Self {
        match ty.number() {
            Some(Number::UInt) => {
                Self::new(ExprKind::Integer(value, format!("{value}u").into()), Number::UInt)
            }
            Some(Number::ULong) if value > i64::MAX.into() => {
                Self::new(ExprKind::Integer(value, format!("{value}ul").into()), Number::ULong)
            }
            _ => Self::int(value).converted(ty),
        }
    }

    /// A call of a function such as `get_local_id`, as an `int`.
    pub(super) fn query(function: &str, dimension: usize) -> Self {
        Self::builtin(function, vec![Self::int(dimension as i128)]).cast(Number::Int)
    }

    pub(super) fn replace(&mut self, values: &HashMap<VariableId, Self>) {
        self.change(&mut |expr| {
            if let Some(value) = expr.as_variable().and_then(|id| values.get(&id)) {
                *expr = value.clone();
            }
        });
    }
}

/// `for (int counter = 0; counter < end; counter += step)`.
pub fn counting(scope: &Scope, counter: VariableId, end: i128, step: i128, body: Vec<Stmt>) -> Loop {
    let read = scope.read(counter);
    let step = match step {
        1 => Expr::unary(Unary::PostIncrement, read.clone()),
        _ => read.clone().assign(Some(Binary::Add), Expr::int(step)),
    };
    Loop {
        init: vec![Stmt::Declare(counter, Some(Expr::int(0)))],
        test: Some(read.below(end)),
        step: Some(step),
        body,
        ..Loop::default()
    }
}

/// A loop that the compiler writes out, so that the arrays which it indexes stay in registers.
pub fn unrolled(scope: &Scope, counter: VariableId, count: i128, body: Vec<Stmt>) -> Stmt {
    Stmt::Loop(Loop { hints: vec![UNROLL.into()], ..counting(scope, counter, count, 1, body) }.into())
}

pub fn when(test: Expr, then: Vec<Stmt>) -> Stmt {
    Stmt::If(test, then, Vec::new())
}

pub fn comment(text: &str) -> Stmt {
    Stmt::Remark(format!("// {text}").into())
}

/// Puts a statement first in a block, after the pragmas that have to open it.
pub fn prepend(block: &mut Vec<Stmt>, stmt: Stmt) {
    let after_pragmas = block.iter().take_while(|it| matches!(it, Stmt::Remark(_))).count();
    block.insert(after_pragmas, stmt);
}

pub fn replace_in(block: &mut [Stmt], values: &HashMap<VariableId, Expr>) {
    change_roots(block, &mut |expr| expr.replace(values));
}

/// Calls `change` on each list of statements, the outermost first. A loop's `init` is no such list.
pub fn change_blocks(block: &mut Vec<Stmt>, change: &mut impl FnMut(&mut Vec<Stmt>)) {
    change(block);
    for stmt in block {
        match stmt {
            Stmt::Loop(it) => change_blocks(&mut it.body, change),
            _ => stmt.blocks_mut().into_iter().for_each(|inner| change_blocks(inner, change)),
        }
    }
}

/// Calls `change` on each whole expression.
pub fn change_roots(block: &mut [Stmt], change: &mut impl FnMut(&mut Expr)) {
    for stmt in block {
        stmt.expressions_mut().into_iter().for_each(&mut *change);
        stmt.blocks_mut().into_iter().for_each(|inner| change_roots(inner, change));
    }
}
