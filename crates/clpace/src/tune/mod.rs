//! Searching a job's configurations for the fastest one that is right.

mod advice;
mod cluster;
mod cluster_worker;
mod device_lock;
mod finals;
mod options;
mod pool;
mod schedule;
mod shared;
mod storage;
mod trials;

use std::sync::Arc;
use std::thread;
use std::time::Instant;

use crate::timer::Clock;
use clpace_job::Job;
use clpace_job::catalog;
use clpace_results::units;
use clpace_results::{Outcome, SearchSummary, SizeTunings, SpaceCount, Stop, Trial, TuneResult};
use clpace_search::{self as search, Search};
use clpace_space::expr::Value;
use clpace_space::{Domain, Effort};

use crate::prepared::PreparedJob;
use crate::worker::ManagedWorker;
use crate::{Error, Event, Options, Result, devices, outputs};
use clpace_job::problem::Problem;
pub use cluster::{Transport, like_devices, tune_on_cluster};
pub use cluster_worker::ClusterWorker;
pub use options::TuneOptions;
pub(crate) use pool::WorkerPool;
use schedule::Schedule;
use shared::SharedSearch;
use storage::TuningStorage;
use trials::TrialLoop;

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
    let (mut results, mut first_error, mut pool) = (SizeTunings::default(), None, None);
    for (job, checked) in jobs.iter().zip(checks) {
        let tuning = checked.and_then(|()| {
            let pool = pool.get_or_insert_with(|| WorkerPool::new(&device, job, &each, tune));
            let (prepared, started) = pool.make_ready(job, &each)?;
            Ok(match search_for(Purpose::Tuning, &prepared, &each, tune, started, pool) {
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
    prepared: &PreparedJob,
    options: &Options,
    tune: &TuneOptions,
    started: Instant,
    pool: &mut WorkerPool,
) -> Result<(TuneResult, Option<Vec<Value>>)> {
    search_for(Purpose::OnTheWay, prepared, options, tune, started, pool)
}

/// Also gives the winner's values.
pub(crate) fn search_for(
    purpose: Purpose,
    prepared: &PreparedJob,
    options: &Options,
    tune: &TuneOptions,
    started: Instant,
    pool: &mut WorkerPool,
) -> Result<(TuneResult, Option<Vec<Value>>)> {
    if let Some(doubt) = &prepared.reference.doubt {
        return Err(Error::Check(doubt.clone()));
    }
    let (problem, workers) = (&prepared.problem, &mut pool.workers[..]);
    let storage = TuningStorage::open(problem, prepared.tuning_key()?, options);
    let shared =
        plan_search(problem, prepared.reference.launch_ns, storage, options, tune, started, workers.len())?;
    shared.resume()?;
    if let Err(error) = run_trials(&shared, prepared, workers) {
        workers.iter_mut().for_each(|worker| worker.set_limits(options.limits()));
        return Err(error);
    }
    conclude(shared, prepared, tune, purpose, workers)
}

/// `launch_ns` is the reference's.
fn plan_search<'a>(
    problem: &'a Problem,
    launch_ns: f64,
    mut storage: TuningStorage<'a>,
    options: &'a Options,
    tune: &TuneOptions,
    started: Instant,
    threads: usize,
) -> Result<SharedSearch<'a>> {
    let (job, default) = (&problem.job, problem.default_values()?);
    let domain = Arc::new(Domain::new(problem.space()?, Effort::Quick)?);
    let mut null = default.clone();
    null[job.params.len()..].fill(Value::Int(0));
    let settings = search::Settings {
        first: [&default, &null].into_iter().filter_map(|values| domain.locate(values)).collect(),
        hints: storage.hints(&domain),
        build_slots: job.build_slots(),
        budget: tune.budget.or(job.budget),
        ..tune.settings(options)
    };
    let search = Search::new(domain.clone(), settings);
    let schedule = Schedule::new(problem, launch_ns, options, started, threads, search.strategy());
    Ok(SharedSearch::new(problem, options, schedule, domain, search, storage))
}

/// Holds the finals. Also gives the winner's values.
fn conclude(
    shared: SharedSearch,
    prepared: &PreparedJob,
    tune: &TuneOptions,
    purpose: Purpose,
    workers: &mut [ManagedWorker],
) -> Result<(TuneResult, Option<Vec<Value>>)> {
    let (job, options, domain, started) =
        (&prepared.problem.job, shared.options, shared.domain.clone(), shared.schedule.started);
    options.report(Event::Stage("timing the finalists"));
    let standings = finals::hold(&shared, prepared, workers);
    // The search's deadline must not end what the workers do next.
    workers.iter_mut().for_each(|worker| worker.set_limits(options.limits()));
    let standings = standings?;

    let (mut progress, mut storage) = (shared.progress.into_inner(), shared.storage.into_inner());
    let importance = search::what_mattered(
        domain.dimensions(),
        progress.entries.values().map(|it| (it.assignment.point.clone(), &it.trial)),
    );
    let trials: Vec<Trial> = progress.entries.into_values().map(|entry| entry.trial).collect();
    let clock = progress.clock.unwrap_or(Clock::Events);
    let mut notes = prepared.notes();
    notes.append(&mut progress.notes);
    notes.extend(advice::group_dependence(prepared, &trials));
    let stop = stop(&domain, trials.len(), progress.out_of_time, options);
    let best = standings.best_values.as_ref().zip(standings.finalists.first());
    let unfinished = stop == Stop::Interrupted || purpose == Purpose::OnTheWay && stop != Stop::Complete;
    let tuned = storage.save_winner(best, &trials, unfinished)?;
    storage.save_doubts(&notes, stop)?;
    notes.append(&mut storage.notes);
    let (mut resources, mut saved) = (Vec::new(), Ok(()));
    match best {
        None if stop == Stop::Interrupted => return Err(Error::Interrupted),
        Some((values, best)) if stop != Stop::Interrupted => {
            let program = prepared.program(values)?.key();
            let worker = &mut workers[workers.iter().position(|it| it.holds(program)).unwrap_or(0)];
            notes.extend(advice::awkward_size(prepared, worker, values, best, clock));
            saved = prepared.save_outputs(worker, values);
            if saved.is_ok() && worker.holds(program) {
                resources = prepared.resources(worker, values)?;
            }
        }
        _ => {}
    }
    notes.extend(tune.default_budget_note(stop, trials.len()).filter(|_| job.budget.is_none()));
    let result = TuneResult {
        device: prepared.problem.device.clone(),
        job: prepared.summary(),
        clock,
        best: standings.finalists.first().cloned(),
        gain_over_default: standings.gain_over_default,
        gain_over_null: standings.gain_over_null,
        tuned,
        outputs: if purpose == Purpose::Tuning { Some(outputs::record(prepared)) } else { None },
        default: catalog::fallback(job).ok(),
        finalists: standings.finalists,
        importance,
        resources,
        search: SearchSummary {
            strategy: progress.search.strategy(),
            space: domain.size().into(),
            stop,
            builds: workers.iter_mut().map(|worker| std::mem::take(&mut worker.builds)).sum(),
            workers: workers.len(),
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

fn run_trials<'a>(
    shared: &SharedSearch<'a>,
    prepared: &'a PreparedJob,
    workers: &mut [ManagedWorker],
) -> Result<()> {
    let outcomes: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = workers
            .iter_mut()
            .map(|worker| scope.spawn(|| TrialLoop::run(shared, prepared, worker)))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    let lost = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
    // A worker may have given its assignments back after the others had ended.
    match (lost.iter().position(Option::is_none), lost.into_iter().flatten().next()) {
        (Some(survivor), Some(_)) => {
            TrialLoop::run(shared, prepared, &mut workers[survivor])?.map_or(Ok(()), Err)
        }
        (None, Some(error)) => Err(error),
        (_, None) => Ok(()),
    }
}
