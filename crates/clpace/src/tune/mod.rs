//! Searching a job's configurations for the fastest one that is right.

mod advice;
mod campaign;
mod finals;
mod gate;
mod lane;
mod schedule;

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use clpace_device::Device;
use clpace_model::expr::Value;
use clpace_model::job::Job;
use clpace_model::result::{NoteKind, SearchSummary, SpaceCount, Stop, Trial, TuneResult};
use clpace_model::search::{self, Search, Strategy};
use clpace_model::space::{Domain, Effort};
use clpace_model::timer::Clock;

use crate::rig::Rig;
use crate::station::Station;
use crate::{Error, Event, Options, Result, devices};
use campaign::Campaign;
use lane::Lane;
use schedule::Schedule;

#[derive(Clone, Debug, Default)]
pub struct TuneOptions {
    /// `None` is exhaustive where the budget covers the space.
    pub strategy: Option<Strategy>,
    /// Configurations to try, failures included.
    pub budget: Option<usize>,
    /// Worker processes. `None` takes one for each core, as far as they help and fit.
    pub workers: Option<usize>,
}

/// The number of configurations. It needs no device, so it leaves out the local sizes that one would add.
pub fn count(job: &Job) -> Result<SpaceCount> {
    let size = Domain::new(job.parameter_space(true), Effort::Thorough)?.size();
    Ok(SpaceCount { without_local_sizes: job.has_open_local(), ..size.into() })
}

/// Failed trials are part of the result. Where all fail, it has no `best`.
pub fn tune(job: &Job, options: &Options, tune: &TuneOptions) -> Result<TuneResult> {
    Domain::new(job.parameter_space(true), Effort::Quick)?;
    let (device, mut notes) = devices::choose(options)?;
    let mut result = tune_on(job, &device, options, tune)?;
    notes.append(&mut result.notes);
    Ok(TuneResult { notes, ..result })
}

pub(crate) fn tune_on(
    job: &Job,
    device: &Device,
    options: &Options,
    tune: &TuneOptions,
) -> Result<TuneResult> {
    let lanes = schedule::useful_lanes(job, &device.info, tune);
    let mut stations: Vec<Station> =
        (0..lanes).map(|_| Station::new(device, &job.folder, options.limits())).collect();
    let result = make_ready(job, device, options, &mut stations).and_then(|(rig, started)| {
        stations.truncate(schedule::fitting_lanes(&device.info, rig.buffers.device_bytes()));
        search(&rig, options, tune, started, &mut stations)
    });
    // A GPU's worker takes a moment to die, so they do it together.
    thread::scope(|scope| stations.into_iter().for_each(|station| drop(scope.spawn(|| drop(station)))));
    result
}

/// The first station establishes the right answer while the others start.
fn make_ready(
    job: &Job,
    device: &Device,
    options: &Options,
    stations: &mut [Station],
) -> Result<(Rig, Instant)> {
    let (first, others) = stations.split_at_mut(1);
    first[0].start()?;
    let started = Instant::now();
    options.report(Event::Stage("checking the reference"));
    let rig = thread::scope(|scope| {
        others.iter_mut().for_each(|station| drop(scope.spawn(|| station.start())));
        Rig::new(job, &device.info, options.seed, &mut first[0])
    })?;
    rig.reference.doubt.clone().map_or(Ok((rig, started)), |doubt| Err(Error::Check(doubt)))
}

fn search(
    rig: &Rig,
    options: &Options,
    tune: &TuneOptions,
    started: Instant,
    stations: &mut [Station],
) -> Result<TuneResult> {
    let job = &rig.problem.job;
    let domain = Arc::new(Domain::new(rig.problem.space()?, Effort::Quick)?);
    let mut null = rig.default.clone();
    null[job.params.len()..].fill(Value::Int(0));
    let settings = search::Settings {
        strategy: tune.strategy,
        budget: tune.budget,
        timed: options.time.is_some(),
        seed: options.seed,
        first: [&rig.default, &null].into_iter().filter_map(|values| domain.locate(values)).collect(),
        build_slots: job.build_slots(),
    };
    let schedule = Schedule::new(rig, options, started, stations.len());
    let campaign =
        Campaign::new(rig, options, schedule, domain.clone(), Search::new(domain.clone(), settings));
    run_lanes(&campaign, stations)?;
    options.report(Event::Stage("timing the finalists"));
    let standings = finals::hold(&campaign, stations)?;

    let mut ledger = campaign.ledger.into_inner();
    let trials: Vec<Trial> = ledger.entries.into_values().map(|entry| entry.trial).collect();
    let clock = ledger.clock.unwrap_or(Clock::Events);
    let mut notes = rig.notes();
    notes.append(&mut ledger.notes);
    notes.extend(advice::group_dependence(rig, &trials));
    let stop = match domain.exact_size() {
        _ if options.cancel.is_requested() => Stop::Interrupted,
        Some(size) if size == trials.len() as u128 => Stop::Complete,
        _ if ledger.out_of_time => Stop::Time,
        _ => Stop::Budget,
    };
    match standings.best_values.as_ref().zip(standings.finalists.first()) {
        None if stop == Stop::Interrupted => return Err(Error::Interrupted),
        Some((values, best)) if stop != Stop::Interrupted => {
            let station = &mut stations[0];
            notes.extend(advice::awkward_size(rig, station, values, best, clock));
            station.set_limits(options.limits());
            rig.save_outputs(station, values)?;
        }
        _ => {}
    }
    if stop == Stop::Budget && tune.budget.is_none() {
        let message = format!(
            "stopped at the default of {} trials; go further with `--budget` or `--time`",
            trials.len()
        );
        notes.push(NoteKind::StoppedEarly.says(message));
    }
    Ok(TuneResult {
        device: rig.problem.device.clone(),
        job: rig.summary(),
        clock,
        best: standings.finalists.first().cloned(),
        gain_over_default: standings.gain_over_default,
        gain_over_null: standings.gain_over_null,
        finalists: standings.finalists,
        search: SearchSummary {
            strategy: ledger.search.strategy(),
            space: domain.size().into(),
            stop,
            builds: stations.iter().map(|station| station.builds).sum(),
            workers: stations.len(),
            seconds: started.elapsed().as_secs_f64(),
        },
        notes,
        trials,
    })
}

fn run_lanes(campaign: &Campaign, stations: &mut [Station]) -> Result<()> {
    let outcomes: Vec<_> = thread::scope(|scope| {
        let lanes: Vec<_> =
            stations.iter_mut().map(|station| scope.spawn(|| Lane::run(campaign, station))).collect();
        lanes
            .into_iter()
            .map(|lane| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    let lost = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    // A lane may have given its tickets back after the others had ended.
    match (lost.iter().position(Option::is_none), lost.into_iter().flatten().next()) {
        (Some(survivor), Some(_)) => Lane::run(campaign, &mut stations[survivor])?.map_or(Ok(()), Err),
        (None, Some(error)) => Err(error),
        (_, None) => Ok(()),
    }
}
