//! The range of a floating-point expression, where constants, narrow types and clamping give it one.

use lang_c::ast::*;

use super::kinds::{Element, Kinds, callee};

/// The least and the greatest value. What may be NaN has no bounds.
pub type Bounds = (f64, f64);

/// More than one operation on floats can be off by, as a share of its result.
const ROUNDING: f64 = 1e-6;
/// Arithmetic within this cannot overflow, and so cannot make NaN.
const LARGEST: f64 = 1e18;

impl<'a> Kinds<'a> {
    pub fn bounds(&mut self, expression: &'a Expression) -> Option<Bounds> {
        if let Expression::Constant(constant) = expression {
            return number(&constant.node).map(|it| widened((it, it)));
        }
        if let Element::Integer(least, most) = self.of(expression).ok()?.element {
            return Some((least as f64, most as f64));
        }
        match expression {
            Expression::Identifier(name) => self.find(&name.node.name)?.bounds,
            Expression::Cast(cast) => self.bounds(&cast.node.expression.node).map(widened),
            // The parts of a vector's literal.
            Expression::Comma(parts) => self.hull(parts.iter().map(|it| &it.node)),
            Expression::Conditional(choice) => {
                self.hull([&choice.node.then_expression.node, &choice.node.else_expression.node])
            }
            Expression::Member(member) if member.node.operator.node == MemberOperator::Direct => {
                self.bounds(&member.node.expression.node)
            }
            Expression::UnaryOperator(unary) if unary.node.operator.node == UnaryOperator::Minus => {
                self.bounds(&unary.node.operand.node).map(|(low, high)| (-high, -low))
            }
            Expression::BinaryOperator(binary) => {
                let BinaryOperatorExpression { operator, lhs, rhs } = &binary.node;
                arithmetic(&operator.node, self.bounds(&lhs.node)?, self.bounds(&rhs.node)?)
            }
            Expression::Call(call) => self.bounds_of_call(&call.node),
            _ => None,
        }
    }

    fn hull(&mut self, parts: impl IntoIterator<Item = &'a Expression>) -> Option<Bounds> {
        parts.into_iter().try_fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), part| {
            self.bounds(part).map(|own| (low.min(own.0), high.max(own.1)))
        })
    }

    fn bounds_of_call(&mut self, call: &'a CallExpression) -> Option<Bounds> {
        let name = callee(call).ok()?;
        if self.functions.contains_key(name) {
            return None;
        }
        let arguments: Vec<_> = call.arguments.iter().map(|it| self.bounds(&it.node)).collect();
        // `clamp`, `fmin` and `fmax` pass over NaN, where `min` and `max` need not.
        match (name, &arguments[..]) {
            ("clamp", &[_, Some(low), Some(high)]) if low.1 <= high.0 => Some((low.0, high.1)),
            ("fmin" | "min", &[Some(a), Some(b)]) => Some((a.0.min(b.0), a.1.min(b.1))),
            ("fmax" | "max", &[Some(a), Some(b)]) => Some((a.0.max(b.0), a.1.max(b.1))),
            ("fmin", &([Some(a), None] | [None, Some(a)])) => Some((f64::NEG_INFINITY, a.1)),
            ("fmax", &([Some(a), None] | [None, Some(a)])) => Some((a.0, f64::INFINITY)),
            ("floor", &[Some(a)]) => Some((a.0.floor(), a.1.floor())),
            ("ceil", &[Some(a)]) => Some((a.0.ceil(), a.1.ceil())),
            ("round" | "rint", &[Some(a)]) => Some(((a.0 - 0.5).ceil(), (a.1 + 0.5).floor())),
            (_, &[Some(a)]) if name.starts_with("convert_") => Some(widened(a)),
            _ => None,
        }
    }
}

fn number(constant: &Constant) -> Option<f64> {
    match constant {
        Constant::Float(Float { base: FloatBase::Decimal, number, .. })
        | Constant::Integer(Integer { base: IntegerBase::Decimal, number, .. }) => number.parse().ok(),
        _ => None,
    }
}

fn widened((low, high): Bounds) -> Bounds {
    (low - low.abs() * ROUNDING, high + high.abs() * ROUNDING)
}

fn arithmetic(operator: &BinaryOperator, a: Bounds, b: Bounds) -> Option<Bounds> {
    let apply: fn(f64, f64) -> f64 = match operator {
        BinaryOperator::Plus => |a, b| a + b,
        BinaryOperator::Minus => |a, b| a - b,
        BinaryOperator::Multiply => |a, b| a * b,
        BinaryOperator::Divide if b.0 > 1.0 / LARGEST => |a, b| a / b,
        _ => return None,
    };
    if ![a.0, a.1, b.0, b.1].iter().all(|it| it.abs() < LARGEST) {
        return None;
    }
    let corners = [apply(a.0, b.0), apply(a.0, b.1), apply(a.1, b.0), apply(a.1, b.1)];
    Some(widened((corners.into_iter().reduce(f64::min)?, corners.into_iter().reduce(f64::max)?)))
}
