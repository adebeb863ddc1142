//! Applying the local sizes that `boost` found.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::kernels::{Argument, Kernel, MEMORY_ERA, ProgramKey};
use super::launch::Call;
use super::{Handle, Map, SUCCESS, api, empty, give, lock, query, turns};
use crate::format::{Fields, Sizes};
use crate::split;

pub struct Winner {
    program: ProgramKey,
    kernel: Vec<u8>,
    sizes: Sizes,
    local: [usize; 3],
    /// The arguments that are buffers or images.
    memories: Vec<usize>,
    /// The scalars on whose values its safety rests.
    pinned: Vec<(usize, Vec<u8>)>,
    /// Each path at which a driver may look for a header, with its contents where there was one.
    lookups: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    refused: AtomicBool,
}

impl Winner {
    pub fn read(mut fields: Fields) -> Option<Self> {
        let fields = &mut fields;
        Some(Self {
            program: ProgramKey {
                device: fields.text()?,
                source: fields.bytes()?,
                options: fields.bytes()?,
                folder: fields.bytes()?,
            },
            kernel: fields.bytes()?,
            sizes: fields.sizes()?,
            local: fields.triple()?,
            memories: (0..fields.field::<usize>()?).map(|_| fields.field()).collect::<Option<_>>()?,
            pinned: (0..fields.field::<usize>()?)
                .map(|_| fields.field().zip(fields.bytes()))
                .collect::<Option<_>>()?,
            lookups: (0..fields.field::<usize>()?)
                .map(|_| {
                    let (path, is_there) = (fields.bytes()?, fields.field()?);
                    Some((path, if is_there { Some(fields.bytes()?) } else { None }))
                })
                .collect::<Option<_>>()?,
            refused: AtomicBool::new(false),
        })
    }

    /// Apart from its headers, which are looked at when a program is built.
    pub fn is_for(&self, program: &ProgramKey, kernel: &[u8], sizes: &Sizes) -> bool {
        let own = &self.program;
        (&self.sizes, &self.kernel[..]) == (sizes, kernel)
            && (&own.device, &own.options, &own.source)
                == (&program.device, &program.options, &program.source)
    }

    pub fn has_headers(&self) -> bool {
        !self.lookups.is_empty()
    }

    /// Whether `source`, if it is built now and from `folder`, gets the headers that were checked.
    pub fn finds_its_headers(&self, source: &[u8], folder: &[u8]) -> bool {
        let is_unchanged = |(path, contents): &(Vec<u8>, Option<Vec<u8>>)| {
            let path = Path::new(OsStr::from_bytes(path));
            match contents {
                // Reading a pipe would take from the program what was meant for it.
                Some(contents) => path.is_file() && std::fs::read(path).is_ok_and(|now| now == *contents),
                None => !path.exists() || path.is_dir(),
            }
        };
        self.program.source == source
            && self.program.folder == folder
            && self.lookups.iter().all(is_unchanged)
    }

    pub fn has_parts(&self) -> bool {
        (0..3).any(|axis| !self.sizes.global[axis].is_multiple_of(self.local[axis]))
    }

    /// Remembers that the driver would not take this winner.
    fn refuse(&self, status: i32) {
        // A bad wait list is the program's own mistake, and says nothing against the winner.
        const INVALID_WAIT_LIST: i32 = -57;
        self.refused.fetch_or(status != INVALID_WAIT_LIST, Relaxed);
    }

    pub fn depends_on(&self, argument: usize) -> bool {
        self.memories.contains(&argument) || self.pinned.iter().any(|(index, _)| *index == argument)
    }

    pub fn suits(&self, kernel: &mut Kernel, offset: [usize; 3]) -> bool {
        let era = MEMORY_ERA.load(Relaxed);
        let known = kernel.verdict.filter(|(then, _)| *then == era).map(|(_, verdict)| verdict);
        let verdict = known.unwrap_or_else(|| {
            let is_pinned = |(index, bytes): &(usize, Vec<u8>)| matches!(kernel.arguments.get(*index), Some(Argument::Bytes(now)) if now == bytes);
            let memories: Option<Vec<Handle>> = self.memories.iter().map(|&index| kernel.arguments.get(index)?.handle()).collect();
            !kernel.shares_memory && self.pinned.iter().all(is_pinned) && memories.is_some_and(|it| !query::overlap(&it))
        });
        kernel.verdict = Some((era, verdict));
        verdict && offset == [0; 3] && !self.refused.load(Relaxed)
    }
}

/// For the program's event of a launch in parts: the first part's event, and the program's references.
static FIRST_PARTS: Mutex<Map<Handle, (Handle, i32)>> = Mutex::new(empty());
static ANY_PARTS: AtomicBool = AtomicBool::new(false);

/// `None` where nothing was enqueued, so that the program's own launch can go ahead.
pub fn send(winner: &Winner, call: &Call, sizes: &Sizes, event: *mut Handle) -> Option<i32> {
    if winner.has_parts() {
        return turns::alone(call.queue, || send_parts(winner, call, sizes, event));
    }
    let status = Call { local: winner.local.as_ptr(), ..*call }.send(event);
    if status != SUCCESS {
        winner.refuse(status);
        return None;
    }
    Some(status)
}

fn send_parts(winner: &Winner, call: &Call, sizes: &Sizes, event: *mut Handle) -> Option<i32> {
    // Each part waits for the one before, so the last one's event is the whole launch's. An in-order queue
    // does that without events, which cost more than a launch.
    let (mut first, mut last, mut status) = (0, 0, SUCCESS);
    let chained = !event.is_null()
        || query::number(api::queue_info, call.queue, 0x1093).is_none_or(|flags| flags & 1 != 0);
    for (nth, (offset, size)) in split::parts(sizes.global, winner.local).enumerate() {
        let local = split::local_for(size, winner.local);
        let (previous, mut next) = (last, 0);
        let (count, waits) = if nth == 0 {
            (call.count, call.waits)
        } else if chained {
            (1, &raw const previous)
        } else {
            (0, null())
        };
        let part = Call {
            offset: offset.as_ptr(),
            global: size.as_ptr(),
            local: local.as_ptr(),
            count,
            waits,
            ..*call
        };
        let place = if chained { &raw mut next } else { std::ptr::null_mut() };
        status = part.send_as_part(place);
        match (nth, status) {
            (_, SUCCESS) => {}
            (0, _) => {
                winner.refuse(status);
                return None;
            }
            // The body is on its way, so the rest has to follow, however slowly.
            _ => status = Call { local: null(), ..part }.send_as_part(place),
        }
        if previous != first {
            api::release_event(previous);
        }
        (first, last) = (if nth == 0 { next } else { first }, next);
        if status != SUCCESS {
            break;
        }
    }
    if status == SUCCESS && !event.is_null() {
        ANY_PARTS.store(true, Relaxed);
        lock(&FIRST_PARTS).insert(last, (first, 1));
        give(event, last);
    } else {
        [first, last].into_iter().filter(|event| *event != 0).for_each(|event| _ = api::release_event(event));
    }
    Some(status)
}

pub fn count_reference(event: Handle, change: i32) {
    let mut parts = ANY_PARTS.load(Relaxed).then(|| lock(&FIRST_PARTS));
    let Some((first, references)) = parts.as_mut().and_then(|parts| parts.get_mut(&event)) else { return };
    *references += change;
    if let (first, 0) = (*first, *references) {
        parts.take().map(|mut parts| parts.remove(&event));
        api::release_event(first);
    }
}

/// A launch in parts was queued and started with its first part, once the last one has ended.
pub fn event_for_stamp(event: Handle, name: u32) -> Handle {
    const UP_TO_START: std::ops::RangeInclusive<u32> = 0x1280..=0x1282;
    let first = (ANY_PARTS.load(Relaxed) && UP_TO_START.contains(&name))
        .then(|| lock(&FIRST_PARTS).get(&event).map(|it| it.0));
    first.flatten().filter(|_| super::timing::outcome(event).is_some()).unwrap_or(event)
}
