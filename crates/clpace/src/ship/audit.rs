//! Running a configuration once for a job, to see whether it can be shipped.

use clpace_device::Device;
use clpace_device::protocol::Failure;
use clpace_job::Job;
use clpace_results::Configuration;
use clpace_results::Fingerprint;
use clpace_space::expr::Value;

use crate::rig::Rig;
use crate::station::Station;
use crate::store::{CheckKey, Store, Verdict};
use crate::{Error, Event, Options, Result};

/// Checks configurations on one device, and keeps the verdicts in the store. The device starts only when
/// a verdict is missing.
pub struct Auditor<'a> {
    device: &'a Device,
    options: &'a Options,
    store: Option<&'a Store>,
    station: Station,
    /// The job that was last made ready.
    ready: Option<(Fingerprint, Result<Rig>)>,
}

/// What came of trying to check a configuration.
pub enum Audit {
    Done(Verdict),
    /// The job has no right answer here, as where it names no data, or does not fit the device.
    Impossible(Error),
}

impl<'a> Auditor<'a> {
    pub fn new(job: &Job, device: &'a Device, options: &'a Options, store: Option<&'a Store>) -> Self {
        let station = Station::new(device, &job.folder, options.limits());
        Self { device, options, store, station, ready: None }
    }

    /// Fails only where it is interrupted.
    pub fn check(&mut self, job: &Job, values: &[Value], configuration: &Configuration) -> Result<Audit> {
        let fingerprint = job.fingerprint()?;
        let key = CheckKey { fingerprint: &fingerprint, device: &self.device.info, seed: self.options.seed };
        let store = self.store.filter(|_| fingerprint.launch.is_some());
        if let Some(Ok(Some(verdict))) = store.map(|store| store.verdict(&key, configuration)) {
            return Ok(Audit::Done(verdict));
        }
        let outcome =
            self.rig_for(job).and_then(|(rig, station)| Ok((run(rig, station, values)?, rig.kernel_names())));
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

    pub fn rig_for(&mut self, job: &Job) -> Result<(&Rig, &mut Station)> {
        let fingerprint = job.fingerprint()?;
        // The last job's buffers go before the next one's are made.
        self.ready.take_if(|(ready, _)| *ready != fingerprint);
        let (_, rig) = self.ready.get_or_insert_with(|| {
            self.options.report(Event::Stage("checking the winner"));
            (
                fingerprint,
                self.station.start().and_then(|()| Rig::new(job, self.options.seed, &mut self.station)),
            )
        });
        let rig = rig.as_ref().map_err(Error::clone)?;
        match &rig.reference.doubt {
            Some(doubt) => Err(Error::Check(doubt.clone())),
            None => Ok((rig, &mut self.station)),
        }
    }
}

fn run(rig: &Rig, station: &mut Station, values: &[Value]) -> Result<Verdict> {
    let candidate = match rig.load(station, values) {
        Err(Error::Input(error)) => return Ok(Verdict::Failed(error.message)),
        candidate => candidate?,
    };
    match rig.check(station, &candidate) {
        Ok(None) => Ok(Verdict::Passed),
        Ok(Some(fault)) => Ok(Verdict::Failed(fault)),
        Err(failure @ (Failure::Crashed(_) | Failure::Refused(_) | Failure::Build(_))) => {
            Ok(Verdict::Failed(failure.to_string()))
        }
        Err(failure) => Err(failure.into()),
    }
}
