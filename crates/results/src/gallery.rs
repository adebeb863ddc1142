//! Results across back ends, and across devices.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Configuration, JobSummary, Note, Rates};
use crate::device::{Backend, DeviceInfo};
use crate::stats::Timing;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GalleryResult {
    pub device: DeviceInfo,
    /// Each workload's summary.
    pub workloads: IndexMap<String, String>,
    pub results: Vec<GalleryRow>,
    pub missing: Vec<Missing>,
    pub notes: Vec<Note>,
}

/// A back end that could not be used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Missing {
    pub backend: Backend,
    pub reason: String,
}

/// One implementation of one workload.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GalleryRow {
    pub workload: String,
    /// The job, or the C function.
    pub rung: String,
    pub backend: Backend,
    pub device: String,
    pub sizes: IndexMap<String, u64>,
    /// Its output is the reference kernel's.
    pub verified: bool,
    pub failure: Option<String>,
    pub configuration: Option<Configuration>,
    pub kernel: Option<Timing>,
    /// From data on the host to the result on the host.
    pub total: Option<Timing>,
    /// Building the winner.
    pub startup_ns: f64,
    #[serde(flatten)]
    pub rates: Rates,
    /// The workload's operations, or else its bytes, for each of this row's. Above 1 where a slow baseline
    /// ran a smaller problem, and its times count that many times over.
    pub work_factor: f64,
    /// Of the kernel, over the plain serial loop.
    pub speedup: Option<f64>,
    pub speedups: Speedups,
    pub speedups_with_transfers: Speedups,
}

impl GalleryRow {
    /// For the workload's full size.
    pub fn full_ns(&self, timing: Option<Timing>) -> Option<f64> {
        Some(timing?.median_ns * self.work_factor)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Speedups {
    pub plain_loop: Option<f64>,
    pub one_core: Option<f64>,
    pub all_cores: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Portability {
    pub job: JobSummary,
    pub devices: Vec<DeviceInfo>,
    /// The most portable first.
    pub configurations: Vec<PortableConfiguration>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PortableConfiguration {
    #[serde(flatten)]
    pub configuration: Configuration,
    /// The places in `devices` of those on which it won the tuning.
    pub won_on: Vec<usize>,
    /// On each device; `None` where it fails or is wrong.
    pub times_ns: Vec<Option<f64>>,
    /// On each device, the best time over its own.
    pub efficiencies: Vec<f64>,
    pub score: f64,
}

impl Portability {
    /// Pennycook's score: the harmonic mean of the efficiencies, and 0 if any device cannot run it.
    pub fn score(efficiencies: &[f64]) -> f64 {
        efficiencies.len() as f64 / efficiencies.iter().map(|it| it.recip()).sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_score_is_a_harmonic_mean() {
        assert_eq!([[1.0, 0.25], [1.0, 0.0]].map(|it| super::Portability::score(&it)), [0.4, 0.0]);
    }
}
