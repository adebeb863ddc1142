//! Whether a change made a kernel faster or slower.

use std::time::Duration;

use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_results::stats::Timing;
use clpace_results::verdict::{self, Verdict};
use clpace_results::{CompareResult, Measured, Outcome};

use crate::paired::{PairedTiming, Side};
use crate::prepared::PreparedJob;
use crate::worker::ManagedWorker;
use crate::{BenchOptions, Error, Event, Options, Result, bench, devices, outputs};

/// The most that sampling takes, where the caller gives no time. A clear case ends sooner.
const DEFAULT_TIME: Duration = Duration::from_secs(3);

pub enum Compared {
    Job(Box<Job>),
    Saved(Box<Measured>),
}

/// Two jobs run interleaved. A job beside a saved result is benched, and compared as a separate run.
/// The outputs are compared too. [`CompareResult::gated`] makes a gate of the result.
pub fn compare(old: Compared, new: Compared, options: &Options) -> Result<CompareResult> {
    if let (Compared::Job(old), Compared::Job(new)) = (&old, &new) {
        return interleave([old, new], options);
    }
    let cold_cache = [&old, &new]
        .iter()
        .any(|it| matches!(it, Compared::Saved(saved) if saved.conditions.contains("cold")));
    // Outputs can be compared only on the same data.
    let seed = match (&old, &new) {
        (Compared::Saved(saved), _) | (_, Compared::Saved(saved)) => saved.job.seed,
        _ => options.seed,
    };
    let options = &Options { seed, ..options.clone() };
    let mut unsaved = None;
    let mut measured = |side| match side {
        Compared::Saved(saved) => Ok(*saved),
        Compared::Job(job) => {
            let benched = match bench(&job, options, &BenchOptions { cold_cache }) {
                Ok(result) => Outcome::Bench(result.into()),
                Err(Error::Unsaved { cause, outcome }) => {
                    unsaved = Some(cause);
                    *outcome
                }
                Err(error) => return Err(error),
            };
            benched.failure().map_or(Ok(()), |failure| Err(Error::Check(failure)))?;
            Measured::of(benched).ok_or_else(|| Error::Check("the kernel took no time".into()))
        }
    };
    let result = CompareResult::of_separate_runs(measured(old)?, measured(new)?);
    match unsaved {
        None => Ok(result),
        Some(cause) => Err(Error::from(cause).keeping(Outcome::Compare(result.into()))),
    }
}

fn interleave(jobs: [&Job; 2], options: &Options) -> Result<CompareResult> {
    jobs.iter().try_for_each(|job| job.check_runnable())?;
    jobs[0].check_set_sizes_are_used(Some(jobs[1]))?;
    jobs[1].check_set_sizes_are_used(Some(jobs[0]))?;
    let (device, mut notes) = devices::choose(options)?;
    options.report(Event::Stage("building and checking"));
    let [mut old_worker, mut new_worker] =
        jobs.map(|job| ManagedWorker::new(&device, &job.folder, options.limits()));
    let prepared = |job, worker: &mut ManagedWorker| {
        worker.start().and_then(|()| PreparedJob::new(job, options.seed, worker))
    };
    let (old, new) = std::thread::scope(|scope| {
        scope.spawn(|| new_worker.start());
        prepared(jobs[0], &mut old_worker)
    })
    .and_then(|old| Ok((old, prepared(jobs[1], &mut new_worker)?)))?;
    let outputs = outputs::compare(&old, &new);

    options.report(Event::Stage("timing"));
    let sides = [&old, &new].map(|prepared| Side { prepared, values: &prepared.default });
    let mut pair = PairedTiming::new(sides, [&mut old_worker, &mut new_worker], &mut notes)?;
    let resolution = verdict::resolution(&device.info, pair.shares_buffers());
    // A gate needs the size of a slowdown too, not only its sign.
    let decided = |ratio| {
        Verdict::of(ratio, resolution) != Verdict::Unclear && ratio.relative_half_width() < resolution
    };
    let records = pair.hold(TimeMode::Warm, options.time.unwrap_or(DEFAULT_TIME), decided)?;
    let ratio = records[1].ratio_to(&records[0]);
    let [old, new] = [(0, &old), (1, &new)].map(|(side, prepared)| {
        let samples_ns = pair.clock.times(&records[side].samples);
        Measured {
            device: device.info.clone(),
            job: prepared.summary(),
            configuration: prepared
                .problem
                .configuration(&prepared.default, Some(&pair.candidates[side].launches)),
            kernel: Timing::of(&samples_ns),
            samples_ns,
            conditions: String::new(),
            wrong: None,
            outputs: None,
            notes: prepared.notes(),
        }
    });
    let mut result = CompareResult::of_interleaved(old, new, ratio, resolution, outputs);
    result.notes.splice(..0, notes);
    Ok(result)
}
