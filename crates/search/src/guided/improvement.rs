//! Expected improvement, which weighs a good forecast against a doubtful one.

use std::f32::consts::TAU;

use super::process::Forecast;

/// The expected amount by which the outcome falls below `best`.
pub fn expected_improvement(forecast: &Forecast, best: f32) -> f32 {
    let lead = (best - forecast.mean) / forecast.deviation;
    forecast.deviation * (lead.max(0.0) + normal_excess(lead.abs()))
}

/// The mean of `max(X - threshold, 0)` for a standard normal `X` and a threshold of 0 or more.
fn normal_excess(threshold: f32) -> f32 {
    /// Makes the fraction below exact in value and slope at 0; its square term is exact far out.
    const SLOPE_AT_ZERO: f32 = 1.2533;
    let density = (-0.5 * threshold * threshold).exp() / TAU.sqrt();
    density / (1.0 + SLOPE_AT_ZERO * threshold + threshold * threshold)
}
