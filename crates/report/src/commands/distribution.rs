//! The chart of how samples are distributed.

use clpace_results::stats::sorted;

use crate::document::chart::{Axis, Curves, Figure, Scale, Series, Style, time_unit};
use crate::document::{Cell, Chart, Column, Quantity, Table};

/// The share of the slowest samples that a distribution leaves off its axis.
const TAIL: f64 = 0.02;

/// Cumulative, which needs no bins and lets two runs share an axis.
pub fn chart(device: &str, runs: &[(String, &[f64])]) -> Option<Chart> {
    let runs: Vec<(&String, Vec<f64>)> = runs
        .iter()
        .filter(|(_, samples)| !samples.is_empty())
        .map(|(name, samples)| (name, sorted(samples)))
        .collect();
    let (unit, unit_ns) = time_unit(runs.first()?.1[0]);
    let percentiles = |samples: &[f64], last: f64| -> Vec<(f64, f64)> {
        (0..=(last * 100.0) as usize)
            .map(|percent| (samples[(samples.len() - 1) * percent / 100], percent as f64))
            .collect()
    };
    let series = |(name, samples): &(&String, Vec<f64>)| {
        Series::exact(
            *name,
            Style::Steps,
            percentiles(samples, 1.0 - TAIL).into_iter().map(|(ns, percent)| (ns / unit_ns, percent)),
        )
    };
    let columns = [Column::new("run"), Column::new("percentile"), Column::new("time").csv(["ns"])];
    let mut table = Table::new("distribution", columns);
    for (name, samples) in &runs {
        for (ns, percent) in percentiles(samples, 1.0) {
            table.row([Cell::text(name), Cell::text(percent), Quantity::time(ns).into()]);
        }
    }
    let (x, y) = (
        Axis::new(format!("kernel time ({unit})"), Scale::Linear),
        Axis::new("launches at least this fast (%)", Scale::FromZero),
    );
    Some(Chart {
        title: "Distribution of the samples".into(),
        subtitle: format!("On {device}; the slowest {:.0}% are off the axis", 100.0 * TAIL),
        name: table.title.clone(),
        table: Some(table),
        figure: Figure::Curves(Curves { x, y, series: runs.iter().map(series).collect(), marks: Vec::new() }),
    })
}
