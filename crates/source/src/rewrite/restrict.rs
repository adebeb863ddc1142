//! Telling the compiler that buffers do not overlap, and which of them are only read.
//!
//! It needs a launch in which no two arguments are one buffer.

use super::analysis::{Buffers, accesses_in};
use super::scope::Scope;
use crate::syntax::{Space, Stmt, TypeKind, VariableId};

fn buffers(scope: &Scope) -> Vec<VariableId> {
    let is_buffer = |id: &VariableId| {
        let space = scope.ty(*id).element().and_then(|it| it.innermost().qualifiers.space);
        matches!(space, Some(Space::Global | Space::Constant))
    };
    scope.parameters.iter().copied().filter(is_buffer).collect()
}

/// `original` is the body before staging, whose barriers are for local memory alone.
pub fn restrict(scope: &mut Scope, body: &[Stmt], original: &[Stmt]) {
    let (all, expressions) = (Buffers::of(scope, body), Stmt::all_expressions(body));
    // Across a barrier, another work-item's store has to show.
    let is_shared = Stmt::all_expressions(original).iter().any(|it| scope.helpers.conduct(it).synchronizes);
    for id in buffers(scope) {
        let is_written = all.is_written(id);
        if is_written && is_shared {
            continue;
        }
        let mentions = expressions.iter().filter(|it| it.as_variable() == Some(id)).count();
        let loads = accesses_in(body)
            .iter()
            .filter(|it| it.pointer.as_variable() == Some(id) && !it.is_call())
            .count();
        let ty = &mut scope.variables[id.0].ty;
        ty.qualifiers.is_restrict = true;
        // A pointer that is passed on may go to one that is not `const`.
        if let TypeKind::Pointer(element) = &mut ty.kind
            && !is_written
            && mentions == loads
            && ty.alias.is_none()
        {
            std::sync::Arc::make_mut(element).qualifiers.is_const = true;
        }
    }
}
