//! Results across back ends, and across devices.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Configuration, JobSummary, Note, Rates};
use crate::device::{Backend, DeviceInfo};
use crate::stats::Timing;

/// The gallery's workloads, on each back end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GalleryResult {
    /// The device that it ran on.
    pub device: DeviceInfo,
    /// Each workload's summary.
    pub workloads: IndexMap<String, String>,
    /// One row for each implementation.
    pub results: Vec<GalleryRow>,
    /// The back ends that could not be used.
    pub missing: Vec<Missing>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// A back end that could not be used.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Missing {
    /// The back end.
    pub backend: Backend,
    /// Why it was left out.
    pub reason: String,
}

/// One implementation of one workload.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GalleryRow {
    /// The workload's name.
    pub workload: String,
    /// The job, or the C function.
    pub rung: String,
    /// The back end.
    pub backend: Backend,
    /// The name of the device that it ran on.
    pub device: String,
    /// The problem's sizes, by name.
    pub sizes: IndexMap<String, u64>,
    /// Its output is the reference kernel's.
    pub verified: bool,
    /// Why it failed, if it did.
    pub failure: Option<String>,
    /// The parameters and the launch.
    pub configuration: Option<Configuration>,
    /// The kernel's own time.
    pub kernel: Option<Timing>,
    /// From data on the host to the result on the host.
    pub total: Option<Timing>,
    /// Building the winner.
    pub startup_ns: f64,
    /// The rates that the job's counts give.
    #[serde(flatten)]
    pub rates: Rates,
    /// The workload's operations, or else its bytes, for each of this row's. Above 1 where a slow baseline
    /// ran a smaller problem, and its times count that many times over.
    pub work_factor: f64,
    /// Of the kernel, over the plain serial loop.
    pub speedup: Option<f64>,
    /// Of the kernel alone.
    pub speedups: Speedups,
    /// From data on the host to the result on the host.
    pub speedups_with_transfers: Speedups,
}

impl GalleryRow {
    /// For the workload's full size.
    pub fn full_ns(&self, timing: Option<Timing>) -> Option<f64> {
        Some(timing?.median_ns * self.work_factor)
    }
}

/// How many times faster an implementation is than each baseline.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Speedups {
    /// Over the plain serial loop.
    pub plain_loop: Option<f64>,
    /// Over the best C on one core.
    pub one_core: Option<f64>,
    /// Over the best C on all cores.
    pub all_cores: Option<f64>,
}

/// How well single configurations serve several devices.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Portability {
    /// The job that was measured.
    pub job: JobSummary,
    /// The devices that were compared.
    pub devices: Vec<DeviceInfo>,
    /// The most portable first.
    pub configurations: Vec<PortableConfiguration>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// One configuration, timed on every device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PortableConfiguration {
    /// The parameters and the launch.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// The places in `devices` of those on which it won the tuning.
    pub won_on: Vec<usize>,
    /// On each device; `None` where it fails or is wrong.
    pub times_ns: Vec<Option<f64>>,
    /// On each device, the best time over its own.
    pub efficiencies: Vec<f64>,
    /// See [`Portability::score`].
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
