//! The one timer: how many launches to take, and what they mean. Launching is the caller's closure.

pub mod race;
#[cfg(test)]
mod tests;

pub use clpace_results::clock::{Clock, Sample};
use clpace_results::stats::{Interval, median};
use clpace_results::{Note, NoteKind};

/// Launches are asked for in batches of about this long, which hides the round trip to the worker.
const BATCH_NS: f64 = 10e6;
const LARGEST_BATCH: usize = 250;

/// A GPU leaves its idle clock within this time.
const LEAST_WARM_UP_NS: f64 = 50e6;
/// Times have settled once a batch is no more than this much faster than the one before.
const SETTLED: f64 = 0.01;
const WARM_UP_SHARE: f64 = 0.3;

/// Sampling stops at this half-width of the median's interval.
pub const TIGHT: f64 = 0.0025;
/// Neighbouring samples share their luck, so an interval from a short burst is too narrow.
const LEAST_SAMPLING_NS: f64 = 400e6;
const LEAST_SAMPLES: usize = 12;
const MOST_SAMPLES: usize = 10_000;

/// A trial this much slower than the best cannot win, even allowing for noise.
const HOPELESS: f64 = 1.5;
/// A launch this long is not bad luck, so one is enough to drop a hopeless trial.
const CONCLUSIVE_NS: f64 = 100e6;
const SCREEN_SAMPLES: usize = 7;
const SCREEN_NS: f64 = 30e6;

fn cost(samples: &[Sample]) -> f64 {
    samples.iter().map(|sample| sample.cost_ns.max(1) as f64).sum()
}

/// How many launches like `recent` fit in `ns`, from 1 to `most`.
fn fitting(ns: f64, recent: &[Sample], most: usize) -> usize {
    ((ns * recent.len() as f64 / cost(recent).max(1.0)) as usize).clamp(1, most.max(1))
}

/// How many launches to ask for after those that gave `samples`.
pub fn next_batch(samples: &[Sample]) -> usize {
    fitting(BATCH_NS, &samples[samples.len().saturating_sub(LARGEST_BATCH)..], LARGEST_BATCH)
}

#[derive(Debug)]
pub struct Measurement {
    pub samples: Vec<Sample>,
    pub warm_up_launches: usize,
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests check when sampling stops"))]
    pub settled: bool,
}

/// Warms up until the times settle, then samples until the interval is tight or `budget_ns` is spent.
pub fn measure<E>(
    mut launch: impl FnMut(usize) -> Result<Vec<Sample>, E>,
    clock: Clock,
    budget_ns: f64,
) -> Result<Measurement, E> {
    let mut batch = launch(1)?;
    let (mut spent, mut warm_up_launches, mut settled) = (cost(&batch), 1, false);
    while spent < WARM_UP_SHARE * budget_ns && !(settled && spent >= LEAST_WARM_UP_NS) {
        let before = median(&clock.times(&batch));
        batch = launch(fitting(BATCH_NS, &batch, LARGEST_BATCH))?;
        settled = median(&clock.times(&batch)) >= before * (1.0 - SETTLED);
        spent += cost(&batch);
        warm_up_launches += batch.len();
    }
    let mut samples = Vec::new();
    loop {
        batch = launch(fitting(BATCH_NS, &batch, LARGEST_BATCH))?;
        samples.extend_from_slice(&batch);
        let enough = samples.len() >= LEAST_SAMPLES && cost(&samples) >= LEAST_SAMPLING_NS;
        let tight = || Interval::of(&clock.times(&samples)).relative_half_width() <= TIGHT;
        if spent + cost(&samples) >= budget_ns || samples.len() >= MOST_SAMPLES || enough && tight() {
            return Ok(Measurement { samples, warm_up_launches, settled });
        }
    }
}

#[derive(Debug)]
pub struct Screening {
    pub samples: Vec<Sample>,
    /// Dropped early, as clearly slower than the best.
    pub slow: bool,
}

/// A quick look at one trial, given the best median so far.
pub fn screen<E>(
    mut launch: impl FnMut(usize) -> Result<Vec<Sample>, E>,
    clock: Clock,
    best_ns: Option<f64>,
) -> Result<Screening, E> {
    let hopeless = |samples: &[Sample]| {
        best_ns.is_some_and(|best| clock.times(samples).iter().all(|&ns| ns > HOPELESS * best))
    };
    let mut samples = launch(1)?;
    let conclusive =
        cost(&samples) > CONCLUSIVE_NS && best_ns.is_some_and(|best| cost(&samples) > 4.0 * best);
    if !(conclusive && hopeless(&samples)) {
        samples.extend(launch(1)?);
    }
    let slow = hopeless(&samples);
    if !slow && cost(&samples) < CONCLUSIVE_NS {
        samples.extend(launch(fitting(
            SCREEN_NS - cost(&samples),
            &samples,
            SCREEN_SAMPLES - samples.len(),
        ))?);
    }
    Ok(Screening { samples, slow })
}

/// One step's part of each sample, by its events.
pub fn step_times(samples: &[Sample], step: usize) -> Vec<f64> {
    let alone = |it: &Sample| Sample { events: it.events[step..=step].to_vec(), ..it.clone() };
    Clock::Events.times(&samples.iter().map(alone).collect::<Vec<_>>())
}

/// The clock that `samples` can be read by, with a note if that is not the driver's.
pub fn choose_clock(samples: &[Sample], notes: &mut Vec<Note>) -> Clock {
    let (clock, fault) = Clock::choose(samples);
    notes.extend(fault.map(|fault| {
        NoteKind::BrokenTimestamps.says(format!(
            "the driver's timestamps {fault}, so kernel times are by the wall clock and include the launch"
        ))
    }));
    clock
}
