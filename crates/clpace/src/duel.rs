//! Two configurations that are timed against each other, on one device or two.

use std::time::Duration;

use crate::timer::race::{self, Record};
use crate::timer::{self, Clock};
use clpace_device::protocol::TimeMode;
use clpace_results::Note;
use clpace_results::stats::Interval;
use clpace_space::expr::Value;

use crate::rig::Rig;
use crate::station::{Candidate, Station};
use crate::{Error, Result};

pub struct Side<'a> {
    pub rig: &'a Rig,
    pub values: &'a [Value],
}

pub struct Duel<'a> {
    pub candidates: [Candidate<'a>; 2],
    /// The rigs whose buffers each side runs on, and the station that it runs at.
    hosts: [(&'a Rig, usize); 2],
    stations: Vec<&'a mut Station>,
    /// For kernel times.
    pub clock: Clock,
}

impl<'a> Duel<'a> {
    /// Sides with equal data on one device share one worker and one set of buffers, so that neither is
    /// favoured by where its memory lies. A wrong output is an error.
    pub fn new(sides: [Side<'a>; 2], stations: [&'a mut Station; 2], notes: &mut Vec<Note>) -> Result<Self> {
        let (mut stations, [first, second]) = (Vec::from(stations), &sides);
        let hosts = [
            (first.rig, 0),
            if first.rig.is_interchangeable_with(second.rig) { (first.rig, 0) } else { (second.rig, 1) },
        ];
        let mut clock = Clock::Events;
        let mut ready = |index: usize| {
            let (Side { rig, values }, (host, station)) = (&sides[index], hosts[index]);
            if rig.has_outside_answer() {
                rig.fault_of(stations[index], values)?.map_or(Ok(()), |fault| {
                    Err(Error::Check(format!("the output of {} is wrong: {fault}", rig.problem.job.place)))
                })?;
            }
            let candidate = rig.load(stations[station], values)?;
            let launch = |count| stations[station].time(&candidate, host.setups(), count, TimeMode::Warm);
            if crate::bench::choose_clock(&timer::screen(launch, Clock::Events, None)?.samples, notes)
                == Clock::Wall
            {
                clock = Clock::Wall;
            }
            Ok::<_, Error>(candidate)
        };
        let candidates = [ready(0)?, ready(1)?];
        Ok(Self { candidates, hosts, stations, clock })
    }

    pub fn shares_buffers(&self) -> bool {
        self.hosts[1].1 == 0
    }

    /// `decided` is given the second side's time over the first's.
    pub fn hold(
        &mut self,
        mode: TimeMode,
        time: Duration,
        decided: impl Fn(Interval) -> bool,
    ) -> Result<[Record; 2]> {
        let clock = if mode == TimeMode::WithTransfers { Clock::Wall } else { self.clock };
        // The first transfers allocate their host memory.
        for (candidate, (host, station)) in
            self.candidates.iter().zip(self.hosts).filter(|_| mode == TimeMode::WithTransfers)
        {
            self.stations[station].time(candidate, host.setups(), 1, mode)?;
        }
        Ok(race::duel(clock, time.as_nanos() as f64, decided, |side, count| {
            let (host, station) = self.hosts[side];
            self.stations[station].time(&self.candidates[side], host.setups(), count, mode)
        })?)
    }
}
