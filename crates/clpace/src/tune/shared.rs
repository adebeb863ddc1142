//! What the workers of one tuning share: the search, the trials so far, and the device.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use crate::timer::{Clock, Sample};
use clpace_results::{Note, Status, Trial};
use clpace_search::Search;
use clpace_space::expr::Value;
use clpace_space::{Domain, Point};
use parking_lot::Mutex;

use super::device_lock::DeviceLock;
use super::finals::MOST_FINALISTS;
use super::schedule::Schedule;
use super::storage::TuningStorage;
use crate::worker::{ProgramKey, ProgramSource};
use crate::{Event, Options, Result};
use clpace_job::problem::Problem;
use serde::{Deserialize, Serialize};

/// A configuration that a worker is to try.
#[derive(Clone, Serialize, Deserialize)]
pub struct Assignment {
    pub number: usize,
    pub point: Point,
    pub values: Vec<Value>,
}

pub struct Entry {
    pub assignment: Assignment,
    pub trial: Trial,
}

pub struct Progress {
    pub search: Search,
    pub entries: BTreeMap<usize, Entry>,
    pub clock: Option<Clock>,
    pub notes: Vec<Note>,
    /// The search had more to give when the time ran out.
    pub out_of_time: bool,
    /// False on a cluster's node, which is sent its assignments.
    pub asks: bool,
    /// The fastest so far, with their programs; the best first.
    leaders: Vec<(f64, ProgramKey)>,
    issued: usize,
    /// Assignments that a worker could not serve.
    returned: Vec<Assignment>,
}

pub struct SharedSearch<'a> {
    pub problem: &'a Problem,
    pub options: &'a Options,
    pub schedule: Schedule,
    pub device_lock: DeviceLock,
    /// Workers that are starting a worker, which holds the device for seconds.
    pub opening: AtomicUsize,
    pub progress: Mutex<Progress>,
    pub storage: Mutex<TuningStorage<'a>>,
    pub domain: Arc<Domain>,
}

impl<'a> SharedSearch<'a> {
    pub fn new(
        problem: &'a Problem,
        options: &'a Options,
        schedule: Schedule,
        domain: Arc<Domain>,
        search: Search,
        storage: TuningStorage<'a>,
    ) -> Self {
        let progress = Progress {
            search,
            entries: BTreeMap::new(),
            clock: None,
            notes: Vec::new(),
            out_of_time: false,
            asks: true,
            leaders: Vec::new(),
            issued: 0,
            returned: Vec::new(),
        };
        Self {
            problem,
            options,
            schedule,
            device_lock: DeviceLock::default(),
            opening: AtomicUsize::new(0),
            progress: Mutex::new(progress),
            storage: Mutex::new(storage),
            domain,
        }
    }

    /// Takes stored trials as tried. Where there are more than the budget, it takes the default and the best.
    pub fn resume(&self) -> Result<()> {
        let mut earlier: Vec<_> =
            self.storage.lock().earlier_trials(&self.domain).into_iter().enumerate().collect();
        let default = self.domain.locate(&self.problem.default_values()?);
        let merit = |(point, trial): &(Point, Trial)| {
            if Some(point) == default.as_ref() { 0.0 } else { trial.time_ns().unwrap_or(f64::INFINITY) }
        };
        earlier.sort_by(|a, b| merit(&a.1).total_cmp(&merit(&b.1)));
        earlier.truncate(self.progress.lock().search.planned().unwrap_or(usize::MAX));
        earlier.sort_by_key(|(order, (point, _))| (Some(point) != default.as_ref(), *order));
        self.progress.lock().issued = earlier.len();
        let assignment =
            |number, point: Point| Assignment { number, values: self.domain.values(&point), point };
        earlier
            .into_iter()
            .enumerate()
            .try_for_each(|(number, (_, (point, trial)))| self.enter(assignment(number, point), trial))
    }

    /// The next configurations, which share a build. Empty when the search is over.
    pub fn next_assignments(&self) -> Vec<Assignment> {
        let mut progress = self.progress.lock();
        if let Some(assignment) = progress.returned.pop() {
            return vec![assignment];
        }
        let Some(first) = progress.asks.then(|| progress.search.ask()).flatten() else { return Vec::new() };
        let siblings =
            std::iter::from_fn(|| progress.search.ask_sibling(&first)).take(self.schedule.batch - 1);
        let points: Vec<Point> = [first.clone()].into_iter().chain(siblings).collect();
        let numbers = progress.issued..;
        progress.issued += points.len();
        numbers
            .zip(points)
            .map(|(number, point)| Assignment { number, values: self.domain.values(&point), point })
            .collect()
    }

    pub fn give_back(&self, assignments: impl IntoIterator<Item = Assignment>) {
        self.progress.lock().returned.extend(assignments);
    }

    /// Whether to leave an assignment untried. The first is always tried, so that there is a result.
    pub fn is_over(&self, assignment: &Assignment) -> bool {
        let late =
            assignment.number > 0 && self.schedule.last_start.is_some_and(|last| Instant::now() > last);
        self.progress.lock().out_of_time |= late;
        late || self.options.cancel.is_requested()
    }

    pub fn best_ns(&self) -> Option<f64> {
        self.progress.lock().leaders.first().map(|(ns, _)| *ns)
    }

    pub fn leading_programs(&self) -> HashSet<ProgramKey> {
        self.progress.lock().leaders.iter().map(|(_, program)| *program).collect()
    }

    /// The first samples decide for the whole tuning.
    pub fn clock_for(&self, samples: &[Sample]) -> Clock {
        let Progress { clock, notes, .. } = &mut *self.progress.lock();
        *clock.get_or_insert_with(|| crate::bench::choose_clock(samples, notes))
    }

    /// For a trial that passed once and fails now.
    pub fn disqualify(
        &self,
        number: usize,
        status: Status,
        message: String,
        killed_from_outside: bool,
    ) -> Result<()> {
        let Some(Entry { assignment, trial }) = self.progress.lock().entries.remove(&number) else {
            return Ok(());
        };
        let failed = Trial {
            status,
            kernel: None,
            samples_ns: Vec::new(),
            message: Some(message),
            killed_from_outside,
            ..trial
        };
        self.record(assignment, failed)
    }

    pub fn record(&self, assignment: Assignment, trial: Trial) -> Result<()> {
        self.problem.job.source.check_headers_unchanged()?;
        self.storage.lock().save(assignment.number, &assignment.values, &trial);
        self.enter(assignment, trial)
    }

    /// Like `record`, but the store does not hear of it.
    pub fn enter(&self, assignment: Assignment, trial: Trial) -> Result<()> {
        let mut progress = self.progress.lock();
        progress.search.tell(&assignment.point, trial.time_ns());
        if let Some(ns) = trial.time_ns().filter(|_| trial.status == Status::Ok) {
            let rank = progress.leaders.partition_point(|(faster, _)| *faster <= ns);
            progress.leaders.insert(
                rank,
                (
                    ns,
                    ProgramSource::new(
                        &self.problem.job.source,
                        self.problem.job.macros(&assignment.values)?,
                    )
                    .key(),
                ),
            );
            progress.leaders.truncate(MOST_FINALISTS);
        }
        progress.entries.insert(assignment.number, Entry { assignment, trial });
        let best_ns = progress.leaders.first().map(|(ns, _)| *ns);
        self.options.report(Event::Progress {
            done: progress.entries.len(),
            planned: progress.search.planned(),
            best_ns,
        });
        Ok(())
    }
}
