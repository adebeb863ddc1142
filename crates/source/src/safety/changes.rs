//! Which variables some code changes.

use std::collections::HashSet;

use crate::syntax::{Expr, ExprKind, Stmt, Unary, VariableId};

/// What `++` or `--` adds.
pub fn increment(operator: Unary) -> Option<i128> {
    match operator {
        Unary::PreIncrement | Unary::PostIncrement => Some(1),
        Unary::PreDecrement | Unary::PostDecrement => Some(-1),
        _ => None,
    }
}

/// The variables that some code may change.
#[derive(Default)]
pub struct Changes {
    /// By `=`, which can make a pointer point to another memory.
    pub replaced: HashSet<VariableId>,
    pub moved: HashSet<VariableId>,
    pub exposed: HashSet<VariableId>,
}

impl Changes {
    pub fn include(&self, id: VariableId) -> bool {
        [&self.replaced, &self.moved, &self.exposed].iter().any(|ids| ids.contains(&id))
    }

    pub fn within(block: &[Stmt]) -> Self {
        let mut changes = Self::default();
        for expr in Stmt::all(block).into_iter().flat_map(Stmt::expressions) {
            changes.add(expr);
        }
        changes
    }

    pub fn add(&mut self, expr: &Expr) {
        for part in expr.all() {
            match &part.kind {
                ExprKind::Assign(None, place, _) => self.replaced.extend(root(place)),
                ExprKind::Assign(Some(_), place, _) => self.moved.extend(root(place)),
                ExprKind::Unary(Unary::Address, place) => self.exposed.extend(root(place)),
                ExprKind::Unary(operator, place) if operator.is_step() => self.moved.extend(root(place)),
                _ => {}
            }
        }
    }
}

/// The variable that an expression is, or is a member of.
pub fn root(expr: &Expr) -> Option<VariableId> {
    match &expr.kind {
        ExprKind::Member(whole, _) => root(whole),
        _ => expr.as_variable(),
    }
}
