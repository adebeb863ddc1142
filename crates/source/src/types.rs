//! OpenCL C's types as bytes.

use std::collections::BTreeMap;

use half::f16;
use serde::{Deserialize, Serialize};

use clpace_results::Value;

const VECTOR_WIDTHS: [usize; 6] = [1, 2, 3, 4, 8, 16];

/// How the bits of a number are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    /// An integer in two's complement.
    Signed,
    /// An integer from 0 up.
    Unsigned,
    /// An IEEE 754 number.
    Float,
}

/// The type of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scalar {
    /// How its bits are read.
    pub class: Class,
    /// In bytes.
    pub size: usize,
}

/// OpenCL C's types of numbers, by name.
pub const SCALARS: [(&str, Scalar); 11] = [
    ("char", Scalar::new(Class::Signed, 1)),
    ("uchar", Scalar::new(Class::Unsigned, 1)),
    ("short", Scalar::new(Class::Signed, 2)),
    ("ushort", Scalar::new(Class::Unsigned, 2)),
    ("int", Scalar::new(Class::Signed, 4)),
    ("uint", Scalar::new(Class::Unsigned, 4)),
    ("long", Scalar::new(Class::Signed, 8)),
    ("ulong", Scalar::new(Class::Unsigned, 8)),
    ("half", Scalar::new(Class::Float, 2)),
    ("float", Scalar::new(Class::Float, 4)),
    ("double", Scalar::new(Class::Float, 8)),
];

impl Scalar {
    /// `size` is in bytes.
    pub const fn new(class: Class, size: usize) -> Self {
        Self { class, size }
    }

    /// As OpenCL C spells it.
    pub fn name(self) -> &'static str {
        SCALARS.iter().find(|(_, scalar)| *scalar == self).map_or("unknown", |(name, _)| name)
    }

    /// Whether it is `half`, `float` or `double`.
    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    /// Wide enough to be an index, which random bits would send out of bounds.
    pub fn is_wide_integer(self) -> bool {
        !self.is_float() && self.size > 2
    }

    /// The number at the start of `bytes`, which are little-endian.
    #[inline]
    pub fn read_bits(self, bytes: &[u8]) -> u64 {
        match self.size {
            4 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            size => bytes[..size].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
        }
    }

    /// Puts a number at the start of `bytes`.
    #[inline]
    pub fn write_bits(self, bits: u64, bytes: &mut [u8]) {
        match self.size {
            4 => bytes[..4].copy_from_slice(&(bits as u32).to_le_bytes()),
            size => bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]),
        }
    }

    /// The integer that `bits` hold.
    pub fn int_of(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.size;
        if self.class == Class::Signed { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
    }

    /// The number that `bits` hold, rounded where a double cannot hold it.
    #[inline]
    pub fn number_of(self, bits: u64) -> f64 {
        match (self.class, self.size) {
            (Class::Float, 4) => f32::from_bits(bits as u32).into(),
            (Class::Float, 2) => f16::from_bits(bits as u16).into(),
            (Class::Float, _) => f64::from_bits(bits),
            _ => self.int_of(bits) as f64,
        }
    }

    /// The nearest value of this type; an integer must be in range.
    #[inline]
    pub fn bits_of(self, number: f64) -> u64 {
        match (self.class, self.size) {
            (Class::Float, 4) => (number as f32).to_bits().into(),
            (Class::Float, 2) => f16::from_f64(number).to_bits().into(),
            (Class::Float, _) => number.to_bits(),
            _ => number.round() as i128 as u64,
        }
    }

    /// The number that `bits` hold, for a message.
    pub fn show(self, bits: u64) -> String {
        match self.class {
            Class::Float if self.size == 8 => format!("{:?}", self.number_of(bits)),
            Class::Float => format!("{:?}", self.number_of(bits) as f32),
            _ => self.int_of(bits).to_string(),
        }
    }
}

/// One number within a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// Bytes from the element's start.
    pub offset: usize,
    /// Its type.
    pub scalar: Scalar,
}

/// Where the numbers lie in one element of a type. The rest is padding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// As the source spells it.
    pub name: String,
    /// Bytes in one element, with its padding.
    pub size: usize,
    /// In the order of their offsets.
    pub fields: Vec<Field>,
    /// For a struct, the offsets of the members that the job names.
    pub members: Option<BTreeMap<String, usize>>,
}

impl Layout {
    /// A width of 1 gives the scalar itself.
    pub fn vector(scalar: Scalar, width: usize) -> Self {
        Self {
            name: if width == 1 { scalar.name().into() } else { format!("{}{width}", scalar.name()) },
            size: scalar.size * width.next_power_of_two(),
            fields: (0..width).map(|index| Field { offset: index * scalar.size, scalar }).collect(),
            members: None,
        }
    }

    pub(crate) fn builtins() -> impl Iterator<Item = Self> {
        SCALARS.into_iter().flat_map(|(_, scalar)| VECTOR_WIDTHS.map(|width| Self::vector(scalar, width)))
    }

    /// The scalar or vector of this name. `void` counts as bytes, and an atomic as its plain type.
    pub fn builtin(name: &str) -> Option<Self> {
        let name = if name == "void" { "uchar" } else { name.trim_start_matches("atomic_") };
        Self::builtins().find(|layout| layout.name == name)
    }

    /// Its type, if it is one integer and no struct.
    pub fn single_integer(&self) -> Option<Scalar> {
        match (&self.fields[..], &self.members) {
            ([only], None) if !only.scalar.is_float() => Some(only.scalar),
            _ => None,
        }
    }

    /// The type of every field, if they have one.
    pub fn uniform_scalar(&self) -> Option<Scalar> {
        let first = self.fields.first()?.scalar;
        if self.fields.iter().all(|field| field.scalar == first) { Some(first) } else { None }
    }

    /// Whether any field [could be an index](Scalar::is_wide_integer).
    pub fn has_wide_integers(&self) -> bool {
        self.fields.iter().any(|field| field.scalar.is_wide_integer())
    }

    /// The bits of `value` as a `scalar` of this layout, or why it does not fit.
    pub fn encode(&self, scalar: Scalar, value: &Value) -> Result<u64, String> {
        let unfit = || format!("{value} does not fit the type `{}`", scalar.name());
        if scalar.is_float() {
            let number = value.as_f64().ok_or_else(unfit)?;
            let bits = scalar.bits_of(number);
            return if scalar.number_of(bits).is_finite() == number.is_finite() {
                Ok(bits)
            } else {
                Err(unfit())
            };
        }
        let int = value.as_whole().ok_or_else(unfit)?;
        let span = 1i128 << (8 * scalar.size);
        let range = match scalar.class {
            // A compiler tells the widths of a struct's integers, but not their signs.
            _ if self.members.is_some() => -span / 2..span,
            Class::Signed => -span / 2..span / 2,
            _ => 0..span,
        };
        if range.contains(&int) { Ok(int as u64) } else { Err(unfit()) }
    }
}

/// Four bytes that are repeated through a buffer with no fill, or around a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Pattern(pub u32);

impl Pattern {
    /// Near 1 as a float, so that adding to it shows. Each buffer has its own, so that copying shows too.
    pub fn usual(buffer: usize) -> Self {
        Self(0x3FA5_3C11 + (buffer % 64) as u32 * 0x0001_0003)
    }

    /// Large and negative as any float or signed integer, and unlike `usual` in every byte.
    pub fn other(buffer: usize) -> Self {
        Self(0xC71B_C7D3 + (buffer % 32) as u32 * 0x0001_0001)
    }

    /// The bits that a `scalar` at this byte offset holds while nothing has written it.
    pub fn bits_at(self, offset: usize, scalar: Scalar) -> u64 {
        let word = u64::from(self.0.rotate_right(8 * (offset % 4) as u32));
        (word << 32 | word) & (u64::MAX >> (64 - 8 * scalar.size))
    }
}
