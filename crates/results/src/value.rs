//! The values of expressions, with Python's meaning.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};

/// The value of a parameter, a size or an expression.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// Wide enough for the product of two 64-bit numbers; beyond that, evaluation fails.
    Int(i128),
    /// A floating-point number.
    Float(f64),
    /// Text.
    Str(Arc<str>),
    /// A list of values.
    List(Arc<[Value]>),
}

impl Value {
    /// An integer, or a Boolean as 0 or 1.
    pub fn as_int(&self) -> Option<i128> {
        match *self {
            Self::Bool(flag) => Some(flag.into()),
            Self::Int(int) => Some(int),
            _ => None,
        }
    }

    /// An integer, or a float that equals one, as `n / 2` gives.
    pub fn as_whole(&self) -> Option<i128> {
        match *self {
            Self::Float(float) if float.fract() == 0.0 => Some(float as i128),
            _ => self.as_int(),
        }
    }

    /// Any number, as a float.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(float) => Some(float),
            _ => self.as_int().map(|int| int as f64),
        }
    }

    /// Whether Python would count it as true.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Bool(flag) => *flag,
            Self::Int(int) => *int != 0,
            Self::Float(float) => *float != 0.0,
            Self::Str(text) => !text.is_empty(),
            Self::List(items) => !items.is_empty(),
        }
    }

    /// The text of a C macro with this value.
    pub fn to_c(&self) -> String {
        match self {
            Self::Bool(flag) => u8::from(*flag).to_string(),
            other => other.to_string(),
        }
    }

    /// `None` for a null or an object.
    pub fn from_json(json: &serde_json::Value) -> Option<Self> {
        use serde_json::Value as Json;
        match json {
            Json::Bool(flag) => Some(Self::Bool(*flag)),
            Json::Number(number) => number.as_i128().map(Self::Int).or(number.as_f64().map(Self::Float)),
            Json::String(text) => Some(text.as_str().into()),
            Json::Array(items) => items.iter().map(Self::from_json).collect::<Option<_>>().map(Self::List),
            Json::Null | Json::Object(_) => None,
        }
    }

    /// As a message names its type.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Bool(_) | Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Str(_) => "a string",
            Self::List(_) => "a list",
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(b)),
            (Self::Str(a), Self::Str(b)) => Some(a.cmp(b)),
            (Self::List(a), Self::List(b)) => a.partial_cmp(b),
            _ => self.as_f64()?.partial_cmp(&other.as_f64()?),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => f.write_str(if *flag { "True" } else { "False" }),
            Self::Int(int) => write!(f, "{int}"),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Str(text) => f.write_str(text),
            Self::List(items) => {
                write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

// Serde's untagged enums cannot read an `i128`.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(&serde_json::Value::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("expected a number, a string or a list"))
    }
}

impl From<u64> for Value {
    fn from(int: u64) -> Self {
        Self::Int(int.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}
