//! Where the last tile moves back over the one before, its repeated lanes leave written memory alone.
//!
//! They compute with zeros in the place of what they would read there. So it needs a kernel in which
//! written memory decides no address and no loop.

use std::slice::from_ref;

use super::analysis::{Access, Buffers, accesses, changed_in, is_steered_by};
use super::build::when;
use super::scope::Scope;
use crate::syntax::{Expr, ExprKind, Stmt, Unary};

/// The body in which only an owner touches written memory, if that can be had.
pub fn guarded(scope: &mut Scope, body: &[Stmt], is_owner: &Expr) -> Option<Vec<Stmt>> {
    let buffers = Buffers::of(scope, body);
    let is_written = |access: &Access| !buffers.is_read_only(access);
    if is_steered_by(scope, body, &is_written) {
        return None;
    }
    Guard { scope, is_written: &is_written, is_owner }.block(body)
}

struct Guard<'a> {
    scope: &'a mut Scope,
    is_written: &'a dyn Fn(&Access) -> bool,
    is_owner: &'a Expr,
}

impl Guard<'_> {
    fn block(&mut self, block: &[Stmt]) -> Option<Vec<Stmt>> {
        let mut guarded: Vec<Stmt> = Vec::new();
        for stmt in block {
            let mut own = stmt.expressions().into_iter().flat_map(Expr::all);
            if own.any(|it| self.scope.helpers.acts_on_memory(it)) {
                if !matches!(stmt, Stmt::Expr(_)) || !changed_in(from_ref(stmt)).is_empty() {
                    return None;
                }
                let mut stmt = stmt.clone();
                // All lanes can compute what is stored, which spares a mask on each load.
                if let Stmt::Expr(Expr { kind: ExprKind::Assign(None, _, value), .. }) = &mut stmt
                    && value.ty.numbers().is_some()
                    && !accesses(value).is_empty()
                    && !accesses(value).iter().any(self.is_written)
                    && self.scope.helpers.is_pure(value)
                {
                    **value = self.scope.bind("result", (**value).clone(), &mut guarded);
                }
                match guarded.last_mut() {
                    Some(Stmt::If(test, then, _)) if test == self.is_owner => then.push(stmt),
                    _ => guarded.push(when(self.is_owner.clone(), vec![stmt])),
                }
                continue;
            }
            let mut stmt = stmt.clone();
            stmt.expressions_mut().into_iter().try_for_each(|expr| self.loads(expr))?;
            match &mut stmt {
                // A loop's head has room for no `if`.
                Stmt::Loop(it) => {
                    it.init = self.block(&it.init).filter(|init| !matches!(init[..], [Stmt::If(..)]))?;
                    it.body = self.block(&it.body)?;
                }
                _ => {
                    for inner in stmt.blocks_mut() {
                        *inner = self.block(inner)?;
                    }
                }
            }
            guarded.push(stmt);
        }
        Some(guarded)
    }

    fn loads(&self, expr: &mut Expr) -> Option<()> {
        if matches!(expr.kind, ExprKind::Unary(Unary::Address, _)) {
            return Some(());
        }
        if !accesses(expr).iter().any(|it| std::ptr::eq(it.expr, expr) && (self.is_written)(it)) {
            return expr.operands_mut().into_iter().try_for_each(|operand| self.loads(operand));
        }
        if expr.ty.numbers().is_none() || !self.scope.helpers.is_pure(expr) {
            return None;
        }
        let (ty, zero) = (expr.ty.unqualified(), Expr::int(0).converted(&expr.ty));
        *expr = self.is_owner.clone().choose(expr.clone(), zero).converted(&ty);
        Some(())
    }
}
