//! The workers of one device. They can serve one job after another, which spares a GPU's slow start.

use std::thread;
use std::time::{Duration, Instant};

use crate::timer::{self, Clock};
use clpace_device::Device;
use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_results::JobTime;
use clpace_results::stats::Timing;
use clpace_space::expr::Value;

use super::{TuneOptions, schedule};
use crate::prepared::PreparedJob;
use crate::worker::ManagedWorker;
use crate::{Event, Options, Result};

pub struct WorkerPool {
    pub device: Device,
    /// Never empty.
    pub workers: Vec<ManagedWorker>,
}

impl WorkerPool {
    /// With as many workers as a tuning of `job` can use.
    pub fn new(device: &Device, job: &Job, options: &Options, tune: &TuneOptions) -> Self {
        let ported = job.for_backend(device.info.backend);
        let workers = schedule::useful_workers(ported.as_ref().unwrap_or(job), &device.info, tune);
        Self {
            device: device.clone(),
            workers: (0..workers)
                .map(|_| ManagedWorker::new(device, &job.folder, options.limits()))
                .collect(),
        }
    }

    /// The first worker establishes the right answer while the others start. Also gives when the device had started.
    pub fn make_ready(&mut self, job: &Job, options: &Options) -> Result<(PreparedJob, Instant)> {
        self.workers.iter_mut().for_each(|worker| worker.set_limits(options.limits()));
        let (first, others) = self.workers.split_at_mut(1);
        first[0].start()?;
        let started = Instant::now();
        options.report(Event::Stage("checking the reference"));
        let prepared = thread::scope(|scope| {
            others.iter_mut().for_each(|worker| drop(scope.spawn(|| worker.start())));
            PreparedJob::new(job, options.seed, &mut first[0])
        })?;
        Ok((self.fit_to(prepared), started))
    }

    /// Takes over a prepared job of another back end, with its data and its right answer.
    pub fn adopt(&mut self, prepared: PreparedJob, job: &Job) -> Result<PreparedJob> {
        self.workers[0].start()?;
        prepared.port(job, &mut self.workers[0]).map(|prepared| self.fit_to(prepared))
    }

    /// Times one configuration on the first worker.
    pub fn time_job(
        &mut self,
        prepared: &PreparedJob,
        values: &[Value],
        mode: TimeMode,
        time: Duration,
    ) -> Result<JobTime> {
        let worker = &mut self.workers[0];
        let candidate = prepared.load(worker, values)?;
        let launch = |count| worker.time(&candidate, prepared.setups(), count, mode);
        let samples = timer::measure(launch, Clock::Wall, time.as_nanos() as f64)?.samples;
        // Transfers lengthen the wall time, which must not be taken for a sign of broken timestamps.
        let plain = if mode == TimeMode::WithTransfers {
            timer::screen(
                |count| worker.time(&candidate, prepared.setups(), count, TimeMode::Warm),
                Clock::Events,
                None,
            )?
            .samples
        } else {
            samples.clone()
        };
        Ok(JobTime {
            configuration: prepared.problem.configuration(values, Some(&candidate.launches)),
            kernel: Timing::of(&Clock::choose(&plain).0.times(&samples)),
            total: Timing::of(&Clock::Wall.times(&samples)),
        })
    }

    fn fit_to(&mut self, prepared: PreparedJob) -> PreparedJob {
        let signature = self.workers[0].signature.clone();
        self.workers.iter_mut().for_each(|worker| worker.signature.clone_from(&signature));
        self.workers.truncate(schedule::fitting_workers(&self.device.info, prepared.buffers.device_bytes()));
        prepared
    }
}

/// A GPU's worker takes a moment to die, so they do it together.
impl Drop for WorkerPool {
    fn drop(&mut self) {
        thread::scope(|scope| self.workers.drain(..).for_each(|worker| drop(scope.spawn(|| drop(worker)))));
    }
}
