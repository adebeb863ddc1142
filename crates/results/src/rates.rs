//! Operations and bytes for each second.

use serde::{Deserialize, Serialize};

/// Rates from the job's own counts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Rates {
    /// GFLOP/s, where the job gives `flops`.
    pub gflops: Option<f64>,
    /// GB/s, where the job gives `bytes`.
    pub gbps: Option<f64>,
}

impl Rates {
    /// From the operations and bytes of a launch that took `ns`.
    pub fn new((flops, bytes): (Option<f64>, Option<f64>), ns: f64) -> Self {
        let rate = |count: Option<f64>| count.map(|count| count / ns).filter(|rate| rate.is_finite());
        Self { gflops: rate(flops), gbps: rate(bytes) }
    }
}
