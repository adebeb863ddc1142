//! The list of devices.

use clpace_results::DeviceList;
use clpace_results::device::DeviceInfo;
use clpace_results::units;

use crate::text::columns;

pub const HEADER: [&str; 9] =
    ["#", "name", "type", "units", "clock", "memory", "OpenCL", "platform", "driver"];

pub fn row(device: &DeviceInfo) -> [String; 9] {
    [
        device.index.to_string(),
        device.name.clone(),
        format!("{:?}", device.kind).to_lowercase(),
        device.compute_units.to_string(),
        format!("{} MHz", device.clock_mhz),
        units::bytes(device.global_memory_bytes),
        device.opencl_version.clone(),
        device.platform.clone(),
        device.driver.clone(),
    ]
}

pub fn render(list: &DeviceList) -> String {
    let broken =
        list.broken_drivers.iter().map(|it| format!("Broken driver {}: {}\n", it.driver, it.problem));
    columns([HEADER.map(String::from)].into_iter().chain(list.devices.iter().map(row)))
        + &broken.collect::<String>()
}
