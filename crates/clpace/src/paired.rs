//! Two configurations that are timed against each other, on one device or two.

use std::time::Duration;

use crate::timer::race::{self, Record};
use crate::timer::{self, Clock};
use clpace_device::protocol::TimeMode;
use clpace_results::Note;
use clpace_results::stats::Interval;
use clpace_space::expr::Value;

use crate::prepared::PreparedJob;
use crate::worker::{Candidate, ManagedWorker};
use crate::{Error, Result};

pub struct Side<'a> {
    pub prepared: &'a PreparedJob,
    pub values: &'a [Value],
}

pub struct PairedTiming<'a> {
    pub candidates: [Candidate<'a>; 2],
    /// The prepared jobs whose buffers each side runs on, and the worker that it runs at.
    hosts: [(&'a PreparedJob, usize); 2],
    workers: Vec<&'a mut ManagedWorker>,
    /// For kernel times.
    pub clock: Clock,
}

impl<'a> PairedTiming<'a> {
    /// Sides with equal data on one device share one worker and one set of buffers, so that neither is
    /// favoured by where its memory lies. A wrong output is an error.
    pub fn new(
        sides: [Side<'a>; 2],
        workers: [&'a mut ManagedWorker; 2],
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let (mut workers, [first, second]) = (Vec::from(workers), &sides);
        let hosts = [
            (first.prepared, 0),
            if first.prepared.is_interchangeable_with(second.prepared) {
                (first.prepared, 0)
            } else {
                (second.prepared, 1)
            },
        ];
        let mut clock = Clock::Events;
        let mut ready = |index: usize| {
            let (Side { prepared, values }, (host, worker)) = (&sides[index], hosts[index]);
            if prepared.has_outside_answer() {
                prepared.fault_of(workers[index], values)?.map_or(Ok(()), |fault| {
                    Err(Error::Check(format!(
                        "the output of {} is wrong: {fault}",
                        prepared.problem.job.place
                    )))
                })?;
            }
            let candidate = prepared.load(workers[worker], values)?;
            let launch = |count| workers[worker].time(&candidate, host.setups(), count, TimeMode::Warm);
            if crate::bench::choose_clock(&timer::screen(launch, Clock::Events, None)?.samples, notes)
                == Clock::Wall
            {
                clock = Clock::Wall;
            }
            Ok::<_, Error>(candidate)
        };
        let candidates = [ready(0)?, ready(1)?];
        Ok(Self { candidates, hosts, workers, clock })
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
        for (candidate, (host, worker)) in
            self.candidates.iter().zip(self.hosts).filter(|_| mode == TimeMode::WithTransfers)
        {
            self.workers[worker].time(candidate, host.setups(), 1, mode)?;
        }
        Ok(race::interleave(clock, time.as_nanos() as f64, decided, |side, count| {
            let (host, worker) = self.hosts[side];
            self.workers[worker].time(&self.candidates[side], host.setups(), count, mode)
        })?)
    }
}
