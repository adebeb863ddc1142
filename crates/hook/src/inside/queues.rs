//! Queues, which get profiling that the program does not see.

use std::ffi::c_void;
use std::ptr::null;
use std::sync::atomic::Ordering::Relaxed;

use super::known_queues::{QUEUES, Queue};
use super::{Handle, SUCCESS, api, boost, counters, give, items, lock, query, settings, timing};
use crate::format::header;

const PROPERTIES: u32 = 0x1093;
const PROPERTIES_ARRAY: u32 = 0x1098;
const PROFILING: u64 = 2;
const ON_DEVICE: u64 = 4;

/// `make` takes whether to add profiling.
fn create_either(flags: u64, list: &[u64], make: impl Fn(bool) -> Handle) -> Handle {
    let profiled =
        if settings::get().timing && flags & (PROFILING | ON_DEVICE) == 0 { make(true) } else { 0 };
    let queue = if profiled == 0 { make(false) } else { profiled };
    let given_properties = if profiled == 0 { None } else { Some(list.to_vec()) };
    let entry = Queue { number: counters::new_number(), given_properties, skew: None };
    lock(&QUEUES).insert(queue, entry);
    counters::HEADER.word(header::FIRST_QUEUE).fetch_max(!timing::now(), Relaxed);
    super::kernels::forget_queues();
    timing::collect_at_exit();
    queue
}

pub fn create(context: Handle, device: Handle, flags: u64, status: *mut i32) -> Handle {
    create_either(flags, &[], |add| {
        api::create_queue(context, device, flags | if add { PROFILING } else { 0 }, status)
    })
}

pub fn create_with(context: Handle, device: Handle, list: *const u64, status: *mut i32) -> Handle {
    let pairs =
        (0..).take_while(|pair| items(list, 2 * pair + 1).last().is_some_and(|key| *key != 0)).count();
    let given = items(list, 2 * pairs + 1);
    let (flags, others): (Vec<[u64; 2]>, Vec<[u64; 2]>) =
        given.as_chunks().0.iter().partition(|[key, _]| *key == u64::from(PROPERTIES));
    let usual = flags.first().map_or(0, |[_, flags]| *flags);
    // A list that names the flags twice is an error, and has to stay one.
    let changed = [
        others.as_flattened(),
        &[PROPERTIES.into(), usual | PROFILING],
        flags.get(1..).unwrap_or_default().as_flattened(),
        &[0],
    ]
    .concat();
    let list = if given.is_empty() { null() } else { list };
    create_either(usual, given, |add| {
        api::create_queue_with(context, device, if add { changed.as_ptr() } else { list }, status)
    })
}

pub fn info(queue: Handle, name: u32, size: usize, value: *mut c_void, needed: *mut usize) -> i32 {
    const INVALID_VALUE: i32 = -30;
    // Events that the hook holds would show in the queue's reference count.
    timing::collect_finished();
    let given_properties = lock(&QUEUES).get(&queue).and_then(|it| it.given_properties.clone());
    match (name, given_properties) {
        (PROPERTIES, Some(_)) if !value.is_null() && size >= size_of::<u64>() => {
            let flags = query::number(api::queue_info, queue, name).unwrap_or(0) as u64;
            give(value.cast(), flags & !PROFILING);
            give(needed, size_of::<u64>());
            SUCCESS
        }
        (PROPERTIES_ARRAY, Some(list))
            if api::queue_info(queue, name, 0, std::ptr::null_mut(), &mut 0) == SUCCESS =>
        {
            if !value.is_null() && size < size_of_val(&list[..]) {
                return INVALID_VALUE;
            }
            if !value.is_null() {
                for (nth, item) in list.iter().enumerate() {
                    give(value.cast::<u64>().wrapping_add(nth), *item);
                }
            }
            give(needed, size_of_val(&list[..]));
            SUCCESS
        }
        _ => api::queue_info(queue, name, size, value, needed),
    }
}

pub fn profiling_info(event: Handle, name: u32, size: usize, value: *mut c_void, needed: *mut usize) -> i32 {
    const QUEUE: u32 = 0x11D0;
    const NOT_AVAILABLE: i32 = -7;
    if settings::get().timing
        && let Some(queue) = query::number(api::event_info, event, QUEUE)
        && lock(&QUEUES).get(&queue).is_some_and(|it| it.given_properties.is_some())
    {
        return NOT_AVAILABLE;
    }
    api::profiling_info(boost::event_for_stamp(event, name), name, size, value, needed)
}
