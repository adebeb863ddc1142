//! Generating a buffer's starting contents.

use rand::{Rng, RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::DataFile;
use clpace_base::error::Result;
use clpace_source::types::{Field, Layout, Scalar};
use clpace_space::expr::{Expr, Value};

/// Elements that share a generator. Fixed, so that the data does not depend on the number of threads.
const BLOCK: usize = 1 << 14;

/// Where a buffer's contents come from.
#[derive(Clone, Debug)]
pub enum Fill {
    /// One for each field of the element.
    Fields(Vec<FieldFill>),
    /// A file or an array in memory.
    File(DataFile),
}

/// Where one field of each element comes from.
#[derive(Clone, Debug)]
pub enum FieldFill {
    /// The same bits in every element.
    Bits(u64),
    /// Floats in [0, 1), or any integer.
    Random,
    /// From the first, up to but not including the second.
    Floats(f64, f64),
    /// Random integers from the first up to, but not including, the second.
    Integers(i128, i128),
    /// Its slots are the element's index and the field's.
    Expr(Expr),
}

impl Fill {
    /// The file, if the contents come from one.
    pub fn file(&self) -> Option<&DataFile> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    /// Whether any field is random.
    pub fn is_random(&self) -> bool {
        let random = |fill: &FieldFill| !matches!(fill, FieldFill::Bits(_) | FieldFill::Expr(_));
        matches!(self, Self::Fields(fills) if fills.iter().any(random))
    }

    /// Whether some field takes random bits, with no range.
    pub fn is_unbounded(&self, layout: &Layout) -> bool {
        let unbounded = |(fill, field): (&FieldFill, &Field)| {
            matches!(fill, FieldFill::Random) && field.scalar.is_wide_integer()
        };
        matches!(self, Self::Fields(fills) if fills.iter().zip(&layout.fields).any(unbounded))
    }

    /// `out` starts as zeros, and its padding stays so.
    pub fn generate(&self, layout: &Layout, seed: u64, out: &mut [u8]) -> Result<()> {
        let fills = match self {
            Self::File(file) => return file.read(layout, out),
            Self::Fields(fills) => fills,
        };
        let fill_block = |(block, bytes): (usize, &mut [u8])| {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(xxhash_rust::xxh3::xxh3_64_with_seed(
                &block.to_le_bytes(),
                seed,
            ));
            for (index, element) in (block * BLOCK..).zip(bytes.chunks_exact_mut(layout.size)) {
                for (nth, (field, fill)) in layout.fields.iter().zip(fills).enumerate() {
                    let bits = match fill {
                        FieldFill::Bits(bits) => *bits,
                        FieldFill::Random if field.scalar.is_float() => {
                            field.scalar.bits_of(unit(field.scalar, &mut rng))
                        }
                        FieldFill::Random => rng.next_u64(),
                        FieldFill::Floats(low, high) => {
                            field.scalar.bits_of(low + (high - low) * unit(field.scalar, &mut rng))
                        }
                        FieldFill::Integers(low, high) => rng.random_range(*low..*high) as u64,
                        FieldFill::Expr(expr) => evaluate(expr, layout, index, nth)?,
                    };
                    field.scalar.write_bits(bits, &mut element[field.offset..]);
                }
            }
            Ok(())
        };
        let outcomes = out.par_chunks_mut(BLOCK * layout.size).enumerate().map(fill_block);
        outcomes.find_first(Result::is_err).unwrap_or(Ok(()))
    }
}

fn evaluate(expr: &Expr, layout: &Layout, index: usize, field: usize) -> Result<u64> {
    expr.eval(&[Value::Int(index as i128), Value::Int(field as i128)])
        .and_then(|value| layout.encode(layout.fields[field].scalar, &value).map_err(|why| expr.error(why)))
        .map_err(|mut error| {
            error.message += &format!(", at i = {index}");
            error
        })
}

/// With no more digits than `scalar` holds, so that it cannot round up to 1.
#[inline]
fn unit(scalar: Scalar, rng: &mut impl RngCore) -> f64 {
    let digits = match scalar.size {
        2 => half::f16::MANTISSA_DIGITS,
        4 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    };
    (rng.next_u64() >> (64 - digits)) as i64 as f64 / (1i64 << digits) as f64
}
