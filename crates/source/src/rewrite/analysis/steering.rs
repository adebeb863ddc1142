//! Whether loaded values decide what a kernel touches, or how long it runs.

use std::collections::BTreeSet;

use super::{Access, accesses, changed_in, changed_place, escaped_in, is_jump, may_fault, variable_of};
use crate::rewrite::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Stmt, VariableId};

/// Whether other values from the loads that `is_source` accepts could make the body crash or hang.
pub fn is_steered_by(scope: &Scope, body: &[Stmt], is_source: &dyn Fn(&Access) -> bool) -> bool {
    let mut flow = Flow { scope, is_source, reached: BTreeSet::new() };
    let mut known = usize::MAX;
    while flow.reached.len() != known {
        known = flow.reached.len();
        Stmt::all(body).into_iter().for_each(|stmt| flow.spread(stmt));
    }
    let is_lost = escaped_in(body).iter().any(|id| flow.reached.contains(id));
    is_lost || Stmt::all(body).into_iter().any(|stmt| flow.steers(stmt))
}

struct Flow<'a> {
    scope: &'a Scope,
    is_source: &'a dyn Fn(&Access) -> bool,
    reached: BTreeSet<VariableId>,
}

impl Flow<'_> {
    fn reaches(&self, expr: &Expr) -> bool {
        expr.variables().any(|id| self.reached.contains(&id))
            || accesses(expr).iter().any(|it| it.is_read && (self.is_source)(it))
    }

    fn spread(&mut self, stmt: &Stmt) {
        for expr in stmt.expressions().into_iter().filter(|it| self.reaches(it)).collect::<Vec<_>>() {
            match stmt {
                Stmt::Declare(id, _) => self.reached.extend([*id]),
                Stmt::If(..) | Stmt::Switch(..) => {
                    self.reached.extend(changed_in(std::slice::from_ref(stmt)))
                }
                _ => {}
            }
            self.reached.extend(expr.all().into_iter().filter_map(changed_place).filter_map(variable_of));
        }
    }

    fn steers(&self, stmt: &Stmt) -> bool {
        let is_risky = |inner: &Stmt| {
            let faults = |it: &Expr| match &it.kind {
                // A plain store is left to the test of its address.
                ExprKind::Assign(None, _, value) => may_fault(value, &self.scope.helpers),
                _ => may_fault(it, &self.scope.helpers),
            };
            matches!(inner, Stmt::Loop(_)) || is_jump(inner) || inner.expressions().into_iter().any(faults)
        };
        let decides = match stmt {
            Stmt::Loop(it) => it.test.iter().any(|test| self.reaches(test)),
            Stmt::If(test, ..) | Stmt::Switch(test, _) => {
                self.reaches(test) && stmt.blocks().into_iter().flat_map(|it| Stmt::all(it)).any(is_risky)
            }
            _ => false,
        };
        decides || stmt.expressions().into_iter().flat_map(Expr::all).any(|it| self.steers_within(it))
    }

    fn steers_within(&self, expr: &Expr) -> bool {
        let helpers = &self.scope.helpers;
        let guards_a_fault =
            |test| self.reaches(test) && expr.operands().into_iter().skip(1).any(|it| may_fault(it, helpers));
        match &expr.kind {
            _ if expr.ty.element().is_some() && !matches!(expr.kind, ExprKind::Variable(_)) => {
                self.reaches(expr)
            }
            ExprKind::Index(_, index) => self.reaches(index),
            ExprKind::Binary(Binary::Divide | Binary::Modulo, _, divisor)
            | ExprKind::Assign(Some(Binary::Divide | Binary::Modulo), _, divisor) => {
                !expr.ty.has_floats() && self.reaches(divisor)
            }
            ExprKind::Binary(Binary::And | Binary::Or, test, _) | ExprKind::Conditional(test, ..) => {
                guards_a_fault(test)
            }
            ExprKind::Call(name, arguments) => {
                let is_offset = name.starts_with("vload") || name.starts_with("vstore");
                let offset = arguments.iter().rev().nth(1).filter(|_| is_offset);
                helpers.defines(name) && self.reaches(expr) || offset.is_some_and(|it| self.reaches(it))
            }
            _ => false,
        }
    }
}
