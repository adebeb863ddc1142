//! The program's event callbacks, beside a staged copy.
//!
//! A callback may enqueue, and so wait for the copy that holds the queue, while the copy needs the driver's thread
//! that the callback is on. So no copy starts while a callback runs, and a callback that comes during a copy moves
//! to a thread of its own.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use super::super::call_table::{In, Out};
use super::super::{Handle, SUCCESS, api, settings};

/// How long a copy waits for the callbacks that are running.
const PATIENCE: Duration = Duration::from_millis(1);

static RUNNING: AtomicUsize = AtomicUsize::new(0);
static COPIES: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone, Copy)]
struct Callback {
    function: extern "C" fn(Handle, i32, usize),
    data: usize,
}

/// In the place of `clSetEventCallback`.
pub fn set(event: Handle, status: i32, function: In, data: Out) -> i32 {
    if !settings::get().stages || function.is_null() {
        return api::set_callback(event, status, function, data);
    }
    // SAFETY: OpenCL requires a callback to have this signature.
    let function = unsafe { std::mem::transmute::<In, extern "C" fn(Handle, i32, usize)>(function) };
    let callback = Box::into_raw(Box::new(Callback { function, data: data as usize }));
    // The program may release its event first, and one that has no references cannot be retained later.
    let is_retained = api::retain_event(event) == SUCCESS;
    let outcome = api::set_callback(event, status, called_back as In, callback.cast());
    if outcome != SUCCESS {
        // SAFETY: The driver has refused it, and so never passes it on.
        drop(unsafe { Box::from_raw(callback) });
        if is_retained {
            api::release_event(event);
        }
    }
    outcome
}

extern "C" fn called_back(event: Handle, status: i32, callback: *mut Callback) {
    // SAFETY: `set` made the box, and a driver calls each callback once.
    let Callback { function, data } = *unsafe { Box::from_raw(callback) };
    RUNNING.fetch_add(1, SeqCst);
    let call = move || {
        function(event, status, data);
        api::release_event(event);
    };
    if COPIES.load(SeqCst) == 0 || std::thread::Builder::new().spawn(call).is_err() {
        call();
    }
    RUNNING.fetch_sub(1, SeqCst);
}

/// Runs `copy` with no callback on a driver's thread. `None` where one is there and stays.
pub fn kept_apart<T>(copy: impl FnOnce() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    while RUNNING.load(SeqCst) > 0 && started.elapsed() < PATIENCE {
        std::thread::yield_now();
    }
    COPIES.fetch_add(1, SeqCst);
    let result = if RUNNING.load(SeqCst) == 0 { copy() } else { None };
    COPIES.fetch_sub(1, SeqCst);
    result
}
