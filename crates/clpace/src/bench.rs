//! Timing one configuration.

use std::time::{Duration, Instant};

use crate::timer::{self, Clock, Sample};
use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_results::roofline::Roofline;
use clpace_results::stats::Timing;
use clpace_results::{BenchResult, Note, NoteKind, Outcome, Rates};

use crate::rig::Rig;
use crate::station::Station;
use crate::{Error, Event, Options, Result, devices, outputs, probe};

/// For warming up and sampling, where the caller gives no time.
const DEFAULT_TIME: Duration = Duration::from_secs(2);
/// An interval wider than this either way deserves a warning.
const NOISY: f64 = 0.02;

#[derive(Clone, Debug, Default)]
pub struct BenchOptions {
    /// Empties the device's caches before each launch.
    pub cold_cache: bool,
}

/// Times the job's default configuration. A wrong output is part of the result, not an error.
pub fn bench(job: &Job, options: &Options, bench: &BenchOptions) -> Result<BenchResult> {
    job.check_runnable()?;
    job.check_set_sizes_are_used(None)?;
    let (device, mut notes) = devices::choose(options)?;
    let mut station = Station::new(&device, &job.folder, options.limits());
    station.start()?;
    let started = Instant::now();
    options.report(Event::Stage("building and checking"));
    let rig = Rig::new(job, options.seed, &mut station)?;
    let time = options.time.map_or(DEFAULT_TIME, |time| time.saturating_sub(started.elapsed()).max(time / 4));
    options.report(Event::Stage("timing"));
    let mut result = measure(&rig, &mut station, time, bench)?;
    notes.append(&mut result.notes);
    let (counts, transfer_ns) =
        (rig.problem.counts(&rig.default)?, result.upload.median_ns + result.download.median_ns);
    let roofline = probe::stored(&device.info, options)
        .map(|probe| Roofline::new(&probe, &result.job, counts, result.kernel.median_ns, transfer_ns));
    let result = BenchResult { notes, roofline, ..result };
    match rig.save_outputs(&mut station, &rig.default) {
        Ok(()) => Ok(result),
        Err(error) => Err(error.keeping(Outcome::Bench(result.into()))),
    }
}

fn measure(rig: &Rig, station: &mut Station, time: Duration, bench: &BenchOptions) -> Result<BenchResult> {
    let candidate = rig.load(station, &rig.default)?;
    let mut notes = rig.notes();
    notes.extend(rig.reference.doubt.clone().map(|doubt| NoteKind::WeakCheck.says(doubt)));
    let checking = Instant::now();
    let wrong = if rig.has_outside_answer() { rig.check(station, &candidate)? } else { None };

    if let Some(fault) = wrong.as_ref().filter(|_| !station.is_open()) {
        return Err(Error::Check(format!("the output is wrong: {fault}")));
    }
    let check_ns = checking.elapsed().as_nanos() as f64;
    let mode = if bench.cold_cache { TimeMode::Cold } else { TimeMode::Warm };
    let launch = |count| station.time(&candidate, rig.setups(), count, mode);
    let measured = timer::measure(launch, Clock::Events, time.as_nanos() as f64)?;
    let clock = choose_clock(&measured.samples, &mut notes);
    let samples_ns = clock.times(&measured.samples);
    let kernel = Timing::of(&samples_ns);
    let waits: Vec<(f64, f64)> = measured.samples.iter().filter_map(Sample::waits_ns).collect();
    let wait = |part: fn(&(f64, f64)) -> f64| {
        (clock == Clock::Events && !waits.is_empty())
            .then(|| Timing::of(&waits.iter().map(part).collect::<Vec<_>>()))
    };
    let half_width = kernel.interval().relative_half_width();
    if half_width > NOISY || kernel.interval().bounds().is_none() {
        notes.push(NoteKind::Noisy.says(format!(
            "{} samples leave the median uncertain; give it more `--time`, or a quieter machine",
            kernel.samples
        )));
    }
    let (upload, download) = station.worker()?.time_transfers()?;
    Ok(BenchResult {
        device: rig.problem.device.clone(),
        job: rig.summary(),
        configuration: rig.problem.configuration(&rig.default, Some(&candidate.launches)),
        clock,
        cold_cache: bench.cold_cache,
        kernel,
        wall: Timing::of(&Clock::Wall.times(&measured.samples)),
        queued: wait(|waits| waits.0),
        submitted: wait(|waits| waits.1),
        build_ns: rig.default_build_ns,
        first_launch_ns: if rig.reference.first_launch_ns > 0.0 {
            rig.reference.first_launch_ns
        } else {
            check_ns
        },
        upload,
        download,
        rates: Rates::new(rig.problem.counts(&rig.default)?, kernel.median_ns),
        roofline: None,
        resources: rig.resources(station, &rig.default)?,
        warm_up_launches: measured.warm_up_launches,
        samples_ns,
        wrong,
        outputs: Some(outputs::record(rig)),
        notes,
    })
}

pub(crate) fn choose_clock(samples: &[Sample], notes: &mut Vec<Note>) -> Clock {
    let (clock, fault) = Clock::choose(samples);
    notes.extend(fault.map(|fault| {
        NoteKind::BrokenTimestamps.says(format!(
            "the driver's timestamps {fault}, so kernel times are by the wall clock and include the launch"
        ))
    }));
    clock
}
