//! `probe`: a device's measured ceilings.

use clpace_results::{Directions, Probe, ProbedDevice};

use super::facts::hardware;
use super::roofline;
use crate::document::{Cell, Column, Quantity, Section, Table, Unit};

pub fn section(ProbedDevice { device, probe, reused }: &ProbedDevice) -> Section {
    let finding = format!(
        "{} reaches {} in fp32 and {}.",
        device.name,
        Unit::Gigaflops.of(probe.fp32_gflops),
        Unit::GigabytesPerSecond.of(probe.global_gbps)
    );
    let mut section = Section::new("Ceilings", finding);
    let stored = if *reused { "; stored, `--fresh` measures again" } else { "" };
    section.line(format!("{} {} (driver {}{stored})", device.index, device.name, device.driver));
    section.table(ceilings(probe));
    let peaks: Vec<(&str, f64)> =
        peaks(probe).into_iter().filter_map(|(name, peak)| Some((name, peak?))).collect();
    section.chart(roofline::chart(&device.name, probe.global_gbps, &peaks, None));
    section.fact("Method", "Rates are the best of several launches of kernels that do nothing else. Transfers and latency are medians.");
    hardware(&mut section, [device]);
    section
}

fn peaks(probe: &Probe) -> [(&'static str, Option<f64>); 3] {
    [("fp32", Some(probe.fp32_gflops)), ("fp64", probe.fp64_gflops), ("fp16", probe.fp16_gflops)]
}

fn ceilings(probe: &Probe) -> Table {
    const BANDWIDTH: Unit = Unit::GigabytesPerSecond;
    let columns = [
        Column::new("what"),
        Column::new("unit").only_in_csv(),
        Column::new("measured").csv(["measured", "measured_down"]),
    ];
    let mut table = Table::new("Ceilings", columns).unheaded();
    let mut row = |name: &str, unit: Unit, cell: Cell| table.row([name.into(), unit.symbol().into(), cell]);
    for (name, peak) in peaks(probe) {
        row(
            name,
            Unit::Gigaflops,
            peak.map_or(Cell::Missing("not supported"), |it| Unit::Gigaflops.of(it).into()),
        );
    }
    let int32 = Unit::GigaoperationsPerSecond.of(probe.int32_gops);
    let wrong = if probe.computes_correctly { "" } else { ", with a WRONG result" };
    row("int32", int32.unit, Cell::Phrase(format!("{int32}{wrong}"), vec![int32.value]));
    row("global memory", BANDWIDTH, BANDWIDTH.of(probe.global_gbps).into());
    row("local memory", BANDWIDTH, BANDWIDTH.of(probe.local_gbps).into());
    for (name, Directions { upload_gbps: up, download_gbps: down }) in [
        ("pageable transfers", probe.transfers.pageable),
        ("pinned transfers", probe.transfers.pinned),
        ("mapped transfers", probe.transfers.mapped),
    ] {
        let both = format!("{} up, {} down", BANDWIDTH.of(up), BANDWIDTH.of(down));
        row(name, BANDWIDTH, Cell::Phrase(both, vec![up, down]));
    }
    row("launch latency", Unit::Nanoseconds, Quantity::time(probe.launch_ns).into());
    table
}
