//! Whether a change made a kernel faster or slower.

use std::time::Duration;

use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_results::stats::{Interval, Timing};
use clpace_results::verdict::{self, Verdict};
use clpace_results::{CompareResult, Measured, Note, Outcome};

use crate::device_job::{DeviceJob, PairedTiming, Side, WorkerPool};
use crate::timer::race::Record;
use crate::{BenchOptions, CheckError, Error, Event, Options, Result, bench, devices, outputs};

/// The most that sampling takes, where the caller gives no time. A clear case ends sooner.
const DEFAULT_TIME: Duration = Duration::from_secs(3);

/// One side of a comparison.
pub enum Compared {
    /// A job, which is run now.
    Job(Box<Job>),
    /// The result of an earlier run.
    Saved(Box<Measured>),
}

/// Two jobs run interleaved. A job beside a saved result is benched, and compared as a separate run.
/// The outputs are compared too. [`CompareResult::gated`] makes a gate of the result.
pub fn compare(old: Compared, new: Compared, options: &Options) -> Result<CompareResult> {
    if let (Compared::Job(old), Compared::Job(new)) = (&old, &new) {
        return interleave([old, new], options);
    }
    let cold_cache = [&old, &new].iter().any(|it| matches!(it, Compared::Saved(saved) if saved.cold_cache));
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
            let (result, cause) = bench::bench_and_save(&job, options, &BenchOptions { cold_cache })?;
            unsaved = cause.or(unsaved.take());
            let benched = Outcome::Bench(result.into());
            if let Some(failure) = benched.failure() {
                return Err(CheckError::FailedRun { failure }.into());
            }
            Measured::of(benched).ok_or(Error::Check(CheckError::NoTime))
        }
    };
    let result = CompareResult::of_separate_runs(measured(old)?, measured(new)?);
    Error::unless_unsaved(result, unsaved, |result| Outcome::Compare(result.into()))
}

fn interleave(jobs: [&Job; 2], options: &Options) -> Result<CompareResult> {
    jobs.iter().try_for_each(|job| job.check_runnable())?;
    jobs[0].check_set_sizes_are_used(Some(jobs[1]))?;
    jobs[1].check_set_sizes_are_used(Some(jobs[0]))?;
    let (device, notes) = devices::choose(options)?;
    let [old_pool, new_pool] = jobs.map(|job| WorkerPool::single(&device, &job.folder, options));
    let open = |pool, job| DeviceJob::announced("building and checking", pool, job, options);
    let mut old = std::thread::scope(|scope| {
        scope.spawn(|| new_pool.start());
        open(&old_pool, jobs[0])
    })?;
    let mut new = open(&new_pool, jobs[1])?;
    options.report(Event::Stage("timing"));
    in_turns(&mut old, &mut new, notes, |pair, resolution| {
        // A gate needs the size of a slowdown too, not only its sign.
        let decided = |ratio| {
            Verdict::of(ratio, resolution) != Verdict::Unclear && ratio.relative_half_width() < resolution
        };
        let records = pair.run(TimeMode::Warm, options.time.unwrap_or(DEFAULT_TIME), decided)?;
        let ratio = records[1].ratio_to(&records[0]);
        Ok((records, ratio))
    })
}

/// Compares two jobs' outputs and times. `sample` is given the resolution, and gives the records with their ratio.
pub(crate) fn in_turns(
    old: &mut DeviceJob,
    new: &mut DeviceJob,
    mut notes: Vec<Note>,
    sample: impl FnOnce(&mut PairedTiming, f64) -> Result<([Record; 2], Interval)>,
) -> Result<CompareResult> {
    let outputs = outputs::compare(old.prepared(), new.prepared());
    let device = old.with_worker().1.device().clone();
    let defaults = [old.default_values(), new.default_values()];
    let sides = [Side { job: old, values: &defaults[0] }, Side { job: new, values: &defaults[1] }];
    let mut pair = PairedTiming::new(sides, &mut notes)?;
    let resolution = verdict::resolution(&device.info, pair.shares_buffers);
    let (records, ratio) = sample(&mut pair, resolution)?;
    let [old, new] = [0, 1].map(|side| {
        let prepared = pair.prepared(side);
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
            cold_cache: false,
            wrong: None,
            outputs: None,
            notes: prepared.notes(),
        }
    });
    let mut result = CompareResult::of_interleaved(old, new, ratio, resolution, outputs);
    result.notes.splice(..0, notes);
    Ok(result)
}
