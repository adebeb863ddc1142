//! The functions that take the place of the driver's.

use std::ffi::c_char;

use super::api::*;
use super::call::Call;
use super::call_table::{Events, Extent, In, Out, with_calls};
use super::staging::{self, Transfer};
use super::timing::{Kind, built, synced, transfer, waited};
use super::{
    Handle, builds, capture, contexts, kept_builds, kernels, launch, origins, query, queue_lock, queues,
    timing,
};

macro_rules! interceptors {
    ($($slot:literal $field:ident $name:ident($object:ident $(, $argument:ident: $type:ty)*) -> $result:ty $(=> $hook:expr)?;)*) => {
        /// Each slot with the function that takes its place.
        pub fn hooks() -> Vec<(usize, usize)> {
            let all = [$(interceptors!(@hook $slot ($object $(, $argument: $type)*) -> $result $(=> $hook)?)),*];
            all.into_iter().flatten().chain([(WAIT_SLOT, wait_hook as *const () as usize)]).collect()
        }
    };
    (@hook $slot:literal $arguments:tt -> $result:ty) => { None };
    (@hook $slot:literal ($object:ident $(, $argument:ident: $type:ty)*) -> $result:ty => $hook:expr) => {{
        extern "C" fn hook($object: Handle $(, $argument: $type)*) -> $result {
            $hook
        }
        Some(($slot, hook as *const () as usize))
    }};
}

with_calls!(interceptors);

fn new_memory(memory: Handle) -> Handle {
    kernels::forget_memories();
    capture::new_memory(memory)
}

extern "C" fn wait_hook(count: u32, events: Events) -> i32 {
    waited(Kind::Wait, || wait_for_all(count, events))
}
