//! There are no vectors of pointers, so a pointer that is set once gives way to its buffer and its offset.

use crate::rewrite::analysis::Values;
use crate::rewrite::build::{change_blocks, change_roots};
use crate::rewrite::prepare::remove_unused;
use crate::rewrite::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Stmt, Unary};

pub fn write_out(scope: &mut Scope, body: &mut Vec<Stmt>) {
    let values = Values::of(scope, body);
    change_blocks(body, &mut |block| {
        for mut stmt in std::mem::take(block) {
            if let Stmt::Declare(id, Some(pointer)) = &mut stmt
                && let Some(offset) = offset_of(pointer).filter(|it| !values.is_stable(it))
            {
                *offset = scope.bind(&format!("{}_offset", scope.name(*id)), offset.clone(), block);
            }
            block.push(stmt);
        }
    });
    let values = Values::of(scope, body);
    change_roots(body, &mut |expr| {
        if let Some(expanded) = values.expanded(expr, &|id| scope.ty(id).element().is_some()) {
            *expr = expanded;
        }
    });
    remove_unused(scope, body);
}

/// Of `buffer + offset` or `&buffer[offset]`.
fn offset_of(pointer: &mut Expr) -> Option<&mut Expr> {
    pointer.ty.element()?;
    let offset = match &mut pointer.kind {
        ExprKind::Binary(Binary::Add, _, offset) => offset,
        ExprKind::Unary(Unary::Address, place) => match &mut place.kind {
            ExprKind::Index(_, offset) => offset,
            _ => return None,
        },
        _ => return None,
    };
    if offset.ty.is_integer() { Some(offset) } else { None }
}
