//! One open device, with its programs and memories: what a worker's requests act on.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::{Duration, Instant};

use cl3::sampler::{create_sampler, release_sampler};
use clpace_model::kernel::{Addressing, Argument, KernelInfo, Launch, Sampler};
use clpace_model::result::{Role, Transfer, TransferRates};
use clpace_model::timer::Sample;
use clpace_model::units;
use memmap2::MmapMut;

use super::digest::Helpers;
use super::handle::{DriverResult, Handle};
use super::memory::Memory;
use super::program::{Kernel, Program};
use super::queue::{Event, Queue};
use super::transfers;
use crate::protocol::{
    Built, Chunk, Failure, MemorySetup, Part, Position, ProgramId, Ran, Result, Slice, Start, TimeMode,
};

struct Loaded {
    program: Program,
    kernels: Vec<KernelInfo>,
    /// By step and name: two steps may launch one kernel with different arguments.
    instances: HashMap<(usize, String), Kernel>,
}

pub struct Session {
    queue: Queue,
    helpers: Helpers,
    programs: HashMap<ProgramId, Loaded>,
    builds: usize,
    memories: Vec<Memory>,
    samplers: HashMap<Sampler, Handle>,
    /// The blobs that chunks use, by their serial. Mapping one again would fault its pages in again.
    blobs: HashMap<u64, MmapMut>,
}

/// A launch whose arguments are set.
struct Ready<'a> {
    kernel: &'a Kernel,
    global: Vec<usize>,
    local: Vec<usize>,
    offset: Vec<usize>,
}

impl Ready<'_> {
    fn enqueue(&self, queue: &Queue) -> Result<Event> {
        queue.launch(&self.kernel.0, &self.global, &self.local, &self.offset)
    }
}

impl Session {
    pub fn open(position: Position, part: Option<Part>) -> Result<Self> {
        let (device, info) = super::info::find(position)?;
        let device = part.map_or(Ok(device), |part| super::info::sub_device(device, &part))?;
        let (queue, helpers) = (Queue::new(device, info)?, Helpers::default());
        Ok(Self {
            queue,
            helpers,
            programs: HashMap::new(),
            builds: 0,
            memories: Vec::new(),
            samplers: HashMap::new(),
            blobs: HashMap::new(),
        })
    }

    pub fn build(&mut self, source: &str, options: &str) -> Result<Built> {
        let started = Instant::now();
        let program = Program::build(&self.queue, source, options)?;
        let kernels = program.describe(&self.queue)?;
        self.builds += 1;
        let (id, build_ns) = (ProgramId(self.builds), started.elapsed().as_nanos() as f64);
        let built = Built { program: id, kernels: kernels.clone(), log: program.log.clone(), build_ns };
        self.programs.insert(id, Loaded { program, kernels, instances: HashMap::new() });
        Ok(built)
    }

    pub fn release(&mut self, program: ProgramId) {
        self.programs.remove(&program);
    }

    pub fn prepare(&mut self, setups: Vec<MemorySetup>) -> Result<()> {
        let mut old = std::mem::take(&mut self.memories).into_iter();
        for setup in setups {
            let mut memory = Memory::new(&self.queue, setup, old.next())?;
            memory.reset(&self.queue, &self.helpers)?;
            self.memories.push(memory);
        }
        self.queue.finish()
    }

    pub fn run(&mut self, program: ProgramId, launches: &[Launch], limit: Duration) -> Result<Ran> {
        self.set_arguments(program, launches)?;
        let Self { queue, helpers, memories, .. } = self;
        memories.iter_mut().try_for_each(|memory| memory.reset(queue, helpers))?;
        queue.finish()?;
        let started = Instant::now();
        let launch = |it: Ready| it.enqueue(queue).and_then(|event| queue.wait_within(&event, limit));
        let launched = ready(&self.programs, program, launches).try_for_each(launch);
        let wall_ns = started.elapsed().as_nanos() as f64;
        if let Some(failure) = launched.as_ref().err().filter(|failure| failure.is_fatal()) {
            return Err(failure.clone());
        }
        // Also where a later step was refused, since the earlier ones have changed the memories.
        let examined = queue
            .finish()
            .and_then(|()| memories.iter_mut().map(|it| it.fingerprint(queue, helpers)).collect());
        let memories = examined.map_err(|failure| Failure::Crashed(failure.to_string()))?;
        launched.map(|()| Ran { memories, wall_ns })
    }

    pub fn time(
        &mut self,
        program: ProgramId,
        launches: &[Launch],
        count: usize,
        mode: TimeMode,
    ) -> Result<Vec<Sample>> {
        self.set_arguments(program, launches)?;
        let Self { queue, helpers, memories, .. } = self;
        let steps: Vec<Ready> = ready(&self.programs, program, launches).collect();
        let mut previous_end = Instant::now();
        let mut sample = || {
            for memory in memories.iter_mut() {
                memory.restore(queue, helpers)?;
                memory.assume_used();
            }
            if mode == TimeMode::Cold {
                helpers.evict_caches(queue)?;
            }
            queue.finish()?;
            let started = Instant::now();
            let transfers = mode == TimeMode::WithTransfers;
            memories.iter_mut().filter(|_| transfers).try_for_each(|memory| memory.send_input(queue))?;
            let events = steps.iter().map(|step| step.enqueue(queue)).collect::<Result<Vec<_>>>()?;
            memories.iter_mut().filter(|_| transfers).try_for_each(|memory| memory.fetch_output(queue))?;
            queue.finish()?;
            let ended = Instant::now();
            events.iter().try_for_each(|event| event.status().map(drop))?;
            let since = |earlier: Instant| (ended - earlier).as_nanos() as u64;
            let cost_ns = since(std::mem::replace(&mut previous_end, ended));
            Ok(Sample {
                events: events.iter().map(Event::stamps).collect(),
                wall_ns: since(started),
                cost_ns,
            })
        };
        (0..count).map(|_| sample()).collect()
    }

    pub fn download(&self, memory: usize, into: &mut [u8]) -> Result<()> {
        let memory = self.memories.get(memory).ok_or_else(|| missing("memory"))?;
        memory.download(&self.queue, 0, &mut into[..memory.setup.bytes])
    }

    pub fn time_transfers(&mut self) -> Result<(Transfer, Transfer)> {
        let Self { queue, memories, .. } = self;
        let bytes = |moved: fn(&MemorySetup) -> bool| {
            memories.iter().filter(|it| moved(&it.setup)).map(|it| it.setup.bytes as u64).sum()
        };
        let (up, down) = (bytes(|it| matches!(it.start, Start::Data(_))), bytes(|it| it.role != Role::Input));
        let mut time = |copy: fn(&mut Memory, &Queue) -> Result<()>| {
            transfers::median_ns(queue, || memories.iter_mut().try_for_each(|it| copy(it, queue)))
        };
        Ok((
            Transfer { bytes: up, median_ns: time(Memory::send_input)? },
            Transfer { bytes: down, median_ns: time(Memory::fetch_output)? },
        ))
    }

    pub fn probe_transfers(&self, bytes: usize) -> Result<TransferRates> {
        transfers::probe(&self.queue, bytes)
    }

    pub fn work_on(&mut self, program: ProgramId, Chunk { launch, uploads, downloads }: Chunk) -> Result<()> {
        let launches = [launch];
        self.set_arguments(program, &launches)?;
        let Self { queue, memories, blobs, .. } = self;
        let mut copy = |slices: Vec<Slice>, copy: fn(&mut Memory, &Queue, usize, &mut [u8]) -> Result<()>| {
            slices.into_iter().try_for_each(|Slice { memory, bytes, host }| {
                let host = match blobs.entry(host.serial) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(free) => free.insert(host.open()?),
                };
                copy(
                    memories.get_mut(memory).ok_or_else(|| missing("memory"))?,
                    queue,
                    bytes.start,
                    &mut host[bytes],
                )
            })
        };
        copy(uploads, |memory, queue, offset, host| memory.upload(queue, offset, host))?;
        ready(&self.programs, program, &launches).try_for_each(|it| it.enqueue(queue).map(drop))?;
        copy(downloads, |memory, queue, offset, host| memory.download(queue, offset, host))?;
        memories.iter_mut().for_each(Memory::assume_used);
        queue.finish()
    }

    fn set_arguments(&mut self, program: ProgramId, launches: &[Launch]) -> Result<()> {
        let Loaded { program, kernels, instances } =
            self.programs.get_mut(&program).ok_or_else(|| missing("program"))?;
        for (step, launch) in launches.iter().enumerate() {
            let info =
                kernels.iter().find(|it| it.name == launch.kernel).ok_or_else(|| missing(&launch.kernel))?;
            let kernel = match instances.entry((step, launch.kernel.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(free) => free.insert(program.kernel(&launch.kernel)?),
            };
            let mut local_bytes = info.local_memory_bytes;
            for (index, parameter) in info.parameters.iter().enumerate() {
                match launch.args.get(&parameter.name).ok_or_else(|| missing(&parameter.name))? {
                    Argument::Bytes(bytes) => kernel.set_bytes(index, bytes),
                    Argument::Local { bytes, .. } => {
                        local_bytes = local_bytes.saturating_add(*bytes);
                        kernel.set_local(index, *bytes as usize)
                    }
                    Argument::Memory(memory) => kernel.set_object(
                        index,
                        &self.memories.get(*memory).ok_or_else(|| missing("memory"))?.argument,
                    ),
                    Argument::Sampler(wanted) => match self.samplers.entry(*wanted) {
                        Entry::Occupied(known) => kernel.set_object(index, known.get()),
                        Entry::Vacant(free) => {
                            kernel.set_object(index, free.insert(sampler(&self.queue, *wanted)?))
                        }
                    },
                }?;
            }
            // PoCL aborts here where other drivers refuse. NVIDIA counts a few bytes of its own.
            if local_bytes > self.queue.info.local_memory_bytes + 64 {
                let (needed, has) =
                    (units::bytes(local_bytes), units::bytes(self.queue.info.local_memory_bytes));
                return Err(Failure::Refused(format!(
                    "the kernel needs {needed} of local memory, but the device has {has}"
                )));
            }
        }
        Ok(())
    }
}

/// The launches, after `set_arguments` has accepted them.
fn ready<'a>(
    programs: &'a HashMap<ProgramId, Loaded>,
    program: ProgramId,
    launches: &'a [Launch],
) -> impl Iterator<Item = Ready<'a>> {
    let sizes = |sizes: &Vec<u64>| sizes.iter().map(|&size| size as usize).collect();
    launches.iter().enumerate().filter_map(move |(step, launch)| {
        let kernel = programs.get(&program)?.instances.get(&(step, launch.kernel.clone()))?;
        Some(Ready {
            kernel,
            global: sizes(&launch.global),
            local: launch.local.as_ref().map(sizes).unwrap_or_default(),
            offset: sizes(&launch.offset),
        })
    })
}

fn missing(name: &str) -> Failure {
    Failure::Refused(format!("this configuration's signature differs from the default's at `{name}`"))
}

fn sampler(queue: &Queue, wanted: Sampler) -> Result<Handle> {
    use cl3::ext::*;
    let addressing = match wanted.address {
        Addressing::None => CL_ADDRESS_NONE,
        Addressing::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
        Addressing::Clamp => CL_ADDRESS_CLAMP,
        Addressing::Repeat => CL_ADDRESS_REPEAT,
        Addressing::MirroredRepeat => CL_ADDRESS_MIRRORED_REPEAT,
    };
    let filter = if wanted.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
    let sampler = create_sampler(queue.context.raw(), wanted.normalized.into(), addressing, filter)
        .or_refused("make a sampler")?;
    // SAFETY: The sampler is new.
    Ok(unsafe { Handle::new(sampler, release_sampler) })
}
