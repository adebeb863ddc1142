//! The places that expressions read and change.

use std::collections::BTreeSet;

use crate::syntax::{Binary, Expr, ExprKind, Stmt, TypeKind, Unary, VariableId};

/// The variable that a place is, or is a part of. `None` where a pointer leads to it.
pub fn variable_of(place: &Expr) -> Option<VariableId> {
    match &place.kind {
        ExprKind::Variable(id) => Some(*id),
        ExprKind::Member(whole, _) => variable_of(whole),
        ExprKind::Index(whole, _) if !matches!(whole.ty.kind, TypeKind::Pointer(_)) => variable_of(whole),
        _ => None,
    }
}

/// The pointer that leads to a place.
fn pointer_of(place: &Expr) -> Option<&Expr> {
    match &place.kind {
        ExprKind::Unary(Unary::Dereference, pointer) => Some(pointer),
        ExprKind::Index(_, pointer) if pointer.ty.element().is_some() => Some(pointer),
        ExprKind::Index(pointer, _) if matches!(pointer.ty.kind, TypeKind::Pointer(_)) => Some(pointer),
        ExprKind::Index(whole, _) | ExprKind::Member(whole, _) => pointer_of(whole),
        _ => None,
    }
}

/// What the outermost operator assigns to.
pub fn changed_place(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Assign(_, place, _) => Some(place),
        ExprKind::Unary(operator, place) if operator.is_step() => Some(place),
        _ => None,
    }
}

/// The place and the whole new value of any assignment or step.
pub fn as_assignment(expr: &Expr) -> Option<(&Expr, Expr)> {
    let place = changed_place(expr)?;
    let value = match &expr.kind {
        ExprKind::Assign(None, _, value) => (**value).clone(),
        ExprKind::Assign(Some(operator), _, value) => place.clone().binary(*operator, (**value).clone()),
        ExprKind::Unary(Unary::PreIncrement | Unary::PostIncrement, _) => {
            place.clone().binary(Binary::Add, Expr::int(1))
        }
        _ => place.clone().binary(Binary::Subtract, Expr::int(1)),
    };
    Some((place, value))
}

/// The variables that are assigned to by name.
pub fn changed_in(block: &[Stmt]) -> BTreeSet<VariableId> {
    Stmt::all_expressions(block).into_iter().filter_map(changed_place).filter_map(variable_of).collect()
}

pub fn declared_in(block: &[Stmt]) -> BTreeSet<VariableId> {
    let declared = |stmt: &Stmt| if let Stmt::Declare(id, _) = stmt { Some(*id) } else { None };
    Stmt::all(block).into_iter().filter_map(declared).collect()
}

/// The variables that a pointer may lead to.
pub fn escaped_in(block: &[Stmt]) -> BTreeSet<VariableId> {
    fn visit(expr: &Expr, is_indexed: bool, escaped: &mut BTreeSet<VariableId>) {
        match &expr.kind {
            ExprKind::Unary(Unary::Address, place) => escaped.extend(variable_of(place)),
            _ if matches!(expr.ty.kind, TypeKind::Array(..)) && !is_indexed => {
                escaped.extend(variable_of(expr))
            }
            _ => {}
        }
        for (nth, operand) in expr.operands().into_iter().enumerate() {
            visit(operand, nth == 0 && matches!(expr.kind, ExprKind::Index(..)), escaped);
        }
    }
    let mut escaped = BTreeSet::new();
    for expr in Stmt::all(block).into_iter().flat_map(Stmt::expressions) {
        visit(expr, false, &mut escaped);
    }
    escaped
}

/// Whether the block takes the address of this place, or of a part of it.
pub fn is_addressed(block: &[Stmt], place: &Expr) -> bool {
    let names_it =
        |it: &Expr| matches!(&it.kind, ExprKind::Unary(Unary::Address, of) if of.all().contains(&place));
    Stmt::all_expressions(block).into_iter().any(names_it)
}

/// One use of memory through a pointer.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    /// The place, or the call that was given the pointer.
    pub expr: &'a Expr,
    pub pointer: &'a Expr,
    pub is_read: bool,
    pub is_assigned: bool,
    /// An operator around it may skip it.
    pub is_conditional: bool,
}

impl Access<'_> {
    pub fn is_call(&self) -> bool {
        matches!(self.expr.kind, ExprKind::Call(..))
    }

    pub fn is_volatile(&self) -> bool {
        self.pointer.ty.element().is_some_and(|it| it.qualifiers.is_volatile)
            || self.expr.ty.qualifiers.is_volatile
    }
}

pub fn accesses(expr: &Expr) -> Vec<Access<'_>> {
    let mut found = Vec::new();
    visit_value(expr, false, &mut found);
    found
}

pub fn accesses_in(block: &[Stmt]) -> Vec<Access<'_>> {
    Stmt::all(block).into_iter().flat_map(Stmt::expressions).flat_map(accesses).collect()
}

fn visit_value<'a>(expr: &'a Expr, is_conditional: bool, found: &mut Vec<Access<'a>>) {
    let access =
        |expr, pointer, is_read, is_assigned| Access { expr, pointer, is_read, is_assigned, is_conditional };
    if let Some(place) = changed_place(expr) {
        let is_read = !matches!(expr.kind, ExprKind::Assign(None, ..));
        found.extend(pointer_of(place).map(|pointer| access(place, pointer, is_read, true)));
        visit_address(place, is_conditional, found);
        return expr.operands().into_iter().skip(1).for_each(|it| visit_value(it, is_conditional, found));
    }
    if let Some(pointer) = pointer_of(expr) {
        if !matches!(expr.ty.kind, TypeKind::Array(..)) {
            found.push(access(expr, pointer, true, false));
        }
        return visit_address(expr, is_conditional, found);
    }
    let may_skip = match &expr.kind {
        ExprKind::Unary(Unary::Address, place) => return visit_address(place, is_conditional, found),
        ExprKind::Call(_, arguments) => {
            let is_memory =
                |it: &&Expr| it.ty.element().is_some() || matches!(it.ty.kind, TypeKind::Opaque(_));
            found
                .extend(arguments.iter().filter(is_memory).map(|pointer| access(expr, pointer, true, false)));
            false
        }
        ExprKind::Binary(operator, ..) => operator.short_circuits(),
        ExprKind::Conditional(..) => true,
        _ => false,
    };
    for (nth, operand) in expr.operands().into_iter().enumerate() {
        visit_value(operand, is_conditional || may_skip && nth > 0, found);
    }
}

/// Visits what is evaluated to find a place.
fn visit_address<'a>(place: &'a Expr, is_conditional: bool, found: &mut Vec<Access<'a>>) {
    for (nth, operand) in place.operands().into_iter().enumerate() {
        let is_whole = nth == 0 && !matches!(operand.ty.kind, TypeKind::Pointer(_));
        if is_whole && matches!(place.kind, ExprKind::Index(..) | ExprKind::Member(..)) {
            visit_address(operand, is_conditional, found);
        } else {
            visit_value(operand, is_conditional, found);
        }
    }
}
