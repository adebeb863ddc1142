//! `split`: one job on several devices at once.

use clpace_results::SplitResult;
use clpace_results::units::{nanoseconds, significant};

use super::facts::{hardware, job_facts};
use super::phrases::{interval, provenance, subject};
use crate::document::chart::Figure;
use crate::document::{Cell, Chart, Column, Quantity, Section, Table, Unit};

pub fn section(result: &SplitResult) -> Section {
    let name = subject(&result.job);
    let mut section = Section::new(format!("{name} on several devices"), finding(result));
    section.line(format!(
        "{name}, {}, split along dimension {}, with transfers",
        result.configuration, result.axis
    ));
    let columns = [
        Column::new("device"),
        Column::new("units"),
        Column::new("alone").csv(["alone_ns"]),
        Column::new("share"),
    ];
    let (mut table, mut bars) = (Table::new("split", columns), Vec::new());
    for it in &result.devices {
        let (device, alone) = (&it.device, it.alone_ns.map(Quantity::time));
        table.row([
            Cell::text(&device.name),
            Cell::text(device.compute_units),
            alone.map_or(Cell::Missing("failed"), Cell::Quantity),
            Unit::Share.of(it.share).into(),
        ]);
        bars.extend(alone.map(|time| (format!("{} units of {}", device.compute_units, device.name), time)));
    }
    bars.extend(result.together.map(|it| ("all together".into(), Quantity::timing(it))));
    section.table(table);
    section.state_finding();
    section.gap();
    section.line("The merged output was checked against one device's.");
    section.lines(provenance(&result.job));
    section.chart(Chart {
        name: "split".into(),
        title: "Alone and together".into(),
        subtitle: section.title.clone(),
        figure: Figure::Bars { axis: "time with transfers", bars },
        table: None,
    });
    section.fact(
        "Method",
        "From data on the host to the result on the host, in rounds of each device alone and all together.",
    );
    hardware(&mut section, result.devices.iter().map(|it| &it.device));
    job_facts(&mut section, &result.job);
    section
}

fn finding(result: &SplitResult) -> String {
    let time = format!("{} ({})", nanoseconds(result.time.median_ns), interval(&result.time));
    let speedup = significant(result.speedup.median);
    match result.together {
        _ if result.used_split => format!(
            "Together the devices take {time}: {speedup}× as fast as the best one alone, and {:.0}% of their summed throughput.",
            100.0 * result.efficiency
        ),
        Some(_) => format!("Splitting gains nothing ({speedup}×), so the best device runs alone, in {time}."),
        None => format!("Only one device works, and it takes {time}."),
    }
}
