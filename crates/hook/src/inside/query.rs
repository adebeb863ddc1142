//! Asking the driver about its objects.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;

use super::{Handle, SUCCESS, api, items};

type Info = fn(Handle, u32, usize, *mut c_void, *mut usize) -> i32;

/// An answer of up to 64 bits.
pub fn number(info: Info, object: Handle, name: u32) -> Option<usize> {
    let mut value = 0usize;
    let status = info(object, name, size_of::<usize>(), (&raw mut value).cast(), null_mut());
    if status == SUCCESS { Some(value) } else { None }
}

/// Without its closing NUL, and empty where the driver has no answer.
pub fn text(info: impl Fn(usize, *mut c_void, *mut usize) -> i32) -> Vec<u8> {
    let mut size = 0;
    info(0, null_mut(), &raw mut size);
    let mut bytes = vec![0u8; size];
    if size > 0 {
        info(size, bytes.as_mut_ptr().cast(), null_mut());
    }
    bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(size));
    bytes
}

pub fn name(info: Info, object: Handle, name: u32) -> Vec<u8> {
    text(|size, value, needed| info(object, name, size, value, needed))
}

/// A C string that the program gave, which may be null.
pub fn c_text(text: *const c_char) -> Vec<u8> {
    // SAFETY: OpenCL requires it to end with a NUL.
    if text.is_null() { Vec::new() } else { unsafe { CStr::from_ptr(text) }.to_bytes().to_vec() }
}

/// Empty where the program was made from a binary, or linked.
pub fn source(program: Handle) -> Vec<u8> {
    name(api::program_info, program, 0x1164)
}

/// Of a program that has one device.
pub fn only_device(program: Handle) -> Option<Handle> {
    const DEVICE_COUNT: u32 = 0x1162;
    const DEVICES: u32 = 0x1163;
    let ask = |name| number(api::program_info, program, name);
    if ask(DEVICE_COUNT)? == 1 { ask(DEVICES) } else { None }
}

/// As `DeviceInfo::identity` gives it.
pub fn identity(device: Handle) -> String {
    const PLATFORM: u32 = 0x1031;
    const PLATFORM_NAME: u32 = 0x0902;
    const NAME: u32 = 0x102B;
    const DRIVER: u32 = 0x102D;
    const UNITS: u32 = 0x1002;
    let trimmed =
        |info: Info, object, which| String::from_utf8_lossy(&name(info, object, which)).trim().to_owned();
    let platform =
        trimmed(api::platform_info, number(api::device_info, device, PLATFORM).unwrap_or(0), PLATFORM_NAME);
    let [name, driver] = [NAME, DRIVER].map(|which| trimmed(api::device_info, device, which));
    format!("{platform} / {name} / {driver} / {} units", number(api::device_info, device, UNITS).unwrap_or(0))
}

pub fn volume(region: *const usize) -> usize {
    items(region, 3).iter().fold(1, |all, side| all.saturating_mul(*side))
}

pub fn pixel_bytes(image: Handle, region: *const usize) -> usize {
    const ELEMENT_SIZE: u32 = 0x1111;
    volume(region).saturating_mul(number(api::image_info, image, ELEMENT_SIZE).unwrap_or(0))
}

pub const MEMORY_SIZE: u32 = 0x1102;

/// Whether any two of these buffers and images may share a byte.
pub fn overlap(memories: &[Handle]) -> bool {
    const HOST_POINTER: u32 = 0x1103;
    const PARENT: u32 = 0x1107;
    const OFFSET: u32 = 0x1108;
    let ask = |memory, name| number(api::memory_info, memory, name).unwrap_or(0);
    // The object that owns the storage, or 0 for the host, and the bytes of it.
    let extent = |&(mut memory): &Handle| {
        let mut start = 0;
        let mut bytes = ask(memory, MEMORY_SIZE);
        while let parent @ 1.. = ask(memory, PARENT) {
            // An image's rows may be further apart than their length, so it counts as all of its buffer.
            if is_image(memory) {
                bytes = ask(parent, MEMORY_SIZE);
            }
            (start, memory) = (start + ask(memory, OFFSET), parent);
        }
        match ask(memory, HOST_POINTER) {
            0 => (memory, start..start + bytes),
            host => (0, host + start..host + start + bytes),
        }
    };
    let extents: Vec<_> = memories.iter().filter(|memory| **memory != 0).map(extent).collect();
    let meets = |nth: usize, (owner, bytes): &(Handle, std::ops::Range<usize>)| {
        extents[..nth]
            .iter()
            .any(|(other, theirs)| owner == other && bytes.start < theirs.end && theirs.start < bytes.end)
    };
    extents.iter().enumerate().any(|(nth, extent)| meets(nth, extent))
}

pub fn memory_type(memory: Handle) -> usize {
    number(api::memory_info, memory, 0x1100).unwrap_or(0)
}

pub fn is_image(memory: Handle) -> bool {
    const BUFFER: usize = 0x10F0;
    memory_type(memory) != BUFFER
}

/// `Some(true)` where the command succeeded, and `None` while it has not ended.
pub fn outcome(event: Handle) -> Option<bool> {
    const STATUS: u32 = 0x11D3;
    const COMPLETE: i32 = 0;
    let Some(status) = number(api::event_info, event, STATUS) else { return Some(false) };
    match status as i32 {
        COMPLETE => Some(true),
        ..COMPLETE => Some(false),
        _ => None,
    }
}
