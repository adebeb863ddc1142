//! Launching a rewritten kernel in the place of the program's own.

use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

use super::call::Call;
use super::kernels::Argument;
use super::winner::{Substitute, Winner};
use super::{Handle, Map, SUCCESS, api, empty, kept_builds, lock, query, timing};
use crate::format::Sizes;

/// By the context, the device and the winner's address. A kernel is made at its first use.
type Key = (Handle, Handle, usize);

static KERNELS: Mutex<Map<Key, Arc<Mutex<Option<Kernel>>>>> = Mutex::new(empty());

struct Kernel(Handle);

impl Drop for Kernel {
    fn drop(&mut self) {
        api::release_kernel(self.0);
    }
}

/// `None` where nothing was enqueued, so that the program's own launch can go ahead.
pub fn send(
    winner: &Winner,
    call: &Call,
    sizes: &Sizes,
    arguments: &[Argument],
    event: *mut Handle,
) -> Option<i32> {
    const QUEUE_CONTEXT: u32 = 0x1090;
    const QUEUE_DEVICE: u32 = 0x1091;
    const KERNEL_CONTEXT: u32 = 0x1193;
    let substitute = winner.substitute.as_ref()?;
    let ask = |name| query::number(api::queue_info, call.queue, name);
    let (context, device) = (ask(QUEUE_CONTEXT)?, ask(QUEUE_DEVICE)?);
    // The driver has to refuse a kernel of another context, as it would have.
    query::number(api::kernel_info, call.kernel, KERNEL_CONTEXT).filter(|own| *own == context)?;
    let entry =
        lock(&KERNELS).entry((context, device, std::ptr::from_ref(winner).addr())).or_default().clone();
    // Waiting for another thread could deadlock, where a driver calls back from within its launch.
    let mut entry = entry.try_lock().ok()?;
    if entry.is_none() {
        *entry = timing::built(|| build(context, device, substitute, &winner.kernel));
    }
    let Some(Kernel(kernel)) = *entry else {
        winner.refuse(api::INVALID_OPERATION);
        return None;
    };
    set_arguments(kernel, arguments, substitute, sizes)?;
    let own = substitute.global.unwrap_or(sizes.global);
    let local = winner.local.as_ref().map_or(call.local, |local| local.as_ptr());
    let axes = if substitute.global.is_some() { 3 } else { call.axes };
    let status = Call { kernel, axes, offset: null(), global: own.as_ptr(), local, ..*call }.send(event);
    if status != SUCCESS {
        winner.refuse(status);
        return None;
    }
    Some(status)
}

fn build(context: Handle, device: Handle, substitute: &Substitute, name: &[u8]) -> Option<Kernel> {
    let origin = &substitute.origin;
    let (name, options) = (CString::new(name).ok()?, CString::new(origin.options.clone()).ok()?);
    let program = kept_builds::load(context, device, origin).unwrap_or_else(|| {
        let program =
            api::create_from_source(context, 1, &origin.source.as_ptr(), &origin.source.len(), null_mut());
        api::build(program, 1, &device, options.as_ptr(), null(), null_mut());
        program
    });
    let kernel = api::create_kernel(program, name.as_ptr(), null_mut());
    api::release_program(program);
    if kernel == 0 { None } else { Some(Kernel(kernel)) }
}

fn set_arguments(
    kernel: Handle,
    arguments: &[Argument],
    substitute: &Substitute,
    sizes: &Sizes,
) -> Option<()> {
    let size = |axis: &usize| Argument::Bytes((sizes.global[*axis] as i32).to_ne_bytes().into());
    let added: Vec<Argument> = substitute.sized_axes.iter().map(size).collect();
    if arguments.len() != substitute.arguments {
        return None;
    }
    for (index, argument) in (0..).zip(arguments.iter().chain(&added)) {
        let status = match argument {
            Argument::Bytes(bytes) => api::set_argument(kernel, index, bytes.len(), bytes.as_ptr().cast()),
            Argument::Absent(size) => api::set_argument(kernel, index, *size, null()),
            Argument::Unset => return None,
        };
        if status != SUCCESS {
            return None;
        }
    }
    Some(())
}

/// The kernels would keep the context alive.
pub fn release_all(context: Handle) {
    let own: Vec<_> = lock(&KERNELS).extract_if(|key, _| key.0 == context).collect();
    drop(own);
}
