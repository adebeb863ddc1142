//! A context with one in-order queue, and safe forms of the commands that clpace puts on it.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

use cl3::command_queue::*;
use cl3::event::*;
use cl3::memory::{CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, create_buffer, release_mem_object};
use clpace_results::clock::Stamps;
use clpace_results::device::DeviceInfo;
use clpace_source::types::Pattern;

use super::handle::{DriverResult, Handle, number};
use crate::protocol::{Failure, Result};

const BLOCKING: u32 = 1;

pub struct Queue {
    queue: Handle,
    pub context: Handle,
    pub device: *mut c_void,
    pub info: DeviceInfo,
}

pub struct Event(Handle);

impl Event {
    /// # Safety
    /// `enqueued` is what an enqueue call has just returned.
    pub unsafe fn of(enqueued: std::result::Result<cl_event, i32>, action: &str) -> Result<Self> {
        // SAFETY: An enqueue call gives its caller one reference.
        Ok(Self(unsafe { Handle::new(enqueued.or_refused(action)?, release_event) }))
    }

    /// Zeros where the driver has none.
    pub fn stamps(&self) -> Stamps {
        let stamp = |name| get_event_profiling_info(self.0.raw(), name).map_or(0, u64::from);
        Stamps {
            queued: stamp(CL_PROFILING_COMMAND_QUEUED),
            submitted: stamp(CL_PROFILING_COMMAND_SUBMIT),
            started: stamp(CL_PROFILING_COMMAND_START),
            ended: stamp(CL_PROFILING_COMMAND_END),
            is_left_out: false,
        }
    }

    pub fn wait(&self) -> Result<()> {
        wait_for_events(&[self.0.raw()]).or_faulted()
    }

    /// Fails where the command did.
    pub fn status(&self) -> Result<i32> {
        let status = get_event_data(self.0.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS).or_faulted()?;
        match number(Ok(status)) as i32 {
            error @ ..0 => Err(error).or_faulted(),
            status => Ok(status),
        }
    }
}

impl Queue {
    pub fn new(device: *mut c_void, info: DeviceInfo) -> Result<Self> {
        let context = cl3::context::create_context(&[device], null(), None, null_mut())
            .or_refused("create a context")?;
        // SAFETY: Each object is new, and the device is the context's.
        unsafe {
            let context = Handle::new(context, cl3::context::release_context);
            let queue = create_command_queue(context.raw(), device, CL_QUEUE_PROFILING_ENABLE);
            Ok(Self {
                queue: Handle::new(queue.or_refused("create a queue")?, release_command_queue),
                context,
                device,
                info,
            })
        }
    }

    pub fn raw(&self) -> *mut c_void {
        self.queue.raw()
    }

    pub fn finish(&self) -> Result<()> {
        finish(self.raw()).or_faulted()
    }

    /// Waits for a kernel that may never end. A CPU driver compiles between the enqueue and the start,
    /// which does not count; a GPU driver may never say that the kernel has started.
    pub fn wait_within(&self, event: &Event, limit: Duration) -> Result<()> {
        flush(self.raw()).or_faulted()?;
        let enqueued = Instant::now();
        let mut started = None;
        loop {
            match event.status()? {
                CL_COMPLETE => return Ok(()),
                CL_QUEUED | CL_SUBMITTED if self.info.is_cpu() => {}
                _ if started.get_or_insert_with(Instant::now).elapsed() > limit => {
                    return Err(Failure::Timeout(limit));
                }
                _ => {}
            }
            std::thread::sleep((enqueued.elapsed() / 16).min(Duration::from_millis(2)));
        }
    }

    pub fn buffer(&self, bytes: usize) -> Result<Handle> {
        self.allocate(bytes, CL_MEM_READ_WRITE)
    }

    pub fn pinned_buffer(&self, bytes: usize) -> Result<Handle> {
        self.allocate(bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)
    }

    fn allocate(&self, bytes: usize, flags: u64) -> Result<Handle> {
        // SAFETY: No host pointer is given, and the buffer is new.
        unsafe {
            let buffer = create_buffer(self.context.raw(), flags, bytes, null_mut());
            Ok(Handle::new(buffer.or_refused("allocate a buffer")?, release_mem_object))
        }
    }

    /// Both ends of `range` are multiples of four.
    pub fn fill(&self, buffer: &Handle, range: Range<usize>, pattern: Pattern) -> Result<()> {
        // Drivers fill faster with a wide pattern.
        let words = [pattern.0; 16];
        let width = if (range.start | range.end).is_multiple_of(size_of_val(&words)) {
            size_of_val(&words)
        } else {
            4
        };
        // SAFETY: The driver copies the pattern before it returns, and checks the range.
        unsafe {
            let pattern = words.as_ptr().cast();
            let event = enqueue_fill_buffer(
                self.raw(),
                buffer.raw(),
                pattern,
                width,
                range.start,
                range.len(),
                0,
                null(),
            );
            Event::of(event, "fill a buffer").map(drop)
        }
    }

    pub fn write(&self, buffer: &Handle, offset: usize, data: &[u8]) -> Result<()> {
        // SAFETY: The call blocks, so `data` outlives its use.
        unsafe {
            let source = data.as_ptr().cast();
            let event = enqueue_write_buffer(
                self.raw(),
                buffer.raw(),
                BLOCKING,
                offset,
                data.len(),
                source,
                0,
                null(),
            );
            Event::of(event, "write a buffer").map(drop)
        }
    }

    pub fn read(&self, buffer: &Handle, offset: usize, data: &mut [u8]) -> Result<()> {
        // SAFETY: The call blocks, and writes no more than `data` holds.
        unsafe {
            let target = data.as_mut_ptr().cast();
            let event = enqueue_read_buffer(
                self.raw(),
                buffer.raw(),
                BLOCKING,
                offset,
                data.len(),
                target,
                0,
                null(),
            );
            Event::of(event, "read a buffer").map(drop)
        }
    }

    pub fn copy(&self, from: (&Handle, usize), to: (&Handle, usize), bytes: usize) -> Result<()> {
        // SAFETY: The driver checks both ranges.
        unsafe {
            let event =
                enqueue_copy_buffer(self.raw(), from.0.raw(), to.0.raw(), from.1, to.1, bytes, 0, null());
            Event::of(event, "copy a buffer").map(drop)
        }
    }

    /// Shows `look` the first `bytes` of a buffer, without a copy where the device shares the host's memory.
    pub fn map<T>(
        &self,
        buffer: &Handle,
        bytes: usize,
        flags: u64,
        look: impl FnOnce(&mut [u8]) -> T,
    ) -> Result<T> {
        let mut mapped = null_mut();
        // SAFETY: A blocking map that succeeds gives `bytes` bytes that nothing else uses, until they are unmapped.
        unsafe {
            let event = enqueue_map_buffer(
                self.raw(),
                buffer.raw(),
                BLOCKING,
                flags,
                0,
                bytes,
                &mut mapped,
                0,
                null(),
            );
            Event::of(event, "map a buffer")?;
            let seen = look(std::slice::from_raw_parts_mut(mapped.cast(), bytes));
            Event::of(
                enqueue_unmap_mem_object(self.raw(), buffer.raw(), mapped, 0, null()),
                "unmap a buffer",
            )?;
            Ok(seen)
        }
    }

    /// An empty `local` or `offset` is none.
    pub fn launch(
        &self,
        kernel: &Handle,
        global: &[usize],
        local: &[usize],
        offset: &[usize],
    ) -> Result<Event> {
        let [local, offset] =
            [local, offset].map(|sizes| if sizes.len() == global.len() { sizes.as_ptr() } else { null() });
        // SAFETY: Each list has one size for each dimension. What the kernel does is confined to this process.
        unsafe {
            let axes = global.len() as u32;
            let event = enqueue_nd_range_kernel(
                self.raw(),
                kernel.raw(),
                axes,
                offset,
                global.as_ptr(),
                local,
                0,
                null(),
            );
            Event::of(event, "launch the kernel")
        }
    }
}
