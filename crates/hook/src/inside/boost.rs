//! Applying the local sizes that `boost` found.

use std::ptr::null;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::call::Call;
use super::winner::Winner;
use super::{Handle, Map, SUCCESS, api, empty, give, lock, query, queue_lock};
use crate::format::Sizes;
use crate::split;

/// For the program's event of a launch in parts: the first part's event, and the program's references.
static FIRST_PARTS: Mutex<Map<Handle, (Handle, i32)>> = Mutex::new(empty());
static ANY_PARTS: AtomicBool = AtomicBool::new(false);

/// `None` where nothing was enqueued, so that the program's own launch can go ahead.
pub fn send(winner: &Winner, call: &Call, sizes: &Sizes, event: *mut Handle) -> Option<i32> {
    let local = winner.local?;
    if winner.has_parts(sizes) {
        return queue_lock::try_exclusive(call.queue, || send_parts(winner, local, call, sizes, event));
    }
    let status = Call { local: local.as_ptr(), ..*call }.send(event);
    if status != SUCCESS {
        winner.refuse(status);
        return None;
    }
    Some(status)
}

fn send_parts(
    winner: &Winner,
    new_local: [usize; 3],
    call: &Call,
    sizes: &Sizes,
    event: *mut Handle,
) -> Option<i32> {
    // Each part waits for the one before, so the last one's event is the whole launch's. An in-order queue
    // does that without events, which cost more than a launch.
    const PROPERTIES: u32 = 0x1093;
    const OUT_OF_ORDER: usize = 1;
    let mut first = 0;
    let mut last = 0;
    let mut status = SUCCESS;
    let chained = !event.is_null()
        || query::number(api::queue_info, call.queue, PROPERTIES)
            .is_none_or(|flags| flags & OUT_OF_ORDER != 0);
    for (nth, (offset, size)) in split::parts(sizes.global, new_local).enumerate() {
        let local = split::local_for(size, new_local);
        let previous = last;
        let mut next = 0;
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
        if nth == 0 {
            first = next;
        }
        last = next;
        if status != SUCCESS {
            break;
        }
    }
    hand_over(first, last, if status == SUCCESS { event } else { std::ptr::null_mut() });
    Some(status)
}

/// Gives the program one event for several commands, if it has asked for one. It takes both references.
pub fn hand_over(first: Handle, last: Handle, event: *mut Handle) {
    if event.is_null() {
        [first, last].into_iter().filter(|it| *it != 0).for_each(|it| _ = api::release_event(it));
        return;
    }
    ANY_PARTS.store(true, Relaxed);
    lock(&FIRST_PARTS).insert(last, (first, 1));
    give(event, last);
}

pub fn count_reference(event: Handle, change: i32) {
    if !ANY_PARTS.load(Relaxed) {
        return;
    }
    let mut parts = lock(&FIRST_PARTS);
    let Some((first, references)) = parts.get_mut(&event) else { return };
    *references += change;
    if *references == 0 {
        let first = *first;
        parts.remove(&event);
        drop(parts);
        api::release_event(first);
    }
}

/// A launch in parts was queued and started with its first part, once the last one has ended.
pub fn event_for_stamp(event: Handle, name: u32) -> Handle {
    const UP_TO_START: std::ops::RangeInclusive<u32> = 0x1280..=0x1282;
    if !ANY_PARTS.load(Relaxed) || !UP_TO_START.contains(&name) {
        return event;
    }
    let Some((first, _)) = lock(&FIRST_PARTS).get(&event).copied() else { return event };
    if query::outcome(event).is_some() { first } else { event }
}
