//! Devices that work through one launch together, each in its own worker.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::chunks::{ChunkScheduler, Pace, Turn};
use clpace_device::protocol::{self, Chunk, Failure, MemorySetup, Slice, Start};
use clpace_device::{Blob, Device};
use clpace_job::check::Pattern;
use clpace_job::problem::Division;
use clpace_results::Role;
use parking_lot::{Condvar, Mutex};

use crate::prepared::PreparedJob;
use crate::worker::{ManagedWorker, ProgramSource};
use crate::{CheckError, Error, Result};

/// A waiting device looks again this often, in case another is overdue.
const LOOK_AGAIN: Duration = Duration::from_millis(1);
/// A chunk this long shows a device's speed.
const TELLING_NS: f64 = 20e6;

pub struct Member {
    pub device: Device,
    pub worker: ManagedWorker,
    /// `None` until it is measured, and after it has failed.
    pub pace: Option<Pace>,
    pub failure: Option<Failure>,
    /// What it did in the latest run.
    pub units_done: u64,
}

/// What every member works from.
pub struct Work {
    pub prepared: PreparedJob,
    pub division: Division,
    /// For each memory that is not an input, the merged result.
    pub outputs: Vec<Option<Blob>>,
    /// The members' memories. Inputs start as a pattern, so that a missing halo shows.
    pub setups: Vec<MemorySetup>,
    pub prelude: String,
}

impl Work {
    pub fn new(prepared: PreparedJob, division: Division) -> std::io::Result<Self> {
        let output = |setup: &MemorySetup| match setup.role {
            Role::Input => Ok(None),
            _ => Blob::new(setup.bytes).map(Some),
        };
        let blanked = |(index, setup): (usize, &MemorySetup)| match setup.start {
            Start::Data(_) => MemorySetup { start: Start::Pattern(Pattern::other(index)), ..setup.clone() },
            Start::Pattern(_) => setup.clone(),
        };
        let outputs = prepared.setups().iter().map(output).collect::<std::io::Result<_>>()?;
        Ok(Self {
            outputs,
            setups: prepared.setups().iter().enumerate().map(blanked).collect(),
            prelude: division.prelude(),
            prepared,
            division,
        })
    }

    /// `first` is the member's first chunk of a run, with which it gets the inputs that are not divided.
    fn chunk(&self, units: &Range<u64>, first: bool) -> Chunk {
        let mut chunk = Chunk {
            launches: vec![self.division.launch_of(units)],
            uploads: Vec::new(),
            downloads: Vec::new(),
        };
        for (index, memory) in self.prepared.problem.memories.iter().enumerate() {
            let slices = self.division.slices(index, memory, units);
            let slice = |blob: &Option<Blob>, bytes: Option<Range<usize>>| {
                Some(Slice {
                    memory: index,
                    bytes: bytes.filter(|bytes| !bytes.is_empty())?,
                    host: blob.as_ref()?.path(),
                })
            };
            let read = match &slices {
                Some(slices) => Some(slices.read.clone()),
                None if first => Some(0..memory.bytes() as usize),
                None => None,
            };
            chunk.uploads.extend(slice(&self.prepared.buffers.data[index], read));
            chunk.downloads.extend(slice(&self.outputs[index], slices.map(|it| it.own)));
        }
        chunk
    }
}

impl Member {
    /// The chunk's nanoseconds, with its transfers.
    fn work_on(&mut self, work: &Work, units: &Range<u64>, first: bool) -> protocol::Result<f64> {
        let started = Instant::now();
        let program = work
            .prepared
            .program(&work.prepared.default)
            .map_err(|error| Failure::Refused(error.to_string()))?;
        let built = self.worker.build(&ProgramSource { prelude: &work.prelude, ..program })?;
        self.worker.prepare(&work.setups)?;
        self.worker.process()?.work_on(built.program, work.chunk(units, first))?;
        Ok(started.elapsed().as_nanos() as f64)
    }

    /// Builds, and runs each form of launch for which a CPU driver compiles again.
    pub fn warm_up(&mut self, work: &Work) -> protocol::Result<()> {
        let last = work.division.units;
        [0..1, last - 1..last].iter().try_for_each(|units| self.work_on(work, units, true).map(drop))
    }

    /// Grows a chunk until it shows the device's speed, so that a slow device never does the whole job.
    pub fn measure_pace(&mut self, work: &Work) -> protocol::Result<()> {
        let mut quickest = |units: u64| {
            (0..2).try_fold(f64::INFINITY, |ns, _| {
                Ok::<_, Failure>(self.work_on(work, &(0..units), false)?.min(ns))
            })
        };
        let (one_ns, all) = (quickest(1)?, work.division.units);
        let (mut units, mut ns) = (1, one_ns);
        while units < all && ns < TELLING_NS.max(8.0 * one_ns) {
            units = (8 * units).min(all);
            ns = quickest(units)?;
        }
        self.pace = Some(Pace::new(units, ns, (one_ns - ns / units as f64).max(0.0)));
        Ok(())
    }

    pub fn fail(&mut self, failure: &Failure) {
        (self.pace, self.failure) = (None, Some(failure.clone()));
    }
}

/// One whole launch by the `chosen` members, and its nanoseconds. If one fails, the others do its share.
pub fn run(work: &Work, members: &mut [Member], chosen: &[usize]) -> Result<f64> {
    let paces = members
        .iter()
        .enumerate()
        .map(|(index, member)| if chosen.contains(&index) { member.pace } else { None });
    let (scheduler, changed) =
        (Mutex::new(ChunkScheduler::new(work.division.units, paces.collect())), Condvar::new());
    let started = Instant::now();
    let serve = |index: usize, member: &mut Member| {
        member.units_done = 0;
        let mut scheduler = scheduler.lock();
        loop {
            match scheduler.next(index, started.elapsed().as_nanos() as f64) {
                Turn::Done => return,
                Turn::Wait => drop(changed.wait_for(&mut scheduler, LOOK_AGAIN)),
                Turn::Take(units) => {
                    let first = member.units_done == 0;
                    match parking_lot::MutexGuard::unlocked(&mut scheduler, || {
                        member.work_on(work, &units, first)
                    }) {
                        Ok(ns) => {
                            member.units_done += units.end - units.start;
                            scheduler.finished(index, units, ns);
                        }
                        Err(failure) => {
                            member.fail(&failure);
                            scheduler.failed(index, units);
                        }
                    }
                    changed.notify_all();
                }
            }
        }
    };
    std::thread::scope(|scope| {
        let mut working = members.iter_mut().enumerate().filter(|(index, _)| chosen.contains(index));
        let own = working.next();
        working.for_each(|(index, member)| drop(scope.spawn(move || serve(index, member))));
        own.into_iter().for_each(|(index, member)| serve(index, member));
    });
    let (ns, scheduler) = (started.elapsed().as_nanos() as f64, scheduler.into_inner());
    if !scheduler.is_finished() {
        return Err(all_failed(members));
    }
    // What a device does beside the others is what the next division needs.
    if chosen.len() > 1 {
        for &index in chosen {
            members[index].pace = scheduler.paces[index];
        }
    }
    Ok(ns)
}

/// Runs the whole launch from fresh buffers, in chunks with edges all along it, so that nothing left by
/// an earlier chunk stands in for a missing halo. A slow member does one unit, and the quickest the rest.
pub fn run_for_checking(work: &Work, members: &mut [Member], chosen: &[usize]) -> Result<()> {
    let (units, mut start) = (work.division.units, 0);
    let rate = |member: &Member| member.pace.map_or(0.0, |pace| pace.rate());
    let total: f64 = chosen.iter().map(|&index| rate(&members[index])).sum();
    for &index in chosen.iter().cycle() {
        if start == units {
            break;
        } else if chosen.iter().all(|&index| members[index].pace.is_none()) {
            return Err(all_failed(members));
        }
        let member = &mut members[index];
        let end = units.min(start + ((units as f64 * rate(member) / total / 2.0) as u64).max(1));
        member.worker.forget_contents();
        match member.pace.map(|_| member.work_on(work, &(start..end), true)) {
            Some(Ok(_)) => start = end,
            Some(Err(failure)) => member.fail(&failure),
            None => {}
        }
    }
    if start == units { Ok(()) } else { Err(all_failed(members)) }
}

/// The members that have not failed.
pub fn alive(members: &[Member]) -> Vec<usize> {
    (0..members.len()).filter(|&index| members[index].pace.is_some()).collect()
}

pub fn all_failed(members: &[Member]) -> Error {
    let failures: Vec<_> =
        members.iter().filter_map(|it| Some((it.device.info.name.clone(), it.failure.clone()?))).collect();
    if failures.iter().any(|(_, failure)| failure.is_stop()) {
        Error::Interrupted
    } else {
        CheckError::AllDevicesFailed(failures).into()
    }
}
