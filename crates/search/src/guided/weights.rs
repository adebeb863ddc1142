//! Learns how much each feature matters, one gradient step at a time.

/// The inverse variance of a log weight around its prior: a few dozen trials must not rule a feature out.
const PRIOR_PRECISION: f32 = 0.7;
/// The usual change of a log weight in one step, so that it can move tenfold in about a dozen.
const STEP: f32 = 0.2;
/// How much of the mean squared slope a step keeps: little, since the data change between steps.
const SLOPE_MEMORY: f32 = 0.8;
/// Slopes below this give shorter steps, so that a weight settles.
const GENTLE_SLOPE: f32 = 0.3;

struct Weight {
    log_prior: f32,
    log: f32,
    mean_squared_slope: f32,
}

/// The weight of each feature in the distance between two configurations.
pub struct Weights(Vec<Weight>);

impl Weights {
    pub fn new(priors: &[f32]) -> Self {
        let start = |prior: &f32| Weight { log_prior: prior.ln(), log: prior.ln(), mean_squared_slope: 0.0 };
        Self(priors.iter().map(start).collect())
    }

    pub fn values(&self) -> Vec<f32> {
        self.0.iter().map(|weight| weight.log.exp()).collect()
    }

    /// Takes one RMSProp step up the posterior, given the log likelihood's slope along each weight.
    pub fn climb(&mut self, slopes: &[f32]) {
        for (weight, slope) in self.0.iter_mut().zip(slopes).filter(|(_, slope)| slope.is_finite()) {
            let slope = slope * weight.log.exp() - (weight.log - weight.log_prior) * PRIOR_PRECISION;
            weight.mean_squared_slope =
                SLOPE_MEMORY * weight.mean_squared_slope + (1.0 - SLOPE_MEMORY) * slope * slope;
            weight.log += STEP * slope / (weight.mean_squared_slope.sqrt() + GENTLE_SLOPE);
        }
    }
}
