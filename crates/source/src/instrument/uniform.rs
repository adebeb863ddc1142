//! Which values are the same for all work-items of a group. A test on those needs no check, and leaving it
//! alone spares a CPU driver from compiling each way past a barrier.

use std::collections::HashSet;

use crate::syntax::{Expr, ExprKind, Function, Stmt, Unary, Unit, VariableId, is_among};

const SAME_IN_GROUP: &str = "get_group_id get_num_groups get_local_size get_enqueued_local_size get_global_size \
    get_global_offset get_work_dim min max clamp mad24 mul24 abs";

/// The variables that may differ.
#[derive(Default)]
pub struct Varying(HashSet<VariableId>);

impl Varying {
    pub fn new(unit: &Unit, functions: &[&Function]) -> Self {
        let mut varying = Self::default();
        loop {
            let known = varying.0.len();
            functions
                .iter()
                .for_each(|it| varying.learn(unit, it.body.as_deref().unwrap_or_default(), false));
            if varying.0.len() == known {
                return varying;
            }
        }
    }

    pub fn may_differ(&self, expr: &Expr) -> bool {
        expr.all().iter().any(|it| match &it.kind {
            ExprKind::Variable(id) => self.0.contains(id) || it.ty.qualifiers.space.is_some(),
            ExprKind::Call(name, _) => !is_among(SAME_IN_GROUP, name),
            ExprKind::Index(..) | ExprKind::Member(..) | ExprKind::Unary(Unary::Dereference, _) => true,
            _ => false,
        })
    }

    /// `is_partial` says that only some work-items may get here.
    fn learn(&mut self, unit: &Unit, block: &[Stmt], mut is_partial: bool) {
        for stmt in block {
            let inner = Stmt::all(std::slice::from_ref(stmt));
            let tests_differ = |it: &&Stmt| {
                !it.blocks().is_empty() && it.expressions().into_iter().any(|test| self.may_differ(test))
            };
            let jumps = inner.iter().any(|it| matches!(it, Stmt::Break | Stmt::Continue | Stmt::Goto(_)));
            let leaves_early = jumps && inner.iter().any(tests_differ);
            let is_divided = is_partial || leaves_early || tests_differ(&stmt);
            if let Stmt::Declare(id, Some(value)) = stmt
                && self.may_differ(value)
            {
                self.0.insert(*id);
            }
            for whole in stmt.expressions() {
                let differs = is_divided || self.may_differ(whole);
                whole.all().into_iter().for_each(|expr| self.learn_from(unit, expr, differs));
            }
            stmt.blocks().into_iter().for_each(|inner| self.learn(unit, inner, is_divided));
            is_partial |= leaves_early && !matches!(stmt, Stmt::Loop(_));
        }
    }

    fn learn_from(&mut self, unit: &Unit, expr: &Expr, differs: bool) {
        match &expr.kind {
            ExprKind::Unary(Unary::Address, place) => self.0.extend(place.as_variable()),
            ExprKind::Unary(operator, place) if operator.is_step() && differs => {
                self.0.extend(place.as_variable())
            }
            ExprKind::Assign(_, place, _) if differs => self.0.extend(place.as_variable()),
            ExprKind::Call(name, arguments) => {
                let parameters = unit.function(name).into_iter().flat_map(|it| &it.parameters).zip(arguments);
                let differing =
                    Vec::from_iter(parameters.filter(|(_, it)| self.may_differ(it)).map(|(id, _)| *id));
                self.0.extend(differing);
            }
            _ => {}
        }
    }
}
