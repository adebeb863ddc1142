//! OpenCL as a back end.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;
use std::time::Duration;

use clpace_base::bulk;
use clpace_results::TransferRates;
use clpace_results::clock::Stamps;
use clpace_results::units;
use clpace_source::kernel::{Argument, KernelInfo, Launch, Sampler};
use clpace_source::types::Pattern;

use super::digest::Helpers;
use super::handle::Handle;
use super::includes::Includes;
use super::program::{Kernel, ProgramHandle, with_own_options};
use super::queue::{Event, Queue};
use super::staging::{Host, Staging};
use super::{binary, info, transfers, views};
use crate::driver::{Driver, Ranges, missing};
use crate::protocol::{Binary, Failure, MemorySetup, Part, Position, Result};

pub struct OpenCl {
    queue: Queue,
    helpers: Helpers,
    samplers: HashMap<Sampler, Handle>,
    staging: RefCell<Staging>,
}

pub struct Loaded {
    program: ProgramHandle,
    /// By step and name: two steps may launch one kernel with different arguments.
    instances: HashMap<(usize, String), Rc<Kernel>>,
}

pub struct Ready {
    kernel: Rc<Kernel>,
    /// The global size, the local size and the offset.
    sizes: [Vec<usize>; 3],
}

impl OpenCl {
    pub fn open(position: Position, part: Option<Part>) -> Result<Self> {
        let (device, info) = info::find(position)?;
        let device = match part {
            Some(part) => info::sub_device(device, &part)?,
            None => device,
        };
        Ok(Self {
            queue: Queue::new(device, info)?,
            helpers: Helpers::default(),
            samplers: HashMap::new(),
            staging: RefCell::default(),
        })
    }
}

impl Driver for OpenCl {
    type Buffer = Handle;
    type View = Handle;
    type Compiled = Loaded;
    type Ready = Ready;
    type Event = Event;

    fn buffer(&self, bytes: usize) -> Result<Handle> {
        let buffer = self.queue.buffer(bytes)?;
        if self.queue.info.is_cpu() && bytes > bulk::PIECE_BYTES {
            self.queue.map(
                &buffer,
                bytes,
                cl3::memory::CL_MAP_WRITE_INVALIDATE_REGION,
                bulk::allocate_pages,
            )?;
        }
        Ok(buffer)
    }

    fn view(&self, whole: &Handle, setup: &MemorySetup) -> Result<Handle> {
        setup
            .image
            .as_ref()
            .map_or_else(|| views::middle(whole, setup), |format| views::image(&self.queue, format))
    }

    fn fill(&self, buffer: &Handle, range: Range<usize>, pattern: Pattern) -> Result<()> {
        self.queue.fill(buffer, range, pattern)
    }

    fn write(&self, buffer: &Handle, offset: usize, data: &[u8]) -> Result<()> {
        self.queue.write(buffer, offset, data)
    }

    fn read(&self, buffer: &Handle, offset: usize, data: &mut [u8]) -> Result<()> {
        self.queue.read(buffer, offset, data)
    }

    fn write_quickly(&self, buffer: &Handle, offset: usize, data: &[u8]) -> Result<()> {
        self.staging.borrow_mut().copy(&self.queue, buffer, offset, Host::From(data))
    }

    fn read_quickly(&self, buffer: &Handle, offset: usize, data: &mut [u8]) -> Result<()> {
        self.staging.borrow_mut().copy(&self.queue, buffer, offset, Host::Into(data))
    }

    fn copy(&self, from: (&Handle, usize), to: (&Handle, usize), bytes: usize) -> Result<()> {
        self.queue.copy(from, to, bytes)
    }

    fn synchronise(&self, whole: &Handle, view: &Handle, setup: &MemorySetup, to_view: bool) -> Result<()> {
        views::copy_image(&self.queue, whole, view, setup, to_view)
    }

    fn digests(&self, buffer: &Handle, ranges: Ranges) -> Result<[u64; 3]> {
        self.helpers.digests(&self.queue, buffer, ranges)
    }

    fn evict_caches(&self) -> Result<()> {
        self.helpers.evict_caches(&self.queue)
    }

    fn binary(&self, source: &str, options: &str, is_own: bool) -> Result<Binary> {
        let own = with_own_options(&self.queue, &Includes::of(options).options);
        binary::compile(&self.queue, source, if is_own { &own } else { options })
    }

    fn probe_transfers(&self, bytes: usize) -> Result<TransferRates> {
        transfers::probe(&self.queue, bytes)
    }

    fn build(
        &self,
        source: &str,
        options: &str,
        _: Vec<KernelInfo>,
    ) -> Result<(Loaded, Vec<KernelInfo>, String)> {
        let program = ProgramHandle::build(&self.queue, source, options)?;
        let kernels = program.describe(&self.queue)?;
        let log = program.log.clone();
        Ok((Loaded { program, instances: HashMap::new() }, kernels, log))
    }

    fn bind(
        &mut self,
        loaded: &mut Loaded,
        step: usize,
        info: &KernelInfo,
        launch: &Launch,
        views: &[&Handle],
    ) -> Result<Ready> {
        let kernel = match loaded.instances.entry((step, info.name.clone())) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(free) => free.insert(loaded.program.kernel(&info.name)?.into()).clone(),
        };
        let mut local_bytes = info.local_memory_bytes;
        for (index, parameter) in info.parameters.iter().enumerate() {
            match launch.args.get(&parameter.name).ok_or_else(|| missing(&parameter.name))? {
                Argument::Bytes(bytes) => kernel.set_bytes(index, bytes),
                Argument::Local { bytes, .. } => {
                    local_bytes = local_bytes.saturating_add(*bytes);
                    kernel.set_local(index, *bytes as usize)
                }
                Argument::Memory(memory) => {
                    kernel.set_object(index, views.get(*memory).ok_or_else(|| missing("memory"))?)
                }
                Argument::Sampler(wanted) => match self.samplers.entry(*wanted) {
                    Entry::Occupied(known) => kernel.set_object(index, known.get()),
                    Entry::Vacant(free) => {
                        kernel.set_object(index, free.insert(views::sampler(&self.queue, *wanted)?))
                    }
                },
            }?;
        }
        // PoCL aborts here. NVIDIA refuses by itself, and runs more than it reports.
        let is_for_the_driver = self.queue.info.compute_capability.is_some();
        if !is_for_the_driver && local_bytes > self.queue.info.local_memory_bytes + 64 {
            let needed = units::bytes(local_bytes);
            let has = units::bytes(self.queue.info.local_memory_bytes);
            return Err(Failure::Refused(format!(
                "the kernel needs {needed} of local memory, but the device has {has}"
            )));
        }
        let sizes = [&launch.global[..], launch.local.as_deref().unwrap_or_default(), &launch.offset];
        Ok(Ready { kernel, sizes: sizes.map(|sizes| sizes.iter().map(|&size| size as usize).collect()) })
    }

    fn enqueue(&self, Ready { kernel, sizes: [global, local, offset] }: &Ready) -> Result<Event> {
        self.queue.launch(&kernel.0, global, local, offset)
    }

    fn wait_within(&self, event: &Event, limit: Duration) -> Result<()> {
        self.queue.wait_within(event, limit)
    }

    fn finish(&self) -> Result<()> {
        self.queue.finish()
    }

    fn stamps(&self, event: &Event) -> Result<Stamps> {
        event.status().map(|_| event.stamps())
    }
}
