//! Recording a launch's arguments, and what its buffers held before it.
//!
//! The reads are enqueued like any other command. Waiting for them could deadlock a program whose launch
//! waits for an event that it has yet to set.

use std::ptr::null_mut;
use std::sync::Mutex;

use super::kernels::{Argument, Kernel, name_of};
use super::launch::Call;
use super::ledger::{self, HEADER, Row};
use super::orders::{self, Capture};
use super::{Handle, Map, SUCCESS, api, empty, lock, query, room, timing};
use crate::format::{Record, contents_name, header, row};

/// Nothing is known at a first launch, so the first few shapes of each kernel are taken on trust.
const SHAPES_ON_TRUST: u64 = 4;
const MOST_CAPTURES: u64 = 512;
/// Any other is taken once it has one part in so many of the kernels' time.
const NOTABLE: u64 = 20;

#[derive(Clone, Copy, PartialEq)]
enum Object {
    Memory,
    Sampler,
}

static OBJECTS: Mutex<Map<Handle, Object>> = Mutex::new(empty());
/// Each row that was launched, and whether it was captured.
static ROWS: Mutex<Map<Row, bool>> = Mutex::new(empty());
static TRUSTED: Mutex<Map<Vec<u8>, u64>> = Mutex::new(empty());
static READS: Mutex<Vec<Read>> = Mutex::new(Vec::new());

struct Read {
    event: Handle,
    /// The driver writes here until the event ends.
    bytes: Vec<u8>,
    capture: u64,
    argument: usize,
}

fn note(handle: Handle, object: Object) -> Handle {
    if handle != 0 && orders::get().capture.is_some() {
        lock(&OBJECTS).insert(handle, object);
    }
    handle
}

pub fn new_memory(memory: Handle) -> Handle {
    note(memory, Object::Memory)
}

pub fn new_sampler(sampler: Handle) -> Handle {
    note(sampler, Object::Sampler)
}

pub fn wants(order: &Capture, row: Row, kernel: Handle) -> bool {
    if let Some((name, nth)) = &order.only {
        let is_named = *lock(&ROWS).entry(row).or_insert_with(|| name_of(kernel) == *name);
        return is_named && HEADER.add(header::SIGHTINGS, 1) + 1 == *nth;
    }
    let mut rows = lock(&ROWS);
    let wanted = match rows.get(&row) {
        Some(true) => return false,
        Some(false) => row.get(row::WEIGHTED_NS) > HEADER.get(header::KERNEL_NS) / NOTABLE,
        None => {
            let mut trusted = lock(&TRUSTED);
            let count = trusted.entry(name_of(kernel)).or_default();
            *count += 1;
            *count <= SHAPES_ON_TRUST
        }
    };
    rows.insert(row, wanted);
    wanted && HEADER.add(header::CAPTURES, 1) < MOST_CAPTURES
}

/// A launch that is to be captured.
pub struct Subject {
    arguments: Vec<Argument>,
    shares_memory: bool,
    most_bytes: u64,
    row: Row,
    built_ns: u64,
}

impl Subject {
    pub fn of(kernel: &Kernel, order: &Capture, row: Row, built_ns: u64) -> Self {
        Self {
            arguments: kernel.arguments.clone(),
            shares_memory: kernel.shares_memory,
            most_bytes: order.most_bytes,
            row,
            built_ns,
        }
    }

    /// Gives the last read's event, with a reference, for the launch to wait for in place of its own list.
    pub fn take(self, call: &Call) -> Option<Handle> {
        let object = |argument: &Argument| {
            argument.handle().and_then(|handle| Some((handle, *lock(&OBJECTS).get(&handle)?)))
        };
        let objects: Vec<_> = self.arguments.iter().map(object).collect();
        let mut memories: Vec<Handle> =
            objects.iter().flatten().filter(|it| it.1 == Object::Memory).map(|it| it.0).collect();
        let (aliased, number) = (query::overlap(&memories), ledger::new_number());
        memories.sort_unstable();
        memories.dedup();
        let bytes: u64 = memories.iter().map(|&memory| Layout::of(memory).bytes as u64).sum();
        let fits = HEADER.add(header::CAPTURED_BYTES, bytes) + bytes <= self.most_bytes;
        if !fits {
            HEADER.add(header::CAPTURED_BYTES, bytes.wrapping_neg());
        }
        let obstacle =
            [(self.shares_memory, "shared"), (!fits, "large"), (query::overlap(&memories), "overlap")];
        let obstacle = obstacle.into_iter().find(|it| it.0).map_or("none", |it| it.1);
        let mut record = Record::new("capture")
            .field(number)
            .field(self.row.0)
            .triple(call.offsets())
            .field(self.built_ns)
            .field(aliased)
            .field(obstacle);
        let mut last = None;
        for (index, (argument, object)) in self.arguments.iter().zip(&objects).enumerate() {
            let earlier = objects[..index].iter().position(|other| other == object);
            record = match (argument, *object, earlier) {
                (_, Some((_, Object::Memory)), Some(earlier)) => record.field("same").field(earlier),
                (_, Some((memory, Object::Memory)), None) => {
                    let layout = Layout::of(memory);
                    let read = (obstacle == "none").then(|| layout.read(memory, call, last)).flatten();
                    if let Some((event, bytes)) = read {
                        api::retain_event(event);
                        last.replace(event).map(api::release_event);
                        lock(&READS).push(Read { event, bytes, capture: number, argument: index });
                    }
                    layout.describe(record)
                }
                (_, Some((sampler, Object::Sampler)), _) => {
                    const SETTINGS: [u32; 3] = [0x1152, 0x1153, 0x1154];
                    record.field("sampler").triple(
                        SETTINGS.map(|name| query::number(api::sampler_info, sampler, name).unwrap_or(0)),
                    )
                }
                (Argument::Bytes(bytes), ..) => record.field("value").bytes(bytes),
                (Argument::Absent(size), ..) => record.field("absent").field(size),
                (Argument::Unset, ..) => record.field("unset"),
            };
        }
        ledger::log(record);
        last
    }
}

struct Layout {
    bytes: usize,
    /// Its type, its channels' order and their type; and its region.
    image: Option<([usize; 3], [usize; 3])>,
}

impl Layout {
    fn of(memory: Handle) -> Self {
        const FORMAT: u32 = 0x1110;
        const SIDES: [u32; 3] = [0x1114, 0x1115, 0x1116];
        if !query::is_image(memory) {
            return Self {
                bytes: query::number(api::memory_info, memory, query::MEMORY_SIZE).unwrap_or(0),
                image: None,
            };
        }
        let ask = |name| query::number(api::image_info, memory, name).unwrap_or(0);
        let (format, region) = (ask(FORMAT), SIDES.map(|name| ask(name).max(1)));
        let kind = [query::memory_type(memory), format & 0xFFFF_FFFF, format >> 32];
        Self { bytes: query::pixel_bytes(memory, region.as_ptr()), image: Some((kind, region)) }
    }

    fn describe(&self, record: Record) -> Record {
        match self.image {
            Some((kind, region)) => record.field("image").triple(kind).triple(region),
            None => record.field("buffer").field(self.bytes),
        }
    }

    /// After `previous`, or else after what the launch waits for.
    fn read(&self, memory: Handle, call: &Call, previous: Option<Handle>) -> Option<(Handle, Vec<u8>)> {
        const FLAGS: u32 = 0x1101;
        const CONTEXT: u32 = 0x1106;
        const HOST_MAY_NOT_READ: usize = 1 << 7 | 1 << 9;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.bytes).ok()?;
        bytes.resize(self.bytes, 0);
        let (count, waits) = previous.as_ref().map_or((call.count, call.waits), |event| (1, event));
        let (queue, host, origin, mut event) = (call.queue, bytes.as_mut_ptr().cast(), [0; 3], 0);
        let status = if query::number(api::memory_info, memory, FLAGS)? & HOST_MAY_NOT_READ == 0 {
            match &self.image {
                Some((_, region)) => api::read_image(
                    queue,
                    memory,
                    0,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    0,
                    host,
                    count,
                    waits,
                    &raw mut event,
                ),
                None => api::read(queue, memory, 0, 0, self.bytes, host, count, waits, &raw mut event),
            }
        } else {
            let context = query::number(api::memory_info, memory, CONTEXT)?;
            let (copy, mut copied) = (
                Some(api::create_buffer(context, 0, self.bytes, null_mut(), null_mut()))
                    .filter(|it| *it != 0)?,
                0,
            );
            let mut status = match &self.image {
                Some((_, region)) => api::image_to_buffer(
                    queue,
                    memory,
                    copy,
                    origin.as_ptr(),
                    region.as_ptr(),
                    0,
                    count,
                    waits,
                    &raw mut copied,
                ),
                None => api::copy(queue, memory, copy, 0, 0, self.bytes, count, waits, &raw mut copied),
            };
            if status == SUCCESS {
                status = api::read(queue, copy, 0, 0, self.bytes, host, 1, &raw const copied, &raw mut event);
                api::release_event(copied);
            }
            api::release_memory(copy);
            status
        };
        (status == SUCCESS).then_some((event, bytes))
    }
}

/// Leaves no part of a file behind, since the program may need the room.
fn save(read: &Read) -> bool {
    let Some(ledger) = ledger::get() else { return false };
    let path = ledger.folder.join(contents_name(read.capture, read.argument));
    if room::can_spare(&ledger.folder, read.bytes.len() as u64) && std::fs::write(&path, &read.bytes).is_ok()
    {
        return true;
    }
    let _ = std::fs::remove_file(path);
    false
}

/// Saves what has been read. The record says that the file is whole.
pub fn harvest() {
    let reads = std::mem::take(&mut *lock(&READS));
    for read in reads {
        let Some(succeeded) = timing::outcome(read.event) else {
            lock(&READS).push(read);
            continue;
        };
        if succeeded {
            let outcome = if save(&read) { "saved" } else { "unwritten" };
            ledger::log(Record::new(outcome).field(read.capture).field(read.argument));
        }
        api::release_event(read.event);
    }
}
