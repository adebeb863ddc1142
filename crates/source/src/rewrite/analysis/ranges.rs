//! The least and the greatest value of an integer expression.

use super::Values;
use crate::syntax::{Binary, Expr, ExprKind, Number, Type, Unary};

/// Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub least: i128,
    pub most: i128,
}

impl Range {
    const TRUTH: Self = Self::new(0, 1);

    pub const fn new(least: i128, most: i128) -> Self {
        Self { least, most }
    }

    pub fn only(value: i128) -> Self {
        Self::new(value, value)
    }

    /// A type that is no integer has a range that fits none.
    pub fn of_type(ty: &Type) -> Self {
        let (least, most) = ty.number().and_then(Number::limits).unwrap_or((-1 << 70, 1 << 70));
        Self::new(least, most)
    }

    pub fn constant(self) -> Option<i128> {
        if self.least == self.most { Some(self.least) } else { None }
    }

    pub fn is_within(self, outer: Self) -> bool {
        outer.least <= self.least && self.most <= outer.most
    }

    pub fn fits(self, ty: &Type) -> bool {
        ty.is_integer() && self.is_within(Self::of_type(ty))
    }

    /// After a conversion, which may wrap around.
    fn in_type(self, ty: &Type) -> Self {
        if self.fits(ty) { self } else { Self::of_type(ty) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.least.saturating_add(other.least), self.most.saturating_add(other.most))
    }

    pub fn times(self, other: Self) -> Self {
        self.corners(other, i128::saturating_mul)
    }

    fn corners(self, other: Self, operation: impl Fn(i128, i128) -> i128) -> Self {
        let row =
            |left| Self::only(operation(left, other.least)).hull(Self::only(operation(left, other.most)));
        row(self.least).hull(row(self.most))
    }

    fn hull(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    fn truth(self) -> Option<bool> {
        if self.least > 0 || self.most < 0 { Some(true) } else { self.constant().map(|_| false) }
    }

    fn of_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::TRUTH, |it| Self::only(it.into()))
    }
}

impl Values {
    pub fn range(&self, expr: &Expr) -> Range {
        self.unwrapped_range(expr).map_or_else(|| Range::of_type(&expr.ty), |it| it.in_type(&expr.ty))
    }

    /// Its only value, if it has one and need not be evaluated.
    pub fn constant(&self, expr: &Expr) -> Option<i128> {
        self.range(expr).constant().filter(|_| self.helpers.is_pure(expr))
    }

    /// Whether it always holds, or never does.
    pub fn truth(&self, test: &Expr) -> Option<bool> {
        self.range(test).truth().filter(|_| self.helpers.is_pure(test))
    }

    /// Its range after a conversion to `ty`.
    pub fn range_as(&self, expr: &Expr, ty: &Type) -> Range {
        self.range(expr).in_type(ty)
    }

    /// Whether the outermost operator gives what it would with unbounded integers.
    pub fn is_exact(&self, expr: &Expr) -> bool {
        self.unwrapped_range(expr).is_some_and(|it| it.fits(&expr.ty))
    }

    fn unwrapped_range(&self, expr: &Expr) -> Option<Range> {
        if !expr.ty.is_integer() {
            return None;
        }
        let as_result = |operand: &Expr| self.range_as(operand, &expr.ty);
        Some(match &expr.kind {
            ExprKind::Integer(value, _) => Range::only(*value),
            ExprKind::Variable(id) => *self.ranges.get(id)?,
            ExprKind::Cast(inner) | ExprKind::Unary(Unary::Plus, inner) => self.range(inner),
            ExprKind::Unary(Unary::Negate, inner) => self.range(inner).times(Range::only(-1)),
            ExprKind::Unary(Unary::Not, inner) => Range::of_truth(self.range(inner).truth().map(|it| !it)),
            ExprKind::Binary(operator, left, right) => self.binary_range(*operator, left, right, &expr.ty)?,
            ExprKind::Conditional(test, then, otherwise) => match self.range(test).truth() {
                Some(holds) => as_result(if holds { then } else { otherwise }),
                None => as_result(then).hull(as_result(otherwise)),
            },
            ExprKind::Call(name, arguments) if !self.helpers.defines(name) => match (&**name, &arguments[..])
            {
                ("min", [a, b]) => as_result(a).corners(as_result(b), i128::min),
                ("max", [a, b]) => as_result(a).corners(as_result(b), i128::max),
                ("clamp", [a, low, high]) => {
                    as_result(a).corners(as_result(low), i128::max).corners(as_result(high), i128::min)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn binary_range(&self, operator: Binary, left: &Expr, right: &Expr, ty: &Type) -> Option<Range> {
        let (a, b) = (self.range(left), self.range(right));
        if operator.compares() {
            let common = Type::from(
                left.ty.number().zip(right.ty.number()).map_or(Number::Float, |it| it.0.common(it.1)),
            );
            let truth = if common.is_integer() {
                compare(operator, a.in_type(&common), b.in_type(&common))
            } else {
                None
            };
            return Some(Range::of_truth(truth));
        }
        let is_plain = a.least >= 0 && b.least >= 0;
        let shift =
            b.constant().filter(|it| (0..8 * i128::from(ty.number().map_or(0, Number::bytes))).contains(it));
        Some(match operator {
            Binary::And | Binary::Or => {
                let decisive = operator == Binary::Or;
                match (a.truth(), b.truth()) {
                    (first, second) if [first, second].contains(&Some(decisive)) => {
                        Range::only(decisive.into())
                    }
                    (first, second) => Range::of_truth(first.and(second)),
                }
            }
            Binary::Add => a.plus(b),
            Binary::Subtract => a.plus(b.times(Range::only(-1))),
            Binary::Multiply => a.times(b),
            Binary::Divide if a.fits(ty) && b.least > 0 => a.corners(b, |a, b| a / b),
            Binary::Modulo if is_plain && b.least > 0 => match b.constant() {
                Some(b) if a.least / b == a.most / b => Range::new(a.least % b, a.most % b),
                _ => Range::new(0, a.most.min(b.most - 1)),
            },
            Binary::ShiftLeft if is_plain => a.times(Range::only(1 << shift?)),
            Binary::ShiftRight => Range::new(a.least >> shift?, a.most >> shift?),
            Binary::BitAnd if is_plain => Range::new(0, a.most.min(b.most)),
            Binary::BitAnd if b.least >= 0 => Range::new(0, b.most),
            _ => return None,
        })
    }
}

fn compare(operator: Binary, a: Range, b: Range) -> Option<bool> {
    let decide = |always: bool, never: bool| if always || never { Some(always) } else { None };
    match operator {
        Binary::Less => decide(a.most < b.least, a.least >= b.most),
        Binary::Greater => compare(Binary::Less, b, a),
        Binary::LessOrEqual => compare(Binary::Less, b, a).map(|it| !it),
        Binary::GreaterOrEqual => compare(Binary::Less, a, b).map(|it| !it),
        Binary::Equal => decide(a == b && a.constant().is_some(), a.most < b.least || b.most < a.least),
        _ => compare(Binary::Equal, a, b).map(|it| !it),
    }
}
