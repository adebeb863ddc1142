//! Listing platforms and devices.

use cl3::device::*;
use cl3::error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, DLOPEN_RUNTIME_LOAD_FAILED};
use cl3::platform::{CL_PLATFORM_NAME, cl_platform_id, get_platform_data, get_platform_ids};
use clpace_model::device::{DeviceInfo, DeviceType};
use clpace_model::result::BrokenDriver;

use super::handle::{DriverResult, number, sizes, text};
use crate::protocol::{Failure, Position, Result};

fn platforms() -> Result<Vec<cl_platform_id>> {
    match get_platform_ids() {
        Err(DLOPEN_RUNTIME_LOAD_FAILED | CL_PLATFORM_NOT_FOUND_KHR) => Ok(Vec::new()),
        platforms => platforms.or_refused("list its platforms"),
    }
}

fn devices(platform: cl_platform_id) -> Result<Vec<cl_device_id>> {
    match get_device_ids(platform, CL_DEVICE_TYPE_ALL) {
        Err(CL_DEVICE_NOT_FOUND) => Ok(Vec::new()),
        devices => devices.or_refused("list its devices"),
    }
}

type Listing = (Vec<(Position, DeviceInfo)>, Vec<BrokenDriver>);

pub fn list() -> Result<Listing> {
    let (mut found, mut broken) = (Vec::new(), Vec::new());
    for (platform, id) in platforms()?.into_iter().enumerate() {
        match devices(id) {
            Ok(devices) => {
                let entry = |(device, &it)| (Position { platform, device }, describe(id, it));
                found.extend(devices.iter().enumerate().map(entry));
            }
            Err(failure) => broken.push(BrokenDriver {
                driver: text(get_platform_data(id, CL_PLATFORM_NAME)),
                problem: failure.to_string(),
            }),
        }
    }
    Ok((found, broken))
}

pub fn find(position: Position) -> Result<(cl_device_id, DeviceInfo)> {
    let gone = || Failure::Refused("the device is no longer there".into());
    let platform = *platforms()?.get(position.platform).ok_or_else(gone)?;
    let device = *devices(platform)?.get(position.device).ok_or_else(gone)?;
    Ok((device, describe(platform, device)))
}

fn describe(platform: cl_platform_id, device: cl_device_id) -> DeviceInfo {
    let query = |name| get_device_data(device, name);
    // Oclgrind claims to be everything, and runs on the host.
    let kind = match number(query(CL_DEVICE_TYPE)) {
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceType::Cpu,
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceType::Gpu,
        _ => DeviceType::Accelerator,
    };
    DeviceInfo {
        index: 0,
        name: text(query(CL_DEVICE_NAME)),
        vendor: text(query(CL_DEVICE_VENDOR)),
        kind,
        platform: text(get_platform_data(platform, CL_PLATFORM_NAME)),
        driver: text(query(CL_DRIVER_VERSION)),
        opencl_version: text(query(CL_DEVICE_VERSION)).split(' ').nth(1).unwrap_or_default().into(),
        compute_units: number(query(CL_DEVICE_MAX_COMPUTE_UNITS)),
        clock_mhz: number(query(CL_DEVICE_MAX_CLOCK_FREQUENCY)),
        global_memory_bytes: number(query(CL_DEVICE_GLOBAL_MEM_SIZE)),
        unified_memory: number(query(CL_DEVICE_HOST_UNIFIED_MEMORY)) != 0,
        max_buffer_bytes: number(query(CL_DEVICE_MAX_MEM_ALLOC_SIZE)),
        max_constant_bytes: number(query(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)),
        local_memory_bytes: number(query(CL_DEVICE_LOCAL_MEM_SIZE)),
        cache_bytes: number(query(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)),
        max_group_size: number(query(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
        max_local_sizes: sizes(query(CL_DEVICE_MAX_WORK_ITEM_SIZES)),
        extensions: text(query(CL_DEVICE_EXTENSIONS)).split_whitespace().map(Into::into).collect(),
    }
}
