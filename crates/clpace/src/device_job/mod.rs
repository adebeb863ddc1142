//! A job on a device. Every command that checks, times or searches goes through [`DeviceJob`].
//!
//! A command makes a [`WorkerPool`] for a device, and from it a `DeviceJob` for each job in turn.
//! [`PairedTiming`] times two of them against each other.

mod advice;
mod ahead;
mod audit;
mod contest;
pub mod faults;
mod paired;
mod pool;
mod search;
#[cfg(test)]
mod tests;

use std::thread;
use std::time::{Duration, Instant};

use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_results::JobTime;
use clpace_results::stats::Timing;
use clpace_space::expr::Value;

use crate::prepared::PreparedJob;
use crate::timer::{self, Clock};
use crate::trials::{TuneOptions, fitting_workers};
use crate::worker::{ManagedWorker, ProgramSource};
use crate::{Event, Options, Result};
pub use paired::{PairedTiming, Side};
pub use pool::{WorkerPool, Workers};
pub use search::Purpose;

const CHECKING_REFERENCE: &str = "checking the reference";

/// A job with its data, its right answer and its workers. Dropping it gives the workers back to their pool.
///
/// A configuration is given as its values: the parameters', and then the open local sizes.
pub struct DeviceJob {
    prepared: PreparedJob,
    workers: Workers,
    options: Options,
    /// `options.time` counts from here.
    started: Instant,
}

impl DeviceJob {
    /// Starts the workers and establishes the right answer.
    pub fn new(pool: &WorkerPool, job: &Job, options: &Options) -> Result<Self> {
        Self::announced(CHECKING_REFERENCE, pool, job, options)
    }

    /// Like `new`, but the other workers start only when they are needed.
    pub fn on_one_worker(pool: &WorkerPool, job: &Job, options: &Options) -> Result<Self> {
        let mut workers = pool.take();
        let prepared = PreparedJob::new(job, options.seed, workers.lead())?;
        Ok(Self::assemble(prepared, workers, options, Instant::now()))
    }

    /// Like `new`, with the `stage` that is reported once the device has started.
    pub fn announced(stage: &str, pool: &WorkerPool, job: &Job, options: &Options) -> Result<Self> {
        Self::start(stage, pool.take(), job, options, &[])
    }

    /// Like `new`, for this search. Its first builds are made while the reference is tested.
    pub fn for_tuning(pool: &WorkerPool, job: &Job, options: &Options, tune: &TuneOptions) -> Result<Self> {
        let (workers, device) = (pool.take(), &pool.device.info);
        let on_device = job.on_device(device)?;
        let builds = ahead::first_builds(&on_device, device, options, tune, workers.len())?;
        Self::start(CHECKING_REFERENCE, workers, job, options, &builds)
    }

    /// `builds` has a list for each of the first workers after the lead.
    fn start(
        stage: &str,
        mut workers: Workers,
        job: &Job,
        options: &Options,
        builds: &[Vec<ProgramSource>],
    ) -> Result<Self> {
        workers.set_limits(&options.limits());
        let (lead, rest) = workers.lead_and_rest();
        // Most of the wait for a GPU's context is shared by all that are made at once.
        if lead.device().info.is_cpu() {
            lead.start()?;
        }
        let (started, prepared) = thread::scope(|scope| -> Result<_> {
            for (nth, worker) in rest.iter_mut().enumerate() {
                scope.spawn(move || {
                    // One that fails here is tried again when it is needed.
                    let _ = worker.start();
                    builds.get(nth).into_iter().flatten().for_each(|program| worker.build_ahead(program));
                });
            }
            lead.start()?;
            options.report(Event::Stage(stage));
            Ok((Instant::now(), PreparedJob::new(job, options.seed, lead)?))
        })?;
        Ok(Self::assemble(prepared, workers, options, started))
    }

    /// Runs `job` on the pool's back end, with the data and the right answer from another.
    pub fn ported(pool: &WorkerPool, prepared: PreparedJob, job: &Job, options: &Options) -> Result<Self> {
        let mut workers = pool.take();
        workers.lead().start()?;
        let prepared = prepared.port(job, workers.lead())?;
        Ok(Self::assemble(prepared, workers, options, Instant::now()))
    }

    fn assemble(prepared: PreparedJob, mut workers: Workers, options: &Options, started: Instant) -> Self {
        workers.keep_at_most(fitting_workers(&prepared.problem.device, prepared.buffers.device_bytes()));
        let (lead, rest) = workers.lead_and_rest();
        for worker in rest {
            worker.signature.clone_from(&lead.signature);
        }
        Self { prepared, workers, options: options.clone(), started }
    }

    pub fn prepared(&self) -> &PreparedJob {
        &self.prepared
    }

    /// Keeps the data and the right answer, and frees the workers for another job.
    pub fn into_prepared(self) -> PreparedJob {
        self.prepared
    }

    /// For launches that `check` and `time` do not cover, such as those on other data.
    pub fn with_worker(&mut self) -> (&PreparedJob, &mut ManagedWorker) {
        (&self.prepared, self.workers.lead())
    }

    /// For a command that shares work of its own among all the workers.
    pub fn with_workers(&mut self) -> (&PreparedJob, &mut Workers) {
        (&self.prepared, &mut self.workers)
    }

    pub fn default_values(&self) -> Vec<Value> {
        self.prepared.default.clone()
    }

    /// The time since the device had started, or since `restart_clock`.
    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Gives the next search all of `options.time`, whatever has been spent so far.
    pub fn restart_clock(&mut self) {
        self.started = Instant::now();
    }

    /// Launches a configuration once, and says what is wrong with its output, if anything.
    pub fn check(&mut self, values: &[Value]) -> Result<Option<String>> {
        self.prepared.fault_of(self.workers.lead(), values)
    }

    /// Times a configuration for up to `time`. It does not check the output.
    pub fn time(&mut self, values: &[Value], mode: TimeMode, time: Duration) -> Result<JobTime> {
        let (prepared, worker) = self.with_worker();
        let candidate = prepared.load(worker, values)?;
        let mut launch = |count, mode| worker.time(&candidate, prepared.setups(), count, mode);
        let samples =
            timer::measure(|count| launch(count, mode), Clock::Wall, time.as_nanos() as f64)?.samples;
        // Transfers lengthen the wall time, which must not be taken for a sign of broken timestamps.
        let (clock, _) = if mode == TimeMode::WithTransfers {
            Clock::choose(&timer::screen(|count| launch(count, TimeMode::Warm), Clock::Events, None)?.samples)
        } else {
            Clock::choose(&samples)
        };
        Ok(JobTime {
            configuration: prepared.problem.configuration(values, Some(&candidate.launches)),
            kernel: Timing::of(&clock.times(&samples)),
            total: Timing::of(&Clock::Wall.times(&samples)),
        })
    }

    /// Ends the workers that only a search needs.
    pub fn end_spare_workers(&mut self) {
        self.workers.keep_at_most(1);
    }

    /// Frees the buffers of the workers that only a search needs, but keeps them running for the next job.
    pub fn free_spare_buffers(&mut self) {
        for worker in self.workers.lead_and_rest().1 {
            if worker.is_open() {
                // A worker that dies here is replaced at its next use.
                let _ = worker.prepare(&[]);
            }
        }
    }
}
