//! Running a configuration once for a job, to see whether it can be shipped.

use clpace_device::Device;
use clpace_device::protocol::Failure;
use clpace_job::Job;
use clpace_results::Configuration;
use clpace_results::Fingerprint;
use clpace_space::expr::Value;

use crate::prepared::PreparedJob;
use crate::store::{CheckKey, Store, Verdict};
use crate::worker::ManagedWorker;
use crate::{Error, Event, Options, Result};

/// Checks configurations on one device, and keeps the verdicts in the store. The device starts only when
/// a verdict is missing.
pub struct ExportChecker<'a> {
    device: &'a Device,
    options: &'a Options,
    store: Option<&'a Store>,
    worker: ManagedWorker,
    /// The job that was last made ready.
    ready: Option<(Fingerprint, Result<PreparedJob>)>,
}

/// What came of trying to check a configuration.
pub enum Audit {
    Done(Verdict),
    /// The job has no right answer here, as where it names no data, or does not fit the device.
    Impossible(Error),
}

impl<'a> ExportChecker<'a> {
    pub fn new(job: &Job, device: &'a Device, options: &'a Options, store: Option<&'a Store>) -> Self {
        let worker = ManagedWorker::new(device, &job.folder, options.limits());
        Self { device, options, store, worker, ready: None }
    }

    /// Fails only where it is interrupted.
    pub fn check(&mut self, job: &Job, values: &[Value], configuration: &Configuration) -> Result<Audit> {
        let fingerprint = job.fingerprint()?;
        let key = CheckKey { fingerprint: &fingerprint, device: &self.device.info, seed: self.options.seed };
        let store = self.store.filter(|_| fingerprint.launch.is_some());
        if let Some(Ok(Some(verdict))) = store.map(|store| store.verdict(&key, configuration)) {
            return Ok(Audit::Done(verdict));
        }
        let outcome = self
            .prepared_for(job)
            .and_then(|(prepared, worker)| Ok((run(prepared, worker, values)?, prepared.kernel_names())));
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

    pub fn prepared_for(&mut self, job: &Job) -> Result<(&PreparedJob, &mut ManagedWorker)> {
        let fingerprint = job.fingerprint()?;
        // The last job's buffers go before the next one's are made.
        self.ready.take_if(|(ready, _)| *ready != fingerprint);
        let (_, prepared) = self.ready.get_or_insert_with(|| {
            self.options.report(Event::Stage("checking the winner"));
            (
                fingerprint,
                self.worker.start().and_then(|()| PreparedJob::new(job, self.options.seed, &mut self.worker)),
            )
        });
        let prepared = prepared.as_ref().map_err(Error::clone)?;
        match &prepared.reference.doubt {
            Some(doubt) => Err(Error::Check(doubt.clone())),
            None => Ok((prepared, &mut self.worker)),
        }
    }
}

fn run(prepared: &PreparedJob, worker: &mut ManagedWorker, values: &[Value]) -> Result<Verdict> {
    let candidate = match prepared.load(worker, values) {
        Err(Error::Input(error)) => return Ok(Verdict::Failed(error.message)),
        candidate => candidate?,
    };
    match prepared.check(worker, &candidate) {
        Ok(None) => Ok(Verdict::Passed),
        Ok(Some(fault)) => Ok(Verdict::Failed(fault)),
        Err(failure @ (Failure::Crashed(_) | Failure::Refused(_) | Failure::Build(_))) => {
            Ok(Verdict::Failed(failure.to_string()))
        }
        Err(failure) => Err(failure.into()),
    }
}
