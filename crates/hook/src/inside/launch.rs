//! A kernel's launch: counted, and perhaps timed, captured or given another local size.

use super::kernels::REGISTRY;
use super::{Handle, SUCCESS, api, boost, capture, items, lock, orders, timing, turns};
use crate::format::{Sizes, row};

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
        turns::in_turn(self.queue, || self.send_as_part(event))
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

    fn sizes(&self) -> Option<Sizes> {
        let (axes, local) = (self.axes as usize, usize::from(!self.local.is_null()));
        let is_sound = (1..=3).contains(&axes) && !self.global.is_null();
        is_sound.then(|| Sizes {
            axes,
            global: self.triple(self.global, 1),
            local: self.triple(self.local, local),
        })
    }
}

pub fn enqueue(call: Call, event: *mut Handle) -> i32 {
    let mut registry = lock(&REGISTRY);
    let found = call.sizes().and_then(|sizes| Some((sizes, registry.shape(call.queue, call.kernel, sizes)?)));
    let Some((sizes, shape)) = found else {
        drop(registry);
        return call.send(event);
    };
    let winner = shape.winner.filter(|winner| winner.suits(registry.kernel(call.kernel), call.offsets()));
    let wanted = orders::get()
        .capture
        .as_ref()
        .zip(shape.row)
        .filter(|(order, row)| capture::wants(order, *row, call.kernel));
    let subject = wanted.map(|(order, row)| {
        let built_ns = registry.built_ns(call.kernel);
        capture::Subject::of(registry.kernel(call.kernel), order, row, built_ns)
    });
    drop(registry);

    // On an out-of-order queue, too, the launch has to wait until its buffers are read.
    let read = subject.and_then(|subject| subject.take(&call));
    let call = read.as_ref().map_or(call, |read| Call { count: 1, waits: read, ..call });
    let status = timing::measured(call.queue, shape.row, None, event, |event| {
        let Some(status) = winner.and_then(|winner| boost::send(winner, &call, &sizes, event)) else {
            return call.send(event);
        };
        shape.row.filter(|_| status == SUCCESS).map(|row| row.add(row::CHANGED, 1));
        status
    });
    read.map(api::release_event);
    status
}

pub fn task(queue: Handle, kernel: Handle, event: *mut Handle, send: impl FnOnce(*mut Handle) -> i32) -> i32 {
    let shape = lock(&REGISTRY).shape(queue, kernel, Sizes { axes: 1, global: [1; 3], local: [1; 3] });
    timing::measured(queue, shape.and_then(|shape| shape.row), None, event, |event| {
        turns::in_turn(queue, || send(event))
    })
}
