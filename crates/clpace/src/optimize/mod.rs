//! Rewriting a job's kernels so that they give the same bits in less time.
//!
//! The source crate makes the rewrites. Here `parts` reads the job for them, and the `optimizer` improves a
//! `plan` one `search` at a time, within the `budget` and under the checks of `bits`. The `ladder` then times
//! what each rewrite contributed, and `output` writes the new job.

mod bits;
mod budget;
mod ladder;
mod optimizer;
mod output;
mod parts;
mod plan;
mod search;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clpace_base::error::{Place, quoted_list};
use clpace_base::overwrites::Output;
use clpace_job::Job;
use clpace_results::device::Backend;
use clpace_results::stats::{Interval, Timing, median};
use clpace_results::{JobTime, Note, NoteKind, OptimizeResult, Outcome, Rewrite, Status};
use indexmap::IndexSet;
use serde::Deserialize;

use crate::device_job::{DeviceJob, WorkerPool};
use crate::stress::Varied;
use crate::timer::{self, Clock, Sample};
use crate::worker::Candidate;
use crate::{Error, Options, Result, devices};
use bits::{Original, Stress};
use budget::Budget;
use optimizer::Optimizer;
use output::Folder;
pub(crate) use parts::Variation;
use parts::{Part, Parts};
pub(crate) use plan::{Plan, relaunched};

/// Of the search, what a job's own parameters and local sizes get where there is also something to rewrite.
const CONFIGURING_SHARE: f64 = 0.3;
/// A part with less of the job's time is left as it is.
const LEAST_SHARE: f64 = 0.02;

/// What a caller may set for [`optimize`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OptimizeOptions {
    /// The folder for the new job. By default `NAME-optimized` in the working directory.
    pub into: Option<PathBuf>,
    /// Worker processes. `None` takes one for each core, as far as they fit.
    pub workers: Option<NonZeroUsize>,
}

impl OptimizeOptions {
    /// The job file and the sources that [`optimize`] writes for `job`.
    pub fn outputs(&self, job: &Job) -> Vec<Output> {
        Folder::new(job, self.into.as_deref()).outputs()
    }
}

/// Searches for a rewrite of the job's kernels that is faster and gives the same bits, and writes it as a
/// new job. Where none is found, that job is the original and the gain is 1. The job's files never change.
pub fn optimize(job: &Job, options: &Options, settings: &OptimizeOptions) -> Result<OptimizeResult> {
    let began = Instant::now();
    if options.backend != Backend::OpenCl {
        return Err(Place::new("backend").error("`optimize` rewrites only OpenCL").into());
    }
    job.check_runnable()?;
    job.check_set_sizes_are_used(None)?;
    job.settings()?;
    let folder = Folder::new(job, settings.into.as_deref());
    folder.check(job)?;
    let (device, mut notes) = devices::choose(options)?;
    let pool = WorkerPool::for_builds(&device, &job.folder, options, settings.workers.map(Into::into));
    let mut device_job = DeviceJob::new(&pool, job, options)?;
    let given = options.time.map(|time| time.saturating_sub(device_job.elapsed()));
    device_job.prepared().require_dependable()?;
    folder.create()?;
    let (result, unsaved) = with_optimizer(
        &mut device_job,
        options,
        (began, given),
        &Variation::default(),
        None,
        |optimizer, parts| {
            let (parts, prepared) = (improve(optimizer, parts)?, optimizer.original.prepared);
            notes.extend(prepared.notes());
            notes.extend(parts.refusals.iter().map(|why| NoteKind::NotRewritten.says(why)));
            optimizer.drop_faulty_leader(&mut notes)?;
            let mut result = conclude(optimizer, &parts, &folder, notes)?;
            result.seconds = began.elapsed().as_secs_f64();
            let unsaved = folder.write(optimizer.original, &optimizer.leader, &result).err();
            Ok((result, unsaved))
        },
    )?;
    Error::unless_unsaved(result, unsaved, |result| Outcome::Optimize(result.into()))
}

/// Runs the original, reads its source, and hands over. The time is when the work began, and how much of it is left.
/// With no `varied`, the source decides what data may be generated.
fn with_optimizer<T>(
    device_job: &mut DeviceJob,
    options: &Options,
    (began, given): (Instant, Option<Duration>),
    variation: &Variation,
    varied: Option<Varied>,
    work: impl FnOnce(&mut Optimizer, Parts) -> Result<T>,
) -> Result<T> {
    let (prepared, workers) = device_job.with_workers();
    let original = Original::run(prepared, workers.lead())?;
    let parts = Parts::read(&prepared.problem, &original.candidate, variation, workers.lead())?;
    let varied = varied.unwrap_or(if parts.may_be_steered_by_data() {
        Varied::FloatsInMemory
    } else {
        Varied::AllData
    });
    let budget =
        Budget::new(&prepared.problem.device, began, given, original.launch, prepared.buffers.device_bytes());
    work(&mut Optimizer::new(&original, workers, options, budget, Stress::new(&original, varied)), parts)
}

/// The fastest rewrite of a job with one step and no parameters, if any is clearly faster.
pub(crate) fn fastest_rewrite(
    device_job: &mut DeviceJob,
    options: &Options,
    variation: &Variation,
    varied: Varied,
) -> Result<Option<Plan>> {
    with_optimizer(
        device_job,
        options,
        (Instant::now(), options.time),
        variation,
        Some(varied),
        |optimizer, parts| {
            rewrite_all(optimizer, &parts)?;
            Ok(Some(optimizer.leader.plan.clone()).filter(|plan| !plan.changes.is_empty()))
        },
    )
}

/// What rewriting the default configuration gains, and by which rewrites. `None` where nothing can be rewritten.
pub(crate) fn try_rewrites(
    device_job: &mut DeviceJob,
    options: &Options,
) -> Result<Option<(f64, Vec<Rewrite>)>> {
    with_optimizer(
        device_job,
        options,
        (Instant::now(), options.time),
        &Variation::default(),
        None,
        |optimizer, parts| {
            if parts.parts.is_empty() {
                return Ok(None);
            }
            rewrite_all(optimizer, &parts)?;
            let Some(records) = optimizer.settle()? else { return Ok(Some((1.0, Vec::new()))) };
            let [before, after] = records.map(|it| median(&optimizer.clock.times(&it.samples)));
            Ok(Some((before / after, ladder::climb(optimizer, before, after)?)))
        },
    )
}

/// Runs the searches, and gives the parts of the configuration that they chose.
fn improve(optimizer: &mut Optimizer, mut parts: Parts) -> Result<Parts> {
    let prepared = optimizer.original.prepared;
    let job = &prepared.problem.job;
    // A rewriter searches its own local size.
    let has_open_local = !parts.refusals.is_empty() && job.has_open_local();
    if has_open_local || job.params.iter().any(|param| param.values.len() > 1) {
        optimizer.configure(if parts.parts.is_empty() { 1.0 } else { CONFIGURING_SHARE })?;
        if optimizer.leader.plan.values != prepared.default {
            let worker = Optimizer::worker(optimizer.workers);
            parts =
                Parts::read(&prepared.problem, &optimizer.leader.candidate, &Variation::default(), worker)?;
        }
    }
    rewrite_all(optimizer, &parts)?;
    Ok(parts)
}

fn rewrite_all(optimizer: &mut Optimizer, parts: &Parts) -> Result<()> {
    let weighted = by_weight(optimizer, &parts.parts)?;
    for (index, (_, part)) in weighted.iter().enumerate() {
        // The root leaves a light part enough for its first guesses.
        let weights = || weighted[index..].iter().map(|(weight, _)| weight.sqrt());
        optimizer.rewrite(part, weighted[index].0.sqrt() / weights().sum::<f64>())?;
    }
    Ok(())
}

/// The parts that are worth a search, each with its share of the job's time, the heaviest first.
fn by_weight<'p>(optimizer: &mut Optimizer, parts: &'p [Arc<Part>]) -> Result<Vec<(f64, &'p Arc<Part>)>> {
    let mut weighted: Vec<_> = parts.iter().map(|part| (1.0, part)).collect();
    if parts.len() < 2 {
        return Ok(weighted);
    }
    let samples = optimizer.sample_leader()?;
    if Clock::choose(&samples).0 == Clock::Events {
        let step_ns = |&step: &usize| median(&timer::step_times(&samples, step));
        let whole: f64 = (0..parts[0].launches.len()).map(|step| step_ns(&step)).sum();
        for (weight, part) in &mut weighted {
            *weight = part.steps.iter().map(step_ns).sum::<f64>() / whole;
        }
        weighted.retain(|(weight, _)| *weight >= LEAST_SHARE);
        weighted.sort_by(|a, b| b.0.total_cmp(&a.0));
    }
    Ok(weighted)
}

fn conclude(
    optimizer: &mut Optimizer,
    parts: &Parts,
    folder: &Folder,
    mut notes: Vec<Note>,
) -> Result<OptimizeResult> {
    let (original, prepared) = (optimizer.original, optimizer.original.prepared);
    let (ratio, [before, after]) = match optimizer.settle()? {
        Some([before, after]) => (Some(before.ratio_to(&after)), [before.samples, after.samples]),
        None => {
            let samples = optimizer.sample_leader()?;
            (None, [samples.clone(), samples])
        }
    };
    let clock = timer::choose_clock(&after, &mut notes);
    let time = |plan: &Plan, candidate: &Candidate, samples: &[Sample]| JobTime {
        configuration: plan::configuration(&prepared.problem, plan, &candidate.launches),
        kernel: Timing::of(&clock.times(samples)),
        total: Timing::of(&Clock::Wall.times(samples)),
    };
    let before = time(&Plan::configured(&prepared.default), &original.candidate, &before);
    let after = time(&optimizer.leader.plan, &optimizer.leader.candidate, &after);
    // So that the gain agrees with the two times, and with the product of the contributions.
    let gain_interval = ratio.map(|ratio| {
        let median = before.kernel.median_ns / after.kernel.median_ns;
        Interval { median, low: ratio.low.min(median), high: ratio.high.max(median), ..ratio }
    });
    let rewrites = ladder::climb(optimizer, before.kernel.median_ns, after.kernel.median_ns)?;
    notes.extend(check_notes(optimizer));

    let (plan, Candidate { program, launches }) = (&optimizer.leader.plan, &optimizer.leader.candidate);
    let about = |part: &Part, text: String| match launches.len() {
        1 => text,
        _ => format!("{}: {text}", part.new_name.as_ref().unwrap_or(&part.kernel)),
    };
    let assumptions = plan.changes.iter().flat_map(|change| {
        change.rewritten.assumptions.iter().map(|assumption| about(&change.part, assumption.to_string()))
    });
    let limits = parts
        .parts
        .iter()
        .flat_map(|part| part.rewriter.limits().into_iter().map(|refusal| about(part, refusal.to_string())));
    Ok(OptimizeResult {
        device: prepared.problem.device.clone(),
        job: prepared.summary(),
        clock,
        gain: gain_interval.map_or(1.0, |gain| gain.median),
        gain_interval,
        original: before,
        optimized: after,
        kernels: launches.iter().map(|launch| launch.kernel.clone()).collect(),
        build_options: program.macros.build_options(&program.source),
        rewrites,
        assumptions: assumptions.collect(),
        limits: limits.collect(),
        job_file: folder.job_file().display().to_string(),
        source_file: folder.source_file().display().to_string(),
        trials: std::mem::take(&mut optimizer.trials),
        seconds: 0.0,
        notes,
    })
}

/// What the time and the checks ruled out, and what the checks could not cover.
fn check_notes(optimizer: &Optimizer) -> Vec<Note> {
    let mut notes = Vec::new();
    if !optimizer.cut_short.is_empty() {
        let kernels = quoted_list(&optimizer.cut_short);
        notes.push(
            NoteKind::StoppedEarly.says(format!(
                "the time was up after few versions of {kernels}; more `--time` may gain more"
            )),
        );
    }
    for set in optimizer.stress.unusable() {
        let data = set.description();
        notes.push(NoteKind::WeakCheck.says(format!(
            "the original fails on generated data with {data}, so the bits were not compared on that"
        )));
    }
    if !optimizer.failed_on.is_empty() {
        let sets: IndexSet<&str> = optimizer.failed_on.iter().map(|set| set.description()).collect();
        notes.push(NoteKind::NotRewritten.says(format!(
            "{} of the fastest versions gave other bits on generated data with {}",
            optimizer.failed_on.len(),
            Vec::from_iter(sets).join(" or ")
        )));
    }
    let trials = &optimizer.trials;
    let failed: Vec<_> = trials.iter().filter(|it| !matches!(it.status, Status::Ok | Status::Slow)).collect();
    if let Some(first) = failed.first()
        && 2 * failed.len() > trials.len()
    {
        let cause = first.message.as_deref().and_then(|it| it.lines().next()).unwrap_or_default();
        notes.push(NoteKind::NotRewritten.says(format!(
            "{} of {} versions failed; for the first, {cause}",
            failed.len(),
            trials.len()
        )));
    }
    notes
}
