//! A large blocking copy to or from pageable memory goes through pinned memory, on several threads.
//!
//! The copy becomes several commands, and the queue is held meanwhile. So it is left alone wherever that could
//! show or deadlock: on an out-of-order queue, while a user event is unset, and in a program with callbacks.

mod pinned;
mod pipeline;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Instant;

use super::call_table::Events;
use super::counters::HEADER;
use super::{Handle, Map, SUCCESS, api, boost, empty, lock, query, queue_lock, settings};
use crate::format::header;
pub use pinned::release_all;

const LEAST_BYTES: usize = 4 << 20;
/// Pinning takes milliseconds, which fewer bytes than this would not repay.
const LEAST_BYTES_IN_ALL: usize = 64 << 20;
/// Each way is timed so often before one is chosen, and staging has to be this much faster.
const TRIES: u32 = 2;
const LEAST_GAIN: f64 = 1.1;

static UNSET_EVENTS: AtomicUsize = AtomicUsize::new(0);
static HAS_CALLBACKS: AtomicBool = AtomicBool::new(false);
static BYTES_SO_FAR: AtomicUsize = AtomicUsize::new(0);
/// What the program has mapped, by its address. That memory is pinned already.
static MAPPED: Mutex<Map<usize, usize>> = Mutex::new(empty());
/// By the device and whether it is an upload: the plain way, and the staged one.
static RATES: Mutex<Map<(Handle, bool), [Rate; 2]>> = Mutex::new(empty());

#[derive(Clone, Copy, Default)]
struct Rate {
    tries: u32,
    best: f64,
}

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

impl Transfer {
    fn send(&self, blocks: bool, event: *mut Handle) -> i32 {
        let (Self { queue, buffer, at, size, host, .. }, waits) = (*self, std::ptr::null());
        match self.is_upload {
            true => api::write(queue, buffer, blocks.into(), at, size, host as _, 0, waits, event),
            false => api::read(queue, buffer, blocks.into(), at, size, host as _, 0, waits, event),
        }
    }

    /// These bytes of it, to or from another place on the host.
    fn part(&self, bytes: Range<usize>, host: usize) -> Self {
        Self { at: self.at + bytes.start, size: bytes.len(), host, ..*self }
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
    let is_worth_pinning =
        BYTES_SO_FAR.fetch_add(transfer.size, Relaxed) + transfer.size >= LEAST_BYTES_IN_ALL;
    let [plain, staged] = *lock(&RATES).entry(key).or_default();
    let stages = match (plain.tries >= TRIES, staged.tries >= TRIES) {
        (true, true) if staged.best > LEAST_GAIN * plain.best => true,
        (true, _) if staged.tries >= TRIES || !is_worth_pinning => return None,
        (_, is_timed) => is_worth_pinning && !is_timed,
    };
    queue_lock::try_exclusive(transfer.queue, || {
        if UNSET_EVENTS.load(SeqCst) > 0 || HAS_CALLBACKS.load(SeqCst) {
            return None;
        }
        // An earlier command may still be using the host's memory.
        wait_for_turn(transfer.queue, count, waits)?;
        let pinned = if stages { Some(pinned::take(transfer.queue)?) } else { None };
        let started = Instant::now();
        match &pinned {
            Some(pinned) => {
                let [first, last] = pipeline::run(transfer, pinned.address)?;
                boost::hand_over(first, last, event);
                HEADER.add(header::STAGED_BYTES, transfer.size as u64);
            }
            None if transfer.send(true, event) == SUCCESS => {}
            None => return None,
        }
        let mut rates = lock(&RATES);
        let rate = &mut rates.entry(key).or_default()[usize::from(stages)];
        *rate = Rate {
            tries: rate.tries.saturating_add(1),
            best: rate.best.max(transfer.size as f64 / started.elapsed().as_secs_f64()),
        };
        Some(SUCCESS)
    })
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

pub fn note_callback() {
    HAS_CALLBACKS.store(true, SeqCst);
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
