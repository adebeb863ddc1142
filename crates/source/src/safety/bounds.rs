//! The range of a floating-point expression, where constants, narrow types and clamping give it one.

use std::collections::HashMap;

use super::types::integer_limits;
use crate::syntax::{Binary, Expr, ExprKind, Unary, Unit, VariableId};

/// The least and the greatest value. What may be NaN has no bounds.
pub type Bounds = (f64, f64);

/// More than one operation on floats can be off by, as a share of its result.
const ROUNDING: f64 = 1e-6;
/// Arithmetic within this cannot overflow, and so cannot make NaN.
const LARGEST: f64 = 1e18;
/// The starts of the built-ins whose integer type is sure. In `pown(c, 3)`, a driver may make a float of `c`.
const GIVE_INTEGERS: &str =
    "convert_ as_ __builtin_astype vload read_image get_ is min max clamp select shuffle abs";

/// The bounds of the variables that keep their first value.
pub struct KnownBounds<'a> {
    unit: &'a Unit,
    variables: HashMap<VariableId, Bounds>,
}

impl<'a> KnownBounds<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Self { unit, variables: HashMap::new() }
    }

    /// The variable keeps this value.
    pub fn fix(&mut self, id: VariableId, value: &Expr) {
        self.variables.extend(self.of(value).map(|bounds| (id, bounds)));
    }

    pub fn of(&self, expr: &Expr) -> Option<Bounds> {
        if let Some(number) = literal(expr) {
            return Some(widened((number, number)));
        }
        if let Some((least, most)) = integer_limits(&expr.ty) {
            let is_sure = match &expr.kind {
                ExprKind::Call(name, _) if self.unit.function(name).is_none() => {
                    GIVE_INTEGERS.split(' ').any(|start| name.starts_with(start))
                }
                _ => true,
            };
            return Some(if is_sure {
                (least as f64, most as f64)
            } else {
                (i64::MIN as f64, u64::MAX as f64)
            });
        }
        match &expr.kind {
            ExprKind::Variable(id) => self.variables.get(id).copied(),
            ExprKind::Cast(value) => self.of(value).map(widened),
            ExprKind::Vector(parts) => self.hull(parts).map(widened),
            ExprKind::Conditional(_, then, otherwise) => self.hull([&**then, otherwise]),
            ExprKind::Member(value, _) | ExprKind::Binary(Binary::Comma, _, value) => self.of(value),
            ExprKind::Unary(Unary::Negate, value) => self.of(value).map(|(low, high)| (-high, -low)),
            ExprKind::Binary(operator, left, right) => arithmetic(*operator, self.of(left)?, self.of(right)?),
            ExprKind::Call(name, arguments) if self.unit.function(name).is_none() => {
                self.of_builtin(name, arguments)
            }
            _ => None,
        }
    }

    fn hull<'e>(&self, parts: impl IntoIterator<Item = &'e Expr>) -> Option<Bounds> {
        parts.into_iter().try_fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), part| {
            self.of(part).map(|own| (low.min(own.0), high.max(own.1)))
        })
    }

    fn of_builtin(&self, name: &str, arguments: &[Expr]) -> Option<Bounds> {
        let arguments: Vec<_> = arguments.iter().map(|it| self.of(it)).collect();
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

/// Whether a constant is written in digits. The tree works out an enumerator's value without C's wrapping.
pub fn is_in_digits(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
}

fn literal(expr: &Expr) -> Option<f64> {
    match &expr.kind {
        ExprKind::Integer(value, text) if is_in_digits(text) => Some(*value as f64),
        ExprKind::Constant(text) if is_in_digits(text) => text.trim_end_matches(['f', 'F']).parse().ok(),
        _ => None,
    }
}

fn widened((low, high): Bounds) -> Bounds {
    (low - low.abs() * ROUNDING, high + high.abs() * ROUNDING)
}

fn arithmetic(operator: Binary, a: Bounds, b: Bounds) -> Option<Bounds> {
    let apply: fn(f64, f64) -> f64 = match operator {
        Binary::Add => |a, b| a + b,
        Binary::Subtract => |a, b| a - b,
        Binary::Multiply => |a, b| a * b,
        Binary::Divide if b.0 > 1.0 / LARGEST => |a, b| a / b,
        _ => return None,
    };
    if ![a.0, a.1, b.0, b.1].iter().all(|it| it.abs() < LARGEST) {
        return None;
    }
    let corners = [apply(a.0, b.0), apply(a.0, b.1), apply(a.1, b.0), apply(a.1, b.1)];
    Some(widened((corners.into_iter().reduce(f64::min)?, corners.into_iter().reduce(f64::max)?)))
}
