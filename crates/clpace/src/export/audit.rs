//! Running a configuration once for a job, to see whether it can be shipped.

use clpace_device::Device;
use clpace_device::protocol::Failure;
use clpace_job::Job;
use clpace_results::Configuration;
use clpace_results::Fingerprint;
use clpace_space::expr::Value;

use crate::device_job::{DeviceJob, WorkerPool};
use crate::store::{CheckKey, Store, Verdict};

use crate::{Error, Options, Result};

/// Checks configurations on one device, and keeps the verdicts in the store. The device starts only when
/// a verdict is missing.
pub struct ExportChecker<'a> {
    device: &'a Device,
    options: &'a Options,
    store: Option<&'a Store>,
    pool: WorkerPool,
    /// The job that was last made ready.
    ready: Option<(Fingerprint, Result<DeviceJob>)>,
}

/// What came of trying to check a configuration.
pub enum Audit {
    Done(Verdict),
    /// The job has no right answer here, as where it names no data, or does not fit the device.
    Impossible(Error),
}

impl<'a> ExportChecker<'a> {
    pub fn new(job: &Job, device: &'a Device, options: &'a Options, store: Option<&'a Store>) -> Self {
        let pool = WorkerPool::single(device, &job.folder, options);
        Self { device, options, store, pool, ready: None }
    }

    /// Fails only where it is interrupted.
    pub fn check(&mut self, job: &Job, values: &[Value], configuration: &Configuration) -> Result<Audit> {
        let fingerprint = job.fingerprint()?;
        let key = CheckKey { fingerprint: &fingerprint, device: &self.device.info, seed: self.options.seed };
        // A header that clpace cannot see may have changed since a verdict was stored.
        let store = if fingerprint.launch.is_some() { self.store } else { None };
        if let Some(store) = store
            && let Ok(Some(verdict)) = store.verdict(&key, configuration)
        {
            return Ok(Audit::Done(verdict));
        }
        let outcome =
            self.on_device(job).and_then(|job| Ok((run(job, values)?, job.prepared().kernel_names())));
        match outcome {
            Ok((verdict, kernels)) => {
                // A store that cannot be written costs only the same run next time.
                let _ = store.map(|store| store.save_verdict(&key, &kernels, configuration, &verdict));
                Ok(Audit::Done(verdict))
            }
            Err(Error::Interrupted) => Err(Error::Interrupted),
            Err(error) => Ok(Audit::Impossible(error)),
        }
    }

    pub fn on_device(&mut self, job: &Job) -> Result<&mut DeviceJob> {
        let fingerprint = job.fingerprint()?;
        // The last job's buffers go before the next one's are made.
        self.ready.take_if(|(ready, _)| *ready != fingerprint);
        let open =
            || (fingerprint, DeviceJob::announced("checking the winner", &self.pool, job, self.options));
        let job = self.ready.get_or_insert_with(open).1.as_mut().map_err(|error| error.clone())?;
        job.prepared().require_dependable()?;
        Ok(job)
    }
}

fn run(job: &mut DeviceJob, values: &[Value]) -> Result<Verdict> {
    let (prepared, worker) = job.with_worker();
    let candidate = match prepared.load(worker, values) {
        Err(Error::Input(error)) => return Ok(Verdict::Failed(error.message)),
        candidate => candidate?,
    };
    match prepared.check(worker, &candidate) {
        Ok(None) => Ok(Verdict::Passed),
        Ok(Some(fault)) => Ok(Verdict::Failed(fault)),
        Err(
            failure @ (Failure::Crashed(_) | Failure::Reset(_) | Failure::Refused(_) | Failure::Build(_)),
        ) => Ok(Verdict::Failed(failure.to_string())),
        Err(failure) => Err(failure.into()),
    }
}
