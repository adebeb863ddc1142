//! The list of devices.

use clpace_model::device::DeviceInfo;
use clpace_model::result::DeviceList;
use clpace_model::units;

use crate::text::columns;

pub fn render(list: &DeviceList) -> String {
    let header =
        ["#", "name", "type", "units", "clock", "memory", "OpenCL", "platform", "driver"].map(String::from);
    let row = |device: &DeviceInfo| {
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
    };
    let broken =
        list.broken_drivers.iter().map(|it| format!("Broken driver {}: {}\n", it.driver, it.problem));
    columns([header].into_iter().chain(list.devices.iter().map(row))) + &broken.collect::<String>()
}
