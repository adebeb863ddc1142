//! What the lanes of one tuning share: the search, the trials so far, and the device.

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

use super::finals::MOST_FINALISTS;
use super::gate::Gate;
use super::journal::Journal;
use super::schedule::Schedule;
use crate::station::{Program, ProgramKey};
use crate::{Event, Options, Result};
use clpace_job::problem::Problem;
use serde::{Deserialize, Serialize};

/// A configuration that a lane is to try.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ticket {
    pub number: usize,
    pub point: Point,
    pub values: Vec<Value>,
}

pub struct Entry {
    pub ticket: Ticket,
    pub trial: Trial,
}

pub struct Ledger {
    pub search: Search,
    pub entries: BTreeMap<usize, Entry>,
    pub clock: Option<Clock>,
    pub notes: Vec<Note>,
    /// The search had more to give when the time ran out.
    pub out_of_time: bool,
    /// False on a cluster's node, which is sent its tickets.
    pub asks: bool,
    /// The fastest so far, with their programs; the best first.
    leaders: Vec<(f64, ProgramKey)>,
    issued: usize,
    /// Tickets that a lane could not serve.
    returned: Vec<Ticket>,
}

pub struct Campaign<'a> {
    pub problem: &'a Problem,
    pub options: &'a Options,
    pub schedule: Schedule,
    pub gate: Gate,
    /// Lanes that are starting a worker, which holds the gate for seconds.
    pub opening: AtomicUsize,
    pub ledger: Mutex<Ledger>,
    pub journal: Mutex<Journal<'a>>,
    pub domain: Arc<Domain>,
}

impl<'a> Campaign<'a> {
    pub fn new(
        problem: &'a Problem,
        options: &'a Options,
        schedule: Schedule,
        domain: Arc<Domain>,
        search: Search,
        journal: Journal<'a>,
    ) -> Self {
        let ledger = Ledger {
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
            gate: Gate::default(),
            opening: AtomicUsize::new(0),
            ledger: Mutex::new(ledger),
            journal: Mutex::new(journal),
            domain,
        }
    }

    /// Takes stored trials as tried. Where there are more than the budget, it takes the default and the best.
    pub fn resume(&self) -> Result<()> {
        let mut earlier: Vec<_> =
            self.journal.lock().earlier_trials(&self.domain).into_iter().enumerate().collect();
        let default = self.domain.locate(&self.problem.default_values()?);
        let merit = |(point, trial): &(Point, Trial)| {
            if Some(point) == default.as_ref() { 0.0 } else { trial.time_ns().unwrap_or(f64::INFINITY) }
        };
        earlier.sort_by(|a, b| merit(&a.1).total_cmp(&merit(&b.1)));
        earlier.truncate(self.ledger.lock().search.planned().unwrap_or(usize::MAX));
        earlier.sort_by_key(|(order, (point, _))| (Some(point) != default.as_ref(), *order));
        self.ledger.lock().issued = earlier.len();
        let ticket = |number, point: Point| Ticket { number, values: self.domain.values(&point), point };
        earlier
            .into_iter()
            .enumerate()
            .try_for_each(|(number, (_, (point, trial)))| self.enter(ticket(number, point), trial))
    }

    /// The next configurations, which share a build. Empty when the search is over.
    pub fn next_tickets(&self) -> Vec<Ticket> {
        let mut ledger = self.ledger.lock();
        if let Some(ticket) = ledger.returned.pop() {
            return vec![ticket];
        }
        let Some(first) = ledger.asks.then(|| ledger.search.ask()).flatten() else { return Vec::new() };
        let siblings = std::iter::from_fn(|| ledger.search.ask_sibling(&first)).take(self.schedule.batch - 1);
        let points: Vec<Point> = [first.clone()].into_iter().chain(siblings).collect();
        let numbers = ledger.issued..;
        ledger.issued += points.len();
        numbers
            .zip(points)
            .map(|(number, point)| Ticket { number, values: self.domain.values(&point), point })
            .collect()
    }

    pub fn give_back(&self, tickets: impl IntoIterator<Item = Ticket>) {
        self.ledger.lock().returned.extend(tickets);
    }

    /// Whether to leave a ticket untried. The first is always tried, so that there is a result.
    pub fn is_over(&self, ticket: &Ticket) -> bool {
        let late = ticket.number > 0 && self.schedule.last_start.is_some_and(|last| Instant::now() > last);
        self.ledger.lock().out_of_time |= late;
        late || self.options.cancel.is_requested()
    }

    pub fn best_ns(&self) -> Option<f64> {
        self.ledger.lock().leaders.first().map(|(ns, _)| *ns)
    }

    pub fn leading_programs(&self) -> HashSet<ProgramKey> {
        self.ledger.lock().leaders.iter().map(|(_, program)| *program).collect()
    }

    /// The first samples decide for the whole tuning.
    pub fn clock_for(&self, samples: &[Sample]) -> Clock {
        let Ledger { clock, notes, .. } = &mut *self.ledger.lock();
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
        let Some(Entry { ticket, trial }) = self.ledger.lock().entries.remove(&number) else { return Ok(()) };
        let failed = Trial {
            status,
            kernel: None,
            samples_ns: Vec::new(),
            message: Some(message),
            killed_from_outside,
            ..trial
        };
        self.record(ticket, failed)
    }

    pub fn record(&self, ticket: Ticket, trial: Trial) -> Result<()> {
        self.problem.job.source.check_headers_unchanged()?;
        self.journal.lock().save(ticket.number, &ticket.values, &trial);
        self.enter(ticket, trial)
    }

    /// Like `record`, but the store does not hear of it.
    pub fn enter(&self, ticket: Ticket, trial: Trial) -> Result<()> {
        let mut ledger = self.ledger.lock();
        ledger.search.tell(&ticket.point, trial.time_ns());
        if let Some(ns) = trial.time_ns().filter(|_| trial.status == Status::Ok) {
            let rank = ledger.leaders.partition_point(|(faster, _)| *faster <= ns);
            ledger.leaders.insert(
                rank,
                (ns, Program::new(&self.problem.job.source, self.problem.job.macros(&ticket.values)?).key()),
            );
            ledger.leaders.truncate(MOST_FINALISTS);
        }
        ledger.entries.insert(ticket.number, Entry { ticket, trial });
        let best_ns = ledger.leaders.first().map(|(ns, _)| *ns);
        self.options.report(Event::Progress {
            done: ledger.entries.len(),
            planned: ledger.search.planned(),
            best_ns,
        });
        Ok(())
    }
}
