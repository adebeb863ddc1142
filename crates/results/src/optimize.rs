//! The result of `optimize`.

use serde::{Deserialize, Serialize};

use crate::clock::Clock;
use crate::device::DeviceInfo;
use crate::stats::Interval;
use crate::{JobSummary, JobTime, Note, Trial};

/// A job's kernels, rewritten to give the same bits in less time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OptimizeResult {
    /// Where it was measured.
    pub device: DeviceInfo,
    /// The original job.
    pub job: JobSummary,
    /// What the kernel times are read by.
    pub clock: Clock,
    /// How many times as fast as the original the result is. It is 1 where the original was kept.
    pub gain: f64,
    /// The gain with its interval, unless the original was kept.
    pub gain_interval: Option<Interval>,
    /// The job as it was given.
    pub original: JobTime,
    /// The job that was written, with its launch.
    pub optimized: JobTime,
    /// The kernel of each step in the source that was written.
    pub kernels: Vec<String>,
    /// The options to build that source with.
    pub build_options: String,
    /// What was changed, in the order in which the contributions were timed.
    pub rewrites: Vec<Rewrite>,
    /// What must hold for the source that was written to be right.
    pub assumptions: Vec<String>,
    /// Why some rewrites were ruled out.
    pub limits: Vec<String>,
    /// The job file that was written.
    pub job_file: String,
    /// Its source.
    pub source_file: String,
    /// What was tried. Their parameters are the settings of the rewrites.
    pub trials: Vec<Trial>,
    /// How long the whole command took.
    pub seconds: f64,
    /// What a reader should know.
    pub notes: Vec<Note>,
}

/// One change to a job, and what it contributed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rewrite {
    /// A word for programs, such as `local-size`.
    pub name: String,
    /// A phrase for people.
    pub description: String,
    /// The kernel that it changed, unless it is a change to the whole job.
    pub kernel: Option<String>,
    /// The job's time with this rewrite and those before it, where there was time to measure it.
    pub time_ns: Option<f64>,
    /// The time before this rewrite over the time with it, where both are known.
    pub gain: Option<f64>,
}
