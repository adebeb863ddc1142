//! Improving a job one search at a time. A plan takes the lead only with the same bits and a clear gain.

use std::sync::Arc;
use std::time::Duration;

use clpace_device::Limits;
use clpace_device::protocol::TimeMode;
use clpace_job::catalog;
use clpace_results::stats::{Interval, median};
use clpace_results::verdict::{self, Verdict};
use clpace_results::{Note, NoteKind, Origin, Trial};
use clpace_space::expr::Value;
use clpace_space::{Dimension, Space};

use super::bits::{Original, Stress};
use super::budget::{Budget, Span};
use super::parts::Part;
use super::plan::Plan;
use super::search::{self, Plans, Tried};
use crate::device_job::{Workers, faults};
use crate::stress::DataSet;
use crate::timer::race::{self, Record};
use crate::timer::{self, Clock, Sample};
use crate::worker::{Candidate, ManagedWorker};
use crate::{Event, Options, Result};

/// Trials this close to the fastest, and at most so many, are timed again before one is chosen.
const CLOSE: f64 = 1.2;
const MOST_FINALISTS: usize = 5;
const RACE_NS: f64 = 200e6;
/// Plans that are tried on generated data even when the time is spent.
const LEAST_EXAMINED: usize = 6;
/// What each rewrite must gain, since it makes the source longer.
const LEAST_GAIN_OF_REWRITE: f64 = 1.01;
/// A search that tries fewer has not seen each kind of rewrite.
const FIRST_GUESSES: usize = 6;
/// A smaller gain is not worth another source.
const LEAST_GAIN: f64 = 0.02;
/// An original this slow is launched only once in a race that is won by so wide a margin.
const LONG_LAUNCH: Duration = Duration::from_millis(700);
const OBVIOUS_GAIN: f64 = 3.0;
/// Generated data may be far slower than the job's: a CPU stalls on subnormal numbers.
const STRESS_PATIENCE: u32 = 20;
const STRESS_SLACK: Duration = Duration::from_secs(4);

/// The best plan so far.
pub struct Leader<'a> {
    pub plan: Plan,
    pub candidate: Candidate<'a>,
    /// Roughly, for telling which trials could beat it.
    ns: f64,
}

pub struct Optimizer<'a> {
    pub original: &'a Original<'a>,
    pub workers: &'a mut Workers,
    pub options: &'a Options,
    pub budget: Budget,
    pub stress: Stress<'a>,
    pub leader: Leader<'a>,
    pub clock: Clock,
    pub trials: Vec<Trial>,
    /// The kernels for which the time was up before each first guess had been tried.
    pub cut_short: Vec<String>,
    /// For each faster plan that failed on generated data, the set.
    pub failed_on: Vec<DataSet>,
    /// The race of the original and the leader, where the leader won its place in it.
    pub race_with_original: Option<[Record; 2]>,
}

impl<'a> Optimizer<'a> {
    pub fn new(
        original: &'a Original<'a>,
        workers: &'a mut Workers,
        options: &'a Options,
        budget: Budget,
        stress: Stress<'a>,
    ) -> Self {
        Self {
            leader: Leader::original(original),
            original,
            workers,
            options,
            budget,
            stress,
            clock: Clock::Events,
            trials: Vec::new(),
            cut_short: Vec::new(),
            failed_on: Vec::new(),
            race_with_original: None,
        }
    }

    /// Searches the job's own parameters and local sizes. After a finished tuning, its winner is enough.
    pub fn configure(&mut self, share: f64) -> Result<()> {
        let problem = &self.original.prepared.problem;
        let stored = crate::catalog(&problem.job, self.options)
            .and_then(|all| Ok(all.choose(&problem.job, &problem.device.name)?))
            .ok();
        let winner = stored.as_ref().and_then(|it| catalog::values_of(&problem.job, &it.configuration));
        let is_tuned = stored.is_some_and(|it| it.origin == Origin::Tuned);
        let plan_of = |values: &[Value]| Ok(Plan::configured(values));
        let mut plans = Plans {
            space: problem.space()?,
            plan_of: &plan_of,
            guesses: Vec::from_iter(winner),
            budget: Some(1),
        };
        self.options.report(Event::Stage("tuning the job"));
        if is_tuned && self.improve(&plans, self.budget.search(share))? {
            return Ok(());
        }
        plans.budget = None;
        self.improve(&plans, self.budget.search(share)).map(drop)
    }

    /// Searches the rewrites of one part.
    pub fn rewrite(&mut self, part: &Arc<Part>, share: f64) -> Result<()> {
        let values = |numbers: Vec<u64>| numbers.into_iter().map(Value::from).collect::<Vec<_>>();
        let knobs = part.rewriter.knobs().into_iter();
        let dimensions = knobs.map(|knob| Dimension { name: knob.name.into(), values: values(knob.values) });
        let before = self.leader.plan.clone();
        let number = |value: &Value| value.as_int().unwrap_or_default() as u64;
        let plans = Plans {
            space: Space::new(dimensions.collect(), [], &self.original.prepared.problem.job.place),
            plan_of: &|values| before.with(part, values.iter().map(number).collect()),
            guesses: part.rewriter.guesses().into_iter().map(values).collect(),
            budget: None,
        };
        self.options.report(Event::Stage(&format!("rewriting {}", part.kernel)));
        let earlier = self.trials.len();
        self.improve(&plans, self.budget.search(share))?;
        if self.trials.len() - earlier < plans.guesses.len().min(FIRST_GUESSES) {
            self.cut_short.push(part.kernel.clone());
        }
        Ok(())
    }

    /// Runs the trials of one search. Beside a GPU, the generated data is made meanwhile.
    fn try_plans(&mut self, plans: &Plans, span: Span) -> Result<Vec<Tried>> {
        let (known, is_cpu) = (&self.leader.candidate, self.original.prepared.problem.device.is_cpu());
        let (tried, clock) = std::thread::scope(|scope| {
            // Whatever cannot be made now is tried again, and reported, when it is needed.
            scope.spawn(|| is_cpu || self.stress.generate().is_ok());
            search::run(plans, known, self.original, self.workers, self.options, span)
        })?;
        self.clock = clock.unwrap_or(self.clock);
        Ok(tried)
    }

    /// Times each of a few plans, without waiting for the workers that the end of a search has stopped.
    pub fn time_plans(&mut self, plans: &Plans) -> Result<Vec<Tried>> {
        self.workers.sort_by_key(|worker| !worker.is_open());
        let open = self.workers.iter().filter(|worker| worker.is_open()).count().max(1);
        let (known, workers) = (&self.leader.candidate, &mut self.workers[..open]);
        Ok(search::run(plans, known, self.original, workers, self.options, self.budget.rest())?.0)
    }

    /// A worker that runs, since a GPU's takes seconds to start.
    pub fn worker(workers: &mut Workers) -> &mut ManagedWorker {
        let open = workers.iter().position(ManagedWorker::is_open).unwrap_or(0);
        &mut workers[open]
    }

    /// Says whether one of `plans` took the lead.
    fn improve(&mut self, plans: &Plans, span: Span) -> Result<bool> {
        let tried = self.try_plans(plans, span)?;
        let mut faster: Vec<(f64, &Tried)> =
            tried.iter().filter_map(|it| Some((it.trial.time_ns()?, it))).collect();
        faster.retain(|(ns, _)| *ns < self.leader.ns);
        let mut ranked = Vec::new();
        for (ns, tried) in faster {
            let plan = (plans.plan_of)(&tried.values)?;
            ranked.push((handicapped(ns, &plan), plan));
        }
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.trials.extend(tried.into_iter().map(|it| it.trial));
        self.options.report(Event::Stage("checking the fastest on generated data"));
        self.hold_finals(&mut ranked)?;
        let mut examined = 0;
        while !ranked.is_empty() && (examined < LEAST_EXAMINED || !self.budget.is_spent()) {
            let (_, plan) = ranked.remove(0);
            if let Some(candidate) = self.with_same_bits(&plan)? {
                return self.challenge(plan, candidate);
            }
            // Those with all of its rewrites will probably fail as it did.
            let failed = plan.kinds();
            ranked.sort_by_key(|(_, other)| failed.iter().all(|kind| other.kinds().contains(kind)));
            examined += 1;
        }
        Ok(false)
    }

    /// Puts first the one that wins a race among those with the best trials.
    fn hold_finals(&mut self, ranked: &mut [(f64, Plan)]) -> Result<()> {
        let (prepared, mut field) = (self.original.prepared, Vec::new());
        for (_, plan) in ranked.iter().take(MOST_FINALISTS).take_while(|it| it.0 <= CLOSE * ranked[0].0) {
            let key = plan.program(&prepared.problem)?.key();
            let Some(home) = self.workers.iter().position(|worker| worker.holds(key)) else { break };
            field.push((home, plan.load(&prepared.problem, &mut self.workers[home])?));
        }
        if field.len() < 2 || self.budget.is_spent() {
            return Ok(());
        }
        let records = race::race(field.len(), self.clock, RACE_NS, |contestant, count| {
            let (home, candidate) = &field[contestant];
            self.workers[*home].time(candidate, prepared.setups(), count, TimeMode::Warm).ok()
        });
        let finishers =
            records.iter().enumerate().filter(|(_, record)| !record.failed && !record.rounds_ns.is_empty());
        let times = finishers
            .map(|(index, record)| (index, handicapped(median(&record.rounds_ns), &ranked[index].1)));
        if let Some((winner, _)) = times.min_by(|a, b| a.1.total_cmp(&b.1)) {
            ranked[..=winner].rotate_right(1);
        }
        Ok(())
    }

    /// The plan's candidate, if it passes on generated data and once more on the job's.
    fn with_same_bits(&mut self, plan: &Plan) -> Result<Option<Candidate<'a>>> {
        let (original, worker) = (self.original, Self::worker(self.workers));
        let candidate = plan.load(&original.prepared.problem, worker)?;
        let launch = self.options.timeout.unwrap_or(original.launch * STRESS_PATIENCE + STRESS_SLACK);
        worker.set_limits(Limits { launch, ..self.options.limits() });
        let difference = self.stress.first_difference(worker, &candidate);
        worker.set_limits(self.options.limits());
        if let Some(set) = difference? {
            self.failed_on.push(set);
            return Ok(None);
        }
        match original.difference(Self::worker(self.workers), &candidate) {
            Ok(None) => Ok(Some(candidate)),
            Err(failure) if failure.is_stop() => Err(failure.into()),
            _ => Ok(None),
        }
    }

    fn challenge(&mut self, plan: Plan, candidate: Candidate<'a>) -> Result<bool> {
        let Some(records) = self.race(&self.leader.candidate.clone(), &candidate)? else { return Ok(false) };
        let ns = median(&records[1].rounds_ns);
        self.race_with_original = if self.leads_with_original() { Some(records) } else { None };
        self.leader = Leader { plan, candidate, ns };
        Ok(true)
    }

    fn leads_with_original(&self) -> bool {
        self.leader.plan.changes.is_empty() && self.leader.plan.values == self.original.prepared.default
    }

    /// A leader with a race or an access out of bounds gives way to the original, unless that has one too.
    pub fn drop_faulty_leader(&mut self, notes: &mut Vec<Note>) -> Result<()> {
        self.options.report(Event::Stage("checking for races and bounds"));
        let (prepared, is_original) = (self.original.prepared, self.leads_with_original());
        let mut check =
            |candidate| faults::first_fault(prepared, candidate, Self::worker(self.workers), notes);
        let Some(fault) = check(&self.leader.candidate)? else { return Ok(()) };
        if let Some(fault) = if is_original { Some(fault.clone()) } else { check(&self.original.candidate)? }
        {
            return Err(faults::faulty_original(prepared, &fault).into());
        }
        notes.push(
            NoteKind::Fault
                .says(format!("the fastest version has a fault, so the original is kept: {fault}")),
        );
        (self.leader, self.race_with_original) = (Leader::original(self.original), None);
        Ok(())
    }

    /// Gives the race of the original and the leader. Where that shows no clear gain, the original leads again.
    pub fn settle(&mut self) -> Result<Option<[Record; 2]>> {
        if self.leads_with_original() || self.race_with_original.is_some() {
            return Ok(self.race_with_original.take());
        }
        let records = self.race(&self.original.candidate, &self.leader.candidate.clone())?;
        if records.is_none() {
            self.leader = Leader::original(self.original);
        }
        Ok(records)
    }

    /// `None` unless `new` is clearly faster.
    fn race(&mut self, old: &Candidate, new: &Candidate) -> Result<Option<[Record; 2]>> {
        let (prepared, worker) = (self.original.prepared, Self::worker(self.workers));
        let resolution = verdict::resolution(&prepared.problem.device, true).max(LEAST_GAIN);
        let mut launch =
            |side: usize, count| worker.time([old, new][side], prepared.setups(), count, TimeMode::Warm);
        if self.original.launch > LONG_LAUNCH {
            let mut records = [Record::default(), Record::default()];
            for side in [0, 1, 1, 1] {
                let samples = launch(side, 1)?;
                records[side].rounds_ns.extend(self.clock.times(&samples));
                records[side].samples.extend(samples);
            }
            if records[1].rounds_ns.iter().all(|ns| OBVIOUS_GAIN * ns < records[0].rounds_ns[0]) {
                return Ok(Some(records));
            }
        }
        let verdict = |ratio: Interval| Verdict::of(ratio, resolution);
        let records =
            race::interleave(self.clock, RACE_NS, |ratio| verdict(ratio) != Verdict::Unclear, launch)?;
        let [before, after] = records.each_ref().map(|it| median(&self.clock.times(&it.samples)));
        let is_faster = after < before && verdict(records[1].ratio_to(&records[0])) == Verdict::Faster;
        Ok(if is_faster { Some(records) } else { None })
    }

    /// A few timed launches of the leader.
    pub fn sample_leader(&mut self) -> Result<Vec<Sample>> {
        let (setups, worker) = (self.original.prepared.setups(), Self::worker(self.workers));
        let launch = |count| worker.time(&self.leader.candidate, setups, count, TimeMode::Warm);
        Ok(timer::screen(launch, self.clock, None)?.samples)
    }
}

fn handicapped(ns: f64, plan: &Plan) -> f64 {
    ns * LEAST_GAIN_OF_REWRITE.powi(plan.kinds().len() as i32)
}

impl<'a> Leader<'a> {
    fn original(original: &Original<'a>) -> Self {
        let plan = Plan::configured(&original.prepared.default);
        Self { plan, candidate: original.candidate.clone(), ns: original.launch.as_nanos() as f64 }
    }
}
