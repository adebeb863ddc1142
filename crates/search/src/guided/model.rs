//! Predicts a number from a configuration, and remembers between fits which features matter.

use super::axis::Axis;
use super::features::Features;
use super::process::Process;
use super::weights::Weights;

pub struct Model {
    features: Features,
    weights: Weights,
}

impl Model {
    pub fn new(axes: &[Axis]) -> Self {
        let features = Features::new(axes);
        Self { weights: Weights::new(features.prior_weights()), features }
    }

    /// The row of features that a fitted process takes for this point.
    pub fn describe(&self, point: &[u32]) -> Vec<f32> {
        self.features.describe(point)
    }

    /// Fits the examples, at a cost cubic in their number, and improves the weights for the next fit.
    pub fn fit(&mut self, examples: &[(&[u32], f32)]) -> Process {
        let (rows, targets): (Vec<_>, Vec<_>) =
            examples.iter().map(|&(point, target)| (self.describe(point), target)).unzip();
        let process = Process::fit(self.weights.values(), &rows, &targets);
        self.weights.climb(&process.likelihood_slopes(&rows));
        process
    }
}
