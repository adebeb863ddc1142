//! Integer arguments become constants, except where a compiler would then round a float differently.

use std::collections::{BTreeMap, HashMap};

use crate::rewrite::analysis::{Range, Values};
use crate::rewrite::build::{change_roots, replace_in};
use crate::rewrite::scope::Scope;
use crate::syntax::{Binary, Expr, ExprKind, Stmt, Unary, VariableId};

/// Whether a compiler would fuse it with an addition around it.
pub fn is_product(expr: &Expr) -> bool {
    expr.ty.has_floats()
        && match &expr.kind {
            ExprKind::Binary(Binary::Multiply, ..) => true,
            ExprKind::Unary(Unary::Plus | Unary::Negate, inner) | ExprKind::Cast(inner) => is_product(inner),
            ExprKind::Conditional(_, then, otherwise) => is_product(then) || is_product(otherwise),
            _ => false,
        }
}

/// Whether a constant in the place of this operand could change the bits of `parent`. A constant divisor
/// becomes a factor, a constant product is rounded early, and a constant test lays a product open to fusing.
pub fn must_stay_unknown(parent: &Expr, nth: usize, operand: &Expr) -> bool {
    match &parent.kind {
        _ if !operand.ty.is_integer() || !parent.ty.has_floats() => false,
        ExprKind::Index(..) => false,
        ExprKind::Conditional(..) if nth == 0 => is_product(parent),
        ExprKind::Call(_, arguments) => arguments.iter().all(|it| it.ty.element().is_none()),
        _ => true,
    }
}

/// Whether known tests could leave a product of two literals, which a compiler rounds before it adds, or a
/// product behind a test of literals, which it fuses.
pub fn must_keep_its_tests(expr: &Expr) -> bool {
    fn may_be_literal(expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Conditional(_, then, otherwise) => may_be_literal(then) || may_be_literal(otherwise),
            // A product with zero is exact.
            ExprKind::Integer(value, _) => *value != 0,
            ExprKind::Constant(text) => text.trim_end_matches(['f', 'F']).parse() != Ok(0.0),
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Cast(_) | ExprKind::Vector(_) => {
                expr.operands().into_iter().all(may_be_literal)
            }
            _ => false,
        }
    }
    let chooses_a_float = |it: &Expr| matches!(it.kind, ExprKind::Conditional(..)) && it.ty.has_floats();
    match &expr.kind {
        ExprKind::Binary(Binary::Multiply, ..) => expr.ty.has_floats() && may_be_literal(expr),
        ExprKind::Conditional(test, ..) => is_product(expr) && test.all().into_iter().any(chooses_a_float),
        _ => false,
    }
}

/// Makes the arguments' values known to the analyses, and gives the parameters that have one.
pub fn fix_arguments(
    scope: &mut Scope,
    body: &mut [Stmt],
    integers: &BTreeMap<String, i128>,
) -> Vec<VariableId> {
    let (mut fixed, mut unknown) = (Vec::new(), HashMap::new());
    for id in scope.parameters.clone() {
        if let Some(&value) = integers.get(&*scope.name(id))
            && Range::only(value).fits(scope.ty(id))
        {
            // This one prints as the parameter does, but no analysis knows its value.
            let twin = scope.retyped(id, scope.ty(id).clone());
            unknown.insert(id, scope.read(twin));
            scope.known.insert(id, Range::only(value));
            fixed.push(id);
        }
    }
    let values = Values::of(scope, body);
    let hide = |operand: &mut Expr| {
        if values.range(operand).constant().is_some() || !operand.variables().any(|id| values.changes(id)) {
            let is_fixed = |id| values.range(&scope.read(id)).constant().is_some();
            // Literals in the place of a variable would let the compiler fold what it could not before.
            let expanded = values.expanded(operand, &is_fixed);
            let expanded = expanded.filter(|it| it.variables().any(|id| unknown.contains_key(&id)));
            *operand = expanded.unwrap_or_else(|| operand.clone());
            operand.replace(&unknown);
        }
    };
    fn visit(expr: &mut Expr, hide: &impl Fn(&mut Expr)) {
        let operands = expr.operands().into_iter().enumerate();
        let hidden: Vec<bool> = operands.map(|(nth, it)| must_stay_unknown(expr, nth, it)).collect();
        for (operand, is_hidden) in expr.operands_mut().into_iter().zip(hidden) {
            let is_loaded = operand.all().iter().any(|it| it.ty.element().is_some());
            if is_hidden && !is_loaded { hide(operand) } else { visit(operand, hide) }
        }
    }
    convert_first_values(scope, body);
    change_roots(body, &mut |expr| visit(expr, &hide));
    Stmt::change_expressions(body, &mut |expr| {
        if must_keep_its_tests(expr) {
            expr.replace(&unknown);
        }
    });
    fixed
}

/// Writes out the conversion in `float x = n;`.
fn convert_first_values(scope: &Scope, block: &mut [Stmt]) {
    for stmt in block {
        if let Stmt::Declare(id, Some(value)) = stmt
            && scope.ty(*id).has_floats()
            && value.ty.is_integer()
            && value.variables().next().is_some()
        {
            *value = value.clone().converted(scope.ty(*id));
        }
        stmt.blocks_mut().into_iter().for_each(|inner| convert_first_values(scope, inner));
    }
}

/// Puts a macro in the place of each fixed parameter, and gives the names and texts of those that are used.
pub fn name_constants(scope: &mut Scope, body: &mut [Stmt], fixed: &[VariableId]) -> Vec<(String, String)> {
    let (mut macros, mut named) = (Vec::new(), HashMap::new());
    for &id in fixed.iter().filter(|id| body.iter().any(|stmt| stmt.mentions(**id))) {
        let (value, ty) = (scope.known[&id].least, scope.ty(id).unqualified());
        let name = scope.claim_name(&format!("FIXED_{}", scope.name(id)));
        let literal = Expr::integer_as(value, &ty);
        let text = crate::syntax::Printer { variables: &[], records: &[] }.expr(&literal);
        macros.push((
            name.to_string(),
            if literal.as_integer().is_some() { text } else { format!("({text})") },
        ));
        named.insert(id, Expr::new(ExprKind::Integer(value, name), ty));
    }
    replace_in(body, &named);
    macros
}
