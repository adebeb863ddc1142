//! A build that `boost` has kept takes the place of building from source.
//!
//! The program keeps its own handle, which stays unbuilt. A second program, made from the kept binary, gives it
//! its kernels and answers what is asked about the build.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::build_inputs::working_directory;
use super::{Handle, Map, SUCCESS, api, empty, give, items, lock, origins, query, settings};
use crate::cache::Origin;

const CONTEXT: u32 = 0x1161;

struct Registry {
    /// For the program's handle: the program that was really built, and the references to the handle.
    built: Map<Handle, (Handle, usize)>,
    /// For a kernel of such a program: the program's handle, and the references to the kernel.
    kernels: Map<Handle, (Handle, usize)>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry { built: empty(), kernels: empty() });
static IS_USED: AtomicBool = AtomicBool::new(false);

/// The program that was built for this handle.
pub fn in_place_of(program: Handle) -> Handle {
    if !IS_USED.load(Relaxed) {
        return program;
    }
    lock(&REGISTRY).built.get(&program).map_or(program, |(built, _)| *built)
}

/// A new program from the kept binary, if there is one and the driver takes it.
pub fn load(context: Handle, device: Handle, origin: &Origin) -> Option<Handle> {
    let binary =
        settings::get().cache.as_ref()?.binary(&query::identity(device), origin, &working_directory())?;
    let options = CString::new(origin.options.clone()).ok()?;
    let program =
        api::create_from_binary(context, 1, &device, &binary.len(), &binary.as_ptr(), null_mut(), null_mut());
    if program == 0 {
        return None;
    }
    if api::build(program, 0, null(), options.as_ptr(), null(), null_mut()) != SUCCESS {
        api::release_program(program);
        return None;
    }
    Some(program)
}

/// The status of a build with no callback, where a kept one has served for it.
pub fn serve(program: Handle, count: u32, devices: *const Handle, options: *const c_char) -> Option<i32> {
    const REFERENCES: u32 = 0x1160;
    const STATUS: u32 = 0x1181;
    const NOT_BUILT: i32 = -1;
    let ask = |name| query::number(api::program_info, program, name);
    if !settings::get().serves_builds {
        return None;
    }
    let device = query::only_device(program)?;
    let mut status = 0i32;
    api::build_info(program, device, STATUS, size_of::<i32>(), (&raw mut status).cast(), null_mut());
    let is_for_it = devices.is_null() && count == 0 || items(devices, count as usize) == [device];
    if !is_for_it || status != NOT_BUILT {
        return None;
    }
    let origin = Origin { source: query::source(program), options: query::c_text(options) };
    let built = load(ask(CONTEXT)?, device, &origin)?;
    IS_USED.store(true, Relaxed);
    lock(&REGISTRY).built.insert(program, (built, ask(REFERENCES).unwrap_or(1)));
    Some(SUCCESS)
}

/// Before a program is built or compiled again. Gives the driver's error for one that still has kernels.
pub fn discard(program: Handle) -> Option<i32> {
    let mut registry = lock(&REGISTRY);
    if registry.kernels.values().any(|(own, _)| *own == program) {
        return Some(api::INVALID_OPERATION);
    }
    let (built, _) = registry.built.remove(&program)?;
    drop(registry);
    api::release_program(built);
    None
}

/// A kernel holds a reference to its program, as it would have without the hook.
pub fn new_kernel(kernel: Handle, program: Handle) {
    if kernel != 0 && in_place_of(program) != program {
        lock(&REGISTRY).kernels.insert(kernel, (program, 1));
        retain_program(program);
    }
}

/// As the program knows it.
pub fn program_of(kernel: Handle) -> Option<Handle> {
    query::number(kernel_info, kernel, KERNEL_PROGRAM)
}

/// Gives the entry's handle once its last reference has gone.
fn count(
    table: fn(&mut Registry) -> &mut Map<Handle, (Handle, usize)>,
    object: Handle,
    change: isize,
) -> Option<Handle> {
    if !IS_USED.load(Relaxed) {
        return None;
    }
    let mut registry = lock(&REGISTRY);
    let (_, references) = table(&mut registry).get_mut(&object)?;
    *references = references.saturating_add_signed(change);
    if *references > 0 { None } else { table(&mut registry).remove(&object).map(|(other, _)| other) }
}

pub fn retain_program(program: Handle) -> i32 {
    count(|it| &mut it.built, program, 1);
    api::retain_program(program)
}

pub fn release_program(program: Handle) -> i32 {
    if let Some(built) = count(|it| &mut it.built, program, -1) {
        api::release_program(built);
    }
    api::release_program(program)
}

pub fn retain_kernel(kernel: Handle) -> i32 {
    count(|it| &mut it.kernels, kernel, 1);
    api::retain_kernel(kernel)
}

pub fn release_kernel(kernel: Handle) -> i32 {
    let program = count(|it| &mut it.kernels, kernel, -1);
    let status = api::release_kernel(kernel);
    if let Some(program) = program {
        release_program(program);
    }
    status
}

pub fn program_info(program: Handle, name: u32, size: usize, value: *mut c_void, needed: *mut usize) -> i32 {
    const UP_TO_SOURCE: std::ops::RangeInclusive<u32> = 0x1160..=0x1164;
    let asked = if UP_TO_SOURCE.contains(&name) { program } else { in_place_of(program) };
    api::program_info(asked, name, size, value, needed)
}

/// For the program's own call, which may hand it a binary to cache.
pub fn asked_of_program(
    program: Handle,
    name: u32,
    size: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> i32 {
    const BINARIES: u32 = 0x1166;
    let status = program_info(program, name, size, value, needed);
    if status == SUCCESS && name == BINARIES {
        origins::handed_out(program, value.cast());
    }
    status
}

pub fn build_info(
    program: Handle,
    device: Handle,
    name: u32,
    size: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> i32 {
    api::build_info(in_place_of(program), device, name, size, value, needed)
}

const KERNEL_PROGRAM: u32 = 0x1194;

pub fn kernel_info(kernel: Handle, name: u32, size: usize, value: *mut c_void, needed: *mut usize) -> i32 {
    let status = api::kernel_info(kernel, name, size, value, needed);
    if status == SUCCESS
        && name == KERNEL_PROGRAM
        && IS_USED.load(Relaxed)
        && let Some(&(program, _)) = lock(&REGISTRY).kernels.get(&kernel)
    {
        give(value.cast(), program);
    }
    status
}
