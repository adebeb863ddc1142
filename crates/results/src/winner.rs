//! Configurations that are ready to ship.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Configuration, Fingerprint, Formula, Operator};

/// The winner of one tuning.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tuned {
    /// Of the job for which it has been shown right.
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
    /// The name of the device that it won on.
    pub device: String,
    /// The driver's version.
    pub driver: String,
    /// The parameters and the launch.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// The job's options, and a `-D` for each macro.
    pub build_options: String,
    /// The median time.
    pub median_ns: f64,
    /// Along each dimension of each step, its work-items for each of the default configuration's.
    pub coverage: Vec<f64>,
    /// Its build options or its local size hold for these sizes alone.
    pub size_is_built_in: bool,
    /// What other sizes must meet: the constraints, and that the local size divides them. `None` where
    /// only clpace itself can tell.
    #[serde(default)]
    pub conditions: Option<Vec<Formula>>,
    /// It failed at a multiple of its sizes.
    #[serde(default)]
    pub failed_at_other_sizes: bool,
    /// Its search was interrupted, or was a short one on the way to another result.
    #[serde(default, rename = "interrupted")]
    pub unfinished: bool,
}

impl Tuned {
    /// For its own sizes.
    pub fn origin(&self) -> Origin {
        if self.unfinished { Origin::Unfinished } else { Origin::Tuned }
    }

    /// Whether it may serve multiples of its sizes without running there.
    pub fn serves_multiples(&self) -> bool {
        !self.size_is_built_in && !self.failed_at_other_sizes
    }
}

/// What to launch with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Choice {
    /// Where it comes from.
    pub origin: Origin,
    /// With the global size for the job that was asked about.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// The job's options, and a `-D` for each macro.
    pub build_options: String,
}

/// Where a [`Choice`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// A finished search, on this device at these sizes.
    Tuned,
    /// The best so far of a search that was interrupted or short. A tuning resumes it.
    Unfinished,
    /// Tuned on this device for other sizes. It was checked at these, or these are multiples of its own.
    NearestSize,
    /// No winner fits, so it is the job's default.
    Default,
}

/// The default configuration, for where no winner fits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fallback {
    /// What to launch.
    #[serde(flatten)]
    pub choice: Choice,
    /// What the sizes must meet. `None` in what clpace 0.1 wrote.
    #[serde(default)]
    pub conditions: Option<Vec<Formula>>,
}

impl Fallback {
    /// The conditions that just these sizes meet.
    pub fn only_at(sizes: &IndexMap<String, u64>) -> Vec<Formula> {
        let equals = |(name, &size): (&String, &u64)| {
            Formula::Size(name.clone()).with(Operator::Equal, Formula::Number(size as f64))
        };
        sizes.iter().map(equals).collect()
    }

    /// The conditions that no sizes meet.
    pub fn nowhere() -> Vec<Formula> {
        vec![Formula::Number(0.0)]
    }
}
