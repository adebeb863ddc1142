//! What keeps a kernel from some of the rewrites.

use super::Refusal;
use super::scope::Scope;
use crate::syntax::{ExprKind, Function, Space, Stmt, Unit};

/// The analyses of a longer body would take more time than a search has.
const MOST_EXPRESSIONS: usize = 12_000;

/// Against any rewrite.
pub fn to_rewriting(unit: &Unit, kernel: &Function) -> Option<Refusal> {
    let mut all =
        unit.functions().flat_map(|it| Stmt::all_expressions(it.body.as_deref().unwrap_or_default()));
    let call = all.find(|it| matches!(&it.kind, ExprKind::Call(name, _) if *name == kernel.name))?;
    Some(Refusal::IsCalled(unit.place(call.at)))
}

/// Against any change of the body.
pub fn to_analysis(body: &[Stmt]) -> Option<Refusal> {
    let all = Stmt::all(body);
    // A `case` inside another statement is a `goto` by another name.
    let cases = |block: &[Stmt]| block.iter().filter(|it| matches!(it, Stmt::Case(_))).count();
    let direct: usize =
        all.iter().map(|it| if let Stmt::Switch(_, block) = it { cases(block) } else { 0 }).sum();
    let has_nested_case = all.iter().filter(|it| matches!(it, Stmt::Case(_))).count() > direct;
    if has_nested_case || all.iter().any(|it| matches!(it, Stmt::Goto(_) | Stmt::Assembly(..))) {
        return Some(Refusal::Unstructured);
    }
    (Stmt::all_expressions(body).len() > MOST_EXPRESSIONS).then_some(Refusal::TooLarge)
}

/// Against another grouping, even where the calls that ask for the group's ids are replaced.
pub fn to_regrouping(unit: &Unit, scope: &Scope, body: &[Stmt]) -> Option<Refusal> {
    let helpers = &scope.helpers;
    let waits = Stmt::all_expressions(body).into_iter().find(|it| helpers.conduct(it).waits);
    if let Some(call) = waits {
        return Some(Refusal::SeesGroup(unit.place(call.at)));
    }
    let declared = super::analysis::declared_in(body);
    let is_local = |id| {
        let ty = scope.ty(id);
        ty.element().unwrap_or(ty).innermost().qualifiers.space == Some(Space::Local)
    };
    scope.parameters.iter().copied().chain(declared).any(is_local).then_some(Refusal::HasLocalMemory)
}

/// Against another launch, for a body whose calls for ids have been replaced as far as they can be.
pub fn to_relaunching(unit: &Unit, scope: &Scope, body: &[Stmt]) -> Option<Refusal> {
    let helpers = &scope.helpers;
    let call = Stmt::all_expressions(body).into_iter().find(|it| helpers.conduct(it).sees_launch)?;
    Some(Refusal::SeesLaunch(unit.place(call.at)))
}
