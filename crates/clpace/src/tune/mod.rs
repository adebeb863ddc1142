//! Searching a job's configurations for the fastest one that is right.

mod advice;
mod campaign;
mod cluster;
mod crew;
mod finals;
mod gate;
mod journal;
mod lane;
mod node;
mod schedule;

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use crate::timer::Clock;
use clpace_job::Job;
use clpace_job::catalog;
use clpace_results::units;
use clpace_results::{
    Note, NoteKind, Outcome, SearchSummary, SizeTunings, SpaceCount, Stop, Trial, TuneResult,
};
use clpace_search::{self as search, Search, Strategy};
use clpace_space::expr::Value;
use clpace_space::{Domain, Effort};

use crate::rig::Rig;
use crate::station::Station;
use crate::{Error, Event, Options, Result, devices, outputs};
use campaign::Campaign;
use clpace_job::problem::Problem;
pub use cluster::{Courier, like_devices, tune_on_cluster};
pub(crate) use crew::Crew;
use journal::Journal;
use lane::Lane;
pub use node::Node;
use schedule::Schedule;

#[derive(Clone, Debug, Default)]
pub struct TuneOptions {
    /// `None` is exhaustive where the budget covers the space, and guided elsewhere.
    pub strategy: Option<Strategy>,
    /// Configurations to try, failures included.
    pub budget: Option<usize>,
    /// Worker processes. `None` takes one for each core, as far as they help and fit.
    pub workers: Option<usize>,
}

impl TuneOptions {
    pub(crate) fn settings(&self, options: &Options) -> search::Settings {
        let (strategy, budget, timed, seed) =
            (self.strategy, self.budget, options.time.is_some(), options.seed);
        search::Settings { strategy, budget, timed, seed, ..Default::default() }
    }

    pub(crate) fn default_budget_note(&self, stop: Stop, trials: usize) -> Option<Note> {
        let message =
            format!("stopped at the default of {trials} trials; go further with `--budget` or `--time`");
        (stop == Stop::Budget && self.budget.is_none()).then(|| NoteKind::StoppedEarly.says(message))
    }
}

pub(crate) fn stop(domain: &Domain, trials: usize, out_of_time: bool, options: &Options) -> Stop {
    match domain.exact_size() {
        _ if options.cancel.is_requested() => Stop::Interrupted,
        Some(size) if size == trials as u128 => Stop::Complete,
        _ if out_of_time => Stop::Time,
        _ => Stop::Budget,
    }
}

/// The number of configurations. It needs no device, so it leaves out the local sizes that one would add.
pub fn count(job: &Job) -> Result<SpaceCount> {
    let size = Domain::new(job.parameter_space(true), Effort::Thorough)?.size();
    Ok(SpaceCount { without_local_sizes: job.has_open_local(), ..size.into() })
}

/// Failed trials are part of the result. Where all fail, it has no `best`.
pub fn tune(job: &Job, options: &Options, tune: &TuneOptions) -> Result<TuneResult> {
    let (mut all, saved) = tune_each(std::slice::from_ref(job), options, tune)?;
    let result = all.tunings.pop().ok_or(Error::Interrupted)?;
    match saved {
        Ok(()) => Ok(result),
        Err(error) => Err(error.keeping(Outcome::Tune(result.into()))),
    }
}

/// Tunes one job at several sizes, each starting from the winners before it. They share the time, and each
/// has the whole budget. A size that fails is named, and the others go on.
pub fn tune_sizes(jobs: &[Job], options: &Options, tune: &TuneOptions) -> Result<SizeTunings> {
    match tune_each(jobs, options, tune)? {
        (all, Ok(())) => Ok(all),
        (all, Err(error)) => Err(error.keeping(Outcome::TuneSizes(all))),
    }
}

/// Also says whether the winners' outputs were saved.
fn tune_each(jobs: &[Job], options: &Options, tune: &TuneOptions) -> Result<(SizeTunings, Result<()>)> {
    let mut saved = Ok(());
    let check = |job: &Job| -> Result<()> {
        job.check_runnable()?;
        job.check_set_sizes_are_used(None)?;
        job.settings()?;
        if !job.filters.is_empty() {
            Domain::new(job.parameter_space(true), Effort::Quick)?;
        }
        Ok(())
    };
    let checks: Vec<Result<()>> = jobs.iter().map(check).collect();
    checks.iter().min_by_key(|it| it.is_err()).cloned().transpose()?;
    let (device, notes) = devices::choose(options)?;
    let each = Options { time: options.time.map(|time| time / jobs.len().max(1) as u32), ..options.clone() };
    let (mut results, mut first_error, mut crew) = (SizeTunings::default(), None, None);
    for (job, checked) in jobs.iter().zip(checks) {
        let tuning = checked.and_then(|()| {
            let crew = crew.get_or_insert_with(|| Crew::new(&device, job, &each, tune));
            let (rig, started) = crew.make_ready(job, &each)?;
            Ok(match search_for(Purpose::Tuning, &rig, &each, tune, started, crew) {
                Ok((result, _)) => result,
                Err(Error::Unsaved { cause, outcome }) => {
                    let Outcome::Tune(result) = *outcome else { return Err(cause.into()) };
                    saved = Err(cause.into());
                    *result
                }
                Err(error) => return Err(error),
            })
        });
        match tuning {
            Ok(result) => {
                results.tunings.push(TuneResult { notes: [&notes[..], &result.notes].concat(), ..result })
            }
            Err(error) => {
                results
                    .failures
                    .push(format!("at {}: {error}", units::sizes(&job.size_vector().unwrap_or_default())));
                first_error.get_or_insert(error);
            }
        }
        if options.cancel.is_requested() {
            break;
        }
    }
    first_error.filter(|_| results.tunings.is_empty()).map_or(Ok((results, saved)), Err)
}

/// What a search is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// The user asked for the best configuration.
    Tuning,
    /// Another command needs a good one. That is a finished tuning only if it tries everything.
    OnTheWay,
}

/// A short search for another command. Also gives the winner's values.
pub(crate) fn search(
    rig: &Rig,
    options: &Options,
    tune: &TuneOptions,
    started: Instant,
    crew: &mut Crew,
) -> Result<(TuneResult, Option<Vec<Value>>)> {
    search_for(Purpose::OnTheWay, rig, options, tune, started, crew)
}

/// Also gives the winner's values.
pub(crate) fn search_for(
    purpose: Purpose,
    rig: &Rig,
    options: &Options,
    tune: &TuneOptions,
    started: Instant,
    crew: &mut Crew,
) -> Result<(TuneResult, Option<Vec<Value>>)> {
    if let Some(doubt) = &rig.reference.doubt {
        return Err(Error::Check(doubt.clone()));
    }
    let (problem, stations) = (&rig.problem, &mut crew.stations[..]);
    let journal = Journal::open(problem, rig.tuning_key()?, options);
    let campaign =
        campaign_for(problem, rig.reference.launch_ns, journal, options, tune, started, stations.len())?;
    campaign.resume()?;
    if let Err(error) = run_lanes(&campaign, rig, stations) {
        stations.iter_mut().for_each(|station| station.set_limits(options.limits()));
        return Err(error);
    }
    conclude(campaign, rig, tune, purpose, stations)
}

/// `launch_ns` is the reference's.
fn campaign_for<'a>(
    problem: &'a Problem,
    launch_ns: f64,
    mut journal: Journal<'a>,
    options: &'a Options,
    tune: &TuneOptions,
    started: Instant,
    lanes: usize,
) -> Result<Campaign<'a>> {
    let (job, default) = (&problem.job, problem.default_values()?);
    let domain = Arc::new(Domain::new(problem.space()?, Effort::Quick)?);
    let mut null = default.clone();
    null[job.params.len()..].fill(Value::Int(0));
    let settings = search::Settings {
        first: [&default, &null].into_iter().filter_map(|values| domain.locate(values)).collect(),
        hints: journal.hints(&domain),
        build_slots: job.build_slots(),
        budget: tune.budget.or(job.budget),
        ..tune.settings(options)
    };
    let search = Search::new(domain.clone(), settings);
    let schedule = Schedule::new(problem, launch_ns, options, started, lanes, search.strategy());
    Ok(Campaign::new(problem, options, schedule, domain, search, journal))
}

/// Holds the finals. Also gives the winner's values.
fn conclude(
    campaign: Campaign,
    rig: &Rig,
    tune: &TuneOptions,
    purpose: Purpose,
    stations: &mut [Station],
) -> Result<(TuneResult, Option<Vec<Value>>)> {
    let (job, options, domain, started) =
        (&rig.problem.job, campaign.options, campaign.domain.clone(), campaign.schedule.started);
    options.report(Event::Stage("timing the finalists"));
    let standings = finals::hold(&campaign, rig, stations);
    // The search's deadline must not end what the stations do next.
    stations.iter_mut().for_each(|station| station.set_limits(options.limits()));
    let standings = standings?;

    let (mut ledger, mut journal) = (campaign.ledger.into_inner(), campaign.journal.into_inner());
    let importance = search::what_mattered(
        domain.dimensions(),
        ledger.entries.values().map(|it| (it.ticket.point.clone(), &it.trial)),
    );
    let trials: Vec<Trial> = ledger.entries.into_values().map(|entry| entry.trial).collect();
    let clock = ledger.clock.unwrap_or(Clock::Events);
    let mut notes = rig.notes();
    notes.append(&mut ledger.notes);
    notes.extend(advice::group_dependence(rig, &trials));
    let stop = stop(&domain, trials.len(), ledger.out_of_time, options);
    let best = standings.best_values.as_ref().zip(standings.finalists.first());
    let unfinished = stop == Stop::Interrupted || purpose == Purpose::OnTheWay && stop != Stop::Complete;
    let tuned = journal.save_winner(best, &trials, unfinished)?;
    journal.save_doubts(&notes, stop)?;
    notes.append(&mut journal.notes);
    let (mut resources, mut saved) = (Vec::new(), Ok(()));
    match best {
        None if stop == Stop::Interrupted => return Err(Error::Interrupted),
        Some((values, best)) if stop != Stop::Interrupted => {
            let program = rig.program(values)?.key();
            let station = &mut stations[stations.iter().position(|it| it.holds(program)).unwrap_or(0)];
            notes.extend(advice::awkward_size(rig, station, values, best, clock));
            saved = rig.save_outputs(station, values);
            if saved.is_ok() && station.holds(program) {
                resources = rig.resources(station, values)?;
            }
        }
        _ => {}
    }
    notes.extend(tune.default_budget_note(stop, trials.len()).filter(|_| job.budget.is_none()));
    let result = TuneResult {
        device: rig.problem.device.clone(),
        job: rig.summary(),
        clock,
        best: standings.finalists.first().cloned(),
        gain_over_default: standings.gain_over_default,
        gain_over_null: standings.gain_over_null,
        tuned,
        outputs: if purpose == Purpose::Tuning { Some(outputs::record(rig)) } else { None },
        default: catalog::fallback(job).ok(),
        finalists: standings.finalists,
        importance,
        resources,
        search: SearchSummary {
            strategy: ledger.search.strategy(),
            space: domain.size().into(),
            stop,
            builds: stations.iter_mut().map(|station| std::mem::take(&mut station.builds)).sum(),
            workers: stations.len(),
            seconds: started.elapsed().as_secs_f64(),
        },
        notes,
        trials,
    };
    match saved {
        Ok(()) => Ok((result, standings.best_values)),
        Err(error) => Err(error.keeping(Outcome::Tune(result.into()))),
    }
}

fn run_lanes<'a>(campaign: &Campaign<'a>, rig: &'a Rig, stations: &mut [Station]) -> Result<()> {
    let outcomes: Vec<_> = thread::scope(|scope| {
        let lanes: Vec<_> =
            stations.iter_mut().map(|station| scope.spawn(|| Lane::run(campaign, rig, station))).collect();
        lanes
            .into_iter()
            .map(|lane| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    let lost = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    // A lane may have given its tickets back after the others had ended.
    match (lost.iter().position(Option::is_none), lost.into_iter().flatten().next()) {
        (Some(survivor), Some(_)) => Lane::run(campaign, rig, &mut stations[survivor])?.map_or(Ok(()), Err),
        (None, Some(error)) => Err(error),
        (_, None) => Ok(()),
    }
}
