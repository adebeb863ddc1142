//! Which variables neighbours share, which grow by a constant between them, and which need a vector.

use std::collections::{BTreeSet, HashMap};
use std::slice::from_ref;

use crate::rewrite::analysis::{
    Values, as_assignment, changed_in, changed_place, declared_in, escaped_in, variable_of,
};
use crate::rewrite::build::change_blocks;
use crate::rewrite::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Stmt, Unary, VariableId};

/// `None` is for a variable that needs a vector.
pub struct Strides(HashMap<VariableId, Option<i128>>);

impl Strides {
    pub fn of(&self, id: VariableId) -> Option<i128> {
        self.0.get(&id).copied().unwrap_or(Some(0))
    }

    pub fn needs_vector(&mut self, id: VariableId) {
        self.0.insert(id, None);
    }

    /// Says whether that was news.
    fn join(&mut self, id: VariableId, stride: Option<i128>) -> bool {
        let joined = if self.0.get(&id).is_none_or(|known| *known == stride) { stride } else { None };
        self.0.insert(id, joined) != Some(joined)
    }
}

/// `None` where a pointer may change a variable, which then cannot be followed.
pub fn of_variables(scope: &Scope, values: &Values, body: &[Stmt], id: VariableId) -> Option<Strides> {
    let mut strides = Strides(HashMap::from([(id, Some(1))]));
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for stmt in in_order(body) {
            for (id, stride) in given_by(scope, values, &strides, stmt) {
                has_changed |= strides.join(id, stride);
            }
        }
    }
    let is_constant =
        |id: &VariableId| scope.ty(*id).innermost().qualifiers.is_const && strides.of(*id) == Some(0);
    let own: BTreeSet<_> = &escaped_in(body) & &declared_in(body);
    own.iter().all(is_constant).then_some(strides)
}

/// Each statement after those in it, so that a declaration comes before its uses.
fn in_order(block: &[Stmt]) -> Vec<&Stmt> {
    let with_inner = |stmt| Stmt::blocks(stmt).into_iter().flat_map(|inner| in_order(inner)).chain([stmt]);
    block.iter().flat_map(with_inner).collect()
}

/// The strides that the statement itself gives to variables.
fn given_by(
    scope: &Scope,
    values: &Values,
    strides: &Strides,
    stmt: &Stmt,
) -> Vec<(VariableId, Option<i128>)> {
    let known = |id| strides.of(id);
    let assigned = |expr: &Expr| {
        let (place, value) = as_assignment(expr)?;
        let stride = match place.as_variable() {
            Some(_) => values.stride_as(&value, &place.ty, &known),
            None => values.stride(expr, &known).filter(|it| *it == 0),
        };
        Some((variable_of(place)?, stride))
    };
    let (test, mut given) = match stmt {
        Stmt::Declare(id, Some(value)) => return vec![(*id, values.stride_as(value, scope.ty(*id), &known))],
        Stmt::Expr(expr) => return Vec::from_iter(assigned(expr)),
        Stmt::If(test, ..) => (Some(test), Vec::new()),
        Stmt::Loop(it) => (it.test.as_ref(), Vec::from_iter(it.step.as_ref().and_then(assigned))),
        _ => return Vec::new(),
    };
    if test.is_some_and(|test| values.stride(test, &known) != Some(0)) {
        let outer = &changed_in(from_ref(stmt)) - &declared_in(from_ref(stmt));
        given.extend(outer.into_iter().map(|id| (id, None)));
    }
    given
}

/// Makes a statement of the `++` in `*p++`. `None` where an assignment remains inside an expression.
pub fn separate_steps(scope: &Scope, body: &mut Vec<Stmt>) -> Option<()> {
    change_blocks(body, &mut |block| {
        for mut stmt in std::mem::take(block) {
            let mut steps = Vec::new();
            if let Stmt::Expr(whole) | Stmt::Declare(_, Some(whole)) = &mut stmt {
                let variables: Vec<VariableId> = whole.variables().collect();
                let is_named_once = |id| variables.iter().filter(|it| **it == id).count() == 1;
                take_steps(whole, &is_named_once, &mut steps);
            }
            block.push(stmt);
            block.append(&mut steps);
        }
    });
    let is_plain = |stmt: &Stmt| {
        let step = if let Stmt::Loop(it) = stmt { it.step.as_ref() } else { None };
        stmt.expressions().into_iter().all(|whole| {
            let may_assign = matches!(stmt, Stmt::Expr(_)) || step.is_some_and(|it| std::ptr::eq(it, whole));
            // A compound assignment is written out, which names its place twice.
            changed_place(whole).is_none_or(|place| scope.helpers.is_pure(place))
                && whole.all().into_iter().skip(may_assign.into()).all(|it| changed_place(it).is_none())
        })
    };
    Stmt::all(body).into_iter().all(is_plain).then_some(())
}

fn take_steps(expr: &mut Expr, is_named_once: &impl Fn(VariableId) -> bool, steps: &mut Vec<Stmt>) {
    if matches!(expr.kind, ExprKind::Conditional(..) | ExprKind::Binary(Binary::And | Binary::Or, ..)) {
        return;
    }
    for operand in expr.operands_mut() {
        match &operand.kind {
            ExprKind::Unary(Unary::PostIncrement | Unary::PostDecrement, place)
                if place.as_variable().is_some_and(is_named_once) =>
            {
                let place = (**place).clone();
                steps.push(Stmt::Expr(std::mem::replace(operand, place)));
            }
            _ => take_steps(operand, is_named_once, steps),
        }
    }
}
