//! The instrumented launches of one step: as many of its groups as fit in the time.

use std::time::Duration;

use clpace_device::Blob;
use clpace_device::protocol::{Failure, MemorySetup};
use clpace_job::check::Pattern;
use clpace_results::units::product;
use clpace_results::{Coverage, Role};
use clpace_source::instrument::{FaultKind, Goal, Instrumented, Plan};
use clpace_source::kernel::Launch;
use clpace_source::repetition;
use clpace_source::syntax::Unit;
use clpace_source::text::{Source, SourceFile};
use regex_lite::Regex;

use super::{InspectedStep, Target};
use crate::error::out_of_memory;
use crate::worker::{Candidate, ManagedWorker, ProgramSource};
use crate::{Error, Result};

/// A first launch of so many work-items for each compute unit shows how long all would take.
const PILOT_ITEMS_FOR_UNIT: u64 = 256;
/// The source's macros are expanded already, and one might have the name of a variable of ours. Our code needs OpenCL C 1.2.
const UNFIT_OPTIONS: &str = r#"(^|\s)(-D\s*("[^"]*"|\S)+|-cl-std=CL1\.[01])"#;

/// Why a step could not be inspected, or an error that ends the command.
enum Stop {
    Obstacle(String),
    Error(Error),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        match failure {
            _ if failure.is_stop() => Self::Error(Error::Interrupted),
            Failure::Build(log) => {
                let first = log.lines().find(|line| line.contains("error")).unwrap_or_default();
                Self::Obstacle(format!(
                    "the instrumented copy does not build: {}",
                    first.rsplit(": ").next().unwrap_or(first)
                ))
            }
            _ => Self::Obstacle(format!("the instrumented copy failed: {failure}")),
        }
    }
}

/// The inner error says why the step could not be inspected.
pub fn inspect(
    target: Target,
    unit: &Unit,
    step: usize,
    goal: Goal,
    time: Duration,
    worker: &mut ManagedWorker,
) -> Result<std::result::Result<InspectedStep, String>> {
    let mut has_parted_ways = false;
    let mut outcome = Launcher::new(target, unit, step, goal).and_then(|launcher| {
        let has_barriers = !launcher.kernel.sites.barriers.is_empty() && goal != Goal::Counts;
        let outcome = launcher.run(time, worker);
        has_parted_ways = has_barriers && outcome.as_ref().map_or(true, |it| it.report().has_parted_ways());
        outcome
    });
    // Going different ways is a fault only if the work-items then come to different barriers. The first launch
    // cannot tell, since a driver may do anything from there on.
    if has_parted_ways && !matches!(outcome, Err(Stop::Error(_))) {
        match Launcher::new(target, unit, step, Goal::Barriers).and_then(|it| it.run(time, worker)) {
            Ok(mut second) => {
                second.faults.retain(|it| matches!(it.kind, FaultKind::Barrier { .. }));
                if !second.faults.is_empty() {
                    outcome = Ok(second);
                }
            }
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Obstacle(_)) => {}
        }
    }
    match outcome {
        Ok(inspected) => Ok(Ok(inspected)),
        Err(Stop::Obstacle(why)) => Ok(Err(why)),
        Err(Stop::Error(error)) => Err(error),
    }
}

/// The last launch's loop is cut off where that launch first runs, since the shadow cannot tell two launches apart.
fn up_to_first_pass(launches: &[Launch]) -> Vec<Launch> {
    let mut launches = launches.to_vec();
    let start = repetition::loops(&launches).pop().map_or(0, |steps| steps.start);
    if let Some(it) = &mut launches[start].repetition.starts {
        (it.passes, it.flag, it.swaps) = (1, None, Vec::new());
    }
    launches
}

/// The first instrumented copy that `inspect` builds, where there is one.
pub fn program(target: Target, unit: &Unit, step: usize, goal: Goal) -> Option<ProgramSource<'static>> {
    Launcher::new(target, unit, step, goal).ok().map(|launcher| launcher.candidate.program)
}

struct Launcher<'a> {
    step: usize,
    goal: Goal,
    kernel: Instrumented,
    candidate: Candidate<'a>,
    setups: Vec<MemorySetup>,
    report: Blob,
    work_items: u64,
    compute_units: u64,
}

impl Launcher<'_> {
    fn new(
        Target { problem, setups, candidate }: Target,
        unit: &Unit,
        step: usize,
        goal: Goal,
    ) -> std::result::Result<Self, Stop> {
        let (launches, sizes) =
            (&candidate.launches[..=step], Vec::from_iter(setups.iter().map(|it| it.bytes as u64)));
        let kernel = Instrumented::new(unit, launches, &sizes, goal, &problem.device)
            .map_err(|why| Stop::Obstacle(why.to_string()))?;
        let unfit = Regex::new(UNFIT_OPTIONS).expect("the pattern is a valid constant");
        let options = unfit.replace_all(&candidate.program.source.options, "") + " -w";
        let file = SourceFile { path: problem.job.folder.join("instrumented.cl"), text: kernel.text.clone() };
        let source = Source::new(vec![file], &options, &problem.job.folder)
            .map_err(|error| Stop::Obstacle(error.message.to_string()))?;
        let added = kernel.added_bytes().map(|bytes| MemorySetup::plain(bytes, Pattern(0), Role::Output));
        Ok(Self {
            step,
            goal,
            candidate: Candidate {
                program: ProgramSource::generated(source),
                launches: up_to_first_pass(launches),
            },
            report: Blob::new(added[0].bytes).map_err(|cause| Stop::Error(out_of_memory(cause)))?,
            setups: setups.iter().cloned().chain(added).collect(),
            work_items: product(&launches[step].global),
            compute_units: problem.device.compute_units.max(1),
            kernel,
        })
    }

    /// Gives the launch's time.
    fn launch(&mut self, plan: Plan, worker: &mut ManagedWorker) -> std::result::Result<Duration, Failure> {
        let first_added = self.setups.len() - 2;
        let launch = &mut self.candidate.launches[self.step];
        *launch = Launch { repetition: launch.repetition.clone(), ..self.kernel.launch(first_added, plan) };
        let ran = worker.run(&self.candidate, &self.setups)?;
        if !worker.is_open() {
            return Err(Failure::Crashed("it wrote outside its buffers".into()));
        }
        worker.process()?.download(first_added, &mut self.report)?;
        Ok(Duration::from_nanos(ran.wall_ns as u64))
    }

    fn run(mut self, time: Duration, worker: &mut ManagedWorker) -> std::result::Result<InspectedStep, Stop> {
        let name = self.candidate.launches[self.step].kernel.clone();
        let mut plan = Plan { period: 0, phase: 0, group_size: 1 };
        // This gives the local size, and has a CPU driver compile before anything is timed.
        self.launch(plan, worker)?;
        plan.group_size = self.kernel.report(&self.report).local_size().iter().product();
        // An even period would keep to the same columns of a grid.
        let period = |share: f64| {
            (share.recip().ceil() as u32).min(self.work_items.div_ceil(2 * plan.group_size) as u32) | 1
        };
        let pilot = period((PILOT_ITEMS_FOR_UNIT * self.compute_units) as f64 / self.work_items as f64);
        plan.period = pilot;
        let mut spent = self.launch(plan, worker)?;
        let mut faults = self.kernel.report(&self.report).faults();
        // The pilot's fixed costs make the whole look slower than it is, so the share grows in steps.
        while plan.period > 1 && !faults.iter().any(|it| !matches!(it.kind, FaultKind::SameValue { .. })) {
            let longer =
                (f64::from(plan.period) * spent.as_secs_f64() / time.as_secs_f64()).ceil() as u32 | 1;
            if longer > 1 && 2 * longer > plan.period {
                break;
            }
            plan.period = longer;
            spent = self.launch(plan, worker)?;
            faults = self.kernel.report(&self.report).faults();
        }
        let mut phases = 1;
        while phases < self.kernel.phases() && spent * (phases + 1) <= time {
            self.launch(Plan { phase: phases, ..plan }, worker)?;
            faults.extend(self.kernel.report(&self.report).faults());
            phases += 1;
        }

        let mut counts = if matches!(self.goal, Goal::Counts | Goal::Everything) {
            self.kernel.report(&self.report).counts()
        } else {
            Vec::new()
        };
        let started = counts.get(self.kernel.sites.entry).filter(|count| **count > 0.0);
        let share_run =
            started.map_or(f64::from(plan.period).recip(), |count| count / self.work_items as f64);
        counts.iter_mut().for_each(|count| *count /= share_run);
        let share_watched = f64::from(phases) / f64::from(self.kernel.phases());
        let coverage =
            Coverage { kernel: name, work_items: self.work_items, share_run, share_watched, traced_items: 0 };
        Ok(InspectedStep {
            step: self.step,
            kernel: self.kernel,
            report: self.report,
            faults,
            counts,
            passes: 1.0,
            coverage,
        })
    }
}
