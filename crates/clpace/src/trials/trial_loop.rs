//! One worker's part of a search: build, check and time, until the search has no more.

use std::collections::VecDeque;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use clpace_device::protocol::Failure;
use clpace_results::stats::Timing;
use clpace_results::{Status, Trial};

use super::shared::{Assignment, SharedSearch};
use super::worker::{TrialWorker, status_of};
use crate::Error;
use crate::prepared::inspect;
use crate::timer::{self, Clock};
use crate::worker::Candidate;

/// Programs that a worker holds before it lets the losers go.
const MOST_PROGRAMS: usize = 48;
/// On a CPU each round of timing idles the builders, so rounds grow rarer as the tuning goes on.
const ROUND: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_secs(8);

/// How a worker's part ended.
pub enum LoopEnd {
    Done,
    /// It could not be started again, so its assignments are left to the others.
    WorkerLost(Error),
}

/// Why a loop ends before the search has run out of configurations.
enum Halt {
    Cancelled,
    OutOfTime,
    TooManyResets,
    WorkerLost(Error),
    Failed(Error),
}

impl Halt {
    /// `otherwise` is for a failure that did not come from stopping the work.
    fn of(failure: Failure, otherwise: impl FnOnce(Failure) -> Self) -> Self {
        match failure {
            Failure::Cancelled => Self::Cancelled,
            Failure::OutOfTime => Self::OutOfTime,
            Failure::TooManyResets => Self::TooManyResets,
            failure => otherwise(failure),
        }
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

type Step = Result<(), Halt>;

/// A trial whose output is right.
struct Checked<'a> {
    assignment: Assignment,
    candidate: Candidate<'a>,
    trial: Trial,
}

pub struct TrialLoop<'l, 'a, W> {
    shared: &'l SharedSearch<'a>,
    worker: &'l mut W,
    waiting: Vec<Checked<'a>>,
    last_round: Instant,
}

impl<'l, 'a, W: TrialWorker> TrialLoop<'l, 'a, W> {
    /// It starts with the assignments `in_hand`.
    pub fn run(
        shared: &'l SharedSearch<'a>,
        worker: &'l mut W,
        in_hand: Vec<Assignment>,
    ) -> crate::Result<LoopEnd> {
        let mut trials = Self { shared, worker, waiting: Vec::new(), last_round: Instant::now() };
        match trials.work(in_hand.into()) {
            Ok(()) | Err(Halt::Cancelled) => Ok(LoopEnd::Done),
            Err(Halt::OutOfTime) => {
                shared.progress.lock().out_of_time = true;
                Ok(LoopEnd::Done)
            }
            Err(Halt::TooManyResets) => {
                // Those that wait have run without harm.
                if let Err(Halt::Failed(error)) = trials.time_waiting() {
                    return Err(error);
                }
                Ok(LoopEnd::Done)
            }
            Err(Halt::WorkerLost(error)) => {
                shared.give_back(trials.waiting.into_iter().map(|checked| checked.assignment));
                Ok(LoopEnd::WorkerLost(error))
            }
            Err(Halt::Failed(error)) => Err(error),
        }
    }

    fn work(&mut self, mut in_hand: VecDeque<Assignment>) -> Step {
        loop {
            if in_hand.is_empty() {
                in_hand = self.shared.next_assignments().into();
            }
            let Some(assignment) = in_hand.pop_front() else { break };
            if self.shared.is_over(&assignment) {
                break;
            }
            let is_first = assignment.number == 0;
            let mut limits = self.shared.schedule.limits.clone();
            if is_first {
                // It may pass the deadline, so that there is a result.
                limits.cancel = self.shared.options.cancel.clone();
            }
            self.worker.set_limits(limits);
            if let Err(halt) = self.check(assignment.clone()) {
                self.shared.give_back([assignment].into_iter().chain(in_hand));
                return Err(halt);
            }
            // To wait for the device while others open it would keep them all from checking.
            if is_first && (self.is_cpu() || self.shared.schedule.deadline.is_some()) || self.round_is_due() {
                self.time_waiting()?;
            }
        }
        self.time_waiting()
    }

    fn is_cpu(&self) -> bool {
        self.shared.problem.device.is_cpu()
    }

    fn round_is_due(&self) -> bool {
        let SharedSearch { device_lock, opening, schedule, .. } = self.shared;
        if self.waiting.len() >= schedule.most_waiting {
            return true;
        }
        if !self.is_cpu() {
            return opening.load(Relaxed) == 0;
        }
        let round = (schedule.started.elapsed() / 2).clamp(*ROUND.start(), *ROUND.end());
        device_lock.is_timing() || self.last_round.elapsed() > round || schedule.deadline.is_some()
    }

    fn open(&mut self) -> Step {
        if self.worker.is_ready() {
            return Ok(());
        }
        self.shared.opening.fetch_add(1, Relaxed);
        let permit = self.shared.device_lock.share();
        let opened = self.start_and_load();
        drop(permit);
        self.shared.opening.fetch_sub(1, Relaxed);
        opened
    }

    fn start_and_load(&mut self) -> Step {
        let device = &self.shared.problem.device;
        let unusable = |failure| Halt::WorkerLost(Error::unusable(device, &failure));
        self.worker.start().map_err(|failure| Halt::of(failure, unusable))?;
        let full = |failure| {
            Halt::WorkerLost(Error::NoDevice(format!("a worker could not hold the buffers: {failure}")))
        };
        self.worker.load_buffers().map_err(|failure| Halt::of(failure, full))
    }

    /// Records a trial that fails, and leaves one that is right waiting for its timing.
    fn check(&mut self, assignment: Assignment) -> Step {
        let (shared, subject, values) = (self.shared, self.shared.subject, &assignment.values);
        let mut trial = Trial::new(subject.configuration(values, None), Status::Ok);
        let program = match subject.check_sizes(values).and_then(|()| subject.program(values)) {
            Ok(program) => program,
            Err(error) => return self.fail(assignment, trial, Status::LaunchFailed, &error),
        };
        self.open()?;
        let permit = if self.is_cpu() { Some(shared.device_lock.share()) } else { None };
        let built = self.worker.build(&program);
        drop(permit);
        let (built, build_ns) = match built {
            Ok(built) => built,
            Err(failure @ Failure::Crashed(_)) => {
                return self.fail(assignment, trial, Status::BuildFailed, &failure);
            }
            Err(failure) => return self.fail_with(assignment, trial, failure),
        };
        trial.build_ns = build_ns;
        let candidate = match subject.launches(values, &built.kernels) {
            Ok(launches) => Candidate { program, launches },
            Err(error) => return self.fail(assignment, trial, Status::LaunchFailed, &error),
        };
        trial.configuration = subject.configuration(values, Some(&candidate.launches));
        if self.is_cpu() && shared.device_lock.is_timing() {
            self.time_waiting()?;
        }
        let permit =
            if shared.schedule.check_alone { shared.device_lock.alone() } else { shared.device_lock.share() };
        let mut verdict = self.worker.check(&candidate);
        if verdict == Ok(None) && shared.needs_error() {
            match self.worker.error(&candidate) {
                Ok(error) => trial.error = error,
                Err(failure) => verdict = Err(failure),
            }
        }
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

    fn time_waiting(&mut self) -> Step {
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
            // A worker that dies here is replaced at its next use.
            let _ = self.worker.release_all_but(&shared.programs_for_finals()?);
        }
        Ok(())
    }

    fn time(&mut self, Checked { assignment, candidate, mut trial }: Checked) -> Step {
        let shared = self.shared;
        let clock = shared.progress.lock().clock.unwrap_or(Clock::Events);
        match timer::screen(|count| self.worker.time(&candidate, count), clock, shared.best_ns()) {
            Ok(screening) => {
                trial.samples_ns = shared.clock_for(&screening.samples).times(&screening.samples);
                trial.kernel = Some(Timing::of(&trial.samples_ns));
                trial.status = if screening.slow { Status::Slow } else { Status::Ok };
                Ok(shared.record(assignment, trial)?)
            }
            Err(failure) => self.fail_with(assignment, trial, failure),
        }
    }

    fn fail_with(&self, assignment: Assignment, trial: Trial, failure: Failure) -> Step {
        let Some(status) = status_of(&failure) else {
            return Err(Halt::of(failure, |failure| Halt::Failed(failure.into())));
        };
        let killed_from_outside = matches!(failure, Failure::Killed(_));
        self.fail(assignment, Trial { killed_from_outside, ..trial }, status, &failure)
    }

    fn fail(&self, assignment: Assignment, trial: Trial, status: Status, cause: &dyn Display) -> Step {
        let message = Some(inspect::shortened(&cause.to_string()));
        Ok(self.shared.record(assignment, Trial { status, message, ..trial })?)
    }
}
