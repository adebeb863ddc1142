//! The driver's own functions, with no hook in front of them.

use std::ffi::c_char;

use super::Handle;
use super::call_table::{Events, Extent, In, Out, with_calls};
use super::dispatch::next;

pub const INVALID_OPERATION: i32 = -59;

/// What a call gives where the driver lacks it.
trait Absent {
    const RESULT: Self;
}

impl Absent for i32 {
    const RESULT: Self = INVALID_OPERATION;
}

impl Absent for Handle {
    const RESULT: Self = 0;
}

/// Each entry defines a function that calls the driver.
macro_rules! driver_functions {
    ($($slot:literal $field:ident $name:ident($object:ident $(, $argument:ident: $type:ty)*) -> $result:ty $(=> $hook:expr)?;)*) => {
        $(
            #[allow(clippy::too_many_arguments)]
            pub fn $name($object: Handle $(, $argument: $type)*) -> $result {
                type Function = Option<extern "C" fn(Handle $(, $type)*) -> $result>;
                // SAFETY: The slot holds null or a function with this signature, as `cl_icd.h` lays down.
                let call = unsafe { std::mem::transmute::<usize, Function>(next($object, $slot)) };
                call.map_or(Absent::RESULT, |call| call($object $(, $argument)*))
            }
        )*



        #[test]
        fn slots_are_those_of_the_dispatch_table() {
            $(assert_eq!(std::mem::offset_of!(opencl_sys::cl_icd::cl_icd_dispatch, $field), $slot * size_of::<usize>());)*
        }
    };

}

with_calls!(driver_functions);

/// Of the one call that does not start with its object.
pub const WAIT_SLOT: usize = 41;

pub fn wait_for_all(count: u32, events: Events) -> i32 {
    let first = super::items(events, count as usize).first().copied().unwrap_or(0);
    // SAFETY: The slot holds null or `clWaitForEvents`.
    let call = unsafe {
        std::mem::transmute::<usize, Option<extern "C" fn(u32, Events) -> i32>>(next(first, WAIT_SLOT))
    };
    call.map_or(INVALID_OPERATION, |call| call(count, events))
}

pub fn wait_for(event: Handle) -> i32 {
    wait_for_all(1, &raw const event)
}
