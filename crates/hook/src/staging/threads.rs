//! Copying memory on several threads.
//!
//! Starting threads for each copy would cost as much as the copy, so the helpers stay. The caller copies too and
//! needs none of them, which also serves a forked process, where they are gone.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// What a thread copies at a time.
const PIECE_BYTES: usize = 128 << 10;
const MOST_THREADS: usize = 8;
/// A helper stays awake for so long, since the next chunk comes sooner than a thread wakes.
const AWAKE: Duration = Duration::from_micros(500);

static LATEST: Mutex<Option<Arc<Work>>> = Mutex::new(None);
/// Rises with each new `LATEST`.
static SERIAL: AtomicUsize = AtomicUsize::new(0);

struct Work {
    from: usize,
    to: usize,
    bytes: usize,
    taken: AtomicUsize,
    done: AtomicUsize,
}

impl Work {
    fn take_part(&self) {
        loop {
            let start = self.taken.fetch_add(PIECE_BYTES, Relaxed);
            if start >= self.bytes {
                return;
            }
            let (from, to, bytes) = (self.from + start, self.to + start, PIECE_BYTES.min(self.bytes - start));
            // SAFETY: No other thread has this piece, and `copy` does not return before it is counted as done.
            unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) };
            self.done.fetch_add(bytes, Release);
        }
    }
}

/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub unsafe fn copy(from: usize, to: usize, bytes: usize) {
    let work = Arc::new(Work { from, to, bytes, taken: 0.into(), done: 0.into() });
    if let Ok(mut latest) = LATEST.try_lock() {
        *latest = Some(work.clone());
    }
    SERIAL.fetch_add(1, Release);
    wake();
    work.take_part();
    while work.done.load(Acquire) < bytes {
        std::hint::spin_loop();
    }
}

/// Has the helpers ready for a copy that is about to come.
pub fn wake() {
    static HELPERS: OnceLock<Vec<Thread>> = OnceLock::new();
    let start = || {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
        (1..threads).flat_map(|_| thread::Builder::new().spawn(help)).map(|it| it.thread().clone()).collect()
    };
    HELPERS.get_or_init(start).iter().for_each(Thread::unpark);
}

fn help() {
    let (mut seen, mut active) = (0, Instant::now());
    loop {
        let serial = SERIAL.load(Acquire);
        if serial != seen
            && let Ok(latest) = LATEST.try_lock().map(|latest| latest.clone())
        {
            latest.inspect(|work| work.take_part());
            (seen, active) = (serial, Instant::now());
        } else if active.elapsed() > AWAKE {
            thread::park();
            active = Instant::now();
        } else {
            (0..64).for_each(|_| std::hint::spin_loop());
        }
    }
}
