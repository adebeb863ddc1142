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
use crate::rig::Rig;
use crate::station::Station;
use crate::{Event, Options, Result};

pub struct Crew {
    pub device: Device,
    /// Never empty.
    pub stations: Vec<Station>,
}

impl Crew {
    /// With as many workers as a tuning of `job` can use.
    pub fn new(device: &Device, job: &Job, options: &Options, tune: &TuneOptions) -> Self {
        let ported = job.for_backend(device.info.backend);
        let lanes = schedule::useful_lanes(ported.as_ref().unwrap_or(job), &device.info, tune);
        Self {
            device: device.clone(),
            stations: (0..lanes).map(|_| Station::new(device, &job.folder, options.limits())).collect(),
        }
    }

    /// The first station establishes the right answer while the others start. Also gives when the device had started.
    pub fn make_ready(&mut self, job: &Job, options: &Options) -> Result<(Rig, Instant)> {
        self.stations.iter_mut().for_each(|station| station.set_limits(options.limits()));
        let (first, others) = self.stations.split_at_mut(1);
        first[0].start()?;
        let started = Instant::now();
        options.report(Event::Stage("checking the reference"));
        let rig = thread::scope(|scope| {
            others.iter_mut().for_each(|station| drop(scope.spawn(|| station.start())));
            Rig::new(job, options.seed, &mut first[0])
        })?;
        Ok((self.fit_to(rig), started))
    }

    /// Takes over a rig of another back end, with its data and its right answer.
    pub fn adopt(&mut self, rig: Rig, job: &Job) -> Result<Rig> {
        self.stations[0].start()?;
        rig.port(job, &mut self.stations[0]).map(|rig| self.fit_to(rig))
    }

    /// Times one configuration on the first station.
    pub fn time_job(
        &mut self,
        rig: &Rig,
        values: &[Value],
        mode: TimeMode,
        time: Duration,
    ) -> Result<JobTime> {
        let station = &mut self.stations[0];
        let candidate = rig.load(station, values)?;
        let launch = |count| station.time(&candidate, rig.setups(), count, mode);
        let samples = timer::measure(launch, Clock::Wall, time.as_nanos() as f64)?.samples;
        // Transfers lengthen the wall time, which must not be taken for a sign of broken timestamps.
        let plain = if mode == TimeMode::WithTransfers {
            timer::screen(
                |count| station.time(&candidate, rig.setups(), count, TimeMode::Warm),
                Clock::Events,
                None,
            )?
            .samples
        } else {
            samples.clone()
        };
        Ok(JobTime {
            configuration: rig.problem.configuration(values, Some(&candidate.launches)),
            kernel: Timing::of(&Clock::choose(&plain).0.times(&samples)),
            total: Timing::of(&Clock::Wall.times(&samples)),
        })
    }

    fn fit_to(&mut self, rig: Rig) -> Rig {
        let signature = self.stations[0].signature.clone();
        self.stations.iter_mut().for_each(|station| station.signature.clone_from(&signature));
        self.stations.truncate(schedule::fitting_lanes(&self.device.info, rig.buffers.device_bytes()));
        rig
    }
}

/// A GPU's worker takes a moment to die, so they do it together.
impl Drop for Crew {
    fn drop(&mut self) {
        thread::scope(|scope| {
            self.stations.drain(..).for_each(|station| drop(scope.spawn(|| drop(station))))
        });
    }
}
