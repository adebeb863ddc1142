//! Summarising an output, so that a later run's can be compared with it.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Blank, Contents, Method, Rule};
use clpace_results::outputs::{BufferRecord, End, Numbers, Sketch, Tolerance, Total};
use clpace_source::types::{Field, Layout, Scalar};

/// Elements that one thread adds up at a time.
const BLOCK: usize = 1 << 14;

/// The record of a buffer that starts as `start`, if it has any data, and ends as `end`.
pub fn buffer_record(name: &str, start: Option<&[u8]>, end: End) -> BufferRecord {
    let start = start.map(|bytes| format!("{:016x}", clpace_base::bulk::hash(bytes)));
    BufferRecord { name: name.into(), start, end }
}

/// What a record keeps of the `contents` that a launch has left.
pub fn written(layout: &Layout, rule: &Rule, contents: Contents) -> End {
    End::Written { by_sum: rule.method == Some(Method::Sum), numbers: summarise(layout, rule, contents) }
}

/// What one pass over some of a field's numbers gathers.
#[derive(Clone, Copy, Default)]
struct Tally {
    written: usize,
    digest: u64,
    sum: f64,
    size: f64,
    exact: u64,
}

impl Tally {
    fn of(scalar: Scalar, index: usize, bits: u64) -> Self {
        let (digest, number) = (xxh3_64_with_seed(&bits.to_le_bytes(), index as u64), scalar.number_of(bits));
        if !number.is_finite() {
            return Self { written: 1, digest, exact: 1, ..Self::default() };
        }
        Self {
            written: 1,
            digest,
            sum: number,
            size: number.abs(),
            exact: if scalar.is_float() { 0 } else { bits },
        }
    }

    fn join(self, other: Self) -> Self {
        Self {
            written: self.written + other.written,
            digest: self.digest.wrapping_add(other.digest),
            sum: self.sum + other.sum,
            size: self.size + other.size,
            exact: self.exact.wrapping_add(other.exact),
        }
    }

    fn total(self, scalar: Scalar) -> Total {
        let exact = if scalar.is_float() {
            self.exact.min(1)
        } else {
            self.exact & (u64::MAX >> (64 - 8 * scalar.size))
        };
        // JSON has no infinity.
        let finite = |sum: f64| if sum.is_finite() { sum } else { f64::MAX };
        Total { sum: finite(self.sum), size: finite(self.size), exact: [(exact >> 32) as u32, exact as u32] }
    }
}

/// One for each type of number in the layout.
fn summarise(layout: &Layout, rule: &Rule, contents: Contents) -> Vec<Numbers> {
    let mut all: Vec<Numbers> = Vec::new();
    for field in &layout.fields {
        if all.iter().all(|it| it.type_name != field.scalar.name()) {
            all.push(summarise_type(field.scalar, layout, rule, contents));
        }
    }
    all
}

fn summarise_type(scalar: Scalar, layout: &Layout, rule: &Rule, mut contents: Contents) -> Numbers {
    let fields: Vec<&Field> = layout.fields.iter().filter(|it| it.scalar == scalar).collect();
    let elements = contents.bytes.len() / layout.size;
    // A narrow number often equals the pattern by chance.
    if scalar.size <= 2 && rule.method != Some(Method::Sum) {
        contents.blank = Blank::Nothing;
    }
    let bits = |element: usize, nth: usize| contents.written(element * layout.size, fields[nth]);
    let tally_field = |nth: usize| {
        let tally = |element| Some(Tally::of(scalar, element * fields.len() + nth, bits(element, nth)?));
        let tally_block = |block: usize| {
            (block * BLOCK..elements.min((block + 1) * BLOCK))
                .filter_map(tally)
                .fold(Tally::default(), Tally::join)
        };
        // Joined in order, so that the same numbers always give the same total.
        let blocks: Vec<Tally> = (0..elements.div_ceil(BLOCK)).into_par_iter().map(tally_block).collect();
        blocks.into_iter().fold(Tally::default(), Tally::join)
    };
    let tallies: Vec<Tally> = (0..fields.len()).map(tally_field).collect();

    let (rounding, least) = precision(scalar);
    let tolerance = Tolerance {
        relative: rule.rtol.unwrap_or(super::default_rtol(scalar)).min(f64::MAX),
        absolute: rule.atol.unwrap_or(0.0).min(f64::MAX),
        rounding,
    };
    let count = elements * fields.len();
    let number = |index: usize| {
        let offset = index / fields.len() * layout.size + fields[index % fields.len()].offset;
        scalar.number_of(scalar.read_bits(&contents.bytes[offset..]))
    };
    let is_written = |index: &usize| bits(index / fields.len(), index % fields.len()).is_some();
    let all = tallies.iter().copied().fold(Tally::default(), Tally::join);
    let blank = match contents.blank {
        Blank::Pattern(pattern) if all.written < count => Some(pattern.0),
        _ => None,
    };
    let is_exact = !scalar.is_float() && tolerance.is_zero();
    Numbers {
        type_name: scalar.name().into(),
        is_float: scalar.is_float(),
        count,
        digest: format!("{:016x}", all.digest),
        blank,
        tolerance,
        sketch: if is_exact { None } else { Some(Sketch::of(count, least, number, is_written)) },
        totals: tallies.iter().map(|it| it.total(scalar)).collect(),
    }
}

/// The relative error of one rounding, and a size beside which a flushed subnormal number is no error.
fn precision(scalar: Scalar) -> (f64, f64) {
    match scalar.size {
        _ if !scalar.is_float() => (0.0, 1.0),
        2 => (half::f16::EPSILON.into(), half::f16::MIN_POSITIVE.into()),
        4 => (f32::EPSILON.into(), (f32::MIN_POSITIVE / f32::EPSILON).into()),
        _ => (f64::EPSILON, f64::MIN_POSITIVE / f64::EPSILON),
    }
}
