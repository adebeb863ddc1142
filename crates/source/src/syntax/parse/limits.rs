//! Keeping trees shallow enough for every reader to recurse over them.

use super::{Parsed, Parser};
use crate::syntax::{Expr, ExprKind, MOST_DEPTH, Type, TypeKind};

/// One level of the source takes the parser through several rules.
const MOST_RECURSION: usize = 6 * MOST_DEPTH;
/// Typedefs and `sizeof` can double a type with each declaration.
const MOST_PARTS_IN_TYPE: usize = 4096;

impl Parser {
    /// Reads one part of a tree, whose height counts apart from its siblings'.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MOST_RECURSION {
            return self.too_deep();
        }
        let siblings = std::mem::take(&mut self.height);
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        self.height = self.height.max(siblings);
        outcome
    }

    /// Counts a node above all that the innermost `nested` has read.
    pub(super) fn grow(&mut self) -> Parsed<()> {
        self.height += 1;
        if self.height > MOST_DEPTH { self.too_deep() } else { Ok(()) }
    }

    /// `expr` is a new node above its operands.
    pub(super) fn grown(&mut self, expr: Expr) -> Parsed<Expr> {
        self.grow()?;
        Ok(expr)
    }

    /// Each name of a declaration gets a copy of its attributes and qualifiers.
    pub(super) fn check_count(&self, words: usize) -> Parsed<()> {
        if words > MOST_DEPTH {
            return Err((
                self.peek().at,
                format!("more attributes or qualifiers than the limit of {MOST_DEPTH}"),
            ));
        }
        Ok(())
    }

    fn too_deep<T>(&self) -> Parsed<T> {
        Err((self.peek().at, format!("the code nests deeper than the limit of {MOST_DEPTH}")))
    }

    pub(super) fn check_size_of_type(&self, ty: &Type) -> Parsed<()> {
        if type_fits(ty, MOST_DEPTH, &mut { MOST_PARTS_IN_TYPE }) {
            return Ok(());
        }
        let limits = format!("{MOST_DEPTH} levels or {MOST_PARTS_IN_TYPE} parts");
        Err((self.peek().at, format!("the type is past the limit of {limits}")))
    }
}

fn type_fits(ty: &Type, levels: usize, parts: &mut usize) -> bool {
    if levels == 0 || *parts == 0 {
        return false;
    }
    *parts -= 1;
    match &ty.kind {
        TypeKind::Pointer(element) | TypeKind::Array(element, None) => type_fits(element, levels - 1, parts),
        TypeKind::Array(element, Some(length)) => {
            type_fits(element, levels - 1, parts) && length_fits(length, levels - 1, parts)
        }
        _ => true,
    }
}

fn length_fits(expr: &Expr, levels: usize, parts: &mut usize) -> bool {
    if !type_fits(&expr.ty, levels, parts) {
        return false;
    }
    match &expr.kind {
        ExprKind::OfType(_, ty) => type_fits(ty, levels - 1, parts),
        _ => expr.operands().into_iter().all(|operand| length_fits(operand, levels - 1, parts)),
    }
}
