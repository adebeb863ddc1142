//! One open device, with its programs and memories: what a worker's requests act on.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use clpace_results::clock::{Sample, Stamps};
use clpace_results::stats::median;
use clpace_results::{Role, Transfer};
use clpace_source::kernel::{KernelInfo, Launch};
use memmap2::MmapMut;

use crate::driver::{Driver, missing};
use crate::memory::Memory;
use crate::passes::Passes;
use crate::protocol::{Built, Chunk, Failure, MemorySetup, ProgramId, Ran, Result, Slice, Start, TimeMode};
use crate::watchdog;

/// Copies that are timed, after one that warms up.
const TRANSFER_SAMPLES: usize = 3;

pub struct Session<D: Driver> {
    programs: HashMap<ProgramId, (D::Compiled, Vec<KernelInfo>)>,
    builds: usize,
    memories: Vec<Memory<D>>,
    /// The blobs that chunks use, by their serial. Mapping one again would fault its pages in again.
    blobs: HashMap<u64, MmapMut>,
    /// How long a launch may take before the GPU is reset.
    watchdog: Option<Duration>,
    /// The programs whose work-items see the size of their launch, so that a part would do other work.
    indivisible: HashSet<ProgramId>,
    /// Launches that are known to end in time.
    foreseen: HashSet<(ProgramId, String)>,
    pub driver: D,
}

impl<D: Driver> Session<D> {
    pub fn new(driver: D, watchdog: Option<Duration>) -> Self {
        Self {
            driver,
            programs: HashMap::new(),
            builds: 0,
            memories: Vec::new(),
            blobs: HashMap::new(),
            watchdog,
            indivisible: HashSet::new(),
            foreseen: HashSet::new(),
        }
    }

    pub fn build(&mut self, source: &str, options: &str, signature: Vec<KernelInfo>) -> Result<Built> {
        let started = Instant::now();
        let (program, kernels, log) = self.driver.build(source, options, signature)?;
        self.builds += 1;
        if ["get_global_size", "get_num_groups", "gridDim"].iter().any(|name| source.contains(name)) {
            self.indivisible.insert(ProgramId(self.builds));
        }
        self.programs.insert(ProgramId(self.builds), (program, kernels.clone()));
        Ok(Built {
            program: ProgramId(self.builds),
            kernels,
            log,
            build_ns: started.elapsed().as_nanos() as f64,
        })
    }

    pub fn release(&mut self, program: ProgramId) {
        self.programs.remove(&program);
    }

    pub fn prepare(&mut self, setups: Vec<MemorySetup>) -> Result<()> {
        let mut old = std::mem::take(&mut self.memories).into_iter();
        for setup in setups {
            let mut memory = Memory::new(&self.driver, setup, old.next())?;
            memory.reset(&self.driver)?;
            self.memories.push(memory);
        }
        self.driver.finish()
    }

    pub fn run(&mut self, program: ProgramId, launches: &[Launch], limit: Duration) -> Result<Ran> {
        if let Some(watchdog) = self.watchdog.filter(|_| !self.indivisible.contains(&program)) {
            let key = (program, format!("{launches:?}"));
            if !self.foreseen.contains(&key) {
                self.foresee(program, launches, watchdog, limit)?;
                self.foreseen.insert(key);
            }
        }
        Ok(self.run_whole(program, launches, limit)?.0)
    }

    /// Each launch before the first host loop, on what the earlier ones leave.
    fn foresee(
        &mut self,
        program: ProgramId,
        launches: &[Launch],
        watchdog: Duration,
        limit: Duration,
    ) -> Result<()> {
        for (step, whole) in launches.iter().enumerate().take_while(|it| it.1.repetition.starts.is_none()) {
            watchdog::foresee(whole, watchdog, |part| {
                let (ran, stamps) = self.run_whole(program, &[&launches[..step], &[part]].concat(), limit)?;
                let ns = stamps.ended.saturating_sub(stamps.started) as f64;
                Ok(if ns > 0.0 { ns.min(ran.wall_ns) } else { ran.wall_ns })
            })?;
        }
        Ok(())
    }

    /// Also gives the last launch's timestamps.
    fn run_whole(
        &mut self,
        program: ProgramId,
        launches: &[Launch],
        limit: Duration,
    ) -> Result<(Ran, Stamps)> {
        let Self { driver, memories, programs, .. } = self;
        let mut passes = Passes::new(driver, held(programs, program)?, launches, memories)?;
        memories.iter_mut().try_for_each(|memory| memory.reset(driver))?;
        driver.finish()?;
        let started = Instant::now();
        let launched = passes.enqueue(driver, memories, Some(limit));
        let wall_ns = started.elapsed().as_nanos() as f64;
        if let Some(failure) = launched.as_ref().err().filter(|failure| failure.is_fatal()) {
            return Err(failure.clone());
        }
        // Also where a later step was refused, since the earlier ones have changed the memories.
        let examined = passes
            .settle(driver, memories)
            .and_then(|()| driver.finish())
            .and_then(|()| memories.iter_mut().map(|it| it.fingerprint(driver)).collect());
        let memories = examined.map_err(|failure| Failure::Crashed(failure.to_string()))?;
        let stamps = launched?.last().map(|it| it.stamps(driver)).transpose()?.and_then(|mut all| all.pop());
        Ok((Ran { memories, wall_ns, work_items: passes.work_items }, stamps.unwrap_or_default()))
    }

    pub fn time(
        &mut self,
        program: ProgramId,
        launches: &[Launch],
        count: usize,
        mode: TimeMode,
    ) -> Result<Vec<Sample>> {
        let Self { driver, memories, programs, .. } = self;
        let mut passes = Passes::new(driver, held(programs, program)?, launches, memories)?;
        let mut previous_end = Instant::now();
        let mut sample = || {
            for memory in memories.iter_mut() {
                memory.restore(driver)?;
                memory.assume_used();
            }
            if mode == TimeMode::Cold {
                driver.evict_caches()?;
            }
            driver.finish()?;
            let started = Instant::now();
            let transfers = mode == TimeMode::WithTransfers;
            if transfers {
                for memory in memories.iter_mut() {
                    memory.send_input(driver)?;
                }
            }
            let enqueued = passes.enqueue(driver, memories, None)?;
            if transfers {
                for memory in memories.iter_mut() {
                    memory.fetch_output(driver)?;
                }
            }
            driver.finish()?;
            let ended = Instant::now();
            let since = |earlier: Instant| (ended - earlier).as_nanos() as u64;
            let cost_ns = since(std::mem::replace(&mut previous_end, ended));
            let events = enqueued.iter().map(|it| it.stamps(driver)).collect::<Result<Vec<_>>>()?.concat();
            Ok(Sample { events, wall_ns: since(started), cost_ns })
        };
        (0..count).map(|_| sample()).collect()
    }

    pub fn download(&self, memory: usize, into: &mut [u8]) -> Result<()> {
        let memory = self.memories.get(memory).ok_or_else(|| missing("memory"))?;
        memory.download(&self.driver, 0, &mut into[..memory.setup.bytes])
    }

    pub fn time_transfers(&mut self) -> Result<(Transfer, Transfer)> {
        let Self { driver, memories, .. } = self;
        let mut time = |moved: fn(&MemorySetup) -> bool, copy: fn(&mut Memory<D>, &D) -> Result<()>| {
            let bytes = memories
                .iter()
                .filter(|it| moved(&it.setup) && !D::IS_HOST)
                .map(|it| it.setup.bytes as u64)
                .sum();
            let median_ns = transfer_ns(|| {
                memories.iter_mut().try_for_each(|it| copy(it, driver)).and_then(|()| driver.finish())
            })?;
            Ok::<_, Failure>(Transfer { bytes, median_ns })
        };
        Ok((
            time(|it| matches!(it.start, Start::Data(_)), Memory::send_input)?,
            time(|it| it.role != Role::Input, Memory::fetch_output)?,
        ))
    }

    pub fn work_on(
        &mut self,
        program: ProgramId,
        Chunk { launches, uploads, downloads }: Chunk,
    ) -> Result<()> {
        let Self { driver, memories, blobs, programs, .. } = self;
        let mut passes = Passes::new(driver, held(programs, program)?, &launches, memories)?;
        let mut copy = |driver: &D, memories: &mut [Memory<D>], slices: Vec<Slice>, upload: bool| {
            slices.into_iter().try_for_each(|Slice { memory, bytes, host }| {
                let host = match blobs.entry(host.serial) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(free) => free.insert(host.open()?),
                };
                let memory = memories.get_mut(memory).ok_or_else(|| missing("memory"))?;
                let offset = bytes.start;
                if upload {
                    memory.upload(driver, offset, &host[bytes])
                } else {
                    memory.download(driver, offset, &mut host[bytes])
                }
            })
        };
        copy(driver, memories, uploads, true)?;
        passes.enqueue(driver, memories, None)?;
        passes.settle(driver, memories)?;
        copy(driver, memories, downloads, false)?;
        memories.iter_mut().for_each(Memory::assume_used);
        driver.finish()
    }
}

fn held<T>(programs: &mut HashMap<ProgramId, T>, program: ProgramId) -> Result<&mut T> {
    programs.get_mut(&program).ok_or_else(|| missing("program"))
}

/// The median time of a copy that has finished when it returns.
pub fn transfer_ns(mut copy: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut time = || {
        let started = Instant::now();
        copy().map(|()| started.elapsed().as_nanos() as f64)
    };
    Ok(median(&(0..=TRANSFER_SAMPLES).map(|_| time()).collect::<Result<Vec<_>>>()?[1..]).max(1.0))
}
