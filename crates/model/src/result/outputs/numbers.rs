//! What is kept of one output's numbers of one type.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::sketch::{Likeness, Sketch};
use crate::check::{self, Blank, Contents, Pattern, Rule};
use crate::types::{Field, Layout, Scalar};

/// Elements that one thread adds up at a time.
const BLOCK: usize = 1 << 14;
/// Totals this many roundings of their terms apart are the same sum in another order.
const ROUNDINGS_IN_A_TOTAL: f64 = 32.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
    /// The relative error of one rounding.
    pub rounding: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Numbers {
    pub scalar: Scalar,
    pub count: usize,
    /// Changes with any bit of any number.
    digest: String,
    /// What the unwritten numbers hold, if there are any.
    blank: Option<Pattern>,
    tolerance: Tolerance,
    /// `None` for integers that must be exact.
    sketch: Option<Sketch>,
    /// One for each field.
    totals: Vec<Total>,
}

/// Of the numbers that are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Total {
    /// Of the finite numbers, and of their sizes.
    sum: f64,
    size: f64,
    /// What must be exact: the wrapping sum of integers, in halves, or 1 where a float is not finite.
    exact: [u32; 2],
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

impl Numbers {
    /// One for each type of number in the layout.
    pub fn all(layout: &Layout, rule: &Rule, contents: Contents) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for field in &layout.fields {
            if all.iter().all(|it| it.scalar != field.scalar) {
                all.push(Self::of(field.scalar, layout, rule, contents));
            }
        }
        all
    }

    fn of(scalar: Scalar, layout: &Layout, rule: &Rule, mut contents: Contents) -> Self {
        let fields: Vec<&Field> = layout.fields.iter().filter(|it| it.scalar == scalar).collect();
        let elements = contents.bytes.len() / layout.size;
        // A narrow number often equals the pattern by chance.
        if scalar.size <= 2 && rule.method != Some(check::Method::Sum) {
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
            relative: rule.rtol.unwrap_or(check::default_rtol(scalar)).min(f64::MAX),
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
            Blank::Pattern(pattern) if all.written < count => Some(pattern),
            _ => None,
        };
        let is_exact = !scalar.is_float() && tolerance.is_zero();
        Self {
            scalar,
            count,
            digest: format!("{:016x}", all.digest),
            blank,
            tolerance,
            sketch: if is_exact { None } else { Some(Sketch::of(count, least, number, is_written)) },
            totals: tallies.iter().map(|it| it.total(scalar)).collect(),
        }
    }

    /// Number by number. Both have the same type and count.
    pub fn likeness(&self, new: &Self) -> Likeness {
        if self.digest == new.digest {
            return Likeness::Close;
        }
        // The pattern follows a buffer's place among the arguments, and is part of the sums.
        let blanks_differ = self.blank.zip(new.blank).is_some_and(|(old, new)| old != new);
        match (&self.sketch, &new.sketch) {
            (Some(_), Some(_)) if blanks_differ => Likeness::Unclear,
            (Some(old), Some(new)) => old.likeness(new, self.count, self.tolerance),
            (Some(_), None) => Likeness::Unclear,
            (None, _) => Likeness::Apart,
        }
    }

    /// By the totals alone, which no order or grouping changes. Both have the same type.
    pub fn likeness_of_totals(&self, new: &Self) -> Likeness {
        if self.totals.len() != new.totals.len() {
            return Likeness::Unclear;
        }
        let Tolerance { relative, absolute, rounding } = self.tolerance;
        let likeness = |(old, new): (&Total, &Total)| {
            let distance = (new.sum - old.sum).abs();
            if self.sketch.is_none() || self.scalar.is_float() && old.exact != new.exact {
                return if old.exact == new.exact { Likeness::Close } else { Likeness::Apart };
            }
            if distance > absolute + relative * old.size {
                Likeness::Apart
            } else if distance <= absolute + ROUNDINGS_IN_A_TOTAL * rounding * old.size {
                Likeness::Close
            } else {
                Likeness::Unclear
            }
        };
        self.totals.iter().zip(&new.totals).map(likeness).max().unwrap_or(Likeness::Close)
    }
}

impl Tolerance {
    fn is_zero(self) -> bool {
        self.relative == 0.0 && self.absolute == 0.0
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
