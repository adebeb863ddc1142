//! The value of an integer constant expression, as in an `#if`.

use super::{Binary, Expr, ExprKind, Unary};

impl Binary {
    /// On integers of unlimited width. `None` where C gives no value.
    pub fn on_integers(self, a: i128, b: i128) -> Option<i128> {
        match self {
            Self::Multiply => a.checked_mul(b),
            Self::Divide => a.checked_div(b),
            Self::Modulo => a.checked_rem(b),
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::ShiftLeft if (0..64).contains(&b) => a.checked_mul(1 << b),
            Self::ShiftRight if (0..64).contains(&b) => Some(a >> b),
            Self::ShiftLeft | Self::ShiftRight => None,
            Self::Less => Some((a < b).into()),
            Self::Greater => Some((a > b).into()),
            Self::LessOrEqual => Some((a <= b).into()),
            Self::GreaterOrEqual => Some((a >= b).into()),
            Self::Equal => Some((a == b).into()),
            Self::NotEqual => Some((a != b).into()),
            Self::BitAnd => Some(a & b),
            Self::BitXor => Some(a ^ b),
            Self::BitOr => Some(a | b),
            Self::And => Some((a != 0 && b != 0).into()),
            Self::Or => Some((a != 0 || b != 0).into()),
            Self::Comma => Some(b),
        }
    }
}

pub(crate) fn value(expr: &Expr) -> Option<i128> {
    match &expr.kind {
        ExprKind::Integer(value, _) => Some(*value),
        ExprKind::Unary(Unary::Plus, operand) => value(operand),
        ExprKind::Unary(Unary::Negate, operand) => value(operand)?.checked_neg(),
        ExprKind::Unary(Unary::Invert, operand) => Some(!value(operand)?),
        ExprKind::Unary(Unary::Not, operand) => Some((value(operand)? == 0).into()),
        ExprKind::Binary(operator, left, right) => match (operator, value(left)?) {
            (Binary::And, 0) => Some(0),
            (Binary::Or, left) if left != 0 => Some(1),
            (_, left) => operator.on_integers(left, value(right)?),
        },
        ExprKind::Conditional(test, then, otherwise) => {
            value(if value(test)? != 0 { then } else { otherwise })
        }
        _ => None,
    }
}
