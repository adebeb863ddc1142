//! Counting commands, and timing a sample of them by their events.
//!
//! Finished events are collected whenever the program waits, so there are no callbacks and no threads.

use std::collections::VecDeque;
use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Mutex, Once, OnceLock};
use std::time::{SystemTime, UNIX_EPOCH};

use super::counters::{self, HEADER, Row};
use super::{
    Handle, Map, SUCCESS, api, capture, empty, give, items, known_queues, lock, query, queue_lock, settings,
};
use crate::format::{ROW_WORDS, header, row};

/// Of each row, these first commands are all timed.
const ALWAYS_TIMED: u64 = 256;
/// An event can cost 8 µs, so shorter commands are sampled in proportion, down to one in `SPARSEST`.
const LONG_NS: u64 = 200_000;
const SPARSEST: u64 = 32;
/// With so many events in hand, a command first looks at the oldest.
const BACKLOG: usize = 64;

#[derive(Clone, Copy)]
pub enum Kind {
    Upload,
    Download,
    Copy,
    Fill,
    Map,
    Unmap,
    Build,
    Finish,
    Wait,
}

impl Kind {
    fn row(self) -> Option<Row> {
        const NAMES: [&str; 9] =
            ["upload", "download", "copy", "fill", "map", "unmap", "build", "finish", "wait"];
        static ROWS: [OnceLock<Option<Row>>; NAMES.len()] = [const { OnceLock::new() }; NAMES.len()];
        *ROWS[self as usize].get_or_init(|| Row::new("other", |record| record.field(NAMES[self as usize])))
    }
}

struct Pending {
    event: Handle,
    queue: Handle,
    row: Row,
    weight: u64,
    enqueued_ns: u64,
    is_kernel: bool,
}

static PENDING: Mutex<VecDeque<Pending>> = Mutex::new(VecDeque::new());
/// The program's own events, on which the hook has a reference too.
static SHARED: Mutex<Map<Handle, ()>> = Mutex::new(empty());

/// In nanoseconds since 1970.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}

/// Below `limit`. Threads that race here only repeat a number.
fn random(limit: u64) -> u64 {
    static STATE: AtomicU64 = AtomicU64::new(1);
    let state =
        STATE.load(Relaxed).wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    STATE.store(state, Relaxed);
    ((u128::from(state) * u128::from(limit)) >> 64) as u64
}

/// How many commands this one stands for, or 0 if it is not timed.
fn weight(row: Row, bytes: u64) -> u64 {
    /// A transfer's length is told by its size, since one row has all sizes.
    const BYTES_IN_NS: u64 = 4;
    let settings = settings::get();
    if !settings.timing || settings.times_every_command || row.get(row::COUNT) < ALWAYS_TIMED {
        return settings.timing.into();
    }
    let mean_ns = row.get(row::WEIGHTED_NS) / row.get(row::WEIGHT).max(1);
    let one_in = (LONG_NS / mean_ns.max(bytes / BYTES_IN_NS).max(1)).clamp(1, SPARSEST);
    if random(one_in) == 0 { one_in } else { 0 }
}

/// Runs a command with an event of its own where it is to be timed. `bytes` is `None` for a kernel.
pub fn measured(
    queue: Handle,
    row: Option<Row>,
    bytes: Option<u64>,
    event: *mut Handle,
    command: impl FnOnce(*mut Handle) -> i32,
) -> i32 {
    let weight = row.map_or(0, |row| weight(row, bytes.unwrap_or(0)));
    let enqueued_ns = if weight > 0 { now() } else { 0 };
    let mut own = 0;
    let status = command(if weight > 0 { &raw mut own } else { event });
    let (SUCCESS, Some(row)) = (status, row) else {
        HEADER.add(header::UNLISTED, (status == SUCCESS).into());
        // A blocking command that fails may still have made its event.
        if own != 0 {
            give(event, own);
        }
        return status;
    };
    row.add(row::COUNT, 1);
    if own != 0 {
        if !event.is_null() {
            api::retain_event(own);
            lock(&SHARED).insert(own, ());
            give(event, own);
        }
        let backlog = {
            let mut pending = lock(&PENDING);
            pending.push_back(Pending {
                event: own,
                queue,
                row,
                weight,
                enqueued_ns,
                is_kernel: bytes.is_none(),
            });
            pending.len()
        };
        if backlog > BACKLOG {
            collect(2);
        }
    }
    status
}

pub fn transfer(
    queue: Handle,
    kind: Kind,
    bytes: impl FnOnce() -> usize,
    event: *mut Handle,
    command: impl FnOnce(*mut Handle) -> i32,
) -> i32 {
    let command = |event| queue_lock::shared(queue, || command(event));
    if !settings::get().timing {
        return command(event);
    }
    let row = kind.row();
    let bytes = bytes() as u64;
    let started = now();
    let status = measured(queue, row, Some(bytes), event, command);
    if status == SUCCESS
        && let Some(row) = row
    {
        row.add(row::BYTES, bytes);
        row.add(row::CALL_NS, now().saturating_sub(started));
    }
    // A blocking read or map is how many programs wait.
    if matches!(kind, Kind::Download | Kind::Map) { synced(status) } else { status }
}

pub fn mapping(
    queue: Handle,
    bytes: impl FnOnce() -> usize,
    event: *mut Handle,
    map: impl FnOnce(*mut Handle) -> usize,
) -> usize {
    let mut address = 0;
    transfer(queue, Kind::Map, bytes, event, |event| {
        address = map(event);
        i32::from(address == 0)
    });
    address
}

pub fn built<T>(build: impl FnOnce() -> T) -> T {
    let started = now();
    let result = build();
    if settings::get().timing
        && let Some(row) = Kind::Build.row()
    {
        row.add(row::COUNT, 1);
        record(row, 1, [0, started, now().saturating_sub(started)]);
    }
    result
}

fn record(row: Row, weight: u64, [queue, start_ns, ns]: [u64; 3]) {
    row.add(row::WEIGHT, weight);
    row.add(row::WEIGHTED_NS, weight.saturating_mul(ns));
    let capacity = (ROW_WORDS - row::SAMPLES) as u64;
    let nth = row.add(row::TIMED, 1);
    let slot = if nth < capacity { nth } else { random((row.get(row::WEIGHT) / weight).max(capacity)) };
    if slot < capacity {
        row.word(row::SAMPLES + slot as usize).store(ns, Relaxed);
    }
    counters::add_span([row.0 as u64, queue, start_ns, ns]);
}

/// Takes in finished events, the oldest first, until `most_unfinished` were found unfinished.
fn collect(most_unfinished: usize) {
    const STAMPS: [u32; 3] = [0x1280, 0x1282, 0x1283];
    let mut unfinished = 0;
    let mut unseen = lock(&PENDING).len();
    while unseen > 0 && unfinished < most_unfinished {
        unseen -= 1;
        let Some(command) = lock(&PENDING).pop_front() else { return };
        let Pending { event, queue, row, weight, enqueued_ns, is_kernel } = command;
        let Some(succeeded) = query::outcome(event) else {
            // It goes to the back, so that a stalled queue does not hold up the others.
            lock(&PENDING).push_back(command);
            unfinished += 1;
            continue;
        };
        let stamps = STAMPS.map(|name| query::number(api::profiling_info, event, name).map(|it| it as u64));
        if succeeded && let [Some(queued), Some(start @ 1..), Some(end)] = stamps {
            let (queue, start_ns) = known_queues::locate(queue, start, (enqueued_ns, queued));
            let ns = end.saturating_sub(start);
            if is_kernel && row.get(row::TIMED) == 0 {
                row.add(
                    row::FIRST_DELAY_NS,
                    start_ns.saturating_sub(enqueued_ns.max(HEADER.get(header::END))),
                );
            }
            record(row, weight, [queue, start_ns, ns]);
            HEADER.add(header::KERNEL_NS, if is_kernel { weight.saturating_mul(ns) } else { 0 });
        }
        lock(&SHARED).remove(&event);
        api::release_event(event);
    }
}

pub fn collect_finished() {
    if settings::get().timing {
        collect(BACKLOG / 4);
        capture::save_finished();
    }
}

/// Runs a call that only waits.
pub fn waited(kind: Kind, wait: impl FnOnce() -> i32) -> i32 {
    if !settings::get().timing {
        return wait();
    }
    let (started, status) = (now(), wait());
    if let Some(row) = kind.row() {
        row.add(row::COUNT, 1);
        row.add(row::CALL_NS, now().saturating_sub(started));
    }
    synced(status)
}

/// After a call that waited.
pub fn synced(status: i32) -> i32 {
    collect_finished();
    status
}

/// Called once the driver has started, so that this runs before the driver's own clean-up.
pub fn collect_at_exit() {
    static ONCE: Once = Once::new();
    static OWNER: AtomicU32 = AtomicU32::new(0);
    unsafe extern "C" {
        safe fn atexit(function: extern "C" fn()) -> c_int;
    }
    extern "C" fn last() {
        // A forked child has the list, but not the driver's threads.
        if OWNER.load(Relaxed) == std::process::id() {
            collect(usize::MAX);
            capture::save_finished();
        }
    }
    ONCE.call_once(|| {
        OWNER.store(std::process::id(), Relaxed);
        atexit(last);
    });
}

pub fn event_info(event: Handle, name: u32, size: usize, value: *mut c_void, needed: *mut usize) -> i32 {
    const REFERENCES: u32 = 0x11D2;
    let status = api::event_info(event, name, size, value, needed);
    if name == REFERENCES
        && status == SUCCESS
        && let &[count] = items(value.cast::<u32>(), 1)
        && lock(&SHARED).contains_key(&event)
    {
        give(value.cast(), count.saturating_sub(1));
    }
    status
}
