//! The pinned memory that copies go through. A context has at most one piece of it.

use std::ptr::{null, null_mut};
use std::sync::Mutex;

use super::super::{Handle, Map, api, empty, lock, query};
use crate::staging::PINNED_BYTES;

/// For each context: a buffer, and the address at which it is mapped. `None` while a thread has it.
static PIECES: Mutex<Map<Handle, Option<(Handle, usize)>>> = Mutex::new(empty());

/// It goes back when it is dropped.
pub struct Pinned {
    context: Handle,
    buffer: Handle,
    pub address: usize,
}

/// `None` while another thread has it, and for good where the driver gave none.
pub fn take(queue: Handle) -> Option<Pinned> {
    const CONTEXT: u32 = 0x1090;
    const ALLOCATE_ON_HOST: u64 = 1 << 4;
    const READ_AND_WRITE: u64 = 3;
    let context = query::number(api::queue_info, queue, CONTEXT)?;
    if let Some(known) = lock(&PIECES).insert(context, None) {
        return known.map(|(buffer, address)| Pinned { context, buffer, address });
    }
    let buffer = api::create_buffer(context, ALLOCATE_ON_HOST, PINNED_BYTES, null_mut(), null_mut());
    if buffer == 0 {
        return None;
    }
    let address =
        api::map(queue, buffer, 1, READ_AND_WRITE, 0, PINNED_BYTES, 0, null(), null_mut(), null_mut());
    if address == 0 {
        api::release_memory(buffer);
        return None;
    }
    Some(Pinned { context, buffer, address })
}

impl Drop for Pinned {
    fn drop(&mut self) {
        lock(&PIECES).insert(self.context, Some((self.buffer, self.address)));
    }
}

/// The buffer would keep the context alive.
pub fn release_all(context: Handle) {
    let piece = lock(&PIECES).remove(&context).flatten();
    if let Some((buffer, _)) = piece {
        api::release_memory(buffer);
    }
}
