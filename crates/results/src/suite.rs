//! The results of commands that take a folder of jobs.

use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;
use crate::stats::Interval;
use crate::{BenchResult, CompareResult, Note, Outcome};

/// The times of every job in a folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuiteTimes {
    /// The folder, as the caller named it.
    pub folder: String,
    /// The device that the jobs ran on.
    pub device: DeviceInfo,
    /// One for each job that ran, in the order of their paths.
    pub results: Vec<BenchResult>,
    /// The jobs that did not run.
    pub broken: Vec<BrokenJob>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// A job that gave no time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrokenJob {
    /// The job's file.
    pub job: String,
    /// What running it alone would have said.
    pub message: String,
    /// The job or its source is at fault, and not a check of its output.
    pub bad_input: bool,
}

impl SuiteTimes {
    /// The jobs that did not run or gave a wrong output, if any did.
    pub fn failure(&self) -> Option<String> {
        let mut causes: Vec<String> = self.broken.iter().map(|it| about(&it.job, &it.message)).collect();
        for result in &self.results {
            if let Some(fault) = &result.wrong {
                causes.push(format!("{}: the output is wrong: {fault}", result.job.name));
            }
        }
        if causes.is_empty() { None } else { Some(causes.join("\n")) }
    }
}

/// Every job in a folder, against itself at an older revision.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuiteComparison {
    /// The folder, as the caller named it.
    pub folder: String,
    /// The older revision, as the caller named it.
    pub against: String,
    /// The commit that this name led to.
    pub against_commit: String,
    /// The device that the jobs ran on.
    pub device: DeviceInfo,
    /// The slowdown that fails a job, as a share.
    pub fail_if_slower: f64,
    /// The jobs of either revision, in the order of their paths.
    pub jobs: Vec<JobChange>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// What has become of one job since the older revision.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobChange {
    /// The job's file.
    pub job: String,
    /// What has changed.
    pub status: Change,
    /// The status in a sentence. It is empty where there is nothing to add.
    pub message: String,
    /// The job or its source is at fault, and not a check of its output.
    pub bad_input: bool,
    /// The last round, where both versions ran.
    pub comparison: Option<CompareResult>,
    /// The ratio of the first round, where that led to another.
    pub first_ratio: Option<Interval>,
    /// The time that was spent on the job.
    pub seconds: f64,
}

/// What a comparison with an older revision found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// It does not run now, or fails its own check.
    Broken,
    /// Its output is not what it was.
    OutputChanged,
    /// A later round confirmed a slowdown past the limit.
    Slower,
    /// It is clearly faster.
    Faster,
    /// It is not slower by more than the limit.
    Same,
    /// The samples neither show a slowdown past the limit nor rule one out.
    Unclear,
    /// The older revision does not have it.
    New,
    /// Only the older revision has it.
    Removed,
    /// It runs now, but its older version does not.
    NoBaseline,
}

impl Change {
    /// Whether it fails the gate.
    pub fn fails(self) -> bool {
        matches!(self, Self::Broken | Self::OutputChanged | Self::Slower)
    }

    /// In words for a reader.
    pub fn name(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::OutputChanged => "output changed",
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::Same => "same",
            Self::Unclear => "unclear",
            Self::New => "new",
            Self::Removed => "removed",
            Self::NoBaseline => "no baseline",
        }
    }
}

impl SuiteComparison {
    /// Why the gate fails, if it does.
    pub fn failure(&self) -> Option<String> {
        let failed = self.jobs.iter().filter(|it| it.status.fails());
        let causes: Vec<String> = failed.map(|it| about(&it.job, &it.message)).collect();
        if causes.is_empty() { None } else { Some(causes.join("\n")) }
    }
}

impl Outcome {
    /// Whether a suite went on past a job that would have been refused as bad input by itself.
    pub fn has_bad_input(&self) -> bool {
        match self {
            Self::BenchSuite(suite) => suite.broken.iter().any(|it| it.bad_input),
            Self::CompareSuite(suite) => suite.jobs.iter().any(|it| it.bad_input),
            _ => false,
        }
    }
}

/// Many messages begin with their job's name already.
fn about(job: &str, message: &str) -> String {
    if message.starts_with(job) { message.into() } else { format!("{job}: {message}") }
}
