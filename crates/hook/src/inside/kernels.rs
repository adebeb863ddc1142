//! What is known of each kernel: its program, its arguments and its rows.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use super::build_inputs::Build;
use super::counters::{self, HEADER, Row};
use super::kept_builds::program_of;
use super::winner::{Bound, ProgramKey, Winner};
use super::{
    Handle, Map, SUCCESS, api, empty, give, items, kept_builds, lock, origins, query, settings, shared,
};
use crate::format::{ROWS, Record, Sizes, header, row};

/// Rises whenever a handle may have come to mean another memory.
static MEMORY_GENERATION: AtomicU64 = AtomicU64::new(1);

/// A source as it was built for one device.
pub struct BuiltSource {
    pub number: u64,
    pub key: ProgramKey,
    /// The winners whose headers it was built with, by their places in the settings.
    same_headers: Vec<usize>,
}

#[derive(Clone, PartialEq)]
pub enum Argument {
    Unset,
    Bytes(Vec<u8>),
    /// Local memory of this size, or a null buffer.
    Absent(usize),
}

/// A kernel on one queue, at one shape.
#[derive(Clone, Copy)]
pub struct Shape {
    /// The number of the kernel's program.
    pub program: u64,
    pub row: Option<Row>,
    pub winner: Option<&'static Winner>,
}

#[derive(Default)]
pub struct Kernel {
    pub arguments: Vec<Argument>,
    /// It may reach memory that is not among its arguments.
    pub shares_memory: bool,
    last: Option<LastLaunch>,
    /// Whether the arguments suit the last launch's winner, while that is known.
    suitability: Option<Suitability>,
}

#[derive(Clone, Copy)]
struct LastLaunch {
    queue: Handle,
    sizes: Sizes,
    shape: Shape,
}

#[derive(Clone, Copy)]
struct Suitability {
    /// It holds until `MEMORY_GENERATION` rises above this.
    generation: u64,
    obstacle: Option<usize>,
}

impl Kernel {
    /// Why `winner` does not hold for a launch with the present arguments, as the word of a row that counts it.
    pub fn obstacle(&mut self, winner: &Winner, offset: [usize; 3]) -> Option<usize> {
        let generation = MEMORY_GENERATION.load(Relaxed);
        let obstacle = match self.suitability {
            Some(known) if known.generation == generation => known.obstacle,
            _ => self.obstacle_in_arguments(winner),
        };
        self.suitability = Some(Suitability { generation, obstacle });
        match obstacle {
            None if offset != [0; 3] => Some(row::OFFSET),
            None if winner.was_refused() => Some(row::REFUSED),
            _ => obstacle,
        }
    }

    fn obstacle_in_arguments(&self, winner: &Winner) -> Option<usize> {
        let holds = |bound: &Bound| matches!(self.arguments.get(bound.index), Some(Argument::Bytes(now)) if bound.allows(now));
        if !winner.bounds.iter().all(holds) {
            return Some(row::OTHER_SCALAR);
        }
        let memories: Option<Vec<Handle>> =
            winner.memories.iter().map(|&index| self.arguments.get(index)?.handle()).collect();
        let are_apart = !self.shares_memory && memories.is_some_and(|memories| !query::overlap(&memories));
        if are_apart { None } else { Some(row::OVERLAPPING) }
    }
}

pub struct Registry {
    kernels: Map<Handle, Kernel>,
    /// By the program and then the device.
    built: Map<Handle, Vec<(Handle, Arc<BuiltSource>)>>,
    /// The latest of each program.
    builds: Map<Handle, Build>,
    programs: Map<(ProgramKey, Vec<usize>), Arc<BuiltSource>>,
    /// By the program's number and the kernel's name.
    shapes: Map<(u64, Vec<u8>, Sizes), Shape>,
}

pub static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    kernels: empty(),
    built: empty(),
    builds: empty(),
    programs: empty(),
    shapes: empty(),
});

pub fn name_of(kernel: Handle) -> Vec<u8> {
    query::name(api::kernel_info, kernel, 0x1190)
}

impl BuiltSource {
    fn winner(&self, kernel: &[u8], sizes: &Sizes) -> Option<&'static Winner> {
        let fits = |(nth, winner): &(usize, &Winner)| {
            winner.is_for(&self.key, kernel, sizes)
                && (!winner.has_headers() || self.same_headers.contains(nth))
        };
        settings::get().winners.iter().enumerate().find(fits).map(|(_, winner)| winner)
    }
}

impl Registry {
    /// When the build of a kernel's program started, or 0.
    pub fn built_ns(&self, kernel: Handle) -> u64 {
        program_of(kernel).and_then(|program| self.builds.get(&program)).map_or(0, |build| build.started_ns)
    }

    pub fn kernel(&mut self, kernel: Handle) -> &mut Kernel {
        self.kernels.entry(kernel).or_default()
    }

    /// `None` where the driver does not know the queue or the kernel.
    pub fn shape(&mut self, queue: Handle, kernel: Handle, sizes: Sizes) -> Option<Shape> {
        if let Some(last) = &self.kernel(kernel).last
            && last.queue == queue
            && last.sizes == sizes
        {
            return Some(last.shape);
        }
        let program = self.program(queue, kernel)?;
        let name = name_of(kernel);
        // When rows run short, a kernel's further shapes share one.
        let key = (program.number, name.clone(), sizes);
        let is_listed = self.shapes.contains_key(&key) || HEADER.get(header::ROWS) < (ROWS - ROWS / 8) as u64;
        let listed = if is_listed { sizes } else { Sizes::default() };
        let shape = *self.shapes.entry((key.0, key.1, listed)).or_insert_with(|| Shape {
            program: program.number,
            row: Row::new("kernel", |record| record.field(program.number).bytes(&name).sizes(&listed)),
            winner: program.winner(&name, &listed),
        });
        let entry = self.kernel(kernel);
        entry.last = Some(LastLaunch { queue, sizes, shape });
        entry.suitability = None;
        Some(shape)
    }

    fn program(&mut self, queue: Handle, kernel: Handle) -> Option<Arc<BuiltSource>> {
        const DEVICE: u32 = 0x1091;
        let device = query::number(api::queue_info, queue, DEVICE)?;
        let handle = program_of(kernel)?;
        let built = self.built.entry(handle).or_default();
        if let Some((_, program)) = built.iter().find(|(own, _)| *own == device) {
            return Some(program.clone());
        }
        let mut build = self.builds.get(&handle).cloned().unwrap_or_default();
        if build.runs_on {
            build.look_again(handle);
        }
        let Build { folder, same_headers, .. } = build;
        let key = ProgramKey { device: query::identity(device), origin: origins::of(handle, device), folder };
        let program = self.programs.entry((key.clone(), same_headers.clone())).or_insert_with(|| {
            let number = counters::new_number();
            let record = Record::new("program").field(number).bytes(&key.device);
            shared::log(record.bytes(&key.origin.source).bytes(&key.origin.options).bytes(&key.folder));
            Arc::new(BuiltSource { number, key, same_headers })
        });
        built.push((device, program.clone()));
        Some(program.clone())
    }
}

/// Every program is built or linked before it has kernels, so a handle that comes round again passes here.
pub fn start_program(program: Handle, build: Build) -> Handle {
    let mut registry = lock(&REGISTRY);
    registry.built.remove(&program);
    registry.builds.insert(program, build);
    program
}

pub fn forget_queues() {
    for kernel in lock(&REGISTRY).kernels.values_mut() {
        kernel.last = None;
    }
}

/// A new buffer or image may have the handle of one that was released.
pub fn forget_memories() {
    MEMORY_GENERATION.fetch_add(1, Relaxed);
}

/// A clone has its original's arguments.
pub fn new_kernel(kernel: Handle, program: Handle, original: Handle) -> Handle {
    kept_builds::new_kernel(kernel, program);
    let kernels = &mut lock(&REGISTRY).kernels;
    let clone = |it: &Kernel| Kernel {
        arguments: it.arguments.clone(),
        shares_memory: it.shares_memory,
        ..Kernel::default()
    };
    kernels.insert(kernel, kernels.get(&original).map(clone).unwrap_or_default());
    kernel
}

pub fn create_all(program: Handle, capacity: u32, all: *mut Handle, count: *mut u32) -> i32 {
    let mut made = 0;
    let status = api::create_kernels(kept_builds::in_place_of(program), capacity, all, &raw mut made);
    if status == SUCCESS {
        for &kernel in items(all, made.min(capacity) as usize) {
            new_kernel(kernel, program, 0);
        }
        give(count, made);
    }
    status
}

pub fn argument_set(status: i32, kernel: Handle, index: u32, size: usize, value: *const u8) -> i32 {
    let settings = settings::get();
    if status != SUCCESS || settings.capture.is_none() && settings.winners.is_empty() {
        return status;
    }
    let mut registry = lock(&REGISTRY);
    let index = index as usize;
    let bytes = items(value, size);
    let kernel = registry.kernel(kernel);
    kernel.arguments.resize(kernel.arguments.len().max(index + 1), Argument::Unset);
    let matters = kernel.last.is_none_or(|last| last.shape.winner.is_some_and(|it| it.depends_on(index)));
    match &mut kernel.arguments[index] {
        Argument::Bytes(known) if known == bytes => return status,
        Argument::Bytes(known) if known.len() == bytes.len() => known.copy_from_slice(bytes),
        other => {
            *other = if value.is_null() { Argument::Absent(size) } else { Argument::Bytes(bytes.into()) }
        }
    }
    if matters {
        kernel.suitability = None;
    }
    status
}

pub fn shares_memory(status: i32, kernel: Handle) -> i32 {
    let mut registry = lock(&REGISTRY);
    let kernel = registry.kernel(kernel);
    (kernel.shares_memory, kernel.suitability) = (true, None);
    status
}

impl Argument {
    /// As a memory or a sampler.
    pub fn handle(&self) -> Option<Handle> {
        match self {
            Self::Bytes(bytes) => bytes[..].try_into().ok().map(Handle::from_ne_bytes),
            Self::Absent(_) => Some(0),
            Self::Unset => None,
        }
    }
}
