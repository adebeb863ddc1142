//! A loop that moves several variables keeps only the tested one in its head.

use std::slice::from_ref;

use crate::rewrite::analysis::{changed_in, declared_in};
use crate::rewrite::build::change_blocks;
use crate::rewrite::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Stmt};

/// The body must have no `continue`.
pub fn keep_one_counter(scope: &Scope, body: &mut Vec<Stmt>) {
    change_blocks(body, &mut |block| {
        for mut stmt in std::mem::take(block) {
            if let Stmt::Loop(it) = &mut stmt
                && let Some(test) = &it.test
            {
                let init = match &it.init[..] {
                    [Stmt::Expr(expr)] => parts(expr),
                    declarations => declarations.to_vec(),
                };
                if let Some((counter, others)) = tested_and_others(scope, init, test) {
                    block.extend(others);
                    it.init = vec![counter];
                }
                let step = it.step.as_ref().map(parts).unwrap_or_default();
                if let Some((Stmt::Expr(counter), others)) = tested_and_others(scope, step, test) {
                    it.body.extend(others);
                    it.step = Some(counter);
                }
            }
            block.push(stmt);
        }
    });
}

fn parts(expr: &Expr) -> Vec<Stmt> {
    match &expr.kind {
        ExprKind::Binary(Binary::Comma, first, second) => [parts(first), parts(second)].concat(),
        _ => vec![Stmt::Expr(expr.clone())],
    }
}

/// The first part that sets a variable of the test, if it can run after all the others.
fn tested_and_others(scope: &Scope, mut parts: Vec<Stmt>, test: &Expr) -> Option<(Stmt, Vec<Stmt>)> {
    let set_by = |part: &Stmt| &changed_in(from_ref(part)) | &declared_in(from_ref(part));
    let index = parts.iter().position(|part| test.variables().any(|id| set_by(part).contains(&id)))?;
    let counter = parts.remove(index);
    let feeds = |first: &Stmt, second: &Stmt| set_by(first).iter().any(|id| second.mentions(*id));
    let acts =
        |part: &Stmt| Stmt::all_expressions(from_ref(part)).iter().any(|it| scope.helpers.acts_on_memory(it));
    let is_tied =
        |later: &Stmt| feeds(&counter, later) || feeds(later, &counter) || acts(later) || acts(&counter);
    if parts[index..].iter().any(is_tied) { None } else { Some((counter, parts)) }
}
