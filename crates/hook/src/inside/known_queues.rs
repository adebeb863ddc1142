//! What is known of each queue.

use std::sync::Mutex;

use super::{Handle, Map, counters, empty, lock};

#[derive(Clone)]
pub struct Queue {
    pub number: u64,
    /// Where profiling was added: the list that the program gave, with its closing zero, or an empty one.
    pub given_properties: Option<Vec<u64>>,
    /// The host's clock less the device's.
    pub skew: Option<u64>,
}

/// A handle that comes round again replaces its old entry.
pub static QUEUES: Mutex<Map<Handle, Queue>> = Mutex::new(empty());

/// The queue's number, and a time on its device as one on the host. `sample` is one moment on both clocks.
pub fn locate(queue: Handle, device_ns: u64, (host, device): (u64, u64)) -> (u64, u64) {
    let mut queues = lock(&QUEUES);
    let new = || Queue { number: counters::new_number(), given_properties: None, skew: None };
    let queue = queues.entry(queue).or_insert_with(new);
    (queue.number, device_ns.wrapping_add(*queue.skew.get_or_insert(host.wrapping_sub(device))))
}
