//! Whether one time differs from another by more than noise.

use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;
use crate::stats::{Interval, median, sorted};

/// On the newer of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// They differ by less than the resolution.
    Same,
    /// It is clearly faster.
    Faster,
    /// It is clearly slower.
    Slower,
    /// The samples cannot tell.
    Unclear,
}

impl Verdict {
    /// `ratio` is the new time over the old. A difference below `resolution` counts as none.
    pub fn of(ratio: Interval, resolution: f64) -> Self {
        let beyond =
            |middle: f64, near_end: f64| middle > 1.0 + resolution && near_end > 1.0 + resolution / 2.0;
        if beyond(ratio.median, ratio.low) {
            Self::Slower
        } else if beyond(ratio.median.recip(), ratio.high.recip()) {
            Self::Faster
        } else if ratio.high <= 1.0 + resolution && ratio.low.recip() <= 1.0 + resolution {
            Self::Same
        } else {
            Self::Unclear
        }
    }
}

/// For interleaved runs: where code and buffers happen to lie in memory moves a time by up to this much.
pub fn resolution(device: &DeviceInfo, same_buffers: bool) -> f64 {
    match (device.is_cpu(), same_buffers) {
        (false, _) => 0.01,
        (true, true) => 0.03,
        (true, false) => 0.05,
    }
}

/// How far a separate run may lie from this one. A run that wandered by itself gets more room.
pub fn drift(device: &DeviceInfo, samples_ns: &[f64]) -> f64 {
    const PARTS: usize = 4;
    let parts: Vec<f64> = samples_ns.chunks(samples_ns.len().div_ceil(PARTS).max(1)).map(median).collect();
    let wandered = if let [least, .., most] = sorted(&parts)[..] { most / least - 1.0 } else { 0.0 };
    wandered.max(least_drift(device))
}

fn least_drift(device: &DeviceInfo) -> f64 {
    if device.is_cpu() { 0.10 } else { 0.02 }
}

/// Runs that wandered further could hide a real change.
pub fn most_drift_for_same(device: &DeviceInfo) -> f64 {
    2.0 * least_drift(device)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_needs_both_size_and_certainty() {
        for (low, median, high, verdict) in [
            (1.018, 1.02, 1.022, Verdict::Slower),
            (0.97, 0.98, 0.99, Verdict::Faster),
            (1.004, 1.005, 1.006, Verdict::Same),
            (0.99, 1.2, 1.4, Verdict::Unclear),
            (0.9, 1.0, 1.1, Verdict::Unclear),
        ] {
            assert_eq!(
                Verdict::of(Interval { median, low, high, confidence: None }, 0.01),
                verdict,
                "{median}"
            );
        }
    }

    #[test]
    fn a_wandering_run_allows_more_drift() {
        let gpu = DeviceInfo::default();
        assert_eq!(
            (
                drift(&gpu, &[5.0; 8]),
                drift(&gpu, &[4.0, 4.0, 4.0, 4.0, 4.0, 4.0, 5.0, 5.0]),
                drift(&gpu, &[])
            ),
            (0.02, 0.25, 0.02)
        );
    }
}
