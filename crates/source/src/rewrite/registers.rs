//! An element that a loop uses in every pass stays in a variable, and is stored once after the loop.
//!
//! It needs buffers that do not overlap, and a loop that reaches a written buffer through that element alone.

use std::collections::{BTreeSet, HashMap};
use std::slice::from_ref;

use super::analysis::{
    Buffers, Values, accesses, accesses_in, changed_in, declared_in, escaped_in, has_own, is_addressed,
};
use super::build::{change_blocks, when};
use super::scope::Scope;
use crate::syntax::{Expr, ExprKind, Loop, Stmt, VariableId};

pub fn keep_in_registers(scope: &mut Scope, body: &mut Vec<Stmt>) {
    let (buffers, values, escaped) = (Buffers::of(scope, body), Values::of(scope, body), escaped_in(body));
    let facts = Facts { buffers, values, escaped };
    change_blocks(body, &mut |block| {
        for stmt in std::mem::take(block) {
            block.extend(facts.around(scope, stmt));
        }
    });
}

struct Facts {
    buffers: Buffers,
    values: Values,
    escaped: BTreeSet<VariableId>,
}

impl Facts {
    /// The statement, with the loads before it and the stores after it if it is such a loop.
    fn around(&self, scope: &mut Scope, mut stmt: Stmt) -> Vec<Stmt> {
        let Stmt::Loop(it) = &stmt else { return vec![stmt] };
        let Some(entry) = self.entry_test(scope, it) else { return vec![stmt] };
        let (mut before, mut after) = (Vec::new(), Vec::new());
        while let Some((place, outside, is_stored)) = self.first_element(scope, &stmt) {
            let root = accesses(&outside).first().and_then(|it| self.buffers.root(it.pointer));
            let name = format!("{}_value", root.map_or("kept".into(), |id| scope.name(id)));
            let value = scope.bind(&name, outside.clone(), &mut before);
            Stmt::change_expressions(std::slice::from_mut(&mut stmt), &mut |expr| {
                if *expr == place {
                    *expr = value.clone();
                }
            });
            after.extend(is_stored.then(|| outside.set(value)));
        }
        let is_changed = !before.is_empty();
        let all = [before, vec![stmt], after].concat();
        match entry {
            Entry::Where(test) if is_changed => vec![when(test, all)],
            _ => all,
        }
    }

    /// `None` where the first test cannot be made beforehand.
    fn entry_test(&self, scope: &Scope, it: &Loop) -> Option<Entry> {
        if has_own(&it.body, &Stmt::Return(None)) {
            return None;
        }
        if self.values.always_runs(it) {
            return Some(Entry::Always);
        }
        let (mut test, mut starts) = (it.test.clone()?, HashMap::new());
        match &it.init[..] {
            [Stmt::Declare(id, Some(start))] => starts.insert(*id, start.clone().converted(scope.ty(*id))),
            [] => None,
            _ => return None,
        };
        test.replace(&starts);
        let is_pure = starts.values().chain([&test]).all(|it| scope.helpers.is_pure(it));
        is_pure.then_some(Entry::Where(test))
    }

    /// A place as the loop names it and as code before the loop can, and whether the loop stores to it.
    fn first_element(&self, scope: &Scope, stmt: &Stmt) -> Option<(Expr, Expr, bool)> {
        let Stmt::Loop(it) = stmt else { return None };
        let (whole, inner) = (from_ref(stmt), declared_in(from_ref(stmt)));
        let (changed, all, expressions) =
            (changed_in(whole), accesses_in(whole), Stmt::all_expressions(whole));
        let waits = expressions.iter().any(|it| scope.helpers.conduct(it).synchronizes);
        self.values.certain(&it.body).into_iter().find_map(|access| {
            let place = element_of(access.expr)?;
            let outside = self.values.expanded(place, &|id| inner.contains(&id))?;
            let moves = |id| inner.contains(&id) || changed.contains(&id) || self.escaped.contains(&id);
            let is_fixed = scope.helpers.is_pure(&outside)
                && !outside.variables().any(moves)
                && accesses(&outside).iter().skip(1).all(|it| self.buffers.is_read_only(it));
            if !is_fixed || is_addressed(whole, place) {
                return None;
            }
            if self.buffers.is_read_only(&access) {
                return Some((place.clone(), outside, false));
            }
            let root = self.buffers.root(access.pointer).filter(|id| scope.parameters.contains(id))?;
            let mut rivals =
                all.iter().filter(|it| self.buffers.root(it.pointer).is_none_or(|it| it == root));
            let is_alone =
                self.buffers.are_apart() && rivals.clone().all(|it| element_of(it.expr) == Some(place));
            (is_alone && !waits).then(|| (place.clone(), outside, rivals.any(|it| it.is_assigned)))
        })
    }
}

enum Entry {
    Always,
    Where(Expr),
}

/// The number or the vector in memory that a place is, or is a swizzle of.
fn element_of(place: &Expr) -> Option<&Expr> {
    match &place.kind {
        ExprKind::Member(whole, _) if whole.ty.numbers().is_some() => element_of(whole),
        ExprKind::Call(..) => None,
        _ => place.ty.numbers().map(|_| place),
    }
}
