//! How close a kernel comes to what the device allows.

use clpace_results::roofline::Bound;
use clpace_results::units::significant;

use crate::document::chart::{Axis, Curves, Figure, Scale, Series, Style};
use crate::document::{Chart, Column, Table, Unit};
use clpace_results::roofline::Roofline;

pub fn sentence(roofline: Option<&Roofline>) -> String {
    let Some(it) = roofline else { return "Run `clpace probe` to see its share of the roofline.".into() };
    let bound = match it.bound {
        Bound::Memory => format!("bound by memory ({} GB/s)", significant(it.peak_gbps)),
        Bound::Compute => {
            format!("bound by compute ({} GFLOP/s {})", significant(it.peak_gflops), it.arithmetic)
        }
        Bound::Launch | Bound::Transfer => "bound by the cost of launching".into(),
        Bound::Unknown => {
            "so memory does not explain the time; give `flops` to see whether compute does".into()
        }
        Bound::Neither => "so neither memory nor compute explains the time".into(),
    };
    let assumed = if it.bytes_assumed { ", if each buffer moves once" } else { "" };
    let cached = if it.share > 1.0 { " Above 100%, its data comes from a cache." } else { "" };
    let transfers =
        if it.bound_with_transfers == Bound::Transfer { " With transfers, they bound it." } else { "" };
    format!(
        "It reaches {}% of the roofline{assumed}, {bound}.{cached}{transfers}",
        significant(100.0 * it.share)
    )
}

/// `kernel` has its name, its operations for each byte, and its GFLOP/s.
pub fn chart(device: &str, gbps: f64, peaks: &[(&str, f64)], kernel: Option<(&str, f64, f64)>) -> Chart {
    let roofs: Vec<Roof> =
        peaks.iter().map(|&(name, gflops)| Roof { name: name.into(), gbps, gflops }).collect();
    chart_of_many(device, &roofs, kernel.as_slice())
}

/// The ceilings of one device for one kind of arithmetic.
pub struct Roof {
    pub name: String,
    pub gbps: f64,
    pub gflops: f64,
}

/// Like `chart`, for any number of devices and kernels.
pub fn chart_of_many(device: &str, roofs: &[Roof], kernels: &[(&str, f64, f64)]) -> Chart {
    let ridges = || {
        roofs.iter().map(|it| it.gflops / it.gbps).chain(kernels.iter().map(|(_, intensity, _)| *intensity))
    };
    let (left, right) = (ridges().fold(f64::INFINITY, f64::min) / 16.0, ridges().fold(0.0, f64::max) * 8.0);
    let roof = |Roof { name, gbps, gflops }: &Roof| {
        Series::exact(
            format!("{name} ceiling"),
            Style::Line,
            [left, gflops / gbps, right].map(|at| (at, gflops.min(at * gbps))),
        )
    };
    let dots = kernels.iter().map(|&(name, x, y)| Series::exact(name, Style::Dots, [(x, y)]));
    let series: Vec<Series> = roofs.iter().map(roof).chain(dots).collect();
    let columns = [
        Column::new("series"),
        Column::new("operations per byte").csv(["operations_per_byte"]),
        Column::new("rate").csv(["gflops"]),
    ];
    let mut table = Table::new("roofline", columns);
    for Series { name, points, .. } in &series {
        for (x, y) in points {
            table.row([
                name.into(),
                Unit::Number.of(*x).into(),
                y.map(|y| Unit::Gigaflops.of(y.median)).into(),
            ]);
        }
    }
    Chart {
        title: "Roofline".into(),
        subtitle: format!("Measured on {device}"),
        name: table.title.clone(),
        table: Some(table),
        figure: Figure::Curves(Curves {
            x: Axis::new("operations per byte", Scale::Doublings),
            y: Axis::new("GFLOP/s", Scale::Decades),
            series,
            marks: Vec::new(),
        }),
    }
}
