//! Keeps other threads' commands from coming between the parts of one launch or copy.
//!
//! A launch never waits for the lock, since another thread may be blocked until that very launch is done.
//! It goes whole instead. So only commands wait, and only until the parts are enqueued or the copy is done.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use super::{Handle, settings};

/// The bit that a launch in parts sets. The other bits count the commands that are being enqueued.
const EXCLUSIVE: u32 = 1 << 31;
const SLOT_BITS: u32 = 10;
const PAUSE: Duration = Duration::from_micros(10);

/// Queues that share a slot only lose some launches in parts.
static SLOTS: [AtomicU32; 1 << SLOT_BITS] = [const { AtomicU32::new(0) }; 1 << SLOT_BITS];
/// The program can enqueue commands that do not pass through the hook.
static HAS_UNSEEN_COMMANDS: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// A driver may call back from within a part, and that thread must not wait for itself.
    static IS_SENDING_PARTS: Cell<bool> = const { Cell::new(false) };
}

fn slot(queue: Handle) -> &'static AtomicU32 {
    &SLOTS[queue.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (usize::BITS - SLOT_BITS)]
}

/// Enqueues a command before or after any launch in parts on its queue.
pub fn shared<T>(queue: Handle, command: impl FnOnce() -> T) -> T {
    if !settings::get().has_parts {
        return command();
    }
    let slot = slot(queue);
    let mut state = slot.fetch_add(1, Acquire);
    while state & EXCLUSIVE != 0 && !IS_SENDING_PARTS.get() {
        std::thread::sleep(PAUSE);
        state = slot.load(Acquire);
    }
    let result = command();
    slot.fetch_sub(1, Release);
    result
}

/// Enqueues `parts` with no other command between them. `None` where the queue is in use.
pub fn try_exclusive<T>(queue: Handle, parts: impl FnOnce() -> Option<T>) -> Option<T> {
    let slot = slot(queue);
    if HAS_UNSEEN_COMMANDS.load(Relaxed) || slot.compare_exchange(0, EXCLUSIVE, Acquire, Relaxed).is_err() {
        return None;
    }
    let before = IS_SENDING_PARTS.replace(true);
    let result = parts();
    IS_SENDING_PARTS.set(before);
    slot.fetch_sub(EXCLUSIVE, Release);
    result
}

/// The program calls an extension's function directly, so after this no launch goes in parts.
pub fn extension_found(name: *const c_char, address: usize) -> usize {
    // SAFETY: The driver has found a function by this C string.
    if address != 0 && !name.is_null() && unsafe { CStr::from_ptr(name) }.to_bytes().starts_with(b"clEnqueue")
    {
        HAS_UNSEEN_COMMANDS.store(true, Relaxed);
    }
    address
}
