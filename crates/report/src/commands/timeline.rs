//! The chart of a traced program's commands.

use clpace_results::{SpanKind, TraceResult};

use crate::document::Chart;
use crate::document::chart::{Axis, Curves, Figure, Scale, Series, Style, exact, time_unit};

/// Rows of the timeline. The last one has all further names.
const ROWS: usize = 10;
/// Across the chart. A span is at least one wide, and nearer ones merge.
const STEPS: f64 = 600.0;

pub fn chart(result: &TraceResult) -> Option<Chart> {
    let start = result.timeline.first()?.start_ns as f64;
    let end = result.timeline.iter().map(|it| it.start_ns.saturating_add(it.ns)).max()? as f64;
    let (step, (unit, unit_ns)) = ((end - start).max(1.0) / STEPS, time_unit(end));
    let mut all: Vec<&str> = result.transfers.iter().map(|it| it.kind.as_str()).collect();
    if result.builds.count > 0 {
        all.push("build");
    }
    all.extend(result.kernels.iter().map(|it| it.name.as_str()));
    let mut names: Vec<&str> = Vec::new();
    for name in all {
        if names.len() < ROWS && !names.contains(&name) {
            names.push(name);
        }
    }
    if let Some(last) = names.get_mut(ROWS - 1) {
        *last = "others";
    }
    let series = |(name, kind)| {
        let mut rows = vec![Vec::<(f64, f64)>::new(); ROWS];
        for span in result.timeline.iter().filter(|it| it.kind == kind) {
            let row = &mut rows[names.iter().position(|it| *it == span.name).unwrap_or(ROWS - 1)];
            let (from, to) = (span.start_ns as f64, span.start_ns as f64 + step.max(span.ns as f64));
            match row.last_mut() {
                Some(last) if from <= last.1 + step / 2.0 => last.1 = last.1.max(to),
                _ => row.push((from, to)),
            }
        }
        let points = (0..).zip(rows).flat_map(|(row, bars)| {
            let height = Some(exact(f64::from(row)));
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
        name: "kernels".into(),
        table: None,
    })
}
