//! What a condition says of the unknowns where it holds, and where it does not.

use super::doubt::Proof;
use super::numbers::is_int;
use super::sum::Sum;
use super::walk::{State, Value, Walk};
use crate::syntax::Binary::{self, *};
use crate::syntax::{Expr, ExprKind, Unary};

impl<'a> Walk<'a> {
    /// Leaves the state in which a condition holds, and gives the one in which it does not.
    pub fn split(&mut self, condition: &'a Expr) -> Proof<State> {
        let (operator, left, right, are_ints) = match &condition.kind {
            ExprKind::Unary(Unary::Not, operand) => {
                let otherwise = self.split(operand)?;
                return Ok(std::mem::replace(&mut self.state, otherwise));
            }
            ExprKind::Binary(And, left, right) => {
                let mut otherwise = self.split(left)?;
                otherwise.merge(self.split(right)?);
                return Ok(otherwise);
            }
            ExprKind::Binary(Or, left, right) => {
                let not_first = self.split(left)?;
                let first = std::mem::replace(&mut self.state, not_first);
                let otherwise = self.split(right)?;
                self.state.merge(first);
                return Ok(otherwise);
            }
            ExprKind::Binary(operator, left, right) if operator.compares() => {
                (*operator, self.value(left)?, self.value(right)?, is_int(left) && is_int(right))
            }
            _ => (NotEqual, self.value(condition)?, Value::Number(Sum::of(0)), is_int(condition)),
        };
        let mut otherwise = self.state.clone();
        if let (Some(left), Some(right)) = (left.number(), right.number())
            && self.compare_as_they_are(left, right, are_ints)
        {
            let (holds, fails) = self.outcomes(operator, &left.minus(right));
            for (state, facts) in [(&mut self.state, holds), (&mut otherwise, fails)] {
                for fact in facts {
                    state.is_reached &= state.conditions.assume(fact, &self.unknowns);
                }
            }
        } else {
            self.data_conditions += 1;
        }
        Ok(otherwise)
    }

    /// A negative number would compare differently if the other side were unsigned.
    pub fn compare_as_they_are(&self, left: &Sum, right: &Sum, are_ints: bool) -> bool {
        are_ints || self.is_natural(left) && self.is_natural(right)
    }

    /// The facts where `excess OPERATOR 0` holds, and those where it does not.
    fn outcomes(&self, operator: Binary, excess: &Sum) -> (Vec<Sum>, Vec<Sum>) {
        let (at_most, at_least) = (excess.clone(), excess.scaled(-1));
        let (below, above) = (at_most.raised(1), at_least.raised(1));
        match operator {
            Less => (vec![below], vec![at_least]),
            LessOrEqual => (vec![at_most], vec![above]),
            Greater => (vec![above], vec![at_most]),
            GreaterOrEqual => (vec![at_least], vec![below]),
            _ => {
                let unequal = match self.range(excess) {
                    (0.., _) => vec![above],
                    (_, ..=0) => vec![below],
                    _ => Vec::new(),
                };
                let equal = vec![at_most, at_least];
                if operator == Equal { (equal, unequal) } else { (unequal, equal) }
            }
        }
    }
}
