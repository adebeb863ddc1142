//! The error that rounding explains in a number that is small beside its terms.

use rayon::prelude::*;

use super::{BLOCK, Contents, Sensitivity, Tolerance};
use clpace_source::types::{Layout, Scalar};

/// The share of `rtol` that applies to a number's terms: about a hundred roundings of a `float`.
pub const TERM_SHARE: f64 = 1.0 / 8.0;
/// The multiple of `rtol` that applies to them where the other numbers show errors as large.
const TERM_MULTIPLE_WITH_NOISE: f64 = 16.0;
/// How far an error may exceed the largest that the other numbers show.
const NOISE_MARGIN: f64 = 4.0;
/// Roundings of a number, or of its terms, beyond which its error has another source.
const OWN_ROUNDINGS: f64 = 128.0;
/// Errors from another source count where at least one small number in this many has them.
const RAREST_UNEXPLAINED: usize = 1000;
/// A number within this many of its own movements from zero may be nothing but rounding.
const RESIDUE_MOVEMENTS: f64 = 16.0;
/// The share of one rounding of the largest input below which a movement has another cause.
const FINEST_RESIDUE: f64 = 1.0 / 1024.0;

/// The gap between 1 and the next float.
pub fn epsilon(scalar: Scalar) -> f64 {
    match scalar.size {
        2 => half::f16::EPSILON.into(),
        4 => f32::EPSILON.into(),
        _ => f64::EPSILON,
    }
}

/// What a device may flush to zero. A `half` keeps its subnormal numbers, so it may lose one step of them.
pub fn underflow(scalar: Scalar) -> f64 {
    match scalar.size {
        2 => half::f16::MIN_POSITIVE_SUBNORMAL.into(),
        4 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

/// The errors of an output's small numbers that pass on their own.
#[derive(Clone, Copy, Default)]
struct Noise {
    numbers: usize,
    largest: f64,
    /// Errors that neither a number nor its terms explain, as in `1 - exp(-x)` or `native_sin(x)`.
    unexplained: usize,
    largest_unexplained: f64,
}

impl Noise {
    fn and(self, other: Self) -> Self {
        Self {
            numbers: self.numbers + other.numbers,
            largest: self.largest.max(other.largest),
            unexplained: self.unexplained + other.unexplained,
            largest_unexplained: self.largest_unexplained.max(other.largest_unexplained),
        }
    }
}

/// What one field of one output may be off by, beyond its relative tolerance.
pub struct Allowance<'a> {
    field: usize,
    relative: f64,
    sensitivity: &'a Sensitivity,
    /// For a number whose terms are large enough to have the errors that the others show.
    shown: f64,
    /// For every number.
    floor: f64,
    /// The size of the numbers that are nothing but rounding.
    residue: f64,
}

impl<'a> Allowance<'a> {
    /// Looks at the errors in the nth field of `found`.
    pub(super) fn new(
        layout: &Layout,
        nth: usize,
        tolerance: Tolerance,
        sensitivity: &'a Sensitivity,
        [expected, found]: [Contents; 2],
    ) -> Self {
        let (field, Tolerance { relative, magnitude, .. }) = (&layout.fields[nth], tolerance);
        let own_share = (TERM_SHARE * relative).min(OWN_ROUNDINGS * epsilon(field.scalar));
        let noise_of = |element: usize| {
            let number =
                |it: Contents| Some(field.scalar.number_of(it.written(element * layout.size, field)?));
            let (wanted, got) = (number(expected)?, number(found)?);
            let error = (got - wanted).abs();
            if wanted.abs() > magnitude || !tolerance.allows(wanted, error) {
                return None;
            }
            let mut noise = Noise { numbers: 1, largest: error, ..Noise::default() };
            let terms = sensitivity.term_size(element, nth);
            if terms.is_some_and(|terms| error > own_share * terms.max(wanted.abs())) {
                (noise.unexplained, noise.largest_unexplained) = (1, error);
            }
            Some(noise)
        };
        let elements = (0..expected.bytes.len() / layout.size).into_par_iter().with_min_len(BLOCK);
        let noise = elements.filter_map(noise_of).reduce(Noise::default, Noise::and);
        let widened = |error: f64| (NOISE_MARGIN * error).min(relative * magnitude);
        let is_common = noise.unexplained * RAREST_UNEXPLAINED >= noise.numbers;
        let floor = if is_common { widened(noise.largest_unexplained) } else { 0.0 };
        let residue = residue(layout, nth, relative, sensitivity, expected);
        Self { residue, field: nth, relative, sensitivity, shown: widened(noise.largest), floor }
    }

    /// For the element of this index, which should hold `expected`.
    pub fn at(&self, element: usize, expected: f64) -> f64 {
        let movement = self.sensitivity.movement(element, self.field);
        let is_residue = movement
            .is_some_and(|(moved, _)| moved <= self.residue && expected.abs() <= RESIDUE_MOVEMENTS * moved);
        let for_terms = self.for_terms(element, expected);
        if is_residue { for_terms.max(NOISE_MARGIN * self.residue) } else { for_terms }
    }

    fn for_terms(&self, element: usize, expected: f64) -> f64 {
        let Some(terms) = self.sensitivity.term_size(element, self.field) else {
            return self.shown;
        };
        // A zero has no size of its own, and may be a clamped number that no small change moves.
        let shown = match expected == 0.0 || self.sensitivity.has_unseen_terms {
            true => self.shown,
            false => self.shown.min(TERM_MULTIPLE_WITH_NOISE * self.relative * terms),
        };
        (TERM_SHARE * self.relative * terms).max(shown).max(self.floor)
    }
}

/// Terms that cancel for any input, as in a sum of differences from the mean, show no slope. What is left of them
/// jumps about zero by a few roundings of the inputs. This gives the largest such jump.
fn residue(layout: &Layout, nth: usize, relative: f64, sensitivity: &Sensitivity, expected: Contents) -> f64 {
    let (field, input) = (&layout.fields[nth], sensitivity.largest_input);
    let roundings = FINEST_RESIDUE * epsilon(field.scalar) * input..=relative * input;
    let jump_of = |element: usize| {
        let (moved, jumped) = sensitivity.movement(element, nth)?;
        let number = field.scalar.number_of(expected.written(element * layout.size, field)?);
        let is_rounding = jumped && roundings.contains(&moved) && number.abs() <= RESIDUE_MOVEMENTS * moved;
        if is_rounding { Some(moved) } else { None }
    };
    let elements = (0..expected.bytes.len() / layout.size).into_par_iter().with_min_len(BLOCK);
    elements.filter_map(jump_of).reduce(|| 0.0, f64::max)
}
