//! Declaring each variable where it gets its value, so that the analyses see one value in it.

use std::collections::{BTreeSet, HashMap};
use std::slice::from_ref;

use crate::rewrite::analysis::{
    accesses, as_assignment, changed_in, changed_place, declared_in, escaped_in, variable_of,
};
use crate::rewrite::build::{change_blocks, prepend, replace_in};
use crate::rewrite::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Stmt, TypeKind, VariableId};

fn is_typedef(scope: &Scope, id: VariableId) -> bool {
    scope.variables[id.0].storage.iter().any(|word| &**word == "typedef")
}

pub fn make_names_unique(scope: &mut Scope, body: &[Stmt]) {
    for id in declared_in(body) {
        if !is_typedef(scope, id) {
            scope.variables[id.0].name = scope.claim_name(&scope.name(id));
        }
    }
}

/// Parameters then hold the launch's arguments everywhere.
pub fn copy_changed_parameters(scope: &mut Scope, body: &mut Vec<Stmt>) {
    let mut changed = changed_in(body);
    changed.extend(escaped_in(body));
    for parameter in scope.parameters.clone().into_iter().filter(|id| changed.contains(id)) {
        let copy = scope.add(&scope.name(parameter), scope.ty(parameter).unqualified());
        replace_in(body, &HashMap::from([(parameter, scope.read(copy))]));
        prepend(body, Stmt::Declare(copy, Some(scope.read(parameter))));
    }
}

/// Whether it holds for the rest of its block, so that the block must stay one.
pub fn needs_its_block(scope: &Scope, stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Declare(id, _) => is_typedef(scope, *id),
        _ => matches!(stmt, Stmt::Record(_) | Stmt::Enum(..) | Stmt::Remark(_) | Stmt::Case(_)),
    }
}

/// Removes needless braces, and makes two statements of `a, b;` and of `a = b = c;`.
pub fn flatten(scope: &Scope, body: &mut Vec<Stmt>) {
    fn push(scope: &Scope, stmt: Stmt, block: &mut Vec<Stmt>) {
        match stmt {
            Stmt::Block(inner) if !inner.iter().any(|it| needs_its_block(scope, it)) => {
                inner.into_iter().for_each(|it| push(scope, it, block));
            }
            Stmt::Expr(Expr { kind: ExprKind::Binary(Binary::Comma, first, second), .. }) => {
                [first, second].into_iter().for_each(|it| push(scope, Stmt::Expr(*it), block));
            }
            _ => match unchained(scope, &stmt) {
                Some(both) => both.into_iter().for_each(|it| push(scope, it, block)),
                None => block.push(stmt),
            },
        }
    }
    change_blocks(body, &mut |block| std::mem::take(block).into_iter().for_each(|it| push(scope, it, block)));
}

/// The two assignments of `a = b = c`, where `b` is private and the first leaves both places where they were.
fn unchained(scope: &Scope, stmt: &Stmt) -> Option<[Stmt; 2]> {
    let Stmt::Expr(Expr { kind: ExprKind::Assign(None, outer, value), .. }) = stmt else { return None };
    let ExprKind::Assign(_, inner, _) = &value.kind else { return None };
    let id = variable_of(inner)?;
    let is_fixed = |place: &Expr| {
        let as_index =
            place.variables().filter(|it| *it == id).count() > usize::from(variable_of(place) == Some(id));
        !as_index && scope.helpers.is_pure(place)
    };
    (is_fixed(inner) && is_fixed(outer) && accesses(inner).is_empty())
        .then(|| [Stmt::Expr((**value).clone()), Expr::clone(outer).set((**inner).clone())])
}

pub fn declare_at_first_value(scope: &mut Scope, body: &mut Vec<Stmt>) {
    let escaped = escaped_in(body);
    change_blocks(body, &mut |block| {
        let mut next = 0;
        while next < block.len() && !has_cases(block) {
            let (head, rest) = block.split_at_mut(next + 1);
            next += 1;
            let Some(Stmt::Declare(id, first)) = head.last() else { continue };
            let (id, ty) = (*id, scope.ty(*id));
            let is_plain = ty.numbers().is_some() || matches!(ty.kind, TypeKind::Pointer(_));
            let is_private = ty.qualifiers.space.is_none() && scope.variables[id.0].storage.is_empty();
            if !is_plain || !is_private || ty.qualifiers.is_volatile || escaped.contains(&id) {
                continue;
            }
            if first.as_ref().is_none_or(|it| scope.helpers.is_pure(it)) && is_set_first(scope, rest, id) {
                declare_where_set(scope, rest, id, &mut Some(id));
                next -= 1;
                block.remove(next);
            } else if ty.numbers().is_none() || ty.is_integer() {
                declare_next_value(scope, rest, id);
            }
        }
    });
}

fn has_cases(block: &[Stmt]) -> bool {
    block.iter().any(|it| matches!(it, Stmt::Case(_)))
}

/// The value of the variable after `stmt`, if assigning it is all that `stmt` does.
fn value_after(scope: &Scope, stmt: &Stmt, id: VariableId) -> Option<Expr> {
    let read = scope.read(id);
    let value = match stmt {
        Stmt::Expr(expr) if changed_place(expr)?.as_variable() == Some(id) => as_assignment(expr)?.1,
        Stmt::If(test, then, otherwise) if read.ty.is_integer() => {
            let arm = |arm: &[Stmt]| match arm {
                [] => Some(read.clone()),
                [only] => Some(value_after(scope, only, id)?.converted(&read.ty)),
                _ => None,
            };
            // `?:` takes no float as its test.
            Some(test).filter(|it| it.ty.is_integer())?.clone().choose(arm(then)?, arm(otherwise)?)
        }
        _ => return None,
    };
    Some(value).filter(|it| scope.helpers.is_pure(it))
}

/// The value that `stmt` gives the variable without reading it.
fn first_value(scope: &Scope, stmt: &Stmt, id: VariableId) -> Option<Expr> {
    value_after(scope, stmt, id).filter(|value| !value.variables().any(|it| it == id))
}

/// Whether each use in `block` follows an assignment in its own or an outer block, or in the head of its loop.
fn is_set_first(scope: &Scope, block: &[Stmt], id: VariableId) -> bool {
    for stmt in block.iter().filter(|it| it.mentions(id)) {
        if !has_cases(block) && first_value(scope, stmt, id).is_some() {
            return true;
        }
        let is_covered = match stmt {
            Stmt::Loop(it) if matches!(&it.init[..], [init] if first_value(scope, init, id).is_some()) => {
                true
            }
            Stmt::Loop(it) if it.init.iter().any(|init| init.mentions(id)) => false,
            _ if stmt.expressions().into_iter().flat_map(Expr::variables).any(|it| it == id) => false,
            _ => stmt.blocks().into_iter().all(|inner| is_set_first(scope, inner, id)),
        };
        if !is_covered {
            return false;
        }
    }
    true
}

/// The first declaration takes `unused`, which keeps the user's name.
fn declare_where_set(scope: &mut Scope, block: &mut [Stmt], id: VariableId, unused: &mut Option<VariableId>) {
    for index in 0..block.len() {
        let head = match &block[index] {
            Stmt::Loop(it) if it.init.len() == 1 => &it.init[0],
            stmt => stmt,
        };
        let Some(value) = first_value(scope, head, id).filter(|_| !has_cases(block)) else {
            for inner in block[index].blocks_mut() {
                declare_where_set(scope, inner, id, unused);
            }
            continue;
        };
        let own = unused.take().unwrap_or_else(|| scope.copy(id));
        let (renamed, declaration) =
            (HashMap::from([(id, scope.read(own))]), Stmt::Declare(own, Some(value)));
        if let Stmt::Loop(it) = &mut block[index] {
            it.init = vec![declaration];
            replace_in(&mut block[index..=index], &renamed);
        } else {
            block[index] = declaration;
            return replace_in(&mut block[index..], &renamed);
        }
    }
}

/// Where the first change of a variable is a statement of its own block, a new variable takes over.
fn declare_next_value(scope: &mut Scope, rest: &mut [Stmt], id: VariableId) {
    let Some(index) = rest.iter().position(|it| changed_in(from_ref(it)).contains(&id)) else { return };
    let Some(value) = value_after(scope, &rest[index], id) else { return };
    let next = scope.add(&scope.name(id), scope.ty(id).unqualified());
    replace_in(&mut rest[index + 1..], &HashMap::from([(id, scope.read(next))]));
    rest[index] = Stmt::Declare(next, Some(value));
}

/// Removes variables that nothing reads, and branches that do nothing.
pub fn remove_unused(scope: &Scope, body: &mut Vec<Stmt>) {
    let is_pure = |expr: &Expr| scope.helpers.is_pure(expr);
    let assigned = |stmt: &Stmt| match stmt {
        Stmt::Declare(id, value) if value.iter().all(is_pure) && !is_typedef(scope, *id) => Some(*id),
        Stmt::Expr(Expr { kind: ExprKind::Assign(None, place, value), .. }) if is_pure(value) => {
            place.as_variable()
        }
        _ => None,
    };
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        let (declared, mut used) = (declared_in(body), BTreeSet::new());
        for stmt in Stmt::all(body) {
            let own = assigned(stmt);
            used.extend(
                stmt.expressions().into_iter().flat_map(Expr::variables).filter(|id| Some(*id) != own),
            );
            match stmt {
                Stmt::Declare(id, _) if own.is_none() => used.extend([*id]),
                Stmt::Loop(it) => {
                    used.extend(Stmt::all_expressions(&it.init).into_iter().filter_map(Expr::as_variable))
                }
                _ => {}
            }
            if let Stmt::Declare(id, _) = stmt {
                used.extend(length_variables(scope, *id));
            }
        }
        change_blocks(body, &mut |block| {
            let before = block.len();
            block.retain(|stmt| match stmt {
                Stmt::If(test, then, otherwise) => {
                    !then.is_empty() || !otherwise.is_empty() || !is_pure(test)
                }
                Stmt::Expr(expr) if is_pure(expr) => false,
                _ => assigned(stmt).is_none_or(|id| used.contains(&id) || !declared.contains(&id)),
            });
            has_changed |= block.len() < before;
        });
    }
}

/// The constants that give an array's lengths.
pub fn length_variables(scope: &Scope, id: VariableId) -> Vec<VariableId> {
    let (mut ty, mut found) = (scope.ty(id), Vec::new());
    while let TypeKind::Array(element, length) = &ty.kind {
        found.extend(length.iter().flat_map(|it| it.variables()));
        ty = element;
    }
    found
}
