//! The result of timing one configuration.

use serde::{Deserialize, Serialize};

use super::{Configuration, JobSummary, Note, Rates};
use crate::clock::Clock;
use crate::device::DeviceInfo;
use crate::stats::Timing;

/// The times of one configuration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BenchResult {
    /// The device that it ran on.
    pub device: DeviceInfo,
    /// The job that was measured.
    pub job: JobSummary,
    /// The parameters and the launch.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// What `kernel` was timed with.
    pub clock: Clock,
    /// The cache was flushed before each launch.
    pub cold_cache: bool,
    /// The kernel's own time.
    pub kernel: Timing,
    /// From before the enqueue until the queue had finished.
    pub wall: Timing,
    /// From enqueue to submission; `None` where the timestamps are broken.
    pub queued: Option<Timing>,
    /// From submission to the start.
    pub submitted: Option<Timing>,
    /// The time to build the program.
    pub build_ns: f64,
    /// By the wall clock. Some drivers finish compiling here.
    pub first_launch_ns: f64,
    /// Copying the inputs to the device.
    pub upload: Transfer,
    /// Copying the outputs back.
    pub download: Transfer,
    /// The rates that the job's counts give.
    #[serde(flatten)]
    pub rates: Rates,
    /// `None` until the device has been probed.
    pub roofline: Option<crate::roofline::Roofline>,
    /// For each step.
    pub resources: Vec<crate::occupancy::Resources>,
    /// Launches that ran before the first sample.
    pub warm_up_launches: usize,
    /// Each sample of `kernel`, in order.
    pub samples_ns: Vec<f64>,
    /// How the output differs from the right answer, if it does.
    pub wrong: Option<String>,
    /// What `compare` needs to tell whether another run gave the same outputs. Older results have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outputs: Option<super::Outputs>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// Copying the inputs to the device, or the outputs from it, with pageable host memory.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Transfer {
    /// How much was copied.
    pub bytes: u64,
    /// The median time.
    pub median_ns: f64,
}
