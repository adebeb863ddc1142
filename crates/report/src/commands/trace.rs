//! `trace`: where a program's time went.

use clpace_results::units::nanoseconds;
use clpace_results::{Idle, Times, TraceResult, WallKind};

use super::{launches, timeline};
use crate::document::{Cell, Column, Quantity, Section, Table, Unit};

pub fn section(result: &TraceResult) -> Section {
    let mut section = launches::section("A trace of", result, finding(result));
    section.state_finding();
    section.lines(launches::devices(result).into_iter().map(|device| format!("On {device}")));
    section.gap();
    for table in [wall(result), kernels(result), transfers(result), waits(result)] {
        if !table.rows.is_empty() {
            section.table(table);
            section.gap();
        }
    }
    if result.builds.count > 0 {
        section.line(format!(
            "{} build(s) took {}.",
            result.builds.count,
            nanoseconds(result.builds.total_ns)
        ));
    }
    if let Some(idle) = &result.idle {
        section.line(idleness(idle));
        if idle.estimated {
            section.line("≈ marks an estimate from a sample; `--all` times every command.");
        }
    }
    section.lines(result.findings.iter().cloned());
    if let Some(job) = &result.capture {
        section.line(format!("Captured {job}, which `bench` and `tune` take."));
    }
    section.chart(timeline::chart(result));
    section
        .fact("Method", "Every command was counted, and all or a random sample were timed by their events.");
    section
}

fn finding(result: &TraceResult) -> String {
    let (launches, ns) =
        result.kernels.iter().fold((0, 0.0), |(count, ns), it| (count + it.launches, ns + it.times.total_ns));
    format!(
        "The program ran for {}, and its {launches} launch(es) took {}.",
        nanoseconds(result.seconds * 1e9),
        nanoseconds(ns)
    )
}

fn idleness(idle: &Idle) -> String {
    let about = if idle.estimated { "≈" } else { "" };
    let mut text = format!(
        "The device was idle for {about}{} of {}.",
        nanoseconds(idle.idle_ns),
        nanoseconds(idle.span_ns)
    );
    if let Some(gap) = idle.gaps.first() {
        text += &format!(" The longest gap is {}, before `{}`.", nanoseconds(gap.ns as f64), gap.name);
    }
    text
}

fn wall(result: &TraceResult) -> Table {
    let mut table = Table::new(
        "Wall time",
        [Column::new("wall time"), Column::new("total").csv(["total_ns"]), Column::new("share")],
    );
    for part in &result.wall {
        let name = match part.kind {
            WallKind::StartUp => "start-up",
            WallKind::Builds => "builds",
            WallKind::Transfers => "waiting for transfers",
            WallKind::Kernels => "waiting for kernels",
            WallKind::Latency => "waiting for an idle device",
            WallKind::Host => "the host's own work",
        };
        table.row([
            Cell::text(name),
            Quantity::time(part.ns).into(),
            Unit::Share.of(part.ns / (result.seconds * 1e9)).into(),
        ]);
    }
    table
}

fn waits(result: &TraceResult) -> Table {
    let mut table = Table::new(
        "Waits",
        [Column::new("call"), Column::new("count"), Column::new("waited").csv(["total_ns"])],
    );
    for it in &result.waits {
        table.row([Cell::text(&it.call), Cell::text(it.count), Quantity::time(it.total_ns).into()]);
    }
    table
}

fn kernels(result: &TraceResult) -> Table {
    let columns = [
        Column::new("launches"),
        Column::new("total").csv(["total_ns"]),
        Column::new("median").csv(["median_ns"]),
        Column::new("spread"),
    ];
    launches::table("kernels", result, columns, |it| {
        [
            Cell::text(it.launches),
            total(&it.times),
            it.times.median_ns.map(Quantity::time).into(),
            it.times.spread.map(|share| Unit::Share.of(share)).into(),
        ]
    })
}

fn transfers(result: &TraceResult) -> Table {
    let columns = ["transfer", "count", "bytes"].map(Column::new).into_iter();
    let columns = columns.chain([Column::new("total").csv(["total_ns"]), Column::new("rate").csv(["gbps"])]);
    let mut table = Table::new("Transfers", columns);
    for it in &result.transfers {
        table.row([
            Cell::text(&it.kind),
            Cell::text(it.count),
            Unit::Bytes.of(it.bytes as f64).into(),
            total(&it.times),
            it.gbps.map(|rate| Unit::GigabytesPerSecond.of(rate)).into(),
        ]);
    }
    table
}

fn total(times: &Times) -> Cell {
    let time = Quantity::time(times.total_ns);
    match times.timed {
        0 => Cell::Missing("not timed"),
        _ if times.estimated => Cell::Phrase(format!("≈{time}"), vec![time.value]),
        _ => time.into(),
    }
}
