//! Conditions on a problem's sizes, in a form that a C header can evaluate.

use serde::{Deserialize, Serialize};

/// Arithmetic on doubles, where a comparison gives 1 or 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Formula {
    /// A constant.
    Number(f64),
    /// The size of this name.
    Size(String),
    /// An operator with its left and right operands.
    Apply(Operator, Box<Formula>, Box<Formula>),
}

/// Each has Python's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operator {
    /// `a + b`
    Add,
    /// `a - b`
    Subtract,
    /// `a * b`
    Multiply,
    /// `a / b`
    Divide,
    /// `a // b`
    FloorDivide,
    /// `a % b`
    Modulo,
    /// `a & b`
    BitAnd,
    /// `min(a, b)`
    Min,
    /// `max(a, b)`
    Max,
    /// `a == b`
    Equal,
    /// `a != b`
    NotEqual,
    /// `a < b`
    Less,
    /// `a <= b`
    LessOrEqual,
    /// `a and b`
    And,
    /// `a or b`
    Or,
}

impl Formula {
    /// `self OPERATOR right`.
    pub fn with(self, operator: Operator, right: Self) -> Self {
        Self::Apply(operator, self.into(), right.into())
    }

    /// Zero minus it.
    pub fn negated(self) -> Self {
        Self::Number(0.0).with(Operator::Subtract, self)
    }

    /// It, rounded down.
    pub fn floor(self) -> Self {
        self.with(Operator::FloorDivide, Self::Number(1.0))
    }

    /// Whether it is zero.
    pub fn is_zero(self) -> Self {
        self.with(Operator::Equal, Self::Number(0.0))
    }

    /// How deeply its operators nest.
    pub fn depth(&self) -> usize {
        match self {
            Self::Apply(_, left, right) => 1 + left.depth().max(right.depth()),
            _ => 0,
        }
    }
}
