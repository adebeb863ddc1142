//! What the workers of one tuning share: the search, the trials so far, and the device.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use crate::timer::{self, Clock, Sample};
use clpace_results::{Note, Status, Stop, Trial};
use clpace_search::{Search, Settings};
use clpace_space::expr::Value;
use clpace_space::{Domain, Effort, Point};
use parking_lot::Mutex;

use super::device_lock::DeviceLock;
use super::options::TuneOptions;
use super::schedule::Schedule;
use super::storage::TuningStorage;
use super::subject::Subject;
use crate::objectives::search_score;
use crate::worker::ProgramKey;
use crate::{Event, Options, Result};
use clpace_job::Objectives;
use clpace_job::problem::Problem;
use serde::{Deserialize, Serialize};

/// The most configurations that go on to the finals.
pub const MOST_FINALISTS: usize = 8;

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
    asks: bool,
    /// The fastest so far, with their programs; the best first.
    leaders: Vec<(f64, ProgramKey)>,
    issued: usize,
    /// Assignments that a worker could not serve.
    returned: Vec<Assignment>,
}

pub struct SharedSearch<'a> {
    pub problem: &'a Problem,
    /// The problem itself, unless the values stand for something else.
    pub subject: &'a dyn Subject,
    /// `None` for time alone.
    pub objectives: Option<&'a Objectives>,
    pub options: &'a Options,
    pub schedule: Schedule,
    pub device_lock: DeviceLock,
    /// Workers that are starting, which holds the device for seconds.
    pub opening: AtomicUsize,
    pub progress: Mutex<Progress>,
    pub storage: Mutex<TuningStorage<'a>>,
    pub domain: Arc<Domain>,
    /// The default configuration's values.
    pub default: Vec<Value>,
}

impl<'a> SharedSearch<'a> {
    /// A search that starts with the default, and then the default with no local size. `launch_ns` is the reference's.
    pub fn new(
        problem: &'a Problem,
        launch_ns: f64,
        mut storage: TuningStorage<'a>,
        options: &'a Options,
        tune: &TuneOptions,
        started: Instant,
        workers: usize,
    ) -> Result<Self> {
        let (job, default) = (&problem.job, problem.default_values()?);
        let domain = Arc::new(Domain::new(problem.space()?, Effort::Quick)?);
        let mut null = default.clone();
        null[job.params.len()..].fill(Value::Int(0));
        let settings = Settings {
            first: [&default, &null].into_iter().filter_map(|values| domain.locate(values)).collect(),
            hints: storage.hints(&domain),
            build_slots: job.build_slots(),
            budget: tune.budget.or(job.budget),
            ..tune.settings(options)
        };
        let search = Search::new(domain.clone(), settings);
        let schedule = Schedule::new(problem, launch_ns, options, started, workers, search.strategy());
        Ok(Self { default, ..Self::of(problem, problem, domain, search, schedule, storage, options) })
    }

    /// A search of `domain`, whose values `subject` launches on the buffers of `problem`.
    pub fn of(
        subject: &'a dyn Subject,
        problem: &'a Problem,
        domain: Arc<Domain>,
        search: Search,
        schedule: Schedule,
        storage: TuningStorage<'a>,
        options: &'a Options,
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
            subject,
            objectives: None,
            options,
            schedule,
            device_lock: DeviceLock::default(),
            opening: AtomicUsize::new(0),
            progress: Mutex::new(progress),
            storage: Mutex::new(storage),
            default: domain.values(&vec![0; domain.dimensions().len()]),
            domain,
        }
    }

    /// Whether each trial's error against the right answer has to be measured.
    pub fn needs_error(&self) -> bool {
        self.objectives.is_some_and(|it| it.needing_error().is_some())
    }

    /// Why the search ended.
    pub fn stop(&self) -> Stop {
        let progress = self.progress.lock();
        stop(&self.domain, progress.entries.len(), progress.out_of_time, self.options)
    }

    /// Takes stored trials as tried. Where there are more than the budget, it takes the default and the best.
    pub fn resume(&self) -> Result<()> {
        let mut earlier: Vec<_> =
            self.storage.lock().earlier_trials(&self.domain).into_iter().enumerate().collect();
        earlier
            .retain(|(_, (_, trial))| !self.needs_error() || trial.kernel.is_none() || trial.error.is_some());
        let default = self.domain.locate(&self.default);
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
        if !progress.asks {
            return Vec::new();
        }
        let wanted = |point: &Point| self.subject.is_worth_trying(&self.domain.values(point));
        let Some(first) = progress.search.ask_where(wanted) else { return Vec::new() };
        let siblings =
            std::iter::from_fn(|| progress.search.ask_sibling(&first)).take(self.schedule.batch - 1);
        let points: Vec<Point> = [first.clone()].into_iter().chain(siblings).collect();
        self.issue(&mut progress, points)
    }

    /// The configurations of programs that a worker has built ahead.
    pub fn assignments_for(&self, programs: &HashSet<ProgramKey>) -> Vec<Assignment> {
        if programs.is_empty() {
            return Vec::new();
        }
        let is_built = |point: &Point| {
            self.subject.program(&self.domain.values(point)).is_ok_and(|it| programs.contains(&it.key()))
        };
        let mut progress = self.progress.lock();
        let points = progress.search.ask_early(is_built);
        self.issue(&mut progress, points)
    }

    fn issue(&self, progress: &mut Progress, points: Vec<Point>) -> Vec<Assignment> {
        let numbers = progress.issued..;
        progress.issued += points.len();
        numbers
            .zip(points)
            .map(|(number, point)| Assignment { number, values: self.domain.values(&point), point })
            .collect()
    }

    /// From now on, only these assignments are handed out, in their order.
    pub fn restrict_to(&self, assignments: &[Assignment]) {
        self.progress.lock().asks = false;
        self.give_back(assignments.iter().rev().cloned());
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

    /// The values of the fastest trial so far.
    pub fn leader(&self) -> Option<Vec<Value>> {
        let (best_ns, progress) = (self.best_ns()?, self.progress.lock());
        let fastest = progress.entries.values().find(|it| it.trial.time_ns() == Some(best_ns))?;
        Some(fastest.assignment.values.clone())
    }

    /// The default's program, and those of the fastest so far.
    pub fn programs_for_finals(&self) -> Result<HashSet<ProgramKey>> {
        let default = self.subject.program(&self.default)?.key();
        Ok(self.progress.lock().leaders.iter().map(|(_, program)| *program).chain([default]).collect())
    }

    /// The first samples decide for the whole tuning.
    pub fn clock_for(&self, samples: &[Sample]) -> Clock {
        let Progress { clock, notes, .. } = &mut *self.progress.lock();
        *clock.get_or_insert_with(|| timer::choose_clock(samples, notes))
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
        let score = match (self.objectives, trial.time_ns()) {
            (Some(objectives), Some(ns)) => search_score(objectives, &assignment.values, ns, trial.error),
            (_, time_ns) => time_ns,
        };
        progress.search.tell(&assignment.point, score);
        if trial.status == Status::Ok
            && let Some(ns) = trial.time_ns()
        {
            let rank = progress.leaders.partition_point(|(faster, _)| *faster <= ns);
            progress.leaders.insert(rank, (ns, self.subject.program(&assignment.values)?.key()));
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

/// Why a search ended after this many trials.
pub fn stop(domain: &Domain, trials: usize, out_of_time: bool, options: &Options) -> Stop {
    if options.cancel.is_requested() {
        Stop::Interrupted
    } else if domain.exact_size() == Some(trials as u128) {
        Stop::Complete
    } else if out_of_time {
        Stop::Time
    } else {
        Stop::Budget
    }
}
