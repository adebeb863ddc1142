//! Results of `minimize` and `tsp`.

use serde::{Deserialize, Serialize, Serializer};

use super::Note;
use crate::device::DeviceInfo;

/// The least value that a search found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MinimizeResult {
    /// Its file, or the built-in's name.
    pub objective: String,
    /// The method of search.
    pub method: Method,
    /// The type in which the objective was computed.
    pub precision: Precision,
    /// The least value found.
    pub best_value: f64,
    /// Where it was found.
    pub best_point: Vec<f64>,
    /// That point meets the constraints.
    pub feasible: bool,
    /// The sum of the amounts by which `best_point` breaks constraints.
    pub violation: f64,
    /// How often the objective was computed.
    pub evaluations: u64,
    /// How many steps the population took.
    pub generations: u64,
    /// How many points were searched at once.
    pub population: u64,
    /// How often a population started afresh.
    pub restarts: u64,
    /// How the search went.
    #[serde(flatten)]
    pub run: Run,
}

/// A tour of cities.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TspResult {
    /// The problem's name.
    pub name: String,
    /// How distances are measured.
    pub metric: String,
    /// The tour's length.
    #[serde(serialize_with = "whole_as_integer")]
    pub length: f64,
    /// In the file's own numbers.
    pub tour: Vec<i64>,
    /// Along the tour; empty where the file has none.
    pub coordinates: Vec<[f64; 2]>,
    /// `None` for a tour that was only measured.
    #[serde(flatten)]
    pub search: Option<AntSearch>,
    /// The tour and the drawing that were written.
    pub files: Vec<String>,
}

fn whole_as_integer<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    let whole = *number as i64;
    if whole as f64 == *number { serializer.serialize_i64(whole) } else { serializer.serialize_f64(*number) }
}

/// How an ant system searched for a tour.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AntSearch {
    /// How many tours were built.
    pub tours: u64,
    /// How many rounds the colonies ran.
    pub iterations: u64,
    /// How many tours a round builds.
    pub ants: u64,
    /// Into how many colonies the ants are divided.
    pub colonies: u64,
    /// Each tour was improved by a local search.
    pub local_search: bool,
    /// How the search went.
    #[serde(flatten)]
    pub run: Run,
}

/// How a search went.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// The device that it ran on.
    pub device: DeviceInfo,
    /// The seed of the random numbers.
    pub seed: u64,
    /// Why the search ended.
    pub stop: Ending,
    /// From the first launch to the answer on the host.
    pub seconds: f64,
    /// Before that: building, tuning, and readying the memory.
    pub startup_seconds: f64,
    /// How the work was laid out on the device.
    pub shape: Shape,
    /// Each improvement, in order.
    pub history: Vec<Milestone>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// Why a solver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// It reached the target.
    Target,
    /// Nothing better turned up.
    Stagnation,
    /// The budget was used.
    Budget,
    /// The time was spent.
    Time,
    /// The user interrupted it.
    Interrupted,
}

/// How a solver's work is laid out in work-groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Work-items for each island or ant.
    pub lanes: u64,
    /// Islands in a work-group.
    pub group: u64,
    /// A tuning chose it.
    pub tuned: bool,
}

/// A better answer, when it was seen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Milestone {
    /// Evaluations or tours so far.
    pub work: u64,
    /// The time since the search began.
    pub seconds: f64,
    /// The best value or length so far.
    pub value: f64,
}

/// A method of minimisation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Particle swarm.
    Pso,
    /// Simulated annealing.
    Sa,
    /// Differential evolution.
    #[default]
    De,
    /// A genetic algorithm.
    Ga,
}

impl Method {
    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::Pso => "particle swarm",
            Self::Sa => "simulated annealing",
            Self::De => "differential evolution",
            Self::Ga => "genetic algorithm",
        }
    }
}

impl std::str::FromStr for Method {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        serde_json::from_value(name.to_lowercase().into()).map_err(|_| "expected pso, sa, de or ga")
    }
}

/// The floating-point type of an objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// `float`.
    Fp32,
    /// `double`.
    Fp64,
}

impl std::fmt::Display for Precision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Fp32 => "fp32",
            Self::Fp64 => "fp64",
        })
    }
}
