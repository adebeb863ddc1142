//! Results of `minimize` and `tsp`.

use serde::{Deserialize, Serialize, Serializer};

use super::Note;
use crate::device::DeviceInfo;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MinimizeResult {
    /// Its file, or the built-in's name.
    pub objective: String,
    pub method: Method,
    pub precision: String,
    pub best_value: f64,
    pub best_point: Vec<f64>,
    pub feasible: bool,
    /// The sum of the amounts by which `best_point` breaks constraints.
    pub violation: f64,
    pub evaluations: u64,
    pub generations: u64,
    pub population: u64,
    pub restarts: u64,
    #[serde(flatten)]
    pub run: Run,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TspResult {
    pub name: String,
    pub metric: String,
    #[serde(serialize_with = "whole_as_integer")]
    pub length: f64,
    /// In the file's own numbers.
    pub tour: Vec<i64>,
    /// Along the tour; empty where the file has none.
    pub coordinates: Vec<[f64; 2]>,
    /// `None` for a tour that was only measured.
    #[serde(flatten)]
    pub search: Option<Foraging>,
    /// The tour and the drawing that were written.
    pub files: Vec<String>,
}

fn whole_as_integer<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    let whole = *number as i64;
    if whole as f64 == *number { serializer.serialize_i64(whole) } else { serializer.serialize_f64(*number) }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Foraging {
    pub tours: u64,
    pub iterations: u64,
    pub ants: u64,
    pub colonies: u64,
    pub local_search: bool,
    #[serde(flatten)]
    pub run: Run,
}

/// How a search went.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub device: DeviceInfo,
    pub seed: u64,
    pub stop: Ending,
    /// From the first launch to the answer on the host.
    pub seconds: f64,
    /// Before that: building, tuning, and readying the memory.
    pub startup_seconds: f64,
    pub shape: Shape,
    pub history: Vec<Milestone>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Target,
    Stagnation,
    Budget,
    Time,
    Interrupted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Work-items for each island or ant.
    pub lanes: u64,
    /// Islands in a work-group.
    pub group: u64,
    pub tuned: bool,
}

/// A better answer, when it was seen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Milestone {
    /// Evaluations or tours so far.
    pub work: u64,
    pub seconds: f64,
    pub value: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    Pso,
    Sa,
    #[default]
    De,
    Ga,
}

impl Method {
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
