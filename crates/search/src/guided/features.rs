//! Describes a configuration by numbers that tend to explain a kernel's speed.

use super::axis::Axis;

// What each kind of feature adds to the distance between two configurations before anything is learned,
// when all the features of that kind differ fully.

/// Whether a value is the same: small, since it says nothing about the values not yet tried.
const IDENTITY_WEIGHT: f32 = 0.3;
/// How large a value is: the main guide.
const SIZE_WEIGHT: f32 = 1.1;
/// How round a value is in binary, which decides how it fits warps, vectors and cache lines.
const ROUNDNESS_WEIGHT: f32 = 0.8;
/// Products of two values, which stand for work-group sizes, tile areas and register use.
const PRODUCT_WEIGHT: f32 = 1.5;
/// Pairs grow quadratically, so only this many axes, those with the widest range, are multiplied.
const MOST_FACTORS: usize = 8;

/// How much two values of a feature differ, from 0 to 1.
///
/// Graded features span at most 1. Identities are whole numbers, so all their differences count alike.
pub fn gap(a: f32, b: f32) -> f32 {
    let difference = (a - b).abs();
    // Unlike `f32::min`, this compiles to one vector instruction.
    if difference < 1.0 { difference } else { 1.0 }
}

/// A number for each value of one dimension.
struct Table {
    dimension: usize,
    by_value: Vec<f32>,
}

impl Table {
    fn at(&self, point: &[u32]) -> f32 {
        let entry = point.get(self.dimension).and_then(|&value| self.by_value.get(value as usize));
        entry.copied().unwrap_or(0.0)
    }
}

/// The features of a space. Each is a sum of table entries.
#[derive(Default)]
pub struct Features {
    terms: Vec<Vec<Table>>,
    prior_weights: Vec<f32>,
}

impl Features {
    pub fn new(axes: &[Axis]) -> Self {
        let mut features = Self::default();
        for axis in axes {
            features.add_axis(axis, 1.0 / axes.len() as f32);
        }
        features.add_products(axes);
        features
    }

    pub fn describe(&self, point: &[u32]) -> Vec<f32> {
        self.terms.iter().map(|tables| tables.iter().map(|table| table.at(point)).sum()).collect()
    }

    /// How much each feature is expected to matter.
    pub fn prior_weights(&self) -> &[f32] {
        &self.prior_weights
    }

    fn add(&mut self, weight: f32, tables: Vec<Table>) {
        self.terms.push(tables);
        self.prior_weights.push(weight);
    }

    fn add_axis(&mut self, axis: &Axis, share: f32) {
        let mut add = |weight: f32, by_value| {
            self.add(weight * share, vec![Table { dimension: axis.dimension, by_value }])
        };
        let places: Vec<f32> = axis.places.iter().map(|&place| place as f32).collect();
        if axis.numbers.is_none() || places.len() == 2 {
            add(SIZE_WEIGHT, places);
            return;
        }
        add(SIZE_WEIGHT, sizes(axis, &places));
        add(IDENTITY_WEIGHT, places);
        if let Some(integers) = axis.uneven_integers() {
            let zeros: Vec<f32> = integers.iter().map(|integer| integer.trailing_zeros() as f32).collect();
            add(ROUNDNESS_WEIGHT, divided(&zeros, span(&zeros)));
            add(
                ROUNDNESS_WEIGHT,
                integers.iter().map(|integer| f32::from(integer.is_power_of_two())).collect(),
            );
        }
    }

    fn add_products(&mut self, axes: &[Axis]) {
        let mut factors: Vec<_> =
            axes.iter().filter_map(|axis| Some((axis.dimension, axis.logarithms()?))).collect();
        factors.sort_by(|a, b| span(&b.1).total_cmp(&span(&a.1)));
        factors.truncate(MOST_FACTORS);
        // Dimensions that are not factors count too, so that one lone pair does not outweigh them.
        let count = (factors.len() * factors.len().saturating_sub(1) / 2).max(axes.len());
        for (index, first) in factors.iter().enumerate() {
            for second in &factors[..index] {
                let whole = span(&first.1) + span(&second.1);
                let tables = [first, second].map(|(dimension, logarithms)| Table {
                    dimension: *dimension,
                    by_value: divided(logarithms, whole),
                });
                self.add(PRODUCT_WEIGHT / count as f32, tables.into());
            }
        }
    }
}

/// Halfway between place and logarithm: the one crowds the small values of a long range, the other the large.
fn sizes(axis: &Axis, places: &[f32]) -> Vec<f32> {
    let by_place = divided(places, span(places));
    let Some(logarithms) = axis.logarithms() else { return by_place };
    let by_logarithm = divided(&logarithms, span(&logarithms));
    by_place.into_iter().zip(by_logarithm).map(|(a, b)| a.midpoint(b)).collect()
}

fn span(numbers: &[f32]) -> f32 {
    numbers.iter().copied().fold(f32::MIN, f32::max) - numbers.iter().copied().fold(f32::MAX, f32::min)
}

fn divided(numbers: &[f32], divisor: f32) -> Vec<f32> {
    numbers.iter().map(|number| if divisor > 0.0 { number / divisor } else { 0.0 }).collect()
}
