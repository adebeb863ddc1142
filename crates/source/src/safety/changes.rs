//! Which operators change a variable, and which variables some code changes.

use std::collections::HashSet;

use lang_c::ast::BinaryOperator::*;
use lang_c::ast::*;
use lang_c::span::Span;
use lang_c::visit::{self, Visit};

/// The operator that an assignment such as `+=` applies.
pub fn compound(operator: &BinaryOperator) -> Option<BinaryOperator> {
    Some(match operator {
        AssignPlus => Plus,
        AssignMinus => Minus,
        AssignMultiply => Multiply,
        AssignDivide => Divide,
        AssignModulo => Modulo,
        AssignShiftLeft => ShiftLeft,
        AssignShiftRight => ShiftRight,
        AssignBitwiseAnd | AssignBitwiseOr | AssignBitwiseXor => BitwiseXor,
        _ => return None,
    })
}

pub fn increment(operator: &UnaryOperator) -> Option<i128> {
    match operator {
        UnaryOperator::PreIncrement | UnaryOperator::PostIncrement => Some(1),
        UnaryOperator::PreDecrement | UnaryOperator::PostDecrement => Some(-1),
        _ => None,
    }
}

/// The variables that some code may change.
#[derive(Default)]
pub struct Changes<'a> {
    /// By `=`, which can make a pointer point to another memory.
    pub replaced: HashSet<&'a str>,
    pub moved: HashSet<&'a str>,
    pub exposed: HashSet<&'a str>,
}

impl<'a> Changes<'a> {
    pub fn include(&self, name: &str) -> bool {
        [&self.replaced, &self.moved, &self.exposed].iter().any(|names| names.contains(name))
    }

    pub fn within(statement: &'a Statement) -> Self {
        const NOWHERE: Span = Span { start: 0, end: 0 };
        let mut changes = Self::default();
        changes.visit_statement(statement, &NOWHERE);
        changes
    }
}

/// The variable that an expression is, or is a member of.
pub fn root(expression: &Expression) -> Option<&str> {
    match expression {
        Expression::Identifier(name) => Some(&name.node.name),
        Expression::Member(member) if member.node.operator.node == MemberOperator::Direct => {
            root(&member.node.expression.node)
        }
        _ => None,
    }
}

impl<'a> Visit<'a> for Changes<'a> {
    fn visit_binary_operator_expression(&mut self, binary: &'a BinaryOperatorExpression, span: &'a Span) {
        match (&binary.operator.node, compound(&binary.operator.node)) {
            (BinaryOperator::Assign, _) => self.replaced.extend(root(&binary.lhs.node)),
            (_, Some(_)) => self.moved.extend(root(&binary.lhs.node)),
            _ => {}
        }
        visit::visit_binary_operator_expression(self, binary, span);
    }

    fn visit_unary_operator_expression(&mut self, unary: &'a UnaryOperatorExpression, span: &'a Span) {
        match (&unary.operator.node, increment(&unary.operator.node)) {
            (UnaryOperator::Address, _) => self.exposed.extend(root(&unary.operand.node)),
            (_, Some(_)) => self.moved.extend(root(&unary.operand.node)),
            _ => {}
        }
        visit::visit_unary_operator_expression(self, unary, span);
    }
}
