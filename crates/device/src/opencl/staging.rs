//! Large copies through pinned memory, for work that does not stand for what a plain program would get.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::time::Instant;

use cl3::command_queue::{enqueue_map_buffer, enqueue_read_buffer, enqueue_write_buffer, flush};
use cl3::memory::{CL_MAP_READ, CL_MAP_WRITE};
use clpace_hook::staging::{self, Choice, Mover, PINNED_BYTES, Way};

use super::handle::Handle;
use super::queue::{Event, Queue};
use crate::protocol::{Failure, Result};

/// The host's side of a copy.
pub enum Host<'a> {
    From(&'a [u8]),
    Into(&'a mut [u8]),
}

#[derive(Default)]
pub struct Staging {
    /// For downloads and for uploads.
    choices: [Choice; 2],
    /// A buffer that stays mapped, with its address.
    pinned: Option<(Handle, usize)>,
}

struct Commands<'a> {
    queue: &'a Queue,
    buffer: &'a Handle,
    offset: usize,
    is_upload: bool,
}

impl Staging {
    pub fn copy(&mut self, queue: &Queue, buffer: &Handle, offset: usize, mut host: Host) -> Result<()> {
        let (is_upload, address, size) = match &mut host {
            Host::From(data) => (true, data.as_ptr() as usize, data.len()),
            Host::Into(data) => (false, data.as_mut_ptr() as usize, data.len()),
        };
        let plainly = || match host {
            Host::From(data) => queue.write(buffer, offset, data),
            Host::Into(data) => queue.read(buffer, offset, data),
        };
        if size < staging::LEAST_BYTES || queue.info.unified_memory {
            return plainly();
        }
        let way = self.choices[usize::from(is_upload)].next(size);
        let pinned = if way == Way::Staged { self.pinned(queue).ok() } else { None };
        // Earlier commands are no part of the copy's time.
        queue.finish()?;
        let started = Instant::now();
        match pinned {
            Some(pinned) => {
                let copy = staging::Copy { is_upload, host: address, size, pinned };
                // SAFETY: `host` is borrowed for this call, and the pinned memory serves nothing else.
                if !unsafe { copy.run(&Commands { queue, buffer, offset, is_upload }, &mut Vec::new()) } {
                    return Err(Failure::Crashed("a copy through pinned memory failed".into()));
                }
            }
            None => plainly()?,
        }
        self.choices[usize::from(is_upload)].record(way, size, started.elapsed());
        Ok(())
    }

    fn pinned(&mut self, queue: &Queue) -> Result<usize> {
        if let Some((_, address)) = self.pinned {
            return Ok(address);
        }
        let (buffer, mut address, flags) =
            (queue.pinned_buffer(PINNED_BYTES)?, null_mut(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: The map blocks, and covers the buffer.
        unsafe {
            let event = enqueue_map_buffer(
                queue.raw(),
                buffer.raw(),
                1,
                flags,
                0,
                PINNED_BYTES,
                &mut address,
                0,
                null(),
            );
            Event::of(event, "map a buffer")?;
        }
        Ok(self.pinned.insert((buffer, address as usize)).1)
    }
}

impl Mover for Commands<'_> {
    type Event = Event;

    fn send(&self, bytes: Range<usize>, pinned: usize) -> Option<Event> {
        let (queue, buffer, at, pinned) =
            (self.queue.raw(), self.buffer.raw(), self.offset + bytes.start, pinned as *mut c_void);
        // SAFETY: The pinned memory holds these bytes, and is left alone until the event was waited for.
        let event = unsafe {
            let event = match self.is_upload {
                true => enqueue_write_buffer(queue, buffer, 0, at, bytes.len(), pinned, 0, null()),
                false => enqueue_read_buffer(queue, buffer, 0, at, bytes.len(), pinned, 0, null()),
            };
            Event::of(event, "copy a buffer").ok()?
        };
        // Waiting flushes too, so a failure shows there.
        let _ = flush(queue);
        Some(event)
    }

    fn wait(&self, event: &Event) -> bool {
        event.wait().is_ok()
    }
}
