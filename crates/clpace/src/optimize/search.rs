//! Trials of plans, by the search and the trial loop that `tune` uses. Only the original's bits pass.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clpace_base::error::Result as InputResult;
use clpace_device::Limits;
use clpace_device::protocol::{self, Built};
use clpace_results::{Configuration, LaunchSize, Trial};
use clpace_search::{Search, Settings, Strategy};
use clpace_source::kernel::{KernelInfo, Launch};
use clpace_space::expr::Value;
use clpace_space::{Domain, Effort, Space};
use parking_lot::Mutex;

use super::bits::Original;
use super::budget::Span;
use super::plan::{Plan, launch_sizes};
use crate::timer::{Clock, Sample};
use crate::trials::{
    self, JobWorker, Readiness, Schedule, SharedSearch, Subject, TrialWorker, TuningStorage,
};
use crate::worker::{Candidate, ManagedWorker, ProgramKey, ProgramSource};
use crate::{Error, Options, Result};

/// A trial that takes this many times as long as the original is of no use.
const PATIENCE: u32 = 2;
/// What a launch gets beyond that, since a CPU driver compiles during the first.
const LAUNCH_SLACK: Duration = Duration::from_secs(4);

/// The plans that one search chooses among.
pub struct Plans<'a> {
    pub space: Space,
    /// Fails for values that stand for no plan.
    pub plan_of: &'a (dyn Fn(&[Value]) -> InputResult<Plan> + Sync),
    /// Tried first, in this order.
    pub guesses: Vec<Vec<Value>>,
    /// The most trials, where the time is not the only limit.
    pub budget: Option<usize>,
}

/// A plan that was tried.
pub struct Tried {
    pub values: Vec<Value>,
    pub trial: Trial,
}

/// Gives the trials in their order, and the clock that they were read by. No trial launches as `known` does.
pub fn run(
    plans: &Plans,
    known: &Candidate,
    original: &Original,
    workers: &mut [ManagedWorker],
    options: &Options,
    span: Span,
) -> Result<(Vec<Tried>, Option<Clock>)> {
    let (prepared, problem) = (original.prepared, &original.prepared.problem);
    let domain = Arc::new(Domain::new(plans.space.clone(), Effort::Quick)?);
    let settings = Settings {
        strategy: Some(Strategy::Guided),
        budget: plans.budget,
        timed: true,
        seed: options.seed,
        first: plans.guesses.iter().filter_map(|values| domain.locate(values)).collect(),
        hints: Vec::new(),
        build_slots: (0..domain.dimensions().len()).collect(),
    };
    let launch_ns = original.launch.as_nanos() as f64;
    let usual = Schedule::new(problem, launch_ns, options, Instant::now(), workers.len(), Strategy::Guided);
    let schedule = Schedule {
        last_start: Some(span.last_start),
        deadline: Some(span.deadline),
        limits: Limits {
            launch: options.timeout.unwrap_or(original.launch * PATIENCE + LAUNCH_SLACK),
            cancel: options.cancel.until(Some(span.deadline)),
            ..options.limits()
        },
        ..usual
    };
    let seen = Mutex::new(HashSet::from([identity(&known.program, &known.launches)]));
    let subject = PlanSubject { plans, original, domain: &domain, seen };
    let storage = TuningStorage::unstored(problem, trials::tuning_key(prepared)?, options);
    let search = Search::new(domain.clone(), settings);
    let shared = SharedSearch::of(&subject, problem, domain.clone(), search, schedule, storage, options);

    let exact = |worker| ExactWorker { worker, original };
    let ended =
        trials::run(&shared, &mut Vec::from_iter(JobWorker::all(prepared, workers).into_iter().map(exact)));
    workers.iter_mut().for_each(|worker| worker.set_limits(options.limits()));
    ended?;
    if options.cancel.is_requested() {
        return Err(Error::Interrupted);
    }
    let progress = shared.progress.into_inner();
    let tried =
        progress.entries.into_values().map(|it| Tried { values: it.assignment.values, trial: it.trial });
    Ok((tried.collect(), progress.clock))
}

/// Equal for two candidates that hand the same to the driver.
fn identity(program: &ProgramSource, launches: &[Launch]) -> (ProgramKey, String) {
    (program.key(), serde_json::json!(launches).to_string())
}

struct PlanSubject<'a> {
    plans: &'a Plans<'a>,
    original: &'a Original<'a>,
    domain: &'a Domain,
    seen: Mutex<HashSet<(ProgramKey, String)>>,
}

impl Subject for PlanSubject<'_> {
    /// A knob may change nothing, so values are also passed over where earlier ones gave the same.
    fn is_worth_trying(&self, values: &[Value]) -> bool {
        let problem = &self.original.prepared.problem;
        let launched = (self.plans.plan_of)(values)
            .and_then(|plan| Ok(identity(&plan.program(problem)?, &plan.launches(problem, &[])?)));
        launched.is_ok_and(|identity| self.seen.lock().insert(identity))
    }

    fn program(&self, values: &[Value]) -> InputResult<ProgramSource<'_>> {
        (self.plans.plan_of)(values)?.program(&self.original.prepared.problem)
    }

    fn launches(&self, values: &[Value], built: &[KernelInfo]) -> InputResult<Vec<Launch>> {
        (self.plans.plan_of)(values)?.launches(&self.original.prepared.problem, built)
    }

    fn configuration(&self, values: &[Value], launches: Option<&[Launch]>) -> Configuration {
        let names = self.domain.dimensions().iter().map(|dimension| dimension.name.clone());
        Configuration::new(
            names.zip(values.iter().cloned()).collect(),
            launch_sizes(launches.unwrap_or_default()),
        )
    }
}

/// A worker whose check allows no tolerance.
struct ExactWorker<'a> {
    worker: JobWorker<'a>,
    original: &'a Original<'a>,
}

impl TrialWorker for ExactWorker<'_> {
    fn check(&mut self, candidate: &Candidate) -> protocol::Result<Option<String>> {
        self.original.difference(self.worker.worker, candidate)
    }

    fn set_limits(&mut self, limits: Limits) {
        self.worker.set_limits(limits);
    }

    fn is_ready(&self) -> bool {
        self.worker.is_ready()
    }

    fn start(&mut self) -> protocol::Result<()> {
        self.worker.start()
    }

    fn load_buffers(&mut self) -> protocol::Result<()> {
        self.worker.load_buffers()
    }

    fn build(&mut self, program: &ProgramSource) -> protocol::Result<(Arc<Built>, f64)> {
        self.worker.build(program)
    }

    fn time(&mut self, candidate: &Candidate, count: usize) -> protocol::Result<Vec<Sample>> {
        self.worker.time(candidate, count)
    }

    fn readiness(&self, program: ProgramKey, sizes: &[LaunchSize]) -> Readiness {
        self.worker.readiness(program, sizes)
    }

    fn programs_held(&self) -> usize {
        self.worker.programs_held()
    }

    fn release_all_but(&mut self, keep: &HashSet<ProgramKey>) -> protocol::Result<()> {
        self.worker.release_all_but(keep)
    }
}
