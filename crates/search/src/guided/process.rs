//! A Gaussian process whose correlation is `exp(-weighted sum of the features' gaps)`.
//!
//! That kernel expects a rough function, which suits the cliffs in a kernel's running time.

use super::features::gap;
use super::linear::{Whitener, dot};

/// The share of variance put down to timing noise. It also keeps the algebra stable in `f32`.
const NOISE: f32 = 0.01;
/// Keeps divisions by a variance finite when all the targets are equal.
const SMALLEST_VARIANCE: f32 = 1e-9;
/// Correlations stop falling at this distance, before their products become slow subnormal numbers.
const FARTHEST: f32 = 20.0;

/// A normal distribution over the target of a configuration.
pub struct Forecast {
    pub mean: f32,
    pub deviation: f32,
}

#[derive(Default)]
pub struct Process {
    weights: Vec<f32>,
    /// For each feature, its value in each known row.
    columns: Vec<Vec<f32>>,
    known: usize,
    whitener: Whitener,
    /// What each fitted row adds to a prediction, per unit of correlation.
    coefficients: Vec<f32>,
    baseline: f32,
    variance: f32,
}

impl Process {
    /// Fits one target to each row of features, of which there must be at least one.
    pub fn fit(weights: Vec<f32>, rows: &[Vec<f32>], targets: &[f32]) -> Self {
        let mut process = Self { columns: vec![Vec::new(); weights.len()], weights, ..Self::default() };
        for row in rows {
            process.assume_known(row);
        }
        // Generalised least squares, so that a cluster of similar rows counts about once.
        let shares = process.whitener.solve(&vec![1.0; targets.len()]);
        process.baseline = dot(&shares, targets) / shares.iter().sum::<f32>();
        let residuals: Vec<f32> = targets.iter().map(|target| target - process.baseline).collect();
        process.coefficients = process.whitener.solve(&residuals);
        process.variance =
            (dot(&residuals, &process.coefficients) / targets.len() as f32).max(SMALLEST_VARIANCE);
        process
    }

    /// Removes the doubt around a row, as if it had turned out just as predicted.
    pub fn assume_known(&mut self, row: &[f32]) {
        self.whitener.push(&self.correlations(row, self.known), 1.0 + NOISE);
        for (column, &value) in self.columns.iter_mut().zip(row) {
            column.push(value);
        }
        self.known += 1;
    }

    pub fn mean(&self, row: &[f32]) -> f32 {
        self.baseline + dot(&self.correlations(row, self.known), &self.coefficients)
    }

    pub fn forecast(&self, row: &[f32]) -> Forecast {
        let correlations = self.correlations(row, self.known);
        let white = self.whitener.whiten(&correlations);
        let variance = (1.0 - dot(&white, &white)) * self.variance;
        Forecast {
            mean: self.baseline + dot(&correlations, &self.coefficients),
            deviation: variance.max(SMALLEST_VARIANCE).sqrt(),
        }
    }

    /// The log likelihood's slope along each weight, given the fitted rows, before any is assumed known.
    pub fn likelihood_slopes(&self, rows: &[Vec<f32>]) -> Vec<f32> {
        let mut slopes = vec![0.0; self.weights.len()];
        for (index, (row, coefficient)) in rows.iter().zip(&self.coefficients).enumerate() {
            let inverse = self.whitener.inverse_row(index);
            for (earlier, correlation) in self.correlations(row, index).into_iter().enumerate() {
                let pull = (inverse[earlier] - coefficient * self.coefficients[earlier] / self.variance)
                    * correlation;
                for ((slope, &a), &b) in slopes.iter_mut().zip(row).zip(&rows[earlier]) {
                    *slope += pull * gap(a, b);
                }
            }
        }
        slopes
    }

    /// The row's correlation with each of the first `count` known rows.
    fn correlations(&self, row: &[f32], count: usize) -> Vec<f32> {
        let mut distances = vec![0.0_f32; count];
        for ((column, weight), &value) in self.columns.iter().zip(&self.weights).zip(row) {
            for (distance, &other) in distances.iter_mut().zip(column) {
                *distance += weight * gap(value, other);
            }
        }
        distances.into_iter().map(|distance| (-distance.min(FARTHEST)).exp()).collect()
    }
}
