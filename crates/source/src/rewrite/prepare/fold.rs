//! Removing the tests and the arithmetic that the ranges of ids and arguments decide.

use super::constants::{must_keep_its_tests, must_stay_unknown};
use super::declarations::{declare_at_first_value, flatten, remove_unused};
use crate::rewrite::analysis::{Linear, Range, Values};
use crate::rewrite::build::{change_blocks, counting, prepend};
use crate::rewrite::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Loop, Number, Stmt};

/// One round can make a variable stable, which the next builds on.
const MOST_ROUNDS: usize = 4;
/// Of a factor of `mul24`, in either signedness.
const NARROW: Range = Range::new(-(1 << 23), (1 << 23) - 1);

pub fn fold(scope: &mut Scope, body: &mut Vec<Stmt>) {
    for _ in 0..MOST_ROUNDS {
        let before = body.clone();
        let mut folder = Folder { values: Values::of(scope, body), scope };
        change_blocks(body, &mut |block| block.iter_mut().for_each(|stmt| folder.stmt(stmt)));
        flatten(scope, body);
        remove_unused(scope, body);
        if *body == before {
            return;
        }
        declare_at_first_value(scope, body);
    }
}

struct Folder<'a> {
    scope: &'a mut Scope,
    values: Values,
}

impl Folder<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        match stmt {
            Stmt::Loop(it) => return self.any_loop(it),
            Stmt::If(test, then, otherwise) => {
                if let Some(holds) = self.values.truth(test) {
                    *stmt = Stmt::Block(std::mem::take(if holds { then } else { otherwise }));
                }
            }
            _ => {}
        }
        stmt.expressions_mut().into_iter().for_each(|it| self.expr(it));
        if let Stmt::Declare(id, Some(value)) = stmt
            && let ExprKind::Cast(inner) = &value.kind
            && inner.ty.is_integer()
            && self.scope.ty(*id).is_integer()
            && self.values.is_exact(value)
        {
            *value = (**inner).clone();
        }
    }

    fn any_loop(&mut self, it: &mut Loop) {
        let counted = self.values.counted(it);
        it.init.iter_mut().for_each(|init| self.stmt(init));
        let Some(counted) = counted else {
            return it.test.iter_mut().chain(&mut it.step).for_each(|expr| self.expr(expr));
        };
        // The counter leaves its range in the last test, so only the end is folded.
        it.test.iter_mut().flat_map(|test| test.operands_mut().pop()).for_each(|end| self.expr(end));
        // Work-items can share a loop from `x - r` to `x + r` once it counts from 0.
        if let Some(trips) = counted.trips.filter(|trips| i32::try_from(*trips).is_ok())
            && self.values.constant(&counted.start).is_none()
            && self.values.is_stable(&counted.start)
        {
            let pass = self.scope.add(&format!("{}_pass", self.scope.name(counted.counter)), Number::Int);
            let mut body = std::mem::take(&mut it.body);
            prepend(&mut body, Stmt::Declare(counted.counter, Some(counted.after(self.scope.read(pass)))));
            *it = Loop { hints: std::mem::take(&mut it.hints), ..counting(self.scope, pass, trips, 1, body) };
        }
    }

    fn expr(&self, expr: &mut Expr) {
        if must_keep_its_tests(expr) {
            return;
        }
        let operands = expr.operands().into_iter().enumerate();
        let is_kept =
            |(nth, it)| must_stay_unknown(expr, nth, it) && self.values.range(it).constant().is_some();
        let kept: Vec<bool> = operands.map(is_kept).collect();
        for (operand, _) in expr.operands_mut().into_iter().zip(&kept).filter(|(_, is_kept)| !**is_kept) {
            self.expr(operand);
        }
        let is_kept_test = matches!(expr.kind, ExprKind::Conditional(..)) && kept[0];
        if !is_kept_test && let Some(simpler) = self.simpler(expr) {
            *expr = simpler.converted(&expr.ty);
        }
    }

    fn simpler(&self, expr: &Expr) -> Option<Expr> {
        match &expr.kind {
            ExprKind::Conditional(test, then, otherwise) if expr.ty.numbers().is_some() => {
                Some(Expr::clone(if self.values.truth(test)? { then } else { otherwise }))
            }
            _ if !expr.ty.is_integer() => None,
            _ if expr.is_logic() && self.values.truth(expr).is_some() => {
                Some(Expr::int(self.values.constant(expr)?))
            }
            ExprKind::Binary(Binary::And | Binary::Or, left, right) => {
                let other = match (self.values.truth(left), self.values.truth(right)) {
                    (Some(_), _) => right,
                    (_, Some(_)) => left,
                    _ => return None,
                };
                // A side that decides the whole is left only where the other side acts.
                if !self.scope.helpers.is_pure(expr) {
                    return None;
                }
                Some(if other.is_logic() { (**other).clone() } else { other.clone().negated().negated() })
            }
            ExprKind::Binary(operator @ (Binary::Divide | Binary::Modulo), left, right) => {
                let (quotient, remainder) = self.divided(left, self.values.constant(right)?, expr)?;
                Some(if *operator == Binary::Divide { quotient } else { remainder }.to_expr(&expr.ty))
            }
            // A coordinate that was taken apart and put together again.
            ExprKind::Binary(Binary::Add | Binary::Subtract, ..) if self.values.is_stable(expr) => {
                let sum = self.values.linear(expr);
                let [(term, 1)] = &sum.terms[..] else { return None };
                let names_several =
                    expr.variables().filter(|it| self.values.constant(&self.scope.read(*it)).is_none());
                (names_several.count() > 1 && term.as_variable().is_some()).then(|| sum.to_expr(&expr.ty))
            }
            ExprKind::Call(name, arguments) if !self.scope.helpers.defines(name) => {
                self.call(name, arguments, expr)
            }
            _ => None,
        }
    }

    fn call(&self, name: &str, arguments: &[Expr], call: &Expr) -> Option<Expr> {
        let range = |it: &Expr| self.values.range_as(it, &call.ty);
        let is_ordered = |low: &Expr, high: &Expr| range(low).most <= range(high).least;
        let product = |a: &Expr, b: &Expr| {
            a.clone().converted(&call.ty).binary(Binary::Multiply, b.clone().converted(&call.ty))
        };
        let are_narrow = |a: &Expr, b: &Expr| range(a).is_within(NARROW) && range(b).is_within(NARROW);
        match (name, arguments) {
            _ if !self.scope.helpers.is_pure(call) => None,
            ("min", [a, b] | [b, a]) if is_ordered(a, b) => Some(a.clone()),
            ("max", [a, b] | [b, a]) if is_ordered(b, a) => Some(a.clone()),
            ("clamp", [a, low, high]) if is_ordered(low, a) && is_ordered(a, high) => Some(a.clone()),
            ("abs", [a]) if self.values.range(a).least >= 0 => Some(a.clone()),
            ("mul24", [a, b]) if are_narrow(a, b) => {
                Some(product(a, b)).filter(|it| self.values.is_exact(it))
            }
            ("mad24", [a, b, c]) if are_narrow(a, b) && self.values.is_exact(&product(a, b)) => {
                Some(product(a, b).plus(c.clone().converted(&call.ty)))
            }
            _ => None,
        }
    }

    /// The quotient and the remainder, where the dividend's terms part into those of each.
    fn divided(&self, dividend: &Expr, divisor: i128, whole: &Expr) -> Option<(Linear, Linear)> {
        let range = self.values.range(dividend);
        let is_known = self.values.constant(whole).is_some() && range.constant().is_some();
        if divisor <= 0 || range.least < 0 || is_known || !self.scope.helpers.is_pure(dividend) {
            return None;
        }
        let sum = self.values.linear(dividend);
        let (multiples, others) =
            sum.terms.into_iter().partition::<Vec<_>, _>(|(_, factor)| factor % divisor == 0);
        let mut remainder = Linear { terms: others, constant: sum.constant };
        let range = remainder.range(&self.values);
        let carried = range.least.div_euclid(divisor);
        if carried != range.most.div_euclid(divisor) {
            return None;
        }
        remainder.constant -= carried * divisor;
        let terms = multiples.into_iter().map(|(term, factor)| (term, factor / divisor)).collect();
        Some((Linear { terms, constant: carried }, remainder))
    }
}
