//! Arithmetic on integers. A result is a sum only where C's is sure to equal it, and is otherwise unknown.

use super::facts::Unknown;
use super::sum::{Range, Sum};
use super::walk::{Value, Walk};
use crate::syntax::{Binary, Expr, Number};

/// Within this, no integer type of 32 bits or more wraps round.
pub const LARGEST: i128 = i32::MAX as i128;
const LARGEST_CONSTANT: i128 = 1 << 40;
const MOST_TERMS: usize = 32;
const MOST_FACTORS: usize = 4;

/// An operation whose result needs an unknown of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Quotient,
    Least,
    Greatest,
}

/// An operation, its operands, and the range that its result has where it is made.
pub type Derivation = (Operation, Sum, Sum, Range);

/// Whether C computes with it as an `int`.
pub fn is_int(expression: &Expr) -> bool {
    expression.ty.number().is_some_and(|it| it <= Number::Int)
}

impl Walk<'_> {
    pub fn add_unknown(&mut self, unknown: Unknown) -> Sum {
        self.unknowns.push(unknown);
        Sum::unknown(self.unknowns.len() - 1)
    }

    pub fn range(&self, sum: &Sum) -> Range {
        self.state.conditions.range(sum, &self.unknowns)
    }

    pub fn is_at_most(&self, small: &Sum, large: &Sum) -> bool {
        self.state.conditions.prove(&small.minus(large), &self.unknowns)
    }

    pub fn is_natural(&self, sum: &Sum) -> bool {
        self.is_at_most(&Sum::of(0), sum)
    }

    pub fn is_within(&self, sum: &Sum, (least, most): Range) -> bool {
        self.is_at_most(&Sum::of(least), sum) && self.is_at_most(sum, &Sum::of(most))
    }

    /// Unknown where it could wrap round.
    pub fn number(&self, sum: Sum) -> Value {
        let is_simple = sum.constant.abs() <= LARGEST_CONSTANT
            && sum.terms.len() <= MOST_TERMS
            && sum
                .terms
                .iter()
                .all(|(product, factor)| product.len() <= MOST_FACTORS && factor.abs() <= LARGEST);
        if is_simple && self.is_within(&sum, (-LARGEST, LARGEST)) {
            Value::Number(sum)
        } else {
            Value::Unknown
        }
    }

    pub fn arithmetic(&mut self, operator: Binary, a: &Sum, b: &Sum) -> Value {
        let result = match (operator, b.as_constant()) {
            (Binary::Add, _) => Some(a.plus(1, b)),
            (Binary::Subtract, _) => Some(a.minus(b)),
            (Binary::Multiply, _) => Some(a.times(b)),
            (Binary::Divide, _) => self.divide(a, b).map(|it| it.0),
            (Binary::Modulo, _) => self.divide(a, b).map(|it| it.1),
            (Binary::ShiftLeft, Some(bits @ 0..31)) => Some(a.scaled(1 << bits)),
            (Binary::ShiftRight, Some(bits @ 0..31)) => self.divide(a, &Sum::of(1 << bits)).map(|it| it.0),
            (Binary::BitAnd, Some(mask @ 0..)) if mask & (mask + 1) == 0 => {
                self.divide(a, &Sum::of(mask + 1)).map(|it| it.1)
            }
            _ => None,
        };
        result.map_or(Value::Unknown, |it| self.number(it))
    }

    /// The quotient and the remainder.
    pub fn divide(&mut self, dividend: &Sum, divisor: &Sum) -> Option<(Sum, Sum)> {
        let (least, most) = self.range(divisor);
        if least < 1 || !self.is_natural(dividend) {
            return None;
        }
        if let (Some(a), Some(b)) = (dividend.as_constant(), divisor.as_constant()) {
            return Some((Sum::of(a / b), Sum::of(a % b)));
        }
        let (low, high) = self.range(dividend);
        let range = (low.max(0) / most, high.max(0) / least);
        let key = (Operation::Quotient, dividend.clone(), divisor.clone(), range);
        let first = *self.derived.entry(key).or_insert(self.unknowns.len());
        let (quotient, remainder) = (Sum::unknown(first), Sum::unknown(first + 1));
        if first == self.unknowns.len() {
            let is_shared = self.is_shared(dividend) && self.is_shared(divisor);
            let error = quotient.times(divisor).plus(1, &remainder).minus(dividend);
            // Each names the other, so that either brings all the facts.
            let facts = vec![error.clone(), remainder.minus(divisor).raised(1)];
            self.add_unknown(Unknown { range: (range.0, range.1.min(LARGEST)), is_shared, facts });
            self.add_unknown(Unknown {
                range: (0, most.min(LARGEST + 1) - 1),
                is_shared,
                facts: vec![error.scaled(-1)],
            });
        }
        Some((quotient, remainder))
    }

    /// `min` or `max`, of numbers that C compares as they are.
    pub fn extreme(&mut self, operation: Operation, a: &Sum, b: &Sum) -> Sum {
        let sign = if operation == Operation::Least { 1 } else { -1 };
        for (one, other) in [(a, b), (b, a)] {
            if self.is_at_most(&one.scaled(sign), &other.scaled(sign)) {
                return one.clone();
            }
        }
        let pick = |a: i128, b: i128| (sign * (sign * a).min(sign * b)).clamp(-LARGEST, LARGEST);
        let (one, other) = (self.range(a), self.range(b));
        let range = (pick(one.0, other.0), pick(one.1, other.1));
        let which =
            *self.derived.entry((operation, a.clone(), b.clone(), range)).or_insert(self.unknowns.len());
        let result = Sum::unknown(which);
        if which == self.unknowns.len() {
            let facts = [a, b].map(|it| result.minus(it).scaled(sign)).into();
            self.add_unknown(Unknown { range, is_shared: self.is_shared(a) && self.is_shared(b), facts });
        }
        result
    }

    fn is_shared(&self, sum: &Sum) -> bool {
        sum.unknowns().all(|which| self.unknowns[which].is_shared)
    }
}
