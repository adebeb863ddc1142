//! The arguments of one call of `clEnqueueNDRangeKernel`.

use super::{Handle, api, items, queue_lock};
use crate::format::Sizes;

/// As the program gave it.
#[derive(Clone, Copy)]
pub struct Call {
    pub queue: Handle,
    pub kernel: Handle,
    pub axes: u32,
    pub offset: *const usize,
    pub global: *const usize,
    pub local: *const usize,
    pub count: u32,
    pub waits: *const Handle,
}

impl Call {
    pub fn send(&self, event: *mut Handle) -> i32 {
        queue_lock::shared(self.queue, || self.send_as_part(event))
    }

    /// For a caller that has the queue to itself.
    pub fn send_as_part(&self, event: *mut Handle) -> i32 {
        let Self { queue, kernel, axes, offset, global, local, count, waits } = *self;
        api::enqueue(queue, kernel, axes, offset, global, local, count, waits, event)
    }

    fn triple(&self, sizes: *const usize, rest: usize) -> [usize; 3] {
        std::array::from_fn(|axis| items(sizes, self.axes as usize).get(axis).copied().unwrap_or(rest))
    }

    pub fn offsets(&self) -> [usize; 3] {
        self.triple(self.offset, 0)
    }

    /// `None` where the driver will refuse them.
    pub fn sizes(&self) -> Option<Sizes> {
        let axes = self.axes as usize;
        if !(1..=3).contains(&axes) || self.global.is_null() {
            return None;
        }
        let unused_local = usize::from(!self.local.is_null());
        Some(Sizes {
            axes,
            global: self.triple(self.global, 1),
            local: self.triple(self.local, unused_local),
        })
    }
}
