//! The values that a sampled work-item computes with.

use std::rc::Rc;

use crate::syntax::{Number, Type, VariableId};

/// The parameters that a value was computed from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origins(u128);

impl Origins {
    /// The value is not the one that a device would have.
    pub const MADE_UP: Self = Self(1 << 127);

    /// A scalar's value, or a buffer's contents.
    pub fn parameter(nth: usize) -> Self {
        Self(1 << nth.min(126))
    }

    /// Whether any of `other` is among them.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// A place in the memory of a parameter or a variable.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: VariableId,
    pub offset: i64,
    pub origins: Origins,
}

/// Integers are held as floats too. Those past 53 bits lose digits, but are no indices.
#[derive(Clone, Debug)]
pub enum Value {
    Number(f64, Origins),
    Vector(Rc<[f64]>, Origins),
    Pointer(Address),
    /// The address of a variable that is no array.
    Reference(VariableId),
    Unknown,
}

impl Value {
    pub fn exact(number: f64) -> Self {
        Self::Number(number, Origins::default())
    }

    pub fn start_of(base: VariableId) -> Self {
        Self::Pointer(Address { base, offset: 0, origins: Origins::default() })
    }

    pub fn of_lanes(lanes: Vec<f64>, origins: Origins) -> Self {
        match lanes[..] {
            [] => Self::Unknown,
            [only] => Self::Number(only, origins),
            _ => Self::Vector(lanes.into(), origins),
        }
    }

    /// A value of this type, lane by lane.
    pub fn of_type(ty: &Type, origins: Origins, mut lane: impl FnMut(usize) -> f64) -> Self {
        match ty.numbers() {
            Some((number, 1)) => Self::Number(converted(lane(0), number), origins),
            Some((number, width)) => {
                Self::Vector((0..width.into()).map(|nth| converted(lane(nth), number)).collect(), origins)
            }
            None => Self::Unknown,
        }
    }

    /// A single number serves for every lane. What is no number counts as 1, which is true and divides anything.
    pub fn lane(&self, nth: usize) -> f64 {
        match self {
            Self::Number(number, _) => *number,
            Self::Vector(lanes, _) => lanes.get(nth).copied().unwrap_or(0.0),
            _ => 1.0,
        }
    }

    pub fn width(&self) -> usize {
        if let Self::Vector(lanes, _) = self { lanes.len() } else { 1 }
    }

    pub fn origins(&self) -> Origins {
        match self {
            Self::Number(_, origins) | Self::Vector(_, origins) => *origins,
            Self::Pointer(address) => address.origins,
            Self::Reference(_) | Self::Unknown => Origins::MADE_UP,
        }
    }

    pub fn to(self, ty: &Type) -> Self {
        match ty.numbers() {
            Some(_) => Self::of_type(ty, self.origins(), |nth| self.lane(nth)),
            None => self,
        }
    }
}

fn converted(value: f64, number: Number) -> f64 {
    match number {
        Number::Bool => f64::from(value != 0.0),
        Number::Char => (value as i64 as i8).into(),
        Number::UChar => (value as i64 as u8).into(),
        Number::Short => (value as i64 as i16).into(),
        Number::UShort => (value as i64 as u16).into(),
        Number::Int => (value as i64 as i32).into(),
        Number::UInt => (value as i64 as u32).into(),
        // A `size_t` below zero stays so, as it does once it is added to a pointer.
        Number::Long | Number::ULong => value as i64 as f64,
        Number::Half | Number::Float => (value as f32).into(),
        Number::Double => value,
    }
}

/// The lanes that a swizzle such as `xy`, `s3` or `hi` takes from a vector.
pub fn swizzle(name: &str, width: usize) -> Vec<usize> {
    let half = width.div_ceil(2);
    match (name, name.strip_prefix(['s', 'S'])) {
        ("lo", _) => (0..half).collect(),
        ("hi", _) => (half..2 * half).collect(),
        ("even", _) => (0..half).map(|nth| 2 * nth).collect(),
        ("odd", _) => (0..half).map(|nth| 2 * nth + 1).collect(),
        (_, Some(digits)) => digits.chars().filter_map(|it| it.to_digit(16)).map(|it| it as usize).collect(),
        _ => name.chars().filter_map(|it| "xyzw".find(it).or("rgba".find(it))).collect(),
    }
}
