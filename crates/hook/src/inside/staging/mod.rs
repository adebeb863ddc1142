//! A large blocking copy to or from pageable memory goes through pinned memory, on several threads.
//!
//! The copy becomes several commands, and the queue is held meanwhile. So it is left alone wherever that could
//! show or deadlock: on an out-of-order queue, and while a user event is unset.

mod callbacks;
mod pinned;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Instant;

use super::call_table::Events;
use super::counters::HEADER;
use super::{Handle, Map, SUCCESS, api, boost, empty, lock, query, queue_lock, settings};
use crate::format::header;
use crate::staging::{self, Choice, LEAST_BYTES, Mover, Way};
pub use callbacks::set as set_callback;
pub use pinned::release_all;

static UNSET_EVENTS: AtomicUsize = AtomicUsize::new(0);
/// What the program has mapped, by its address. That memory is pinned already.
static MAPPED: Mutex<Map<usize, usize>> = Mutex::new(empty());
/// By the device and whether it is an upload.
static CHOICES: Mutex<Map<(Handle, bool), Choice>> = Mutex::new(empty());

/// A call of `clEnqueueReadBuffer` or `clEnqueueWriteBuffer`.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub is_upload: bool,
    pub queue: Handle,
    pub buffer: Handle,
    pub at: usize,
    pub size: usize,
    pub host: usize,
}

impl Mover for Transfer {
    type Event = Handle;

    fn send(&self, bytes: Range<usize>, pinned: usize) -> Option<Handle> {
        let (part, mut event) =
            (Self { at: self.at + bytes.start, size: bytes.len(), host: pinned, ..*self }, 0);
        let status = part.send_whole(false, &raw mut event);
        api::flush(self.queue);
        (status == SUCCESS).then_some(event)
    }

    fn wait(&self, event: &Handle) -> bool {
        api::wait_for(*event) == SUCCESS
    }
}

impl Transfer {
    fn send_whole(&self, blocks: bool, event: *mut Handle) -> i32 {
        let (Self { queue, buffer, at, size, host, .. }, waits) = (*self, std::ptr::null());
        match self.is_upload {
            true => api::write(queue, buffer, blocks.into(), at, size, host as _, 0, waits, event),
            false => api::read(queue, buffer, blocks.into(), at, size, host as _, 0, waits, event),
        }
    }

    /// `None` where some of it was not copied. Nothing is in flight afterwards.
    fn send_staged(&self, pinned: usize, event: *mut Handle) -> Option<()> {
        let (copy, mut events) = (
            staging::Copy { is_upload: self.is_upload, host: self.host, size: self.size, pinned },
            Vec::new(),
        );
        // SAFETY: OpenCL requires the program's memory to hold the whole copy, and this thread has the pinned memory.
        let is_done = unsafe { copy.run(self, &mut events) };
        let unused = match &events[..] {
            [first, between @ .., last] if is_done => {
                boost::hand_over(*first, *last, event);
                HEADER.add(header::STAGED_BYTES, self.size as u64);
                between
            }
            all => all,
        };
        unused.iter().for_each(|it| _ = api::release_event(*it));
        is_done.then_some(())
    }

    /// The device, if this copy may gain.
    fn device_that_may_gain(&self) -> Option<Handle> {
        const DEVICE: u32 = 0x1091;
        const PROPERTIES: u32 = 0x1093;
        const OUT_OF_ORDER: usize = 1;
        const SHARES_HOST_MEMORY: u32 = 0x1035;
        const HOST_POINTER: u32 = 0x1103;
        let (of_queue, of_buffer) = (
            |name| query::number(api::queue_info, self.queue, name),
            |name| query::number(api::memory_info, self.buffer, name),
        );
        let device = of_queue(DEVICE)?;
        let may_gain = query::number(api::device_info, device, SHARES_HOST_MEMORY)? == 0
            && of_queue(PROPERTIES)? & OUT_OF_ORDER == 0
            && self.host != 0
            && self.at.checked_add(self.size)? <= of_buffer(query::MEMORY_SIZE)?
            && of_buffer(HOST_POINTER)? == 0
            && !lock(&MAPPED).iter().any(|(start, size)| (*start..start + size).contains(&self.host));
        may_gain.then_some(device)
    }
}

/// `None` where nothing that shows was done, so that the program's own call can go ahead and give any error.
pub fn copy(transfer: Transfer, blocks: u32, count: u32, waits: Events, event: *mut Handle) -> Option<i32> {
    if !settings::get().stages || blocks == 0 || transfer.size < LEAST_BYTES {
        return None;
    }
    let key = (transfer.device_that_may_gain()?, transfer.is_upload);
    let way = lock(&CHOICES).entry(key).or_default().next(transfer.size);
    if way == Way::Plain {
        return None;
    }
    let wait = || {
        if UNSET_EVENTS.load(SeqCst) > 0 { None } else { wait_for_turn(transfer.queue, count, waits) }
    };
    // The long wait comes before the queue is held, so that other threads and callbacks go on meanwhile.
    wait()?;
    let held = || {
        // Another thread's command may have come since, and may use the host's memory.
        wait()?;
        let pinned = if way == Way::Staged { Some(pinned::take(transfer.queue)?) } else { None };
        let started = Instant::now();
        match &pinned {
            Some(pinned) => transfer.send_staged(pinned.address, event)?,
            None if transfer.send_whole(true, event) == SUCCESS => {}
            None => return None,
        }
        lock(&CHOICES).entry(key).or_default().record(way, transfer.size, started.elapsed());
        Some(SUCCESS)
    };
    callbacks::kept_apart(|| queue_lock::try_exclusive(transfer.queue, held))
}

fn wait_for_turn(queue: Handle, count: u32, waits: Events) -> Option<()> {
    let mut marker = 0;
    if api::marker_after(queue, count, waits, (&raw mut marker).cast()) != SUCCESS {
        return None;
    }
    let has_succeeded = api::wait_for(marker) == SUCCESS && query::outcome(marker) == Some(true);
    api::release_event(marker);
    has_succeeded.then_some(())
}

pub fn user_event_made(event: Handle) -> Handle {
    UNSET_EVENTS.fetch_add((event != 0).into(), SeqCst);
    event
}

pub fn user_event_set(status: i32) -> i32 {
    if status == SUCCESS {
        let _ = UNSET_EVENTS.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
    }
    status
}

pub fn mapped(address: usize, size: usize) -> usize {
    if settings::get().stages && address != 0 && size >= LEAST_BYTES {
        lock(&MAPPED).insert(address, size);
    }
    address
}

pub fn unmapped(address: usize) {
    lock(&MAPPED).remove(&address);
}
