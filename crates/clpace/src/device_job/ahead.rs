//! Builds that a GPU's workers make before they are asked for, in time that they would spend waiting.
//! A CPU's cores are its device, so there nothing is built ahead.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use clpace_job::Job;
use clpace_results::device::{Backend, DeviceInfo};
use clpace_search::{DEFAULT_BUDGET, Strategy};
use clpace_space::expr::Value;
use clpace_space::{Domain, Effort};

use crate::inspection::{self, Target};
use crate::prepared::PreparedJob;
use crate::trials::{self, JobWorker, SharedSearch, TuneOptions};
use crate::worker::{Candidate, ManagedWorker, ProgramSource};
use crate::{Options, Result};

/// The reference's tests take about as long as this many builds.
const FIRST_BUILDS: usize = 2;
/// With fewer workers, the trials would miss one more than the fault check gains from it.
const LEAST_WORKERS_TO_SPARE_ONE: usize = 6;
const POLL: Duration = Duration::from_millis(10);

fn has_idle_cores(device: &DeviceInfo) -> bool {
    !device.is_cpu() && device.backend == Backend::OpenCl
}

/// Whether the last of `workers` runs no trials, and prepares the winner's fault check instead.
pub fn spares_inspector(job: &Job, device: &DeviceInfo, workers: usize) -> bool {
    has_idle_cores(device) && !job.allows_faults && workers >= LEAST_WORKERS_TO_SPARE_ONE
}

/// For each worker after the lead, what it builds while the reference is tested. Only a search of everything
/// is sure to need a program. They come from the end of the space: large values tend to build longest, and a
/// long build that starts last keeps all the others waiting.
pub fn first_builds<'a>(
    job: &'a Job,
    device: &DeviceInfo,
    options: &Options,
    tune: &TuneOptions,
    workers: usize,
) -> Result<Vec<Vec<ProgramSource<'a>>>> {
    let builders = workers - 1 - usize::from(spares_inspector(job, device, workers));
    let may_try_all = options.time.is_none() && tune.strategy.is_none_or(|it| it == Strategy::Exhaustive);
    if builders == 0 || !has_idle_cores(device) || !may_try_all || job.has_open_local() {
        return Ok(Vec::new());
    }
    let budget = tune.budget.or(job.budget).unwrap_or(DEFAULT_BUDGET);
    let domain = Domain::new(job.parameter_space(true), Effort::Quick)?;
    if domain.exact_size().is_none_or(|size| size > budget as u128) {
        return Ok(Vec::new());
    }
    let mut seen = HashSet::from([ProgramSource::of_job(job, &job.default_values()?)?.key()]);
    let points = domain.list(budget).into_iter().rev();
    let programs = points.filter_map(|point| ProgramSource::of_job(job, &domain.values(&point)).ok());
    let mut shares = vec![Vec::new(); builders];
    for (nth, program) in
        programs.filter(|it| seen.insert(it.key())).take(FIRST_BUILDS * builders).enumerate()
    {
        shares[nth % builders].push(program);
    }
    Ok(shares)
}

/// Runs the trials on all workers but the last, which builds the instrumented copy of each new leader.
pub fn run_beside_inspector(
    shared: &SharedSearch,
    prepared: &PreparedJob,
    workers: &mut [ManagedWorker],
) -> Result<()> {
    let (inspector, others) = workers.split_last_mut().expect("a pool has at least one worker");
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        // If it fails, the fault check makes its own build as it does without an inspector.
        let follower = scope.spawn(|| drop(follow_leaders(shared, prepared, inspector, &is_over)));
        let tried = trials::run(shared, &mut JobWorker::all(prepared, others));
        is_over.store(true, Relaxed);
        follower.thread().unpark();
        tried
    })
}

fn follow_leaders(
    shared: &SharedSearch,
    prepared: &PreparedJob,
    inspector: &mut ManagedWorker,
    is_over: &AtomicBool,
) -> Result<()> {
    let permit = shared.device_lock.share();
    inspector.prepare(prepared.setups())?;
    drop(permit);
    let mut followed = None;
    loop {
        // Read first, so that the last leader is still seen.
        let is_last_look = is_over.load(Relaxed);
        if let Some(leader) = shared.leader()
            && followed.as_ref() != Some(&leader)
            && !inspector.is_building()
            && inspector.is_open()
        {
            build_instrumented(prepared.with_types_of(&leader), &leader, inspector)?;
            followed = Some(leader);
        }
        if is_last_look {
            return Ok(());
        }
        thread::park_timeout(POLL);
    }
}

fn build_instrumented(prepared: &PreparedJob, values: &[Value], inspector: &mut ManagedWorker) -> Result<()> {
    let problem = &prepared.problem;
    let kernels: Vec<_> = problem.steps.iter().map(|step| step.kernel.clone()).collect();
    let candidate =
        &Candidate { program: prepared.program(values)?, launches: problem.launches(values, &kernels)? };
    for program in
        inspection::fault_programs(Target { problem, setups: prepared.setups(), candidate }, inspector)?
    {
        inspector.build_ahead(&program);
    }
    Ok(())
}
