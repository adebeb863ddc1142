//! Python's operators.

use std::cmp::Ordering;

use super::Value;
use super::outcome::{Evaluated, too_long};
use clpace_base::limits;

pub const OVERFLOW: &str = "the number is too large (the limit is 127 bits)";
const DIVISION_BY_ZERO: &str = "division by zero";

#[derive(Clone, Copy, Debug)]
pub enum Unary {
    Negate,
    Plus,
    Invert,
    Not,
}

impl Unary {
    pub fn apply(self, operand: &Value) -> Evaluated {
        match (self, operand.as_int(), operand) {
            (Self::Not, ..) => Ok(Value::Bool(!operand.is_true())),
            (Self::Negate, Some(int), _) => Ok(Value::Int(int.checked_neg().ok_or(OVERFLOW)?)),
            (Self::Plus, Some(int), _) => Ok(Value::Int(int)),
            (Self::Invert, Some(int), _) => Ok(Value::Int(!int)),
            (Self::Negate, _, Value::Float(float)) => Ok(Value::Float(-float)),
            (Self::Plus, _, Value::Float(float)) => Ok(Value::Float(*float)),
            _ => Err(format!("this operator does not take {}", operand.type_name())),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Index,
}

impl Binary {
    /// The common case, which needs no `Value`: 64-bit integers that give one.
    #[inline]
    pub fn on_small_ints(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::FloorDivide if b > 0 => Some(a.div_euclid(b)),
            Self::Modulo if b > 0 => Some(a.rem_euclid(b)),
            _ => None,
        }
    }

    pub fn apply(self, a: &Value, b: &Value) -> Evaluated {
        if let (Some(a), Some(b)) = (a.as_int(), b.as_int()) {
            return self.on_ints(a, b);
        }
        if let (Some(a), Some(b)) = (a.as_f64(), b.as_f64()) {
            return self.on_floats(a, b);
        }
        match (self, a, b) {
            (Self::Add, Value::List(a), Value::List(b)) if a.len() + b.len() > limits::LIST_ITEMS => {
                Err(too_long())
            }
            (Self::Add, Value::List(a), Value::List(b)) => {
                Ok(Value::List(a.iter().chain(&**b).cloned().collect()))
            }
            (Self::Multiply, Value::List(items), Value::Int(times))
            | (Self::Multiply, Value::Int(times), Value::List(items)) => {
                let length = (items.len() as i128).saturating_mul(*times).max(0);
                if length > limits::LIST_ITEMS as i128 {
                    return Err(too_long());
                }
                Ok(Value::List(items.iter().cycle().take(length as usize).cloned().collect()))
            }
            (Self::Index, Value::List(items), Value::Int(index)) => {
                let from_start = if *index < 0 { index + items.len() as i128 } else { *index };
                let item = usize::try_from(from_start).ok().and_then(|index| items.get(index));
                item.cloned().ok_or_else(|| format!("index {index} is outside a list of {}", items.len()))
            }
            _ => Err(format!("this operator does not take {} and {}", a.type_name(), b.type_name())),
        }
    }

    fn on_ints(self, a: i128, b: i128) -> Evaluated {
        let rounds_up = || a.checked_rem(b).is_some_and(|rest| rest != 0 && (rest < 0) != (b < 0));
        let int = match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::FloorDivide | Self::Modulo if b == 0 => return Err(DIVISION_BY_ZERO.into()),
            Self::FloorDivide => a.checked_div(b).map(|quotient| quotient - i128::from(rounds_up())),
            Self::Modulo => a.checked_rem(b).map(|rest| if rounds_up() { rest + b } else { rest }),
            Self::Power if b >= 0 => u32::try_from(b).ok().and_then(|exponent| a.checked_pow(exponent)),
            Self::Divide | Self::Power => return self.on_floats(a as f64, b as f64),
            Self::ShiftLeft | Self::ShiftRight if b < 0 => return Err("negative shift count".into()),
            Self::ShiftLeft if b < 127 => a.checked_mul(1 << b),
            Self::ShiftLeft => None,
            Self::ShiftRight => Some(a >> b.min(127)),
            Self::BitAnd => Some(a & b),
            Self::BitOr => Some(a | b),
            Self::BitXor => Some(a ^ b),
            Self::Index => return Err("only a list can be indexed".into()),
        };
        Ok(Value::Int(int.ok_or(OVERFLOW)?))
    }

    fn on_floats(self, a: f64, b: f64) -> Evaluated {
        let modulo = || if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { a % b };
        Ok(Value::Float(match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide | Self::FloorDivide | Self::Modulo if b == 0.0 => {
                return Err(DIVISION_BY_ZERO.into());
            }
            Self::Power if a == 0.0 && b < 0.0 => return Err(DIVISION_BY_ZERO.into()),
            Self::Divide => a / b,
            Self::FloorDivide => ((a - modulo()) / b).round(),
            Self::Modulo => modulo(),
            Self::Power => a.powf(b),
            _ => return Err("this operator takes integers, not floats".into()),
        }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
}

impl Comparison {
    /// Whether operands in this order pass; `None` for the tests of membership.
    #[inline]
    pub fn accepts(self, order: Ordering) -> Option<bool> {
        Some(match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
            Self::In | Self::NotIn => return None,
        })
    }

    pub fn holds(self, a: &Value, b: &Value) -> Result<bool, String> {
        let unfit = || format!("cannot compare {} with {}", a.type_name(), b.type_name());
        match (self, b) {
            (Self::Equal, _) => Ok(a == b),
            (Self::NotEqual, _) => Ok(a != b),
            (Self::In | Self::NotIn, Value::List(items)) => Ok(items.contains(a) == (self == Self::In)),
            _ => match a.partial_cmp(b) {
                Some(order) => self.accepts(order).ok_or_else(unfit),
                None if a.as_f64().is_some() && b.as_f64().is_some() => Ok(false),
                None => Err(unfit()),
            },
        }
    }
}
