//! Which buffer each pointer leads into, and which buffers are written.

use std::collections::{BTreeSet, HashMap};

use super::{Access, accesses_in, changed_place, escaped_in, variable_of};
use crate::rewrite::scope::Scope;
use crate::syntax::{Expr, ExprKind, Space, Stmt, TypeKind, Unary, VariableId};

pub struct Buffers {
    /// For each pointer variable, the parameter or the variable that it leads into. `None` is any.
    roots: HashMap<VariableId, Option<VariableId>>,
    written: BTreeSet<Option<VariableId>>,
    aliased: bool,
}

impl Buffers {
    pub fn of(scope: &Scope, body: &[Stmt]) -> Self {
        let mut roots: HashMap<_, _> = scope.parameters.iter().map(|&id| (id, Some(id))).collect();
        let is_pointer = |id: &VariableId| matches!(scope.ty(*id).kind, TypeKind::Pointer(_));
        roots.extend(escaped_in(body).into_iter().filter(is_pointer).map(|id| (id, None)));
        let mut all = Self { roots, written: BTreeSet::new(), aliased: scope.aliased };

        let mut assignments = Vec::new();
        for stmt in Stmt::all(body) {
            if let Stmt::Declare(id, Some(value)) = stmt {
                assignments.push((*id, value));
            }
        }
        for expr in Stmt::all_expressions(body) {
            if let ExprKind::Assign(None, place, value) = &expr.kind {
                assignments.extend(place.as_variable().map(|id| (id, &**value)));
            }
        }
        assignments.retain(|(id, _)| is_pointer(id));
        // A pointer goes from unassigned to one root to any, so this ends.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &(id, value) in &assignments {
                let Some(found) = all.trace(value) else { continue };
                let joined =
                    if all.roots.get(&id).is_none_or(|known| *known == found) { found } else { None };
                has_changed |= all.roots.insert(id, joined) != Some(joined);
            }
        }

        let writes = |it: &&Access| it.is_assigned || scope.helpers.call_acts(it.expr) && it.is_call();
        all.written = accesses_in(body).iter().filter(writes).map(|it| all.root(it.pointer)).collect();
        all.written.extend(Stmt::all_expressions(body).into_iter().filter_map(changed_place).filter_map(
            |place| {
                variable_of(place).filter(|id| !is_pointer(id) && !scope.parameters.contains(id)).map(Some)
            },
        ));
        // A call that acts may follow a pointer which a struct or another pointer holds.
        let holds_pointers = |id: &VariableId| {
            let inner = scope.ty(*id).innermost();
            !scope.parameters.contains(id) && matches!(inner.kind, TypeKind::Pointer(_) | TypeKind::Record(_))
        };
        let is_given = |it: &Expr| {
            it.operands()
                .into_iter()
                .flat_map(Expr::variables)
                .any(|id| holds_pointers(&id) && !is_pointer(&id))
        };
        let is_own_call =
            |it: &Expr| matches!(&it.kind, ExprKind::Call(name, _) if scope.helpers.defines(name));
        if Stmt::all_expressions(body).into_iter().any(|it| is_own_call(it) && is_given(it)) {
            all.written.insert(None);
        }
        all
    }

    /// The outer `None` is for a pointer that has not been assigned yet.
    fn trace(&self, pointer: &Expr) -> Option<Option<VariableId>> {
        let is_array = matches!(pointer.ty.kind, TypeKind::Array(..));
        match &pointer.kind {
            ExprKind::Variable(id) if is_array => Some(Some(*id)),
            ExprKind::Variable(id) => self.roots.get(id).copied(),
            ExprKind::Unary(Unary::Address, place) => self.trace_place(place),
            _ if is_array => self.trace_place(pointer),
            ExprKind::Unary(operator, inner) if operator.is_step() => self.trace(inner),
            ExprKind::Cast(inner) if inner.ty.element().is_some() => self.trace(inner),
            ExprKind::Binary(_, _, inner) if inner.ty.element().is_some() => self.trace(inner),
            ExprKind::Binary(_, inner, _) => self.trace(inner),
            _ => Some(None),
        }
    }

    fn trace_place(&self, place: &Expr) -> Option<Option<VariableId>> {
        match &place.kind {
            ExprKind::Variable(id) => Some(Some(*id)),
            ExprKind::Index(pointer, _) | ExprKind::Unary(Unary::Dereference, pointer)
                if pointer.ty.element().is_some() =>
            {
                self.trace(pointer)
            }
            ExprKind::Member(whole, _) => self.trace_place(whole),
            _ => Some(None),
        }
    }

    /// The parameter or the variable that a pointer leads into, if there is only one.
    pub fn root(&self, pointer: &Expr) -> Option<VariableId> {
        self.trace(pointer).flatten()
    }

    /// Whether no two pointers with different roots meet, and every store has a known root.
    pub fn are_apart(&self) -> bool {
        !self.aliased && !self.written.contains(&None)
    }

    pub fn is_written(&self, root: VariableId) -> bool {
        !self.are_apart() || self.written.contains(&Some(root))
    }

    /// Whether what it reads stays the same through the whole launch.
    pub fn is_read_only(&self, access: &Access) -> bool {
        let space = access.pointer.ty.element().and_then(|it| it.innermost().qualifiers.space);
        let is_constant =
            space == Some(Space::Constant) || matches!(access.pointer.kind, ExprKind::Constant(_));
        let is_sampler = matches!(&access.pointer.ty.kind, TypeKind::Opaque(name) if &**name == "sampler_t");
        let is_unwritten = self.root(access.pointer).is_some_and(|root| !self.is_written(root));
        is_constant || is_sampler || is_unwritten && !access.is_volatile()
    }
}
