//! What a search found where it was not for time alone.

use serde::{Deserialize, Serialize};

use crate::Configuration;

/// The objectives of a search, and how its contenders did by them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tradeoffs {
    /// Each objective's expression. Less is better, and the first decides the winner.
    pub names: Vec<String>,
    /// `NVML` or `RAPL`, where energy was measured.
    pub energy_counter: Option<String>,
    /// The configurations that were measured again after the search. The front comes first, and then the
    /// others, each in the order of the first objective.
    pub contenders: Vec<Contender>,
}

/// A configuration that might have won.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contender {
    /// The parameters and the launch.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// What was measured.
    #[serde(flatten)]
    pub measures: Measures,
    /// One for each objective.
    pub scores: Vec<f64>,
    /// No other contender is as good by every objective.
    pub on_front: bool,
}

/// What objectives are computed from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Measures {
    /// The kernel's median time.
    pub time_ns: f64,
    /// The device's power while the kernel is launched again and again.
    pub power_w: Option<f64>,
    /// That power over the kernel's time.
    pub energy_j: Option<f64>,
    /// The norm of the output's difference from the right answer, over that answer's norm.
    pub error: Option<f64>,
}

impl Measures {
    /// Works out the energy.
    pub fn new(time_ns: f64, power_w: Option<f64>, error: Option<f64>) -> Self {
        Self { time_ns, power_w, energy_j: power_w.map(|watts| watts * time_ns / 1e9), error }
    }
}
