//! Evaluating expressions.

use super::Machine;
use super::statements::Flow;
use super::value::{Address, Origins, Value};
use crate::syntax::{Binary, Expr, ExprKind, Number, Type, Unary};

/// Expressions and calls within each other. The caller's stack has to hold them.
const MOST_DEPTH: usize = 200;

impl Machine<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        if self.depth == MOST_DEPTH {
            return Value::Unknown;
        }
        self.fuel = self.fuel.saturating_sub(1);
        self.depth += 1;
        let value = self.evaluate(expr);
        self.depth -= 1;
        value
    }

    fn evaluate(&mut self, expr: &Expr) -> Value {
        let ty = &expr.ty;
        match &expr.kind {
            ExprKind::Integer(value, _) => Value::exact(*value as f64),
            ExprKind::Constant(text) => constant(text).map_or(Value::Unknown, Value::exact),
            ExprKind::Variable(id) => self.variables[id.0].clone(),
            ExprKind::Index(..) | ExprKind::Member(..) | ExprKind::Unary(Unary::Dereference, _) => {
                let place = self.place(expr);
                self.read(&place, ty)
            }
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, ty),
            ExprKind::Binary(operator, left, right) => {
                let first = self.value(left);
                let decides = (first.lane(0) != 0.0) == (*operator == Binary::Or);
                if operator.short_circuits() && first.width() == 1 && decides {
                    return Value::Number(f64::from(*operator == Binary::Or), first.origins());
                }
                let second = self.value(right);
                self.binary(*operator, (first, &left.ty), (second, &right.ty), ty)
            }
            ExprKind::Assign(operator, target, source) => {
                let mut value = self.value(source);
                let place = self.place(target);
                if let Some(operator) = operator {
                    let old = self.read(&place, &target.ty);
                    value = self.binary(*operator, (old, &target.ty), (value, &source.ty), &target.ty);
                }
                let value = value.to(&target.ty);
                self.write(&place, &target.ty, value.clone());
                value
            }
            ExprKind::Conditional(test, then, otherwise) => {
                let holds = self.value(test).lane(0) != 0.0;
                self.value(if holds { then } else { otherwise }).to(ty)
            }
            ExprKind::Cast(operand) => self.value(operand).to(ty),
            ExprKind::Vector(items) => self.joined(items.iter()).to(ty),
            ExprKind::List(items) if ty.element().is_none() => self.joined(items.iter().map(|it| &it.1)),
            ExprKind::List(_) => Value::Unknown,
            ExprKind::Call(name, arguments) => self.call(name, arguments, ty),
            ExprKind::OfType(_, of) => Value::exact(self.size_of(of) as f64),
        }
    }

    fn joined<'e>(&mut self, items: impl Iterator<Item = &'e Expr>) -> Value {
        let (mut lanes, mut origins) = (Vec::new(), Origins::default());
        for item in items {
            let value = self.value(item);
            lanes.extend((0..value.width()).map(|nth| value.lane(nth)));
            origins = origins.with(value.origins());
        }
        Value::of_lanes(lanes, origins)
    }

    fn unary(&mut self, operator: Unary, operand: &Expr, ty: &Type) -> Value {
        if operator == Unary::Address {
            return self.place(operand).address();
        }
        if operator.is_step() {
            let rises = matches!(operator, Unary::PreIncrement | Unary::PostIncrement);
            let step = (Value::exact(if rises { 1.0 } else { -1.0 }), &Type::from(Number::Int));
            let place = self.place(operand);
            let old = self.read(&place, &operand.ty);
            let new = self.binary(Binary::Add, (old.clone(), &operand.ty), step, &operand.ty);
            self.write(&place, &operand.ty, new.clone());
            return if matches!(operator, Unary::PreIncrement | Unary::PreDecrement) { new } else { old };
        }
        let value = self.value(operand);
        Value::of_type(ty, value.origins(), |nth| match operator {
            Unary::Negate => -value.lane(nth),
            Unary::Not => f64::from(value.lane(nth) == 0.0),
            Unary::Invert => -value.lane(nth) - 1.0,
            _ => value.lane(nth),
        })
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        (left, left_type): (Value, &Type),
        (right, right_type): (Value, &Type),
        ty: &Type,
    ) -> Value {
        let origins = left.origins().with(right.origins());
        match (operator, &left, &right) {
            (Binary::Comma, ..) => return right,
            (Binary::Add | Binary::Subtract, Value::Pointer(at), Value::Number(by, _)) => {
                let by = if operator == Binary::Add { *by } else { -by };
                return Value::Pointer(self.moved(*at, left_type, by, origins));
            }
            (Binary::Add, Value::Number(by, _), Value::Pointer(at)) => {
                return Value::Pointer(self.moved(*at, right_type, *by, origins));
            }
            (_, Value::Pointer(first), Value::Pointer(second)) => {
                let size = left_type.element().map_or(1, |element| self.size_of(element));
                let [first, second] = [first, second].map(|it| (it.offset / size) as f64);
                return Value::of_type(ty, origins, |_| apply(operator, first, second, true));
            }
            _ => {}
        }
        let is_whole = !left_type.has_floats() && !right_type.has_floats();
        let divides = matches!(operator, Binary::Divide | Binary::Modulo);
        if is_whole && divides && right.lane(0) == 0.0 && !right.origins().has(Origins::MADE_UP) {
            self.outcome.divides_by_zero = true;
        }
        // C compares a negative `int` with an unsigned one as a huge number.
        let unsigned = [left_type, right_type]
            .iter()
            .any(|it| matches!(it.number(), Some(Number::UInt | Number::ULong)));
        let wraps = is_whole && unsigned && operator.compares();
        let seen = |number: f64| if wraps && number < 0.0 { number + 2f64.powi(32) } else { number };
        Value::of_type(ty, origins, |nth| {
            apply(operator, seen(left.lane(nth)), seen(right.lane(nth)), is_whole)
        })
    }

    /// `pointer` is the type of `at`.
    pub(super) fn moved(&mut self, at: Address, pointer: &Type, elements: f64, origins: Origins) -> Address {
        let size = pointer.element().map_or(1, |element| self.size_of(element));
        Address { offset: at.offset.saturating_add((elements as i64).saturating_mul(size)), origins, ..at }
    }

    fn call(&mut self, name: &str, arguments: &[Expr], ty: &Type) -> Value {
        let values: Vec<Value> = arguments.iter().map(|argument| self.value(argument)).collect();
        let unit = self.unit;
        let Some(function) = unit.function(name) else { return self.builtin(name, arguments, &values, ty) };
        for (parameter, value) in function.parameters.iter().zip(values) {
            self.variables[parameter.0] = value.to(&unit.variables[parameter.0].ty);
        }
        match self.block(function.body.as_deref().unwrap_or_default()) {
            Flow::Return(result) => result.to(&function.result),
            _ => Value::Unknown,
        }
    }
}

fn constant(text: &str) -> Option<f64> {
    match text {
        "FLT_MAX" | "MAXFLOAT" | "DBL_MAX" => Some(f32::MAX.into()),
        "INFINITY" | "HUGE_VALF" => Some(f64::INFINITY),
        "FLT_EPSILON" | "DBL_EPSILON" | "FLT_MIN" | "DBL_MIN" => Some(f32::EPSILON.into()),
        "M_PI" | "M_PI_F" => Some(std::f64::consts::PI),
        "NULL" => Some(0.0),
        _ => text.trim_end_matches(['f', 'F', 'h', 'H']).parse().ok(),
    }
}

fn apply(operator: Binary, left: f64, right: f64, is_whole: bool) -> f64 {
    let (first, second) = (left as i64, right as i64);
    match operator {
        Binary::Multiply => left * right,
        Binary::Divide if is_whole => first.checked_div(second).unwrap_or(0) as f64,
        Binary::Divide => left / right,
        Binary::Modulo => first.checked_rem(second).unwrap_or(0) as f64,
        Binary::Add => left + right,
        Binary::Subtract => left - right,
        Binary::ShiftLeft => first.wrapping_shl(second as u32) as f64,
        Binary::ShiftRight => first.wrapping_shr(second as u32) as f64,
        Binary::BitAnd => (first & second) as f64,
        Binary::BitXor => (first ^ second) as f64,
        Binary::BitOr => (first | second) as f64,
        Binary::Less => f64::from(left < right),
        Binary::Greater => f64::from(left > right),
        Binary::LessOrEqual => f64::from(left <= right),
        Binary::GreaterOrEqual => f64::from(left >= right),
        Binary::Equal => f64::from(left == right),
        Binary::NotEqual => f64::from(left != right),
        Binary::And => f64::from(left != 0.0 && right != 0.0),
        Binary::Or => f64::from(left != 0.0 || right != 0.0),
        Binary::Comma => right,
    }
}
