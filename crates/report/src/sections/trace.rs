//! Sections for `trace`, `boost` and `run`.

use clpace_results::{SpanKind, TraceResult};

use super::Section;
use crate::chart::{Axis, Chart, Curves, Figure, Scale, Series, Style, exact, time_unit};
use crate::table::Table;
use crate::trace::{self, BOOSTS, CHANGES, KERNELS, TRANSFERS};

/// Rows of the timeline. The last one has all further names.
const LANES: usize = 10;
/// Across the chart. A span is at least one wide, and nearer ones merge.
const STEPS: f64 = 600.0;

fn section(title: &str, result: &TraceResult, finding: String, method: &str) -> Section {
    let mut section = Section::new(
        format!("{title} {}", result.program.first().map_or("", String::as_str)),
        finding,
        method,
    );
    section.facts.extend(
        result
            .kernels
            .iter()
            .map(|it| &it.device)
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .map(|it| ("Hardware", it.clone())),
    );
    section
}

fn timeline(result: &TraceResult) -> Option<Chart> {
    let start = result.timeline.first()?.start_ns as f64;
    let end = result.timeline.iter().map(|it| it.start_ns.saturating_add(it.ns)).max()? as f64;
    let (step, (unit, unit_ns)) = ((end - start).max(1.0) / STEPS, time_unit(end));
    let others = result
        .transfers
        .iter()
        .map(|it| it.kind.as_str())
        .chain((result.builds.count > 0).then_some("build"));
    let mut names: Vec<&str> = Vec::new();
    for name in others.chain(result.kernels.iter().map(|it| it.name.as_str())) {
        names.extend((!names.contains(&name) && names.len() < LANES).then_some(name));
    }
    if let Some(last) = names.get_mut(LANES - 1) {
        *last = "others";
    }
    let series = |(name, kind)| {
        let mut lanes = vec![Vec::<(f64, f64)>::new(); LANES];
        for span in result.timeline.iter().filter(|it| it.kind == kind) {
            let lane = &mut lanes[names.iter().position(|it| *it == span.name).unwrap_or(LANES - 1)];
            let (from, to) = (span.start_ns as f64, span.start_ns as f64 + step.max(span.ns as f64));
            match lane.last_mut() {
                Some(last) if from <= last.1 + step / 2.0 => last.1 = last.1.max(to),
                _ => lane.push((from, to)),
            }
        }
        let points = (0..).zip(lanes).flat_map(|(lane, bars)| {
            let height = Some(exact(f64::from(lane)));
            bars.into_iter().flat_map(move |(from, to)| {
                [(from / unit_ns, height), (to / unit_ns, height), (to / unit_ns, None)]
            })
        });
        Series { name: String::from(name), style: Style::Bands, points: points.collect() }
    };
    let series =
        [("kernels", SpanKind::Kernel), ("transfers", SpanKind::Transfer), ("builds", SpanKind::Build)]
            .map(series)
            .into();
    Some(Chart {
        title: "Timeline".into(),
        subtitle: "The commands that were timed".into(),
        figure: Figure::Curves(Curves {
            x: Axis::new(format!("time since the program's start ({unit})"), Scale::Linear),
            y: Axis::new("", Scale::Names(names.iter().map(|it| it.to_string()).collect())),
            series,
            marks: Vec::new(),
        }),
        table: Table::new("kernels", &KERNELS, result.kernels.iter().map(trace::kernel_row)),
    })
}

pub fn trace(result: &TraceResult) -> Section {
    let method = "Every command was counted, and all or a random sample were timed by their events.";
    let mut section = section("A trace of", result, trace::trace_finding(result), method);
    section.notes = trace::remarks(result);
    section.charts.extend(timeline(result));
    section.tables.push(Table::new(
        "Transfers",
        &TRANSFERS,
        result.transfers.iter().map(trace::transfer_row),
    ));
    section
}

pub fn boost(result: &TraceResult) -> Section {
    let method = "Each captured launch was tuned, and its winner checked bit for bit and timed against it in interleaved rounds.";
    let mut section = section("Boosting", result, trace::boost_finding(result), method);
    section.tables.push(Table::new("Local sizes", &BOOSTS, result.kernels.iter().map(trace::boost_row)));
    section
}

pub fn run(result: &TraceResult) -> Section {
    let mut section = section("A run of", result, trace::run_finding(result), "");
    section.tables.push(Table::new("Launches", &CHANGES, result.kernels.iter().map(trace::change_row)));
    section
}
