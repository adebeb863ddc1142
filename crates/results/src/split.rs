//! The result of running one job on several devices at once.

use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;
use crate::stats::{Interval, Timing};
use crate::{Configuration, JobSummary, Note};

/// Times run from data on the host to the result on the host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SplitResult {
    /// The job that was measured.
    pub job: JobSummary,
    /// The parameters and the launch.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// The dimension along which the work is divided.
    pub axis: usize,
    /// Each device, with its share.
    pub devices: Vec<SplitDevice>,
    /// False where the best device alone is used, because splitting gains nothing.
    pub used_split: bool,
    /// Of what is used.
    pub time: Timing,
    /// Of all devices together; `None` where only one works.
    pub together: Option<Timing>,
    /// Of all devices together, over the best one alone.
    pub speedup: Interval,
    /// Their throughput together, over the sum of each one's alone.
    pub efficiency: f64,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// One device's part in a split.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SplitDevice {
    /// The device.
    #[serde(flatten)]
    pub device: DeviceInfo,
    /// For the whole job. A far slower device's is scaled up from a part of it.
    pub alone_ns: Option<f64>,
    /// Of the work, when all run together.
    pub share: f64,
    /// Why it failed, if it did.
    pub failure: Option<String>,
}
