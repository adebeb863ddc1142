//! What runs inside the program. It never prints, tunes or panics, and holds no lock across a command.
//!
//! Functions here pass on what the program gave to OpenCL, or handles that the driver gave to them. They are
//! as sound as the program's own calls, so they are not marked `unsafe` one by one. The blocks that read or
//! write through a pointer say which rule of the API they rest on.

mod api;
mod attach;
mod boost;
mod build_inputs;
mod builds;
mod call;
mod call_table;
mod capture;
mod contexts;
mod counters;
mod disk_space;
mod dispatch;
mod intercept;
mod kept_builds;
mod kernels;
mod known_queues;
mod launch;
mod origins;
mod query;
mod queue_lock;
mod queues;
mod settings;
mod shared;
mod staging;
mod substitute;
mod survey;
mod timing;
mod winner;

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Any OpenCL object, or 0.
type Handle = usize;

const SUCCESS: i32 = 0;

/// A launch makes a few lookups, and the standard hash would be most of its cost.
type Map<Key, Value> = HashMap<Key, Value, BuildHasherDefault<WordHasher>>;

const fn empty<Key, Value>() -> Map<Key, Value> {
    HashMap::with_hasher(BuildHasherDefault::new())
}

#[derive(Default)]
struct WordHasher(u64);

impl Hasher for WordHasher {
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        for word in words.iter().copied().map(u64::from_ne_bytes).chain(rest.iter().map(|&byte| byte.into()))
        {
            self.0 = (self.0 ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(26);
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An array that the program gave, with its length.
fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: OpenCL requires such an array to hold `count` items for the length of the call.
    if first.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

/// Fills an optional result that the program asked for.
fn give<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: OpenCL requires a result's pointer to be null or writable.
        unsafe { place.write_unaligned(value) }
    }
}
