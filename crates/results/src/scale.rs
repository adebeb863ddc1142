//! The result of sweeping a job.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;
use crate::stats::{self, Interval, Timing};
use crate::{Configuration, JobSummary, Note};

/// What a sweep changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Swept {
    /// The problem.
    Size,
    /// A parameter, the local size or the build options: the same problem, done another way.
    Option,
    /// The compute units that run it.
    Units,
    /// The devices that share it.
    Devices,
}

/// One thing that `scale` varies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sweep {
    /// Its name.
    pub name: String,
    /// What kind of thing it is.
    pub kind: Swept,
    /// The values that it takes.
    pub values: Vec<String>,
}

/// A job's times over one or two sweeps.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScaleResult {
    /// The device that it ran on.
    pub device: DeviceInfo,
    /// The job that was measured.
    pub job: JobSummary,
    /// What was varied.
    pub over: Vec<Sweep>,
    /// What every speed-up is over; `None` where there is nothing to compare with.
    pub baseline: Option<String>,
    /// The size that grows with the compute units or devices, for weak scaling.
    pub weak: Option<String>,
    /// Each point was tuned.
    pub tuned: bool,
    /// The last sweep changes fastest.
    pub points: Vec<ScalePoint>,
    /// Over a size, where the job and its baseline tie.
    pub break_even: Vec<BreakEven>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// One combination of the swept values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ScalePoint {
    /// Each sweep's value.
    pub at: IndexMap<String, String>,
    /// Why there is no time here.
    pub gap: Option<String>,
    /// The parameters and the launch.
    pub configuration: Option<Configuration>,
    /// The kernel's own time.
    pub kernel: Option<Timing>,
    /// By the wall clock, with the transfers.
    pub total: Option<Timing>,
    /// The baseline's `kernel`.
    pub baseline_kernel: Option<Timing>,
    /// The baseline's `total`.
    pub baseline_total: Option<Timing>,
    /// Of the kernel, over the baseline's.
    pub speedup: Option<Interval>,
    /// Of `total`, over the baseline's.
    pub speedup_with_transfers: Option<Interval>,
    /// Only over compute units and devices.
    pub efficiency: Option<Interval>,
    /// Everywhere else.
    pub roofline_share: Option<f64>,
}

/// A size at which a speed-up passes 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BreakEven {
    /// It is the speed-up with transfers that passes 1.
    pub with_transfers: bool,
    /// Interpolated, on the scale of [`magnitude`].
    pub at: f64,
    /// The job is the faster one above this size.
    pub wins_above: bool,
}

/// A swept value as a number; for one such as `64x64`, the product.
pub fn magnitude(value: &str) -> Option<f64> {
    value.split('x').map(|part| part.trim().parse::<f64>().ok().filter(|it| it.is_finite())).product()
}

impl BreakEven {
    /// Along one sweep of sizes. A crossing counts only between points that are clearly on either side.
    pub fn along(points: &[ScalePoint]) -> Vec<Self> {
        let curve = |with_transfers: bool| {
            let clear = |point: &ScalePoint| {
                let speedup = if with_transfers { point.speedup_with_transfers } else { point.speedup };
                Some((
                    magnitude(point.at.first()?.1)?,
                    speedup.filter(|it| it.low > 1.0 || it.high < 1.0)?.median,
                ))
            };
            let mut curve: Vec<(f64, f64)> = points.iter().filter_map(clear).collect();
            curve.sort_by(|a, b| a.0.total_cmp(&b.0));
            let crossing = |pair: &[(f64, f64)]| {
                let at = stats::between(pair[0].0, pair[1].0, stats::crossing(pair[0].1, pair[1].1)?);
                Some(Self { with_transfers, at, wins_above: pair[1].1 > 1.0 })
            };
            curve.windows(2).filter_map(crossing).collect::<Vec<_>>()
        };
        [curve(false), curve(true)].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn break_even_is_interpolated_on_log_scales() {
        let point = |n: u32, median: f64, margin: f64| ScalePoint {
            at: [("n".into(), n.to_string())].into(),
            speedup_with_transfers: Some(Interval {
                median,
                low: median - margin,
                high: median + margin,
                confidence: None,
            }),
            ..ScalePoint::default()
        };
        let found = BreakEven::along(&[
            point(1024, 4.0, 0.1),
            point(64, 0.25, 0.1),
            point(2048, 0.9, 0.5),
            point(4096, 9.0, 0.1),
        ]);
        assert!(
            matches!(found[..], [BreakEven { with_transfers: true, at, wins_above: true }] if (at - 256.0).abs() < 1e-9)
        );
    }
}
