//! Recording a launch's arguments, and what its buffers held before it.
//!
//! The reads are enqueued like any other command. Waiting for them could deadlock a program whose launch
//! waits for an event that it has yet to set.

use std::ptr::null_mut;
use std::sync::Mutex;

use super::call::Call;
use super::counters::{self, HEADER, Row};
use super::kernels::{Argument, Kernel, name_of};
use super::settings::{self, CaptureRequest};
use super::{Handle, Map, SUCCESS, api, disk_space, empty, lock, query, shared};
use crate::format::{Record, contents_name, header, row};

/// Nothing is known at a first launch, so the first few shapes of each kernel are always taken.
const FIRST_SHAPES: u64 = 4;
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
/// How many shapes of each kernel were launched, by its program's number and its name.
static SHAPE_COUNTS: Mutex<Map<(u64, Vec<u8>), u64>> = Mutex::new(empty());
static READS: Mutex<Vec<Read>> = Mutex::new(Vec::new());

struct Read {
    event: Handle,
    /// The driver writes here until the event ends.
    bytes: Vec<u8>,
    capture: u64,
    argument: usize,
}

fn note(handle: Handle, object: Object) -> Handle {
    if handle != 0 && settings::get().capture.is_some() {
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

/// The buffer or the image that an argument is.
pub fn memory(argument: &Argument) -> Option<Handle> {
    argument.handle().filter(|handle| lock(&OBJECTS).get(handle) == Some(&Object::Memory))
}

/// Adds its kind and its size.
pub fn describe(memory: Handle, record: Record) -> Record {
    Layout::of(memory).describe(record)
}

pub fn wants(request: &CaptureRequest, row: Row, program: u64, kernel: Handle) -> bool {
    if let Some((name, nth)) = &request.only {
        let is_named = *lock(&ROWS).entry(row).or_insert_with(|| name_of(kernel) == *name);
        return is_named && HEADER.add(header::NAMED_LAUNCHES, 1) + 1 == *nth;
    }
    let mut rows = lock(&ROWS);
    let wanted = match rows.get(&row) {
        Some(true) => return false,
        Some(false) => row.get(row::WEIGHTED_NS) > HEADER.get(header::KERNEL_NS) / NOTABLE,
        None => {
            let mut counts = lock(&SHAPE_COUNTS);
            let count = counts.entry((program, name_of(kernel))).or_default();
            *count += 1;
            *count <= FIRST_SHAPES
        }
    };
    rows.insert(row, wanted);
    wanted && HEADER.add(header::CAPTURES, 1) < MOST_CAPTURES
}

/// A launch that is to be captured.
pub struct Planned {
    arguments: Vec<Argument>,
    shares_memory: bool,
    most_bytes: u64,
    row: Row,
    built_ns: u64,
}

impl Planned {
    pub fn of(kernel: &Kernel, request: &CaptureRequest, row: Row, built_ns: u64) -> Self {
        Self {
            arguments: kernel.arguments.clone(),
            shares_memory: kernel.shares_memory,
            most_bytes: request.most_bytes,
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
        let aliased = query::overlap(&memories);
        let number = counters::new_number();
        memories.sort_unstable();
        memories.dedup();
        let bytes: u64 = memories.iter().map(|&memory| Layout::of(memory).bytes as u64).sum();
        let fits = HEADER.add(header::CAPTURED_BYTES, bytes) + bytes <= self.most_bytes;
        if !fits {
            HEADER.add(header::CAPTURED_BYTES, bytes.wrapping_neg());
        }
        let obstacle = if self.shares_memory {
            Some("shared")
        } else if !fits {
            Some("large")
        } else if query::overlap(&memories) {
            Some("overlap")
        } else {
            None
        };
        let mut record = Record::new("capture")
            .field(number)
            .field(self.row.0)
            .triple(call.offsets())
            .field(self.built_ns)
            .field(aliased)
            .field(obstacle.unwrap_or("none"));
        let mut last = None;
        for (index, (argument, object)) in self.arguments.iter().zip(&objects).enumerate() {
            let earlier = objects[..index].iter().position(|other| other == object);
            record = match (argument, *object, earlier) {
                (_, Some((_, Object::Memory)), Some(earlier)) => record.field("same").field(earlier),
                (_, Some((memory, Object::Memory)), None) => {
                    let layout = Layout::of(memory);
                    if obstacle.is_none()
                        && let Some((event, bytes)) = layout.read(memory, call, last)
                    {
                        api::retain_event(event);
                        if let Some(previous) = last.replace(event) {
                            api::release_event(previous);
                        }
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
        shared::log(record);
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
        let format = ask(FORMAT);
        let region = SIDES.map(|name| ask(name).max(1));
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
        let queue = call.queue;
        let host = bytes.as_mut_ptr().cast();
        let origin = [0; 3];
        let mut event = 0;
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
            let copy = api::create_buffer(context, 0, self.bytes, null_mut(), null_mut());
            if copy == 0 {
                return None;
            }
            let mut copied = 0;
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
        if status == SUCCESS { Some((event, bytes)) } else { None }
    }
}

/// Leaves no part of a file behind, since the program may need the space.
fn save(read: &Read) -> bool {
    let Some(folder) = shared::get() else { return false };
    let path = folder.path.join(contents_name(read.capture, read.argument));
    if disk_space::can_spare(&folder.path, read.bytes.len() as u64)
        && std::fs::write(&path, &read.bytes).is_ok()
    {
        return true;
    }
    let _ = std::fs::remove_file(path);
    false
}

/// Saves what has been read. The record says that the file is whole.
pub fn save_finished() {
    let reads = std::mem::take(&mut *lock(&READS));
    for read in reads {
        let Some(succeeded) = query::outcome(read.event) else {
            lock(&READS).push(read);
            continue;
        };
        if succeeded {
            let outcome = if save(&read) { "saved" } else { "unwritten" };
            shared::log(Record::new(outcome).field(read.capture).field(read.argument));
        }
        api::release_event(read.event);
    }
}
