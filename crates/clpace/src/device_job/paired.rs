//! Two configurations that are timed against each other, on one device or two.

use std::time::Duration;

use clpace_device::protocol::{self, TimeMode};
use clpace_results::Note;
use clpace_results::stats::Interval;
use clpace_space::expr::Value;

use super::DeviceJob;
use crate::prepared::PreparedJob;
use crate::timer::race::{self, Record};
use crate::timer::{self, Clock, Sample};
use crate::worker::{Candidate, ManagedWorker};
use crate::{CheckError, Result};

/// One configuration of a job.
pub struct Side<'a> {
    pub job: &'a mut DeviceJob,
    pub values: &'a [Value],
}

/// Two sides that are built, checked and ready to be timed in turns.
pub struct PairedTiming<'a> {
    pub candidates: Vec<Candidate<'a>>,
    /// Each side's job and worker.
    sides: [(&'a PreparedJob, &'a mut ManagedWorker); 2],
    /// Both sides run in the first one's worker.
    pub shares_buffers: bool,
    /// For kernel times.
    pub clock: Clock,
}

impl<'a> PairedTiming<'a> {
    /// Sides with equal data on one device share one worker and one set of buffers, so that neither is
    /// favoured by where its memory lies. A wrong output is an error.
    pub fn new(sides: [Side<'a>; 2], notes: &mut Vec<Note>) -> Result<Self> {
        let values = sides.each_ref().map(|side| side.values);
        let sides = sides.map(|side| side.job.with_worker());
        let shares_buffers = sides[0].0.is_interchangeable_with(sides[1].0);
        let mut pair = Self { candidates: Vec::new(), sides, shares_buffers, clock: Clock::Events };
        for (side, values) in values.into_iter().enumerate() {
            let prepared = pair.sides[side].0;
            if prepared.has_outside_answer()
                && let Some(fault) = prepared.fault_of(pair.sides[side].1, values)?
            {
                return Err(
                    CheckError::WrongJob { job: prepared.problem.job.place.clone().into(), fault }.into()
                );
            }
            let host = pair.host_of(side);
            pair.candidates.push(prepared.load(pair.sides[host].1, values)?);
            let screened =
                timer::screen(|count| pair.launch(side, count, TimeMode::Warm), Clock::Events, None)?;
            if timer::choose_clock(&screened.samples, notes) == Clock::Wall {
                pair.clock = Clock::Wall;
            }
        }
        Ok(pair)
    }

    pub fn prepared(&self, side: usize) -> &'a PreparedJob {
        self.sides[side].0
    }

    /// Times the sides in turns until `decided`, which is given the second one's time over the first's.
    pub fn run(
        &mut self,
        mode: TimeMode,
        time: Duration,
        decided: impl Fn(Interval) -> bool,
    ) -> Result<[Record; 2]> {
        let mut clock = self.clock;
        if mode == TimeMode::WithTransfers {
            clock = Clock::Wall;
            // The first transfers allocate their host memory.
            self.launch(0, 1, mode)?;
            self.launch(1, 1, mode)?;
        }
        Ok(race::interleave(clock, time.as_nanos() as f64, decided, |side, count| {
            self.launch(side, count, mode)
        })?)
    }

    /// The side in whose worker and buffers `side` runs.
    fn host_of(&self, side: usize) -> usize {
        if self.shares_buffers { 0 } else { side }
    }

    fn launch(&mut self, side: usize, count: usize, mode: TimeMode) -> protocol::Result<Vec<Sample>> {
        let host = self.host_of(side);
        let (prepared, worker) = &mut self.sides[host];
        worker.time(&self.candidates[side], prepared.setups(), count, mode)
    }
}
