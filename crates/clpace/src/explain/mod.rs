//! Why a kernel is slow, line by line, and whether it is right.
//!
//! An [`Inspection`] counts the work and finds the faults. The `model` turns each step's counts and traces into
//! times, from which come the `findings`, the `lines` and the `verdict`. A short `optimize` then measures the advice.

mod findings;
mod launch_findings;
mod lines;
mod model;
mod verdict;

use std::path::PathBuf;
use std::time::Duration;

use clpace_base::error::{InputError, Place};
use clpace_base::files;
use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_results::device::Backend;
use clpace_results::stats::{Timing, median};
use clpace_results::{ExplainResult, FindingKind, NoteKind, Outcome, SourceLine};
use clpace_source::instrument::Goal;
use clpace_source::text::Source;
use serde::Deserialize;

use crate::device_job::{DeviceJob, WorkerPool};
use crate::inspection::{Inspection, Target};
use crate::prepared::{self, UncheckedJob};
use crate::timer::{self, Clock};
use crate::worker::{Candidate, ManagedWorker};
use crate::{Error, Event, Options, Result, ceilings, devices, optimize};
use model::{Costs, StepModel};

/// Where the caller gives no time: for the instrumented launches, for timing, and for trying rewrites.
const INSPECTING_TIME: Duration = Duration::from_millis(1500);
const TIMING: Duration = Duration::from_millis(250);
const REWRITING_ON_GPU: Duration = Duration::from_secs(6);
const REWRITING_ON_CPU: Duration = Duration::from_secs(10);
const MOST_LANES: u32 = 128;

/// What a caller may set for [`explain`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExplainOptions {
    /// The lanes of a warp. On a CPU it gives a GPU's view. `None` takes the device's own.
    pub warp: Option<u32>,
    /// Does not try the rewrites that address the findings.
    pub skip_rewrites: bool,
    /// A file for the driver's assembly of the program.
    pub assembly: Option<PathBuf>,
}

/// Counts, checks and times the job's default configuration. A fault is part of the result, not an error.
pub fn explain(job: &Job, options: &Options, settings: &ExplainOptions) -> Result<ExplainResult> {
    if options.backend != Backend::OpenCl {
        return Err(Place::new("backend").error("`explain` reads only OpenCL").into());
    }
    if settings.warp.is_some_and(|lanes| !(2..=MOST_LANES).contains(&lanes)) {
        return Err(Place::new("warp")
            .error(format!("a warp has 2 to {MOST_LANES} lanes"))
            .fix("NVIDIA's has 32")
            .into());
    }
    job.check_runnable()?;
    job.check_set_sizes_are_used(None)?;
    let (device, mut notes) = devices::choose(options)?;
    let pool = WorkerPool::for_builds(&device, &job.folder, options, None);
    let mut workers = pool.take();
    let worker = workers.lead();
    worker.start()?;
    options.report(Event::Stage("counting and checking"));
    let mut unchecked = UncheckedJob::new(job, options.seed, worker)?;
    let candidate = UncheckedJob::load(&unchecked.problem, worker)?;
    let target =
        Target { problem: &unchecked.problem, setups: &unchecked.buffers.setups, candidate: &candidate };
    let time = options.time.map_or(INSPECTING_TIME, |time| time / 4);
    let inspection = Inspection::new(target, Goal::Everything, time, worker)?;
    notes.extend(unchecked.notes().into_iter().chain(inspection.notes()));

    let mut result = ExplainResult {
        device: device.info.clone(),
        job: unchecked.summary(),
        configuration: unchecked
            .problem
            .configuration(&unchecked.problem.default_values()?, Some(&candidate.launches)),
        warp: settings.warp.or(model::own_warp(&device.info)),
        kernel: None,
        flops: None,
        bytes: None,
        bound: None,
        least_ns: None,
        findings: inspection.faults.clone(),
        lines: Vec::new(),
        source: Vec::new(),
        coverage: inspection.steps.iter().map(|it| it.coverage.clone()).collect(),
        resources: Vec::new(),
        rewrite_gain: None,
        rewrites: Vec::new(),
        wrong: None,
        notes,
    };
    let unsaved = settings.assembly.as_ref().and_then(|path| save_assembly(&candidate, path, worker).err());
    if result.findings.is_empty() {
        options.report(Event::Stage("timing"));
        unchecked.buffers.learn_roles(&worker.run(&candidate, &unchecked.buffers.setups)?);
        result.job = unchecked.summary();
        let steps_ns = time_steps(&candidate, &unchecked, worker, &mut result)?;
        result.resources = prepared::resources(&device.info, &candidate, worker)?;
        let probe = ceilings::stored_or_measured_by(worker, options)?;
        let costs = Costs::new(&device.info, &probe, result.warp);
        let models: Vec<StepModel> =
            inspection.steps.iter().map(|step| StepModel::new(step, &costs, steps_ns[step.step])).collect();
        let kernels =
            Vec::from_iter(candidate.launches.iter().map(|it| line_of_kernel(&job.source, &it.kernel)));
        verdict::conclude(&mut result, &inspection, &models, &probe, &kernels);
        drop((workers, models));
        check_and_rewrite(job, &pool, options, settings, &mut result)?;
    }
    Error::unless_unsaved(result, unsaved, |result| Outcome::Explain(result.into()))
}

fn line_of_kernel(source: &Source, kernel: &str) -> SourceLine {
    let Some((file, start)) = source.start_of(kernel) else { return SourceLine::default() };
    let before = file.text[..start].matches('\n').count();
    let text = file.text.lines().nth(before).unwrap_or_default().into();
    SourceLine { file: file.path.display().to_string(), line: before as u32 + 1, text }
}

/// Gives each step's share of the time.
fn time_steps(
    candidate: &Candidate,
    job: &UncheckedJob,
    worker: &mut ManagedWorker,
    result: &mut ExplainResult,
) -> Result<Vec<f64>> {
    let launch = |count| worker.time(candidate, &job.buffers.setups, count, TimeMode::Warm);
    let samples = timer::measure(launch, Clock::Events, TIMING.as_nanos() as f64)?.samples;
    let clock = timer::choose_clock(&samples, &mut result.notes);
    let (whole, steps) = (result.kernel.insert(Timing::of(&clock.times(&samples))), candidate.launches.len());
    let of_step = |step: usize| match clock {
        Clock::Events => median(&timer::step_times(&samples, step)),
        Clock::Wall => whole.median_ns / steps as f64,
    };
    Ok((0..steps).map(of_step).collect())
}

/// The parts that need the job's right answer.
fn check_and_rewrite(
    job: &Job,
    pool: &WorkerPool,
    options: &Options,
    settings: &ExplainOptions,
    result: &mut ExplainResult,
) -> Result<()> {
    let is_addressed = result.findings.iter().any(|it| !rewrites_for(it.kind).is_empty());
    let tries_rewrites = is_addressed && !settings.skip_rewrites;
    if !tries_rewrites && job.default_is_the_answer() {
        return Ok(());
    }
    let mut device_job = match DeviceJob::on_one_worker(pool, job, options) {
        Err(Error::Check(why)) => {
            result.notes.push(
                NoteKind::WeakCheck
                    .says(format!("the output was not checked, and no rewrite was tried: {why}")),
            );
            return Ok(());
        }
        other => other?,
    };
    if device_job.prepared().has_outside_answer() {
        result.wrong = device_job.check(&device_job.default_values())?;
    }
    if !tries_rewrites || result.wrong.is_some() || device_job.prepared().reference.doubt.is_some() {
        return Ok(());
    }
    let usual = if pool.device.info.is_cpu() { REWRITING_ON_CPU } else { REWRITING_ON_GPU };
    let within = Options { time: Some(options.time.map_or(usual, |time| time / 2)), ..options.clone() };
    let Some((gain, rewrites)) = optimize::try_rewrites(&mut device_job, &within)? else { return Ok(()) };
    for finding in &mut result.findings {
        let addressing = rewrites.iter().filter(|it| rewrites_for(finding.kind).contains(&it.name.as_str()));
        finding.gain = addressing.filter_map(|it| it.gain).reduce(|a, b| a * b).filter(|gain| *gain > 1.0);
    }
    (result.rewrite_gain, result.rewrites) = (Some(gain), rewrites);
    Ok(())
}

/// By their names in documents.
fn rewrites_for(kind: FindingKind) -> &'static [&'static str] {
    match kind {
        FindingKind::Uncoalesced => &["order", "stage", "vectors", "rows"],
        FindingKind::RepeatedAccess => &["no-overlap", "merge", "stage", "rows"],
        FindingKind::Divergence => &["interior"],
        FindingKind::TooFewGroups | FindingKind::SmallGroups => &["local-size"],
        FindingKind::CostlyBuiltin => &["constants", "vector-maths"],
        _ => &[],
    }
}

fn save_assembly(
    candidate: &Candidate,
    path: &std::path::Path,
    worker: &mut ManagedWorker,
) -> std::result::Result<(), InputError> {
    let (program, place) = (&candidate.program, Place::new(path.display()));
    let text = program.macros.program(&program.source, "", "");
    let binary = worker.process().and_then(|it| it.binary(text, &program.source.driver_options(), true));
    match String::from_utf8(binary.map_err(|failure| place.error(failure))?.bytes) {
        Ok(assembly) => files::write_atomically(path, assembly.trim_end_matches('\0').as_bytes()),
        Err(_) => Err(place
            .error("this driver gives out its programs only as machine code")
            .fix("NVIDIA's gives out assembly")),
    }
}
