//! A search's clock, its limits and its history.

use std::time::{Duration, Instant};

use clpace_results::{Ending, Milestone, NoteKind, Run};

use super::{SolveOptions, SolverWorker};
use crate::{CheckError, Error, Event, Options, Result};
use clpace_device::protocol::{self, Failure};

/// Where nothing else bounds the run.
const DEFAULT_TIME: Duration = Duration::from_secs(10);
/// A launch that is still running this long after the end is given up.
const GRACE: Duration = Duration::from_secs(3);
/// Milestones that are nearer than this in work are merged, which bounds the history.
const SPACING: f64 = 1.02;

pub struct ProgressTracker<'a> {
    options: &'a Options,
    pub limits: SolveOptions,
    started: Instant,
    startup: Duration,
    pub time: Option<Duration>,
    pub work: u64,
    pub steps: u64,
    /// The best value at the last conclusion that saw a new one, and the steps until then.
    improved: (Option<f64>, u64),
    history: Vec<Milestone>,
}

impl<'a> ProgressTracker<'a> {
    /// Starts the search's clock. `stagnation` is the default, for a run with no limits.
    pub fn start(
        solver: &mut SolverWorker,
        options: &'a Options,
        limits: &SolveOptions,
        stagnation: u64,
    ) -> Self {
        let (started, startup) = (Instant::now(), solver.opened.elapsed());
        let open_ended = options.time.is_none() && limits.work.is_none();
        let stagnation = match limits.stagnation {
            None if open_ended && limits.target.is_none() => Some(stagnation),
            given => given,
        };
        // However slow the build, half of the time is the search's.
        let time = options.time.map(|time| time.saturating_sub(startup).max(time / 2));
        solver.give_up_at(time.and_then(|time| started.checked_add(time.saturating_add(GRACE))), options);
        Self {
            options,
            limits: SolveOptions { stagnation, ..limits.clone() },
            started,
            startup,
            time: if open_ended && limits.stagnation.is_none() { Some(DEFAULT_TIME) } else { time },
            work: 0,
            steps: 0,
            improved: (None, 0),
            history: Vec::new(),
        }
    }

    pub fn time_left(&self) -> Duration {
        self.time.map_or(Duration::MAX, |time| time.saturating_sub(self.started.elapsed()))
    }

    pub fn work_left(&self) -> u64 {
        self.limits.work.map_or(u64::MAX, |work| work.saturating_sub(self.work))
    }

    fn best(&self) -> Option<f64> {
        self.history.last().map(|it| it.value)
    }

    /// Takes note of a usable answer, if it is the best so far.
    pub fn record(&mut self, value: f64) {
        if self.best().is_some_and(|best| best <= value) {
            return;
        }
        if matches!(&self.history[..], [.., before, _] if (self.work as f64) < before.work as f64 * SPACING) {
            self.history.pop();
        }
        self.history.push(Milestone {
            work: self.work,
            seconds: self.started.elapsed().as_secs_f64(),
            value,
        });
    }

    /// Starts again, with the time that is left.
    pub fn forget(&mut self) {
        (self.work, self.steps, self.improved, self.history) = Default::default();
    }

    pub fn report(&self) {
        let by_time = self.time.map(|time| self.started.elapsed().div_duration_f64(time));
        let by_work = self.limits.work.map(|work| self.work as f64 / work as f64);
        let share = by_time.into_iter().chain(by_work).reduce(f64::max);
        self.options.report(Event::Solving { share, best: self.best() });
    }

    /// An end that comes from outside, at any moment.
    pub fn interruption(&self) -> Option<Ending> {
        if self.options.cancel.is_requested() {
            Some(Ending::Interrupted)
        } else if self.time_left().is_zero() {
            Some(Ending::Time)
        } else {
            None
        }
    }

    pub fn has_reached_target(&self) -> bool {
        self.best().zip(self.limits.target).is_some_and(|(best, target)| best <= target)
    }

    /// An end that follows from the answers.
    pub fn conclusion(&mut self) -> Option<Ending> {
        if self.best() != self.improved.0 {
            self.improved = (self.best(), self.steps);
        }
        let stagnant = self.limits.stagnation.is_some_and(|most| self.steps - self.improved.1 >= most);
        if self.has_reached_target() {
            Some(Ending::Target)
        } else if stagnant {
            Some(Ending::Stagnation)
        } else {
            None
        }
    }

    /// A launch that was cut off still leaves the best so far.
    pub fn ending(&self, outcome: protocol::Result<Ending>, solver: &SolverWorker) -> Result<Ending> {
        match outcome {
            Err(Failure::Cancelled) => Ok(Ending::Interrupted),
            Err(Failure::OutOfTime) => Ok(Ending::Time),
            outcome => outcome.map_err(|failure| solver.explain(failure)),
        }
    }

    pub fn no_answer(&self) -> Error {
        if self.options.cancel.is_requested() { Error::Interrupted } else { CheckError::SolverTooSlow.into() }
    }

    pub fn finish(self, solver: &mut SolverWorker, stop: Ending) -> Run {
        let seconds = self.started.elapsed().as_secs_f64();
        let mut notes = std::mem::take(&mut solver.notes);
        if stop == Ending::Time && self.options.time.is_none() {
            let message = "stopped at the default of 10 s; go further with `--time`";
            notes.push(NoteKind::StoppedEarly.says(message));
        }
        Run {
            device: solver.device().clone(),
            seed: self.options.seed,
            stop,
            seconds,
            startup_seconds: self.startup.as_secs_f64(),
            shape: solver.shape,
            history: self.history,
            notes,
        }
    }
}
