//! `devices`: the machine's devices.

use clpace_results::DeviceList;

use crate::document::{Cell, Column, Section, Table, Unit};

pub fn section(list: &DeviceList) -> Section {
    let mut section =
        Section::new("Devices", format!("This machine has {} OpenCL device(s).", list.devices.len()));
    let columns = ["#", "name", "type", "units"]
        .map(Column::new)
        .into_iter()
        .chain([Column::new("clock").csv(["clock_mhz"]), Column::new("memory").csv(["memory_bytes"])])
        .chain(["OpenCL", "platform", "driver"].map(Column::new));
    let mut table = Table::new("Devices", columns);
    for device in &list.devices {
        table.row([
            Cell::text(device.index),
            Cell::text(&device.name),
            format!("{:?}", device.kind).to_lowercase().into(),
            Cell::text(device.compute_units),
            Unit::Megahertz.of(device.clock_mhz as f64).into(),
            Unit::Bytes.of(device.global_memory_bytes as f64).into(),
            Cell::text(&device.opencl_version),
            Cell::text(&device.platform),
            Cell::text(&device.driver),
        ]);
    }
    section.table(table);
    section
        .lines(list.broken_drivers.iter().map(|it| format!("Broken driver {}: {}", it.driver, it.problem)));
    section
}
