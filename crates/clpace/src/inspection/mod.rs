//! Running a job's launches instrumented, to count their work and to find their faults.
//!
//! Each step is inspected by itself, after the steps before it have run as they are.

mod faults;
mod launches;

use std::time::Duration;

use clpace_device::protocol::MemorySetup;
use clpace_device::{Blob, Limits};
use clpace_job::problem::Problem;
use clpace_results::device::Backend;
use clpace_results::{Coverage, Finding, Note, NoteKind, SourceLine};
use clpace_source::instrument::{Fault, Goal, Instrumented, Report, Sites};
use clpace_source::syntax::{Location, Space, Unit};
use clpace_source::text::Source;

use crate::Result;
use crate::prepared::inspect;
use crate::worker::{Candidate, ManagedWorker, ProgramSource};

/// For the launches that check a winner, and for those that only count. Where all groups take longer, some run.
const CHECKING_TIME: Duration = Duration::from_millis(500);
const COUNTING_TIME: Duration = Duration::from_millis(100);

/// An instrumented copy that takes longer to build or to run is given up.
const PATIENCE: Duration = Duration::from_secs(15);

/// A configuration of a job, with its data.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub problem: &'a Problem,
    pub setups: &'a [MemorySetup],
    pub candidate: &'a Candidate<'a>,
}

/// One step, after its instrumented launches.
pub struct InspectedStep {
    /// Its place among the job's launches.
    pub step: usize,
    kernel: Instrumented,
    report: Blob,
    faults: Vec<Fault>,
    /// For each block, scaled to the whole launch.
    pub counts: Vec<f64>,
    /// The work of all passes of its loop over that of the first, by which `counts` are scaled too.
    pub passes: f64,
    pub coverage: Coverage,
}

impl InspectedStep {
    pub fn sites(&self) -> &Sites {
        &self.kernel.sites
    }

    pub fn report(&self) -> Report<'_> {
        self.kernel.report(&self.report)
    }

    pub fn group_size(&self) -> u64 {
        self.report().local_size().iter().product()
    }

    pub fn groups(&self) -> u64 {
        self.coverage.work_items.div_ceil(self.group_size())
    }

    /// On `half`, `float` and `double`, and on integers.
    pub fn operations(&self) -> [f64; 4] {
        let of_type = |nth: usize| {
            let each = self.sites().operations.iter();
            each.map(|it| self.counts[it.block] * f64::from(*it.floats.get(nth).unwrap_or(&it.integers)))
                .sum()
        };
        [0, 1, 2, 3].map(of_type)
    }

    /// The bytes that have to come from memory, and those that have to go there. With perfect caches, no byte of a
    /// buffer moves twice either way.
    pub fn least_bytes(&self) -> [f64; 2] {
        let sites = self.sites();
        let of_region = |region: usize, stores: bool| {
            let own =
                sites.accesses.iter().filter(|it| it.regions.contains(&region) && it.space != Space::Local);
            let moving = own.filter(|it| if stores { it.action.stores() } else { it.action.loads() });
            moving
                .map(|it| self.counts[it.block] * it.bytes as f64)
                .sum::<f64>()
                .min(self.passes * sites.regions[region].bytes as f64)
        };
        [false, true].map(|stores| (0..sites.regions.len()).map(|region| of_region(region, stores)).sum())
    }
}

/// All steps of a configuration.
#[derive(Default)]
pub struct Inspection {
    pub steps: Vec<InspectedStep>,
    /// Why the others could not be inspected.
    pub obstacles: Vec<String>,
    pub faults: Vec<Finding>,
    /// Races that do no harm, or may be meant.
    pub remarks: Vec<Note>,
    /// Of the images that the steps take, whose accesses are not followed.
    pub image_bytes: f64,
    pub listing: Listing,
}

/// The files of a source by their numbers in its tree: each one's name and lines.
#[derive(Default)]
pub struct Listing(pub Vec<(String, Vec<String>)>);

impl Listing {
    fn new(unit: &Unit, source: &Source) -> Self {
        let file = |path: &std::path::PathBuf| {
            let text = source.all_files().find(|it| it.path == *path).map_or("", |it| &it.text);
            (path.display().to_string(), text.lines().map(str::to_owned).collect())
        };
        Self(unit.files.iter().map(file).collect())
    }

    pub fn line(&self, at: Location) -> SourceLine {
        let Some((file, lines)) = self.0.get(at.file as usize) else { return SourceLine::default() };
        let text = lines.get((at.line as usize).wrapping_sub(1)).cloned().unwrap_or_default();
        SourceLine { file: file.clone(), line: at.line, text }
    }
}

impl Inspection {
    /// The launches of all steps together take about `time`. It ends at a step with a fault, after which the
    /// data may be anything.
    pub fn new(target: Target, goal: Goal, time: Duration, worker: &mut ManagedWorker) -> Result<Self> {
        let (launches, mut all) = (&target.candidate.launches, Self::default());
        let unit = match inspect::parse(worker, &target.candidate.program)? {
            Ok(unit) => unit,
            Err(error) => {
                return Ok(Self { obstacles: vec![format!("{}: {}", error.place, error.message)], ..all });
            }
        };
        all.listing = Listing::new(&unit, &target.candidate.program.source);
        all.image_bytes =
            target.setups.iter().filter(|it| it.image.is_some()).map(|it| it.bytes as f64).sum();
        for (step, launch) in launches.iter().enumerate().filter(|(_, it)| it.runs_in(0)) {
            let usual = worker.limits().clone();
            let patience = PATIENCE.max(4 * time);
            worker.set_limits(Limits {
                build: usual.build.min(patience),
                launch: usual.launch.min(patience),
                ..usual.clone()
            });
            let inspected =
                launches::inspect(target, &unit, step, goal, time / launches.len() as u32, worker);
            worker.set_limits(usual);
            match inspected? {
                Ok(inspected) => {
                    faults::describe(&inspected, &all.listing, &mut all.faults, &mut all.remarks);
                    all.steps.push(inspected);
                }
                Err(why) => all.obstacles.push(format!("in `{}`, {why}", launch.kernel)),
            }
            if !all.faults.is_empty() {
                return Ok(all);
            }
        }
        if goal != Goal::Faults && launches.iter().any(|it| it.repetition.starts.is_some()) {
            let work_items = worker.run(target.candidate, target.setups)?.work_items;
            for step in &mut all.steps {
                step.passes = work_items[step.step] as f64 / step.coverage.work_items as f64;
                step.counts.iter_mut().for_each(|count| *count *= step.passes);
                step.coverage.share_run /= step.passes.max(1.0);
            }
        }
        Ok(all)
    }

    /// Only looks for faults, and quickly.
    pub fn for_faults(target: Target, worker: &mut ManagedWorker) -> Result<Self> {
        Self::new(target, Goal::Faults, CHECKING_TIME, worker)
    }

    /// The operations on floats, if each step was counted.
    pub fn flops(&self) -> Option<f64> {
        self.sum(|step| step.operations()[..3].iter().sum())
    }

    /// What has to move to and from memory, likewise.
    pub fn least_bytes(&self) -> Option<f64> {
        Some(self.image_bytes + self.sum(|step| step.least_bytes().iter().sum())?)
    }

    pub fn sum(&self, of_step: impl Fn(&InspectedStep) -> f64) -> Option<f64> {
        if self.obstacles.is_empty() { Some(self.steps.iter().map(of_step).sum()) } else { None }
    }

    /// For a command that relies on the check.
    pub fn notes(&self) -> Vec<Note> {
        let unchecked = |why| {
            NoteKind::NotInstrumented
                .says(format!("the kernel could not be counted, or checked for races and bounds: {why}"))
        };
        self.obstacles.iter().map(unchecked).chain(self.remarks.iter().cloned()).collect()
    }
}

/// What [`Inspection::for_faults`] will build.
pub fn fault_programs(target: Target, worker: &mut ManagedWorker) -> Result<Vec<ProgramSource<'static>>> {
    let Ok(unit) = inspect::parse(worker, &target.candidate.program)? else { return Ok(Vec::new()) };
    let steps = 0..target.candidate.launches.len();
    Ok(steps.filter_map(|step| launches::program(target, &unit, step, Goal::Faults)).collect())
}

/// A configuration's operations and bytes: the job's own formulas, or else what is counted.
pub fn counts(
    target: Target,
    given: (Option<f64>, Option<f64>),
    worker: &mut ManagedWorker,
) -> Result<(Option<f64>, Option<f64>)> {
    if given.0.and(given.1).is_some() || target.problem.device.backend != Backend::OpenCl {
        return Ok(given);
    }
    let counted = Inspection::new(target, Goal::Counts, COUNTING_TIME, worker)?;
    // A kernel with no floats is measured by its integers.
    let operations =
        counted.flops().filter(|flops| *flops > 0.0).or_else(|| counted.sum(|step| step.operations()[3]));
    Ok((given.0.or(operations.filter(|count| *count > 0.0)), given.1.or(counted.least_bytes())))
}
