//! `scale`: how a job behaves over a sweep.

use clpace_base::error::excerpt;
use clpace_results::stats::{Interval, Timing};
use clpace_results::units::{self, nanoseconds, significant};
use clpace_results::{ScalePoint, ScaleResult, Swept, magnitude};

use super::facts::hardware;
use super::phrases::{cause, provenance, subject};
use super::scale_charts;
use crate::document::{Cell, Column, Quantity, Section, Table, Unit};

pub fn section(result: &ScaleResult) -> Section {
    let names: Vec<&str> = result.over.iter().map(|sweep| sweep.name.as_str()).collect();
    let mut section =
        Section::new(format!("{} over {}", subject(&result.job), names.join(" and ")), finding(result));
    section.state_finding();
    section.gap();
    section.table(points(result));
    section.gap();
    for point in &result.points {
        if let Some(gap) = &point.gap {
            section.line(format!("Gap at {}: {}", units::sizes(&point.at), excerpt(cause(gap))));
        }
    }
    section.line(why_this_measure(result));
    for chart in scale_charts::all(result) {
        section.chart(chart);
    }
    let tuned = if result.tuned { "Each point was tuned. " } else { "" };
    section.fact("Method", format!("{tuned}Each point ran in alternating turns with its baseline, except over devices. Bands are 95% intervals, and a point with under six samples has none."));
    hardware(&mut section, [&result.device]);
    if result.over.iter().all(|sweep| sweep.kind != Swept::Size) {
        section.fact("Sizes", units::sizes(&result.job.sizes));
    }
    section.fact("Build options", &result.job.options);
    section.fact("Data", provenance(&result.job).join(" "));
    section
}

fn points(result: &ScaleResult) -> Table {
    let columns = [
        Column::new("").csv(["point"]),
        Column::new("kernel").csv(["kernel_ns"]),
        Column::new("speed-up").csv(["speedup"]),
        Column::new("with transfers").csv(["total_ns"]),
        Column::new("speed-up").csv(["speedup_with_transfers"]),
        Column::new(if is_parallel(result) { "efficiency" } else { "roofline" }),
        Column::for_people(""),
    ];
    // The bars show speed-ups where there are any, and times elsewhere.
    let height = |it: &ScalePoint| match result.baseline {
        Some(_) => it.speedup.or(it.speedup_with_transfers).map(|it| it.median),
        None => it.kernel.map(|it| it.median_ns),
    };
    let tallest = result.points.iter().filter_map(height).fold(0.0, f64::max);
    let time = |timing: Option<Timing>| Cell::from(timing.map(|it| Quantity::time(it.median_ns)));
    let ratio = |ratio: Option<Interval>| Cell::from(ratio.map(|it| Unit::Ratio.within(it)));
    let mut table = Table::new("Points", columns);
    for it in &result.points {
        let share = it.efficiency.map(|it| it.median).or(it.roofline_share);
        let bar = match height(it) {
            _ if it.gap.is_some() => Cell::Missing("gap"),
            Some(height) => Cell::Bar(height / tallest),
            None => Cell::Missing(""),
        };
        table.row([
            units::sizes(&it.at).into(),
            time(it.kernel),
            ratio(it.speedup),
            time(it.total),
            ratio(it.speedup_with_transfers),
            share.map(|share| Unit::Share.of(share)).into(),
            bar,
        ]);
    }
    table
}

fn is_parallel(result: &ScaleResult) -> bool {
    result.over.iter().any(|sweep| matches!(sweep.kind, Swept::Units | Swept::Devices))
}

fn why_this_measure(result: &ScaleResult) -> &'static str {
    match (is_parallel(result), &result.weak) {
        (true, None) => {
            "Efficiency is the speed-up over the growth in processors, on a fixed problem (strong scaling)."
        }
        (true, Some(_)) => {
            "The problem grows with the processors (weak scaling), so efficiency is the first time over each time."
        }
        _ => {
            "Parallel efficiency needs a processor count that varies. Here none does, so the share of the measured roofline stands in."
        }
    }
}

fn finding(result: &ScaleResult) -> String {
    let name = subject(&result.job);
    let speedup = |point: &ScalePoint| point.speedup.or(point.speedup_with_transfers).map(|it| it.median);
    // The best of a sweep over sizes is often a tiny problem's fluke, so there the largest speaks.
    let by_size = result.over.iter().all(|sweep| sweep.kind == Swept::Size);
    let size = |point: &ScalePoint| point.at.values().filter_map(|value| magnitude(value)).product::<f64>();
    let merit = |(speedup, point): &(f64, &ScalePoint)| if by_size { size(point) } else { *speedup };
    let best = result
        .points
        .iter()
        .filter_map(|point| Some((speedup(point)?, point)))
        .max_by(|a, b| merit(a).total_cmp(&merit(b)));
    let (Some((speedup, point)), Some(baseline)) = (best, &result.baseline) else {
        let times = result.points.iter().filter_map(|point| Some(point.kernel.or(point.total)?.median_ns));
        let [least, most] =
            [f64::min, f64::max].map(|pick| nanoseconds(times.clone().reduce(pick).unwrap_or(0.0)));
        return format!("{name} takes from {least} to {most} on {}.", result.device.name);
    };
    if !by_size && units::sizes(&point.at) == *baseline {
        return format!(
            "Nothing in the sweep makes {name} on {} faster than {baseline}.",
            result.device.name
        );
    }
    let mut more = String::new();
    if let (Some(_), Some(moved)) = (point.speedup, point.speedup_with_transfers) {
        more += &format!(", or {}× with transfers", significant(moved.median));
    }
    if let Some(efficiency) = point.efficiency {
        more += &format!("; that is an efficiency of {}", Unit::Share.of(efficiency.median));
    }
    if let Some(even) = result.break_even.last() {
        let with = if even.with_transfers { "with" } else { "without" };
        let side = if even.wins_above { "above" } else { "below" };
        more += &format!("; {with} transfers it wins {side} about {}", significant(even.at));
    }
    format!(
        "At {}, {}, {name} on {} is {}× as fast as {baseline}{more}.",
        if by_size { "the largest size measured" } else { "its best" },
        units::sizes(&point.at),
        result.device.name,
        significant(speedup)
    )
}
