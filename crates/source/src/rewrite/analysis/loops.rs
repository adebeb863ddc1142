//! Loops that count, and the jumps that leave a loop.

use std::slice::from_ref;

use super::{Access, Range, Values, accesses, changed_in};
use crate::syntax::{Binary, Expr, ExprKind, Loop, Stmt, Type, Unary, VariableId};

/// A loop whose counter is declared by it, moves by a constant step, and is compared with an end.
pub struct Counted {
    pub counter: VariableId,
    /// In the counter's type.
    pub start: Expr,
    pub step: i128,
    /// Of the counter, within the body.
    pub range: Range,
    /// The passes, where the test allows a constant number of them.
    pub trips: Option<i128>,
}

impl Counted {
    /// The counter after so many passes.
    pub fn after(&self, passes: Expr) -> Expr {
        self.start.clone().plus(passes.times(self.step)).converted(&self.start.ty)
    }
}

impl Values {
    pub fn counted(&self, it: &Loop) -> Option<Counted> {
        let [Stmt::Declare(counter, Some(start))] = &it.init[..] else { return None };
        let ExprKind::Binary(comparison, read, end) = &it.test.as_ref()?.kind else { return None };
        let step = self.step_of(it.step.as_ref()?, *counter)?;
        let is_own = read.as_variable() == Some(*counter) && !end.variables().any(|id| id == *counter);
        let is_changed = self.escaped.contains(counter) || changed_in(&it.body).contains(counter);
        if !is_own || is_changed || !self.helpers.is_pure(end) || !self.helpers.is_pure(start) {
            return None;
        }
        let is_inclusive = match comparison {
            Binary::Less | Binary::LessOrEqual if step > 0 => *comparison == Binary::LessOrEqual,
            Binary::Greater | Binary::GreaterOrEqual if step < 0 => *comparison == Binary::GreaterOrEqual,
            _ => return None,
        };
        let (start, inward) = (start.clone().converted(&read.ty), step.signum() * i128::from(!is_inclusive));
        let (first, last) = (self.range(&start), self.range(end).plus(Range::only(-inward)));
        let range = match step {
            1.. => Range::new(first.least, last.most.max(first.least)),
            _ => Range::new(last.least.min(first.most), first.most),
        };
        // Neither the step nor the comparison may wrap around.
        let common = Type::from(read.ty.number()?.common(end.ty.number()?));
        let mut reached = [first, range, range.plus(Range::only(step))].into_iter();
        if !reached.all(|it| it.fits(&read.ty) && it.fits(&common)) || !self.range(end).fits(&common) {
            return None;
        }
        let distance = self.linear(end).plus(&self.linear(&start), -1).as_constant();
        let is_fixed = self.is_stable(end) && self.is_stable(&start);
        let trips = distance.filter(|_| is_fixed).map(|distance| {
            let to_last = (distance - inward) * step.signum();
            if to_last < 0 { 0 } else { to_last / step.abs() + 1 }
        });
        Some(Counted { counter: *counter, start, step, range, trips })
    }

    pub fn always_runs(&self, it: &Loop) -> bool {
        it.tests_last || self.counted(it).and_then(|it| it.trips).is_some_and(|trips| trips > 0)
    }

    /// The accesses that each pass makes, which are therefore safe before the first.
    pub fn certain<'a>(&self, block: &'a [Stmt]) -> Vec<Access<'a>> {
        let mut found = Vec::new();
        for stmt in block {
            match stmt {
                Stmt::Loop(it) if self.always_runs(it) => found.extend(self.certain(&it.body)),
                Stmt::Loop(_) => {}
                _ => found.extend(stmt.expressions().into_iter().flat_map(accesses)),
            }
            if [Stmt::Break, Stmt::Continue].iter().any(|jump| has_own(from_ref(stmt), jump)) {
                break;
            }
        }
        found.retain(|it| !it.is_conditional && !it.is_call() && !it.is_volatile());
        found
    }

    fn step_of(&self, step: &Expr, counter: VariableId) -> Option<i128> {
        let is_counter = |place: &Expr| place.as_variable() == Some(counter);
        let signed = |operator: Binary, amount: &Expr| match operator {
            Binary::Add => self.constant(amount),
            Binary::Subtract => self.constant(amount).map(|it| -it),
            _ => None,
        };
        match &step.kind {
            ExprKind::Unary(Unary::PreIncrement | Unary::PostIncrement, place) if is_counter(place) => {
                Some(1)
            }
            ExprKind::Unary(Unary::PreDecrement | Unary::PostDecrement, place) if is_counter(place) => {
                Some(-1)
            }
            ExprKind::Assign(Some(operator), place, amount) if is_counter(place) => signed(*operator, amount),
            ExprKind::Assign(None, place, value) if is_counter(place) => match &value.kind {
                ExprKind::Binary(operator, left, amount) if is_counter(left) => signed(*operator, amount),
                _ => None,
            },
            _ => None,
        }
    }
}

pub fn is_jump(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Break | Stmt::Continue | Stmt::Return(_))
}

/// Whether `block` has such a jump that leaves it. A `break` in an inner loop does not.
pub fn has_own(block: &[Stmt], jump: &Stmt) -> bool {
    block.iter().any(|stmt| match (stmt, jump) {
        (Stmt::Return(_), Stmt::Return(_)) => true,
        (Stmt::Loop(_), Stmt::Break | Stmt::Continue) | (Stmt::Switch(..), Stmt::Break) => false,
        _ if is_jump(stmt) => stmt == jump,
        _ => stmt.blocks().into_iter().any(|inner| has_own(inner, jump)),
    })
}
