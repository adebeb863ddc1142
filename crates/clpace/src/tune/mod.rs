//! Searching a job's configurations for the fastest one that is right.

mod cluster;
mod cluster_worker;
mod messages;

use clpace_base::error::InputError;
use clpace_job::Job;
use clpace_results::{Outcome, SizeTunings, SpaceCount, units};
use clpace_space::{Domain, Effort};

use crate::device_job::{DeviceJob, Purpose, WorkerPool};
use crate::{Error, Options, Result, TuneOptions, devices};
pub use cluster::{Transport, like_devices, tune_on_cluster};
pub use cluster_worker::ClusterWorker;

/// The number of configurations. It needs no device, so it leaves out the local sizes that one would add.
pub fn count(job: &Job) -> Result<SpaceCount> {
    let size = Domain::new(job.parameter_space(true), Effort::Thorough)?.size();
    Ok(SpaceCount { without_local_sizes: job.has_open_local(), ..size.into() })
}

/// Searches for the fastest right configuration, or the best by other objectives. Failed trials are part of the result. Where all fail, it
/// has no `best`.
pub fn tune(job: &Job, options: &Options, tune: &TuneOptions) -> Result<clpace_results::TuneResult> {
    let (mut all, unsaved) = tune_each(std::slice::from_ref(job), options, tune)?;
    let result = all.tunings.pop().expect("a job that did not fail has a result");
    Error::unless_unsaved(result, unsaved, |result| Outcome::Tune(result.into()))
}

/// Tunes one job at several sizes, each starting from the winners before it. They share the time, and each
/// has the whole budget. A size that fails is named, and the others go on.
pub fn tune_sizes(jobs: &[Job], options: &Options, tune: &TuneOptions) -> Result<SizeTunings> {
    let (all, unsaved) = tune_each(jobs, options, tune)?;
    Error::unless_unsaved(all, unsaved, Outcome::TuneSizes)
}

/// The faults that show without a device.
fn check_tunable(job: &Job, tune: &TuneOptions) -> Result<()> {
    job.objectives(&tune.objectives)?;
    job.check_runnable()?;
    job.check_set_sizes_are_used(None)?;
    job.settings()?;
    if !job.filters.is_empty() {
        Domain::new(job.parameter_space(true), Effort::Quick)?;
    }
    Ok(())
}

/// Fails only if every job does. Also says why a winner's outputs could not be saved.
fn tune_each(
    jobs: &[Job],
    options: &Options,
    tune: &TuneOptions,
) -> Result<(SizeTunings, Option<InputError>)> {
    let checks: Vec<Result<()>> = jobs.iter().map(|job| check_tunable(job, tune)).collect();
    if let Some(Err(first)) = checks.first()
        && checks.iter().all(Result::is_err)
    {
        return Err(first.clone());
    }
    let (device, notes) = devices::choose(options)?;
    let each = options.with_time_divided(jobs.len());
    let (mut results, mut first_error, mut unsaved, mut pool) = (SizeTunings::default(), None, None, None);
    for (job, checked) in jobs.iter().zip(checks) {
        let found = checked.and_then(|()| {
            let pool = pool.get_or_insert_with(|| WorkerPool::for_search(&device, job, &each, tune));
            DeviceJob::for_tuning(pool, job, &each, tune)?.search_for(Purpose::Tuning, tune)
        });
        match found {
            Ok(mut found) => {
                found.result.notes.splice(..0, notes.iter().cloned());
                results.tunings.push(found.result);
                unsaved = found.unsaved.or(unsaved);
            }
            Err(error) => {
                let sizes = units::sizes(&job.size_vector().unwrap_or_default());
                results.failures.push(format!("at {sizes}: {error}"));
                first_error.get_or_insert(error);
            }
        }
        if options.cancel.is_requested() {
            break;
        }
    }
    if let Some(pool) = pool {
        pool.end_in_background();
    }
    match first_error {
        Some(error) if results.tunings.is_empty() => Err(error),
        _ => Ok((results, unsaved)),
    }
}
