//! The result of a search.

use serde::{Deserialize, Serialize};

use super::{Configuration, JobSummary, Note, NoteKind, Rates};
use crate::clock::Clock;
use crate::device::DeviceInfo;
use crate::stats::Timing;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TuneResult {
    pub device: DeviceInfo,
    pub job: JobSummary,
    pub clock: Clock,
    /// `None` where no configuration worked.
    pub best: Option<Finalist>,
    pub gain_over_default: Option<Gain>,
    /// Over the best trial that left the local size to the driver.
    pub gain_over_null: Option<Gain>,
    /// The best, as the store keeps it and `export` ships it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuned: Option<super::Tuned>,
    /// The default configuration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<super::Fallback>,
    /// The fastest trials, timed again together; the best first.
    pub finalists: Vec<Finalist>,
    /// The parameters that varied, the most important first. Empty where the trials are too few to tell.
    pub importance: Vec<Importance>,
    /// Of the best, for each step.
    pub resources: Vec<crate::occupancy::Resources>,
    pub search: SearchSummary,
    /// What `compare` needs to tell whether another run gave the same outputs. Older results have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outputs: Option<super::Outputs>,
    pub notes: Vec<Note>,
    /// In the order in which the search chose them.
    pub trials: Vec<Trial>,
}

impl TuneResult {
    /// Whether other builds agree with each other, but none with the default. There is then no winner.
    pub fn default_is_disputed(&self) -> bool {
        self.notes.iter().any(|note| note.kind == NoteKind::DisputedDefault)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finalist {
    #[serde(flatten)]
    pub configuration: Configuration,
    pub kernel: Timing,
    pub wall: Option<Timing>,
    #[serde(flatten)]
    pub rates: Rates,
    /// It cannot be told apart from the best.
    pub tie: bool,
    /// The job's options, and a `-D` for each macro.
    pub build_options: String,
}

/// How many times faster the best is than a baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gain {
    pub baseline: Configuration,
    pub baseline_ns: f64,
    pub speedup: f64,
    pub ci_low: f64,
    pub ci_high: f64,
    /// As in [`crate::stats::Interval`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    pub tie: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    #[serde(flatten)]
    pub configuration: Configuration,
    pub status: Status,
    /// It came from the store.
    pub reused: bool,
    /// For a trial that is `ok` or `slow`.
    pub kernel: Option<Timing>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples_ns: Vec<f64>,
    /// Zero where it shared another's build.
    pub build_ns: f64,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Something other than clpace killed its worker, so its failure is not stored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub killed_from_outside: bool,
}

impl Trial {
    pub fn new(configuration: Configuration, status: Status) -> Self {
        Self {
            configuration,
            status,
            reused: false,
            kernel: None,
            samples_ns: Vec::new(),
            build_ns: 0.0,
            message: None,
            killed_from_outside: false,
        }
    }

    pub fn time_ns(&self) -> Option<f64> {
        self.kernel.map(|timing| timing.median_ns)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ok,
    /// Right, but dropped after a launch or two.
    Slow,
    Wrong,
    BuildFailed,
    LaunchFailed,
    Crashed,
    Timeout,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Slow => "slow",
            Self::Wrong => "wrong",
            Self::BuildFailed => "build-failed",
            Self::LaunchFailed => "launch-failed",
            Self::Crashed => "crashed",
            Self::Timeout => "timeout",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SearchSummary {
    pub strategy: Strategy,
    #[serde(flatten)]
    pub space: SpaceCount,
    pub stop: Stop,
    pub builds: usize,
    pub workers: usize,
    pub seconds: f64,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    Complete,
    Budget,
    Time,
    Interrupted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpaceCount {
    pub configurations: serde_json::Number,
    /// False where the number is an estimate, or too large for JSON's integers.
    pub exact: bool,
    /// The count leaves out the local sizes that a device would add.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub without_local_sizes: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Importance {
    pub name: String,
    /// Its share of the variation in log time.
    pub share: f64,
    /// The best trial with its worst value, over the best of all.
    pub worst_slowdown: f64,
}

/// One tuning for each of several sizes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SizeTunings {
    pub tunings: Vec<TuneResult>,
    /// The sizes that could not be tuned, and why.
    pub failures: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    Exhaustive,
    /// By a model of the trials so far.
    Guided,
    Random,
}
