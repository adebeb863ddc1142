//! Listing platforms and devices.

use cl3::device::*;
use cl3::error_codes::{CL_DEVICE_NOT_FOUND, CL_PLATFORM_NOT_FOUND_KHR, DLOPEN_RUNTIME_LOAD_FAILED};
use cl3::platform::{CL_PLATFORM_NAME, cl_platform_id, get_platform_data, get_platform_ids};
use clpace_results::BrokenDriver;
use clpace_results::device::{DeviceInfo, DeviceType, pci_address};

use super::handle::{DriverResult, number, sizes, text};
use crate::protocol::{Failure, Part, Position, Result};
use crate::watchdog;

/// NVIDIA's headers have it, and Khronos's do not.
const PCI_DOMAIN_ID_NV: u32 = 0x400A;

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
    let mut found = Vec::new();
    let mut broken = Vec::new();
    for (platform, id) in platforms()?.into_iter().enumerate() {
        match devices(id) {
            Ok(devices) => {
                let entry = |(device, &it)| {
                    (
                        Position { platform, device },
                        DeviceInfo { platform_index: platform, device_index: device, ..describe(id, it) },
                    )
                };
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

/// By name, since this process may have another loader than the worker that listed it.
pub fn find_like(wanted: &DeviceInfo) -> Result<cl_device_id> {
    let (found, _) = list()?;
    let position =
        found.iter().find(|(_, device)| device.place() == wanted.place()).map(|(position, _)| *position);
    Ok(find(position.ok_or_else(|| Failure::Refused("the device is no longer there".into()))?)?.0)
}

/// The sub-devices live as long as the worker.
pub fn sub_device(device: cl_device_id, part: &Part) -> Result<cl_device_id> {
    let counts = part.units.iter().map(|&units| units as isize);
    let properties: Vec<isize> = [CL_DEVICE_PARTITION_BY_COUNTS]
        .into_iter()
        .chain(counts)
        .chain([CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0])
        .collect();
    let parts = create_sub_devices(device, &properties).or_refused("make sub-devices")?;
    parts.get(part.nth).copied().ok_or_else(|| Failure::Refused("the driver made too few sub-devices".into()))
}

fn describe(platform: cl_platform_id, device: cl_device_id) -> DeviceInfo {
    let query = |name| get_device_data(device, name);
    // Oclgrind claims to be everything, and runs on the host.
    let kind = match number(query(CL_DEVICE_TYPE)) {
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceType::Cpu,
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceType::Gpu,
        _ => DeviceType::Accelerator,
    };
    let known = |name| query(name).ok().map(|bytes| number(Ok(bytes)) as u32);
    let nvidia = |name| {
        let value = known(name)?;
        if text(query(CL_DEVICE_EXTENSIONS)).contains("cl_nv_device_attribute_query") {
            Some(value)
        } else {
            None
        }
    };
    // The standard answer is four words: domain, bus, slot and function. AMD's ends with three bytes.
    let standard = query(CL_DEVICE_PCI_BUS_INFO_KHR).ok().and_then(|bytes| match bytes.as_chunks().0 {
        &[domain, bus, slot, ..] => Some([domain, bus, slot].map(u32::from_le_bytes)),
        _ => None,
    });
    let amd = || {
        query(CL_DEVICE_TOPOLOGY_AMD).ok().and_then(|it| Some([0, *it.get(21)?, *it.get(22)?].map(u32::from)))
    };
    let address = standard.or_else(amd).or_else(|| {
        let domain = nvidia(PCI_DOMAIN_ID_NV).unwrap_or(0);
        Some([domain, nvidia(CL_DEVICE_PCI_BUS_ID_NV)?, nvidia(CL_DEVICE_PCI_SLOT_ID_NV)? >> 3])
    });
    let platform = text(get_platform_data(platform, CL_PLATFORM_NAME));
    // Only NVIDIA tells. ROCm's compute queues have no time limit.
    let is_rocm = cfg!(target_os = "linux") && platform == "AMD Accelerated Parallel Processing";
    let may_be_guarded = nvidia(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV).map_or(!is_rocm, |it| it != 0);
    DeviceInfo {
        float_vector_width: number(query(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)),
        max_sub_devices: number(query(CL_DEVICE_PARTITION_MAX_SUB_DEVICES)),
        compute_capability: nvidia(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)
            .zip(nvidia(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV))
            .map(Into::into),
        pci_address: address.map(|[domain, bus, slot]| pci_address(domain, bus, slot)),
        watchdog_ms: watchdog::limit_ms(may_be_guarded).filter(|_| kind == DeviceType::Gpu),
        backend: Default::default(),
        platform_index: 0,
        device_index: 0,
        index: 0,
        name: text(query(CL_DEVICE_NAME)),
        vendor: text(query(CL_DEVICE_VENDOR)),
        kind,
        platform,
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
