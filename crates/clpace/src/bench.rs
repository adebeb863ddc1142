//! Timing one configuration.

use std::time::{Duration, Instant};

use crate::device_job::{DeviceJob, WorkerPool};
use crate::timer::{self, Clock, Sample};
use clpace_base::error::InputError;
use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_results::roofline::Roofline;
use clpace_results::stats::Timing;
use clpace_results::{BenchResult, NoteKind, Outcome, Rates};

use crate::prepared::PreparedJob;
use crate::worker::ManagedWorker;
use crate::{CheckError, Error, Event, Options, Result, ceilings, devices, outputs};

/// For warming up and sampling, where the caller gives no time.
const DEFAULT_TIME: Duration = Duration::from_secs(2);
/// An interval wider than this either way deserves a warning.
const NOISY: f64 = 0.02;

/// How [`bench()`] times a job.
#[derive(Clone, Debug, Default)]
pub struct BenchOptions {
    /// Empties the device's caches before each launch.
    pub cold_cache: bool,
}

/// Times the job's default configuration. A wrong output is part of the result, not an error.
pub fn bench(job: &Job, options: &Options, bench: &BenchOptions) -> Result<BenchResult> {
    let (result, unsaved) = bench_and_save(job, options, bench)?;
    Error::unless_unsaved(result, unsaved, |result| Outcome::Bench(result.into()))
}

/// Also says why the outputs could not be saved.
pub(crate) fn bench_and_save(
    job: &Job,
    options: &Options,
    bench: &BenchOptions,
) -> Result<(BenchResult, Option<InputError>)> {
    job.check_runnable()?;
    job.check_set_sizes_are_used(None)?;
    bench_on(devices::choose(options)?, job, options, bench)
}

/// For a device that has been chosen already.
pub(crate) fn bench_on(
    (device, mut notes): devices::Chosen,
    job: &Job,
    options: &Options,
    bench: &BenchOptions,
) -> Result<(BenchResult, Option<InputError>)> {
    let pool = WorkerPool::single(&device, &job.folder, options);
    let mut job = DeviceJob::announced("building and checking", &pool, job, options)?;
    let time = options.time.map_or(DEFAULT_TIME, |time| time.saturating_sub(job.elapsed()).max(time / 4));
    options.report(Event::Stage("timing"));
    let (prepared, worker) = job.with_worker();
    let mut result = measure(prepared, worker, time, bench)?;
    notes.append(&mut result.notes);
    let counts = prepared.counts(worker, &prepared.default)?;
    let (rates, transfer_ns) =
        (Rates::new(counts, result.kernel.median_ns), result.upload.median_ns + result.download.median_ns);
    let roofline = ceilings::stored(&device.info, options)
        .map(|probe| Roofline::new(&probe, &result.job, counts, result.kernel.median_ns, transfer_ns));
    Ok((BenchResult { notes, rates, roofline, ..result }, prepared.save_outputs(worker, &prepared.default)?))
}

fn measure(
    prepared: &PreparedJob,
    worker: &mut ManagedWorker,
    time: Duration,
    bench: &BenchOptions,
) -> Result<BenchResult> {
    let candidate = prepared.load(worker, &prepared.default)?;
    let mut notes = prepared.notes();
    notes.extend(prepared.reference.doubt.clone().map(|doubt| NoteKind::WeakCheck.says(doubt.to_string())));
    let checking = Instant::now();
    let wrong = if prepared.has_outside_answer() { prepared.check(worker, &candidate)? } else { None };

    if let Some(fault) = &wrong
        && !worker.is_open()
    {
        return Err(CheckError::WrongOutput { fault: fault.clone() }.into());
    }
    let check_ns = checking.elapsed().as_nanos() as f64;
    let mode = if bench.cold_cache { TimeMode::Cold } else { TimeMode::Warm };
    let launch = |count| worker.time(&candidate, prepared.setups(), count, mode);
    let measured = timer::measure(launch, Clock::Events, time.as_nanos() as f64)?;
    let clock = timer::choose_clock(&measured.samples, &mut notes);
    let samples_ns = clock.times(&measured.samples);
    let kernel = Timing::of(&samples_ns);
    let waits: Vec<(f64, f64)> = measured.samples.iter().filter_map(Sample::waits_ns).collect();
    let wait = |part: fn(&(f64, f64)) -> f64| {
        if clock != Clock::Events || waits.is_empty() {
            return None;
        }
        Some(Timing::of(&waits.iter().map(part).collect::<Vec<_>>()))
    };
    let half_width = kernel.interval().relative_half_width();
    if half_width > NOISY || kernel.interval().bounds().is_none() {
        notes.push(NoteKind::Noisy.says(format!(
            "{} samples leave the median uncertain; give it more `--time`, or a quieter machine",
            kernel.samples
        )));
    }
    let (upload, download) = worker.process()?.time_transfers()?;
    Ok(BenchResult {
        device: prepared.problem.device.clone(),
        job: prepared.summary(),
        configuration: prepared.problem.configuration(&prepared.default, Some(&candidate.launches)),
        clock,
        cold_cache: bench.cold_cache,
        kernel,
        wall: Timing::of(&Clock::Wall.times(&measured.samples)),
        queued: wait(|waits| waits.0),
        submitted: wait(|waits| waits.1),
        build_ns: prepared.default_build_ns,
        first_launch_ns: if prepared.reference.first_launch_ns > 0.0 {
            prepared.reference.first_launch_ns
        } else {
            check_ns
        },
        upload,
        download,
        rates: Rates::default(),
        roofline: None,
        resources: prepared.resources(worker, &prepared.default)?,
        warm_up_launches: measured.warm_up_launches,
        samples_ns,
        wrong,
        outputs: Some(outputs::record(prepared)),
        notes,
    })
}
