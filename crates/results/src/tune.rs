//! The result of a search.

use serde::{Deserialize, Serialize};

use super::{Configuration, JobSummary, Note, NoteKind, Rates};
use crate::clock::Clock;
use crate::device::DeviceInfo;
use crate::stats::Timing;

/// A search for a job's fastest configuration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TuneResult {
    /// The device that it ran on.
    pub device: DeviceInfo,
    /// The job that was measured.
    pub job: JobSummary,
    /// What the kernels were timed with.
    pub clock: Clock,
    /// `None` where no configuration worked.
    pub best: Option<Finalist>,
    /// Over the default configuration.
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
    /// Where the search was not for time alone. `best` is then by the first objective, and `finalists` is the front.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub objectives: Option<super::Tradeoffs>,
    /// The parameters that varied, the most important first. Empty where the trials are too few to tell.
    pub importance: Vec<Importance>,
    /// Of the best, for each step.
    pub resources: Vec<crate::occupancy::Resources>,
    /// How the search went.
    pub search: SearchSummary,
    /// What `compare` needs to tell whether another run gave the same outputs. Older results have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outputs: Option<super::Outputs>,
    /// What a reader should know about it.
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

/// One of a search's fastest configurations.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finalist {
    /// The parameters and the launch.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// The kernel's own time.
    pub kernel: Timing,
    /// By the wall clock, where it was timed again.
    pub wall: Option<Timing>,
    /// The rates that the job's counts give.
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
    /// The configuration that it is compared with.
    pub baseline: Configuration,
    /// The baseline's median time.
    pub baseline_ns: f64,
    /// The baseline's time over the best one's.
    pub speedup: f64,
    /// The lower end of the speed-up's interval.
    pub ci_low: f64,
    /// The upper end of the speed-up's interval.
    pub ci_high: f64,
    /// As in [`crate::stats::Interval`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// The two cannot be told apart.
    pub tie: bool,
}

/// One configuration that a search tried.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// The parameters and the launch.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// How it ended.
    pub status: Status,
    /// It came from the store.
    pub reused: bool,
    /// For a trial that is `ok` or `slow`.
    pub kernel: Option<Timing>,
    /// Each sample of `kernel`, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples_ns: Vec<f64>,
    /// Against the right answer, where an objective needs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<f64>,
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
    /// With no times and no message.
    pub fn new(configuration: Configuration, status: Status) -> Self {
        Self {
            configuration,
            status,
            reused: false,
            kernel: None,
            samples_ns: Vec::new(),
            error: None,
            build_ns: 0.0,
            message: None,
            killed_from_outside: false,
        }
    }

    /// The median time, where it has one.
    pub fn time_ns(&self) -> Option<f64> {
        self.kernel.map(|timing| timing.median_ns)
    }
}

/// How a trial ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// It was right, and was timed.
    Ok,
    /// Right, but dropped after a launch or two.
    Slow,
    /// Its output was wrong.
    Wrong,
    /// It did not build.
    BuildFailed,
    /// The driver refused or failed the launch.
    LaunchFailed,
    /// Its worker died.
    Crashed,
    /// It ran past the time limit.
    Timeout,
}

impl Status {
    /// As JSON spells it.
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

/// How a search went.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SearchSummary {
    /// How it chose its trials.
    pub strategy: Strategy,
    /// How much there was to search.
    #[serde(flatten)]
    pub space: SpaceCount,
    /// Why the search ended.
    pub stop: Stop,
    /// How many programs it built.
    pub builds: usize,
    /// How many workers ran it, or 0 for a replay.
    pub workers: usize,
    /// How long it took, by the wall clock.
    pub seconds: f64,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// It tried every configuration.
    Complete,
    /// The budget was used.
    Budget,
    /// The time was spent.
    Time,
    /// The GPU was reset twice.
    Resets,
    /// The user interrupted it.
    Interrupted,
}

/// The size of a search space.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpaceCount {
    /// How many meet the constraints.
    pub configurations: serde_json::Number,
    /// False where the number is an estimate, or too large for JSON's integers.
    pub exact: bool,
    /// The count leaves out the local sizes that a device would add.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub without_local_sizes: bool,
}

/// How much one parameter mattered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Importance {
    /// The parameter's name.
    pub name: String,
    /// Its share of the variation in log time.
    pub share: f64,
    /// The best trial with its worst value, over the best of all.
    pub worst_slowdown: f64,
}

/// One tuning for each of several sizes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SizeTunings {
    /// In the order of the sizes.
    pub tunings: Vec<TuneResult>,
    /// The sizes that could not be tuned, and why.
    pub failures: Vec<String>,
}

/// How a search chooses its trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// It tries them all.
    Exhaustive,
    /// By a model of the trials so far.
    Guided,
    /// It draws them at random.
    Random,
}
