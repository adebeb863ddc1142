//! A job with its data and no right answer. None of its kernels has run, so they may have any fault.

use clpace_job::Job;
use clpace_job::problem::Problem;
use clpace_results::{JobSummary, Note};

use super::buffers::Buffers;
use super::{binding, inspect, robustness, summary, types};
use crate::Result;
use crate::worker::{Candidate, ManagedWorker, ProgramSource};

pub struct UncheckedJob {
    pub problem: Problem,
    pub buffers: Buffers,
    seed: u64,
}

impl UncheckedJob {
    pub fn new(job: &Job, seed: u64, worker: &mut ManagedWorker) -> Result<Self> {
        let device = &worker.device().info.clone();
        let (problem, ..) =
            binding::bind(&types::with_set_types(&job.on_device(device)?, worker)?, device, worker)?;
        let mut tiled =
            problem.steps.iter().filter(|step| step.kernel.uses_local_memory() || step.needs_known_local());
        if let Some(step) = tiled.find(|step| robustness::is_left_to_driver(step)) {
            return Err(robustness::local_size_needed(&problem.job, step).into());
        }
        Ok(Self { buffers: Buffers::generate(&problem, seed)?, problem, seed })
    }

    /// The default configuration.
    pub fn load<'a>(problem: &'a Problem, worker: &mut ManagedWorker) -> Result<Candidate<'a>> {
        let values = problem.default_values()?;
        let program = ProgramSource::of(problem, &values)?;
        let launches = problem.launches(&values, &inspect::build(worker, &program)?.kernels)?;
        Ok(Candidate { program, launches })
    }

    pub fn summary(&self) -> JobSummary {
        summary::job(&self.problem, &self.buffers, self.seed, |_| None)
    }

    pub fn notes(&self) -> Vec<Note> {
        Vec::from_iter(summary::guessed_lengths(&self.problem))
    }
}
