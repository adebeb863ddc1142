//! What trials and finals need of a worker, and the real one.

use std::collections::HashSet;
use std::sync::Arc;

use clpace_device::Limits;
use clpace_device::protocol::{Built, Failure, Result, TimeMode};
use clpace_results::{LaunchSize, Status};

use crate::prepared::PreparedJob;
use crate::timer::Sample;
use crate::worker::{Candidate, ManagedWorker, ProgramKey, ProgramSource};

/// A worker that serves one job. After a fatal failure, the next call starts a new process.
pub trait TrialWorker: Send {
    /// Bounds the calls that follow.
    fn set_limits(&mut self, limits: Limits);
    /// Whether it runs and holds the job's buffers.
    fn is_ready(&self) -> bool;
    /// Starts its process, unless that is running.
    fn start(&mut self) -> Result<()>;
    /// Gives it the job's buffers.
    fn load_buffers(&mut self) -> Result<()>;
    /// Also gives the nanoseconds that this call spent building, which are none for a program that it held.
    fn build(&mut self, program: &ProgramSource) -> Result<(Arc<Built>, f64)>;
    /// Launches once, and says what is wrong with the output, if anything.
    fn check(&mut self, candidate: &Candidate) -> Result<Option<String>>;
    /// How far the output of the last `check` is from the right answer, where the worker can tell.
    fn error(&mut self, _candidate: &Candidate) -> Result<Option<f64>> {
        Ok(None)
    }
    /// Times `count` launches.
    fn time(&mut self, candidate: &Candidate, count: usize) -> Result<Vec<Sample>>;
    /// How much is already done towards launching this.
    fn readiness(&self, program: ProgramKey, sizes: &[LaunchSize]) -> Readiness;
    /// The programs that it has built, or is building, without having been given their trials.
    fn built_ahead(&self) -> HashSet<ProgramKey> {
        HashSet::new()
    }
    /// The number of programs that it holds.
    fn programs_held(&self) -> usize;
    /// Lets the other programs go.
    fn release_all_but(&mut self, keep: &HashSet<ProgramKey>) -> Result<()>;
}

/// How far a worker is from launching a configuration, the furthest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Readiness {
    Stopped,
    Running,
    Built,
    Launched,
}

/// What a failure makes of a trial. `None` where the work was stopped, which says nothing about the trial.
pub fn status_of(failure: &Failure) -> Option<Status> {
    match failure {
        Failure::Build(_) => Some(Status::BuildFailed),
        Failure::Refused(_) => Some(Status::LaunchFailed),
        Failure::Crashed(_) | Failure::Reset(_) | Failure::Killed(_) => Some(Status::Crashed),
        Failure::Timeout(_) => Some(Status::Timeout),
        Failure::Cancelled | Failure::OutOfTime | Failure::TooManyResets => None,
    }
}

/// A worker process with a job's data and right answer.
pub struct JobWorker<'a> {
    pub prepared: &'a PreparedJob,
    pub worker: &'a mut ManagedWorker,
}

impl<'a> JobWorker<'a> {
    pub fn all(prepared: &'a PreparedJob, workers: &'a mut [ManagedWorker]) -> Vec<Self> {
        workers.iter_mut().map(|worker| Self { prepared, worker }).collect()
    }
}

impl TrialWorker for JobWorker<'_> {
    fn set_limits(&mut self, limits: Limits) {
        self.worker.set_limits(limits);
    }

    fn is_ready(&self) -> bool {
        self.prepared.in_each_precision().any(|it| self.worker.is_ready(it.setups()))
    }

    fn start(&mut self) -> Result<()> {
        self.worker.process().map(drop)
    }

    fn load_buffers(&mut self) -> Result<()> {
        self.worker.prepare(self.prepared.setups())
    }

    fn build(&mut self, program: &ProgramSource) -> Result<(Arc<Built>, f64)> {
        let before_ns = self.worker.build_ns;
        let built = self.worker.build(program)?;
        Ok((built, self.worker.build_ns - before_ns))
    }

    fn check(&mut self, candidate: &Candidate) -> Result<Option<String>> {
        self.prepared.with_types_for(candidate).check(self.worker, candidate)
    }

    fn error(&mut self, candidate: &Candidate) -> Result<Option<f64>> {
        self.prepared.error_of(self.worker, candidate).map(Some)
    }

    fn time(&mut self, candidate: &Candidate, count: usize) -> Result<Vec<Sample>> {
        self.worker.time(candidate, self.prepared.with_types_for(candidate).setups(), count, TimeMode::Warm)
    }

    fn readiness(&self, program: ProgramKey, sizes: &[LaunchSize]) -> Readiness {
        if self.worker.is_warm(program, sizes) {
            Readiness::Launched
        } else if self.worker.holds(program) {
            Readiness::Built
        } else if self.worker.is_open() {
            Readiness::Running
        } else {
            Readiness::Stopped
        }
    }

    fn built_ahead(&self) -> HashSet<ProgramKey> {
        self.worker.built_ahead()
    }

    fn programs_held(&self) -> usize {
        self.worker.programs_held()
    }

    fn release_all_but(&mut self, keep: &HashSet<ProgramKey>) -> Result<()> {
        self.worker.release_all_but(keep)
    }
}
