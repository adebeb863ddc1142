//! One worker's part of a tuning: build, check and time, until the search has no more.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::timer::{self, Clock};
use clpace_device::Limits;
use clpace_device::protocol::Failure;
use clpace_device::protocol::TimeMode;
use clpace_results::stats::Timing;
use clpace_results::{Status, Trial};

use super::shared::{Assignment, SharedSearch};
use crate::prepared::{PreparedJob, inspect};
use crate::worker::{Candidate, ManagedWorker};
use crate::{Error, Result};

/// Programs that a worker holds before it lets the losers go.
const MOST_PROGRAMS: usize = 48;
/// On a CPU each round of timing idles the builders, so rounds grow rarer as the tuning goes on.
const ROUND: std::ops::RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(8);

/// A trial whose output is right.
struct Checked<'a> {
    assignment: Assignment,
    candidate: Candidate<'a>,
    trial: Trial,
}

pub struct TrialLoop<'l, 'a> {
    shared: &'l SharedSearch<'a>,
    prepared: &'a PreparedJob,
    worker: &'l mut ManagedWorker,
    waiting: Vec<Checked<'a>>,
    last_round: Instant,
}

impl<'l, 'a> TrialLoop<'l, 'a> {
    /// A worker that cannot get a worker leaves its assignments to the others, and says why.
    pub fn run(
        shared: &'l SharedSearch<'a>,
        prepared: &'a PreparedJob,
        worker: &'l mut ManagedWorker,
    ) -> Result<Option<Error>> {
        let mut trials = Self { shared, prepared, worker, waiting: Vec::new(), last_round: Instant::now() };
        match trials.work() {
            Err(Error::Interrupted) => {
                shared.progress.lock().out_of_time |= !shared.options.cancel.is_requested();
                Ok(None)
            }
            Err(lost @ Error::NoDevice(_)) => {
                shared.give_back(trials.waiting.into_iter().map(|checked| checked.assignment));
                Ok(Some(lost))
            }
            outcome => outcome.map(|()| None),
        }
    }

    fn work(&mut self) -> Result<()> {
        let mut assignments = Vec::new().into_iter();
        while let Some(assignment) = assignments.next().or_else(|| {
            assignments = self.shared.next_assignments().into_iter();
            assignments.next()
        }) {
            if self.shared.is_over(&assignment) {
                break;
            }
            let limits = self.shared.schedule.limits.clone();
            let first = assignment.number == 0;
            self.worker.set_limits(if first {
                Limits { cancel: self.shared.options.cancel.clone(), ..limits }
            } else {
                limits
            });
            if let Err(error) = self.check(assignment.clone()) {
                self.shared.give_back([assignment].into_iter().chain(assignments));
                return Err(error);
            }
            if first || self.round_is_due() {
                self.time_waiting()?;
            }
        }
        self.time_waiting()
    }

    fn is_cpu(&self) -> bool {
        self.prepared.problem.device.is_cpu()
    }

    fn round_is_due(&self) -> bool {
        let SharedSearch { device_lock, opening, schedule, .. } = self.shared;
        let round = (schedule.started.elapsed() / 2).clamp(*ROUND.start(), *ROUND.end());
        match self.is_cpu() {
            _ if self.waiting.len() >= schedule.most_waiting => true,
            true => {
                device_lock.is_timing() || self.last_round.elapsed() > round || schedule.deadline.is_some()
            }
            false => opening.load(Relaxed) == 0,
        }
    }

    fn open(&mut self) -> Result<()> {
        let (shared, setups) = (self.shared, self.prepared.setups());
        if self.worker.is_ready(setups) {
            return Ok(());
        }
        shared.opening.fetch_add(1, Relaxed);
        let permit = shared.device_lock.share();
        let opened = self.worker.start().and_then(|()| {
            self.worker.prepare(setups).map_err(|failure| match failure {
                Failure::Cancelled => Error::Interrupted,
                failure => Error::NoDevice(format!("a worker could not hold the buffers: {failure}")),
            })
        });
        drop(permit);
        shared.opening.fetch_sub(1, Relaxed);
        opened
    }

    /// Records a trial that fails, and leaves one that is right waiting for its timing.
    fn check(&mut self, assignment: Assignment) -> Result<()> {
        let (shared, prepared) = (self.shared, self.prepared);
        let mut trial = Trial::new(prepared.problem.configuration(&assignment.values, None), Status::Ok);
        let program = match prepared
            .problem
            .check_sizes(&assignment.values)
            .map_err(Error::from)
            .and_then(|()| prepared.program(&assignment.values))
        {
            Ok(program) => program,
            Err(error) => return self.fail(assignment, trial, Status::LaunchFailed, &error),
        };
        self.open()?;
        let permit = self.is_cpu().then(|| shared.device_lock.share());
        let before_ns = self.worker.build_ns;
        let built = self.worker.build(&program);
        trial.build_ns = self.worker.build_ns - before_ns;
        drop(permit);
        let candidate = match built.map(|built| prepared.candidate(&assignment.values, &built)) {
            Ok(Ok(candidate)) => candidate,
            Ok(Err(error)) => return self.fail(assignment, trial, Status::LaunchFailed, &error),
            Err(failure @ Failure::Crashed(_)) => {
                return self.fail(assignment, trial, Status::BuildFailed, &failure);
            }
            Err(failure) => return self.fail_with(assignment, trial, failure),
        };
        trial.configuration = prepared.problem.configuration(&assignment.values, Some(&candidate.launches));
        if self.is_cpu() && shared.device_lock.is_timing() {
            self.time_waiting()?;
        }
        let permit =
            if shared.schedule.check_alone { shared.device_lock.alone() } else { shared.device_lock.share() };
        let verdict = prepared.check(self.worker, &candidate);
        drop(permit);
        match verdict {
            Ok(None) => {
                self.waiting.push(Checked { assignment, candidate, trial });
                Ok(())
            }
            Ok(Some(fault)) => self.fail(assignment, trial, Status::Wrong, &fault),
            Err(failure) => self.fail_with(assignment, trial, failure),
        }
    }

    fn time_waiting(&mut self) -> Result<()> {
        let shared = self.shared;
        if !self.waiting.is_empty() {
            self.open()?;
            let _permit = shared.device_lock.alone();
            for checked in std::mem::take(&mut self.waiting) {
                self.time(checked)?;
            }
        }
        self.last_round = Instant::now();
        if self.worker.programs_held() > MOST_PROGRAMS {
            let mut keep = shared.leading_programs();
            keep.insert(self.prepared.program(&self.prepared.default)?.key());
            // A worker that dies here is replaced at its next use.
            let _ = self.worker.release_all_but(&keep);
        }
        Ok(())
    }

    fn time(&mut self, Checked { assignment, candidate, mut trial }: Checked) -> Result<()> {
        let shared = self.shared;
        let clock = shared.progress.lock().clock.unwrap_or(Clock::Events);
        let launch = |count| self.worker.time(&candidate, self.prepared.setups(), count, TimeMode::Warm);
        match timer::screen(launch, clock, shared.best_ns()) {
            Ok(screening) => {
                trial.samples_ns = shared.clock_for(&screening.samples).times(&screening.samples);
                trial.kernel = Some(Timing::of(&trial.samples_ns));
                trial.status = if screening.slow { Status::Slow } else { Status::Ok };
                shared.record(assignment, trial)
            }
            Err(failure) => self.fail_with(assignment, trial, failure),
        }
    }

    fn fail_with(&self, assignment: Assignment, trial: Trial, failure: Failure) -> Result<()> {
        let trial = Trial { killed_from_outside: matches!(failure, Failure::Killed(_)), ..trial };
        self.fail(assignment, trial, status_of(&failure).ok_or(Error::Interrupted)?, &failure)
    }

    fn fail(
        &self,
        assignment: Assignment,
        trial: Trial,
        status: Status,
        cause: &dyn std::fmt::Display,
    ) -> Result<()> {
        self.shared.record(
            assignment,
            Trial { status, message: Some(inspect::shortened(&cause.to_string())), ..trial },
        )
    }
}

/// `None` for an interruption, which says nothing about the trial.
pub fn status_of(failure: &Failure) -> Option<Status> {
    match failure {
        Failure::Build(_) => Some(Status::BuildFailed),
        Failure::Refused(_) => Some(Status::LaunchFailed),
        Failure::Crashed(_) | Failure::Killed(_) => Some(Status::Crashed),
        Failure::Timeout(_) => Some(Status::Timeout),
        Failure::Cancelled => None,
    }
}
