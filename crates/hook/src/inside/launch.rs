//! A kernel's launch: counted, and perhaps timed, captured or given another local size.

use super::call::Call;
use super::kernels::REGISTRY;
use super::{Handle, SUCCESS, api, boost, capture, lock, queue_lock, settings, timing};
use crate::format::{Sizes, row};

pub fn enqueue(call: Call, event: *mut Handle) -> i32 {
    let mut registry = lock(&REGISTRY);
    let Some(sizes) = call.sizes() else {
        drop(registry);
        return call.send(event);
    };
    let Some(shape) = registry.shape(call.queue, call.kernel, sizes) else {
        drop(registry);
        return call.send(event);
    };
    let winner = match shape.winner {
        Some(winner) if registry.kernel(call.kernel).suits(winner, call.offsets()) => Some(winner),
        _ => None,
    };
    let mut planned = None;
    if let Some(request) = &settings::get().capture
        && let Some(row) = shape.row
        && capture::wants(request, row, call.kernel)
    {
        let built_ns = registry.built_ns(call.kernel);
        planned = Some(capture::Planned::of(registry.kernel(call.kernel), request, row, built_ns));
    }
    drop(registry);

    // On an out-of-order queue, too, the launch has to wait until its buffers are read.
    let read = planned.and_then(|planned| planned.take(&call));
    let call = match &read {
        Some(read) => Call { count: 1, waits: read, ..call },
        None => call,
    };
    let status = timing::measured(call.queue, shape.row, None, event, |event| {
        if let Some(winner) = winner
            && let Some(status) = boost::send(winner, &call, &sizes, event)
        {
            if status == SUCCESS
                && let Some(row) = shape.row
            {
                row.add(row::CHANGED, 1);
            }
            return status;
        }
        call.send(event)
    });
    if let Some(read) = read {
        api::release_event(read);
    }
    status
}

pub fn task(queue: Handle, kernel: Handle, event: *mut Handle, send: impl FnOnce(*mut Handle) -> i32) -> i32 {
    let shape = lock(&REGISTRY).shape(queue, kernel, Sizes { axes: 1, global: [1; 3], local: [1; 3] });
    timing::measured(queue, shape.and_then(|shape| shape.row), None, event, |event| {
        queue_lock::shared(queue, || send(event))
    })
}
