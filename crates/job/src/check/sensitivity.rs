//! How large the terms are that make each number of an output. A sum that cancels is small, but its rounding
//! errors have the size of its terms. Changing the inputs a little, and watching the output, shows that size.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{BLOCK, Blank, Contents, largest_of_sample};
use clpace_source::types::Layout;

/// The most that an input shrinks, as a share of itself. It is far above rounding, so that the response is
/// clear. Inputs never grow, which keeps them inside most functions' domains.
const STEP: f64 = 1.0 / 256.0;
/// How much smaller the step is that tells a slope from a jump.
const FINER: f64 = 32.0;
/// Terms that move together add up in full, where their rounding errors mostly cancel.
const COHERENT_WEIGHT: f64 = 0.25;

/// A small change to every float of the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Perturbation {
    /// Each number shrinks by its own amount, drawn from this seed.
    Random(u64),
    /// The positive numbers shrink, which shows a sum whose halves cancel.
    Positives,
    /// Every second input shrinks, which shows a difference of two sums.
    AlternateInputs,
    /// A much smaller change. An output that moves as far as before has jumped, as at a comparison.
    Fine,
}

impl Perturbation {
    /// In the order in which [`Sensitivity::observe`] needs them.
    pub const ALL: [Self; 7] = [
        Self::Random(0),
        Self::Random(1),
        Self::Random(2),
        Self::Random(3),
        Self::Positives,
        Self::AlternateInputs,
        Self::Fine,
    ];

    /// Changes `bytes`, the data of the nth input that holds floats.
    pub fn apply(self, nth_input: usize, layout: &Layout, bytes: &mut [u8]) {
        let random = |seed: u64, offset: usize| {
            let bits = xxh3_64_with_seed(&offset.to_le_bytes(), seed << 32 | nth_input as u64);
            f64::from(bits as u32) / f64::from(u32::MAX)
        };
        let elements = bytes.par_chunks_exact_mut(layout.size).with_min_len(BLOCK).enumerate();
        elements.for_each(|(index, element)| {
            for field in layout.fields.iter().filter(|field| field.scalar.is_float()) {
                let (scalar, offset) = (field.scalar, index * layout.size + field.offset);
                let number = scalar.number_of(scalar.read_bits(&element[field.offset..]));
                let share = match self {
                    Self::Random(seed) => random(seed, offset),
                    Self::Positives => f64::from(number > 0.0),
                    Self::AlternateInputs => f64::from(nth_input.is_multiple_of(2)),
                    Self::Fine => random(0, offset) / FINER,
                };
                let changed = scalar.bits_of(number * (1.0 - STEP * share));
                scalar.write_bits(changed, &mut element[field.offset..]);
            }
        });
    }
}

/// For each field of each element of an output, the size of its terms.
#[derive(Clone, Debug, Default)]
pub struct Sensitivity {
    /// Negative where the number jumped. Empty where nothing was measured.
    sizes: Vec<f64>,
    fields: usize,
    /// Enough numbers follow the inputs for one that stays still to have no large terms.
    responded: bool,
    /// Some input holds small integers, such as pixels. They are not changed, so their terms do not show.
    pub(super) has_unseen_terms: bool,
    pub(super) largest_input: f64,
}

impl Sensitivity {
    /// Before any observation, for a kernel with these inputs.
    pub fn new<'a>(inputs: impl Iterator<Item = (&'a Layout, &'a [u8])>) -> Self {
        let (mut largest_input, mut has_unseen_terms) = (0.0_f64, false);
        for (layout, bytes) in inputs {
            has_unseen_terms |=
                layout.fields.iter().any(|it| !it.scalar.is_float() && !it.scalar.is_wide_integer());
            let input = Contents { bytes, blank: Blank::Nothing };
            for field in layout.fields.iter().filter(|field| field.scalar.is_float()) {
                largest_input = largest_input.max(largest_of_sample(layout, field, input));
            }
        }
        Self { largest_input, has_unseen_terms, ..Self::default() }
    }

    /// About how far a number moved, and whether it moved as far under the finest change.
    pub(super) fn movement(&self, element: usize, field: usize) -> Option<(f64, bool)> {
        let size = *self.sizes.get(element * self.fields + field)?;
        Some((size.abs() * STEP, size < 0.0))
    }

    /// Takes in how the output moved from `base` under one perturbation.
    pub fn observe(&mut self, perturbation: Perturbation, layout: &Layout, base: &[u8], moved: &[u8]) {
        let fields = layout.fields.len();
        self.fields = fields;
        self.sizes.resize(base.len() / layout.size * fields, 0.0);
        let elements = self.sizes.par_chunks_exact_mut(fields).with_min_len(BLOCK).enumerate();
        elements.for_each(|(index, sizes)| {
            for (field, size) in layout.fields.iter().zip(sizes) {
                let offset = index * layout.size + field.offset;
                let number = |bytes: &[u8]| field.scalar.number_of(field.scalar.read_bits(&bytes[offset..]));
                let slope = (number(moved) - number(base)).abs() / STEP;
                match perturbation {
                    _ if !slope.is_finite() => {}
                    Perturbation::Random(_) => *size = size.max(slope),
                    Perturbation::Positives | Perturbation::AlternateInputs => {
                        *size = size.max(COHERENT_WEIGHT * slope);
                    }
                    Perturbation::Fine if slope > *size / 4.0 => *size = -size.max(slope),
                    Perturbation::Fine => {}
                }
            }
        });
        let moved = self.sizes.par_iter().with_min_len(BLOCK).filter(|size| **size > 0.0).count();
        self.responded = 4 * moved >= self.sizes.len();
    }

    /// `None` where the number jumped, or stayed still in an output that hardly follows the inputs.
    pub(super) fn term_size(&self, element: usize, field: usize) -> Option<f64> {
        let size = *self.sizes.get(element * self.fields + field)?;
        if size > 0.0 || size == 0.0 && self.responded { Some(size) } else { None }
    }
}
