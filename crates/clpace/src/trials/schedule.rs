//! How many workers a tuning has, and how its time is divided.

use std::time::{Duration, Instant};

use clpace_device::Limits;
use clpace_job::Job;
use clpace_results::device::DeviceInfo;
use clpace_search::{DEFAULT_BUDGET, Strategy};
use clpace_space::{Domain, Effort};

use super::options::TuneOptions;
use crate::Options;
use clpace_job::problem::Problem;

/// Beyond this, contexts take longer to create than their builds save.
const MOST_WORKERS: usize = 32;
/// What a context takes of a GPU's memory.
const CONTEXT_BYTES: u64 = 600 << 20;
/// On a GPU a worker takes seconds to start, so it needs a few builds to pay for itself.
const BUILDS_PER_GPU_WORKER: usize = 4;
/// Contexts are made one after another, so the best number of workers grows as the root of the builds.
const GPU_WORKERS_PER_ROOT_OF_BUILDS: f64 = 1.6;
/// A trial may take this many times as long as the default, and a few seconds in any case.
const PATIENCE: f64 = 20.0;
const LEAST_LAUNCH_LIMIT: Duration = Duration::from_secs(3);
/// Of `--time`, what is kept for the trials in hand and the finals.
const CLOSING_SHARE: f64 = 0.2;
const LONGEST_CLOSING: Duration = Duration::from_secs(10);

/// Checked trials that may wait in a worker for their timing. A guided search needs its answers sooner.
const MOST_WAITING: usize = 16;
const MOST_WAITING_GUIDED: usize = 3;

/// Programs that the job may need, at most.
fn builds(job: &Job) -> usize {
    job.build_slots().iter().fold(1, |all: usize, &slot| all.saturating_mul(job.params[slot].values.len()))
}

/// Workers that the job could keep busy.
pub fn useful_workers(job: &Job, device: &DeviceInfo, tune: &TuneOptions) -> usize {
    let trials = tune.budget.or(job.budget).unwrap_or(DEFAULT_BUDGET);
    let settings = job.params.iter().fold(1, |all: usize, param| all.saturating_mul(param.values.len()));
    // A CPU driver compiles again for each local size.
    let useful = match device.is_cpu() {
        true if job.has_open_local() => trials,
        true => settings.min(trials),
        false if tune.workers.is_some() => builds(job).min(trials),
        false => {
            let allowed =
                Domain::new(job.parameter_space(true), Effort::Quick).ok().and_then(|it| it.exact_size());
            let builds = (builds(job).min(trials) as u128).min(allowed.unwrap_or(u128::MAX)) as usize;
            let by_start = (GPU_WORKERS_PER_ROOT_OF_BUILDS * (builds as f64).sqrt()) as usize;
            by_start.min(builds / BUILDS_PER_GPU_WORKER)
        }
    };
    most_workers(device, tune.workers).min(useful).max(1)
}

/// As many as were `asked` for, or else one for each core, as far as they fit the device.
pub fn most_workers(device: &DeviceInfo, asked: Option<usize>) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_WORKERS));
    asked.unwrap_or(cores).min(fitting_workers(device, 0)).max(1)
}

/// Workers whose buffers fit in half of the device's memory.
pub fn fitting_workers(device: &DeviceInfo, buffer_bytes: u64) -> usize {
    let context = if device.is_cpu() { 1 } else { CONTEXT_BYTES };
    (device.global_memory_bytes / 2 / (buffer_bytes + context)).max(1) as usize
}

pub struct Schedule {
    pub started: Instant,
    /// No trial starts after this, and all work stops at the deadline.
    pub last_start: Option<Instant>,
    pub deadline: Option<Instant>,
    /// For the trials.
    pub limits: Limits,
    /// The most configurations of one build that a worker takes at once.
    pub batch: usize,
    pub most_waiting: usize,
    /// Checked launches are long enough that sharing the device could push one past its limit.
    pub check_alone: bool,
}

impl Schedule {
    pub fn new(
        problem: &Problem,
        launch_ns: f64,
        options: &Options,
        started: Instant,
        workers: usize,
        strategy: Strategy,
    ) -> Self {
        let usual = Duration::from_secs_f64(launch_ns / 1e9);
        let derived = || {
            if usual.is_zero() {
                options.limits().launch
            } else {
                usual.mul_f64(PATIENCE).max(LEAST_LAUNCH_LIMIT)
            }
        };
        let launch = options.timeout.unwrap_or_else(derived);
        let deadline =
            options.cancel.until(options.time.and_then(|time| started.checked_add(time))).deadline();
        let closing = options.time.unwrap_or_default().mul_f64(CLOSING_SHARE).min(LONGEST_CLOSING);
        let whole_builds = !problem.device.is_cpu() || builds(&problem.job) >= 2 * workers;
        Self {
            started,
            last_start: deadline.map(|deadline| deadline - closing),
            deadline,
            limits: Limits { launch, cancel: options.cancel.until(deadline), ..options.limits() },
            batch: if whole_builds { usize::MAX } else { 1 },
            most_waiting: if strategy == Strategy::Guided { MOST_WAITING_GUIDED } else { MOST_WAITING },
            check_alone: usual * 4 * workers as u32 > launch,
        }
    }
}
