//! What `minimize` and `tsp` share: kernels whose state stays on the device over many launches.

mod pace;
mod shape;
mod source;
mod tracker;
mod worker;

pub(crate) use pace::Pace;
pub(crate) use source::{enclosed, macros};
pub(crate) use tracker::ProgressTracker;
pub(crate) use worker::{Memory, Plan, SolverWorker};

/// When a search ends, besides at `Options::time` and on cancelling. The first limit that is met ends it.
/// With no time and no limit of work, it ends when it stagnates, or after ten seconds.
#[derive(Clone, Debug, Default)]
pub struct SolveOptions {
    /// Evaluations of the objective, or tours. With this limit alone, a seed gives one answer on a device.
    pub work: Option<u64>,
    /// A value or a length that is good enough.
    pub target: Option<f64>,
    /// Generations or iterations without a better answer.
    pub stagnation: Option<u64>,
    /// Whether to tune the launch shape first. By default, where there are 30 s and no stored winner.
    pub tune: Option<bool>,
    /// `LANES=N` or `GROUP=N`, which fix the launch shape.
    pub shape: Vec<String>,
}

/// The kernels' seed for one round of a run.
pub(crate) fn seed_for(seed: u64, round: u64) -> u32 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&round.to_le_bytes(), seed) as u32
}
