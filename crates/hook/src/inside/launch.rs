//! A kernel's launch: counted, and perhaps timed, captured or changed.

use super::call::Call;
use super::kernels::REGISTRY;
use super::{Handle, SUCCESS, api, boost, capture, lock, queue_lock, settings, substitute, survey, timing};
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
    let count = |word| shape.row.map(|row| row.add(word, 1));
    let mut change = None;
    if let Some(winner) = shape.winner {
        let kernel = registry.kernel(call.kernel);
        match kernel.obstacle(winner, call.offsets()) {
            Some(word) => _ = count(word),
            None if winner.substitute.is_some() => change = Some((winner, kernel.arguments.clone())),
            None => change = Some((winner, Vec::new())),
        }
    }
    let mut planned = None;
    if let Some(request) = &settings::get().capture
        && let Some(row) = shape.row
    {
        if request.only.is_none() {
            survey::note(row, &registry.kernel(call.kernel).arguments, &call);
        }
        if capture::wants(request, row, shape.program, call.kernel) {
            let built_ns = registry.built_ns(call.kernel);
            planned = Some(capture::Planned::of(registry.kernel(call.kernel), request, row, built_ns));
        }
    }
    drop(registry);

    // On an out-of-order queue, too, the launch has to wait until its buffers are read.
    let read = planned.and_then(|planned| planned.take(&call));
    let call = match &read {
        Some(read) => Call { count: 1, waits: read, ..call },
        None => call,
    };
    let status = timing::measured(call.queue, shape.row, None, event, |event| {
        let Some((winner, arguments)) = &change else { return call.send(event) };
        let sent = match winner.substitute {
            Some(_) => substitute::send(winner, &call, &sizes, arguments, event),
            None => boost::send(winner, &call, &sizes, event),
        };
        match sent {
            Some(SUCCESS) => _ = count(row::CHANGED),
            Some(_) => {}
            None => _ = count(if winner.was_refused() { row::REFUSED } else { row::CONTENDED }),
        }
        sent.unwrap_or_else(|| call.send(event))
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
