//! An integer expression as a sum of multiples, which equals it exactly.

use super::{Range, Values};
use crate::syntax::{Binary, Expr, ExprKind, Number, Type, Unary};

/// Longer sums and larger factors are left whole.
const MOST_TERMS: usize = 12;
const MOST_FACTOR: i128 = 1 << 40;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linear {
    /// Each expression that is no sum, with its factor.
    pub terms: Vec<(Expr, i128)>,
    pub constant: i128,
}

impl Linear {
    /// `self + factor * other`.
    pub fn plus(mut self, other: &Self, factor: i128) -> Self {
        self.constant += factor * other.constant;
        for (term, own) in &other.terms {
            match self
                .terms
                .iter_mut()
                .find(|known| known.0.kind == term.kind && known.0.ty.kind == term.ty.kind)
            {
                Some(known) => known.1 += factor * own,
                None => self.terms.push((term.clone(), factor * own)),
            }
        }
        self.terms.retain(|(_, factor)| *factor != 0);
        self
    }

    pub fn as_constant(&self) -> Option<i128> {
        if self.terms.is_empty() { Some(self.constant) } else { None }
    }

    pub fn range(&self, values: &Values) -> Range {
        let terms = self.terms.iter().map(|(term, factor)| values.range(term).times(Range::only(*factor)));
        terms.fold(Range::only(self.constant), Range::plus)
    }

    pub fn to_expr(&self, ty: &Type) -> Expr {
        let terms = self.terms.iter().map(|(term, factor)| term.clone().converted(ty).times(*factor));
        terms.fold(Expr::int(0), Expr::plus).offset(self.constant).converted(ty)
    }
}

impl Values {
    pub fn linear(&self, expr: &Expr) -> Linear {
        if let Some(constant) = self.constant(expr) {
            return Linear { terms: Vec::new(), constant };
        }
        let is_small = |sum: &Linear| {
            let mut numbers = sum.terms.iter().map(|it| it.1).chain([sum.constant]);
            sum.terms.len() <= MOST_TERMS && numbers.all(|it| it.abs() <= MOST_FACTOR)
        };
        self.sum(expr)
            .filter(is_small)
            .unwrap_or_else(|| Linear { terms: vec![(expr.clone(), 1)], constant: 0 })
    }

    fn sum(&self, expr: &Expr) -> Option<Linear> {
        // C leaves the overflow of signed arithmetic undefined, so a working kernel has none.
        let is_signed = matches!(expr.ty.number(), Some(Number::Int | Number::Long));
        let scaled = |operand, factor: i128| {
            (factor.abs() <= MOST_FACTOR).then(|| Linear::default().plus(&self.linear(operand), factor))
        };
        match &expr.kind {
            ExprKind::Variable(id) => self.forms.get(id).cloned(),
            ExprKind::Cast(inner) if inner.ty.is_integer() && self.is_exact(expr) => Some(self.linear(inner)),
            _ if !is_signed && !self.is_exact(expr) => None,
            _ if !expr.operands().iter().all(|it| it.ty.is_integer()) => None,
            ExprKind::Unary(Unary::Negate, inner) => scaled(inner, -1),
            ExprKind::Binary(Binary::Add, left, right) => {
                Some(self.linear(left).plus(&self.linear(right), 1))
            }
            ExprKind::Binary(Binary::Subtract, left, right) => {
                Some(self.linear(left).plus(&self.linear(right), -1))
            }
            ExprKind::Binary(Binary::Multiply, left, right) => match self.constant(right) {
                Some(factor) => scaled(left, factor),
                None => scaled(right, self.constant(left)?),
            },
            ExprKind::Binary(Binary::ShiftLeft, left, right) if self.is_exact(expr) => {
                scaled(left, 1 << self.constant(right)?)
            }
            _ => None,
        }
    }
}
