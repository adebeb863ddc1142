//! What code can do beyond giving a value.

use std::collections::HashMap;
use std::sync::Arc;

use super::{accesses, changed_place, declared_in, variable_of};
use crate::syntax::{Binary, Effect, Expr, ExprKind, Stmt, Unit, effect_of_builtin};

/// What a call of each of the program's own functions can do.
pub struct Helpers(HashMap<Arc<str>, Conduct>);

/// What one call can do.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Conduct {
    /// It changes something.
    pub acts: bool,
    /// Other work-items' stores show through it, as with atomics and barriers.
    pub synchronizes: bool,
    /// It works together with its group, as a barrier does.
    pub waits: bool,
    pub sees_group: bool,
    pub sees_launch: bool,
}

impl Conduct {
    fn join(&mut self, other: Self) {
        self.acts |= other.acts;
        self.synchronizes |= other.synchronizes;
        self.waits |= other.waits;
        self.sees_group |= other.sees_group;
        self.sees_launch |= other.sees_launch;
    }

    fn of_effect(effect: Effect, is_query: bool) -> Self {
        Self {
            acts: effect != Effect::None && !is_query,
            synchronizes: effect >= Effect::Ordered && !is_query,
            waits: effect == Effect::SeesGroup && !is_query,
            sees_group: effect == Effect::SeesGroup,
            sees_launch: matches!(effect, Effect::SeesLaunch | Effect::SeesGroup),
        }
    }
}

impl Helpers {
    pub fn of(unit: &Unit) -> Self {
        let mut all = Self(unit.functions().map(|it| (it.name.clone(), Conduct::default())).collect());
        // A function may be defined after its caller, so this goes on until nothing is added.
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for function in unit.functions() {
                let body = function.body.as_deref().unwrap_or_default();
                let (mut own, mut conduct) = (declared_in(body), all.0[&function.name]);
                own.extend(&function.parameters);
                for expr in Stmt::all_expressions(body) {
                    let is_outside = |place| variable_of(place).is_none_or(|id| !own.contains(&id));
                    conduct.acts |= changed_place(expr).is_some_and(is_outside);
                    conduct.join(all.conduct(expr));
                }
                if Stmt::all(body).iter().any(|it| matches!(it, Stmt::Assembly(..))) {
                    conduct.join(Conduct::of_effect(Effect::SeesGroup, false));
                }
                has_grown |= all.0.insert(function.name.clone(), conduct) != Some(conduct);
            }
        }
        all
    }

    pub fn defines(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Of the outermost operator, if it is a call.
    pub fn conduct(&self, expr: &Expr) -> Conduct {
        let ExprKind::Call(name, _) = &expr.kind else { return Conduct::default() };
        let of_builtin = || Conduct::of_effect(effect_of_builtin(expr, name), name.starts_with("get_"));
        self.0.get(name).copied().unwrap_or_else(of_builtin)
    }

    pub fn call_acts(&self, expr: &Expr) -> bool {
        self.conduct(expr).acts
    }

    /// Whether evaluating it changes nothing.
    pub fn is_pure(&self, expr: &Expr) -> bool {
        let acts =
            |it: &Expr| changed_place(it).is_some() || self.call_acts(it) || it.ty.qualifiers.is_volatile;
        !expr.all().into_iter().any(acts)
    }

    /// Whether the outermost operator changes more than a named variable.
    pub fn acts_on_memory(&self, expr: &Expr) -> bool {
        changed_place(expr).is_some_and(|place| variable_of(place).is_none()) || self.call_acts(expr)
    }
}

/// Whether evaluating it where the original would not could crash or hang.
pub fn may_fault(expr: &Expr, helpers: &Helpers) -> bool {
    let is_risky = |it: &Expr| match &it.kind {
        ExprKind::Binary(Binary::Divide | Binary::Modulo, _, divisor)
        | ExprKind::Assign(Some(Binary::Divide | Binary::Modulo), _, divisor) => {
            !it.ty.has_floats() && divisor.as_integer().is_none_or(|value| value <= 0)
        }
        ExprKind::Index(_, index) => index.as_integer().is_none(),
        ExprKind::Call(name, _) => helpers.defines(name) || helpers.call_acts(it),
        _ => false,
    };
    !accesses(expr).is_empty() || expr.all().into_iter().any(is_risky)
}
