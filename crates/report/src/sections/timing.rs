//! Sections for `bench` and `compare`.

use clpace_results::stats::{Timing, sorted};
use clpace_results::units::nanoseconds;
use clpace_results::{BenchResult, CompareResult, Measured};

use super::{Section, subject};
use crate::chart::{Axis, Chart, Curves, Figure, Scale, Series, Style, cells, exact, time_unit};
use crate::table::{Table, number};
use crate::{ceilings, study, text};

/// The share of the slowest samples that a distribution leaves off its axis.
const TAIL: f64 = 0.02;

pub fn bench(result: &BenchResult) -> Section {
    let (name, device, kernel) = (subject(&result.job), &result.device.name, &result.kernel);
    let rates = Some(text::rates(&result.rates))
        .filter(|it| !it.is_empty())
        .map_or(String::new(), |rates| format!(", at {rates}"));
    let wrong = if result.wrong.is_some() { ", but its output is wrong" } else { "" };
    let finding = format!(
        "{name} takes {} on {device} ({}){rates}{wrong}.",
        nanoseconds(kernel.median_ns),
        text::interval(kernel)
    );
    let method = format!(
        "The median of {} launches after {} to warm up, by the {:?} clock with a {} cache. An interval comes from order statistics, and needs six samples.",
        kernel.samples,
        result.warm_up_launches,
        result.clock,
        if result.cold_cache { "cold" } else { "warm" }
    );
    let mut section = Section::new(format!("Timing of {name}, {}", result.configuration), finding, &method)
        .on([&result.device])
        .of_job(&result.job);
    section.facts.extend(result.resources.iter().map(|it| ("Resources", ceilings::resources(it))));
    section.facts.extend(result.roofline.as_ref().map(|it| ("Roofline", ceilings::roofline(Some(it)))));
    section.charts.extend(distribution(device, &[(name.clone(), &result.samples_ns)]));

    let median = |timing: Option<Timing>| timing.map(|it| it.median_ns);
    let moved = |transfer: clpace_results::Transfer| (transfer.bytes > 0).then_some(transfer.median_ns);
    let parts = [
        ("upload", moved(result.upload)),
        ("queued", median(result.queued)),
        ("submitted", median(result.submitted)),
        ("kernel", Some(kernel.median_ns)),
        ("download", moved(result.download)),
    ];
    let parts: Vec<(&str, f64)> = parts.into_iter().filter_map(|(part, ns)| Some((part, ns?))).collect();
    let (unit, unit_ns) = time_unit(parts.iter().map(|(_, ns)| *ns).fold(0.0, f64::max));
    section.charts.push(Chart {
        title: "Where the time goes".into(),
        subtitle: format!("{name} on {device}; building took {} once", nanoseconds(result.build_ns)),
        figure: Figure::Bars {
            axis: format!("median time ({unit})"),
            bars: parts
                .iter()
                .map(|(part, ns)| (format!("{part}, {}", nanoseconds(*ns)), exact(ns / unit_ns)))
                .collect(),
        },
        table: Table::new(
            "breakdown",
            &["part", "median_ns"],
            parts.iter().map(|(part, ns)| [part.to_string(), number(*ns)]),
        ),
    });
    if let Some((roof, (intensity, gflops))) =
        result.roofline.as_ref().and_then(|it| Some((it, it.intensity.zip(result.rates.gflops)?)))
    {
        section.charts.push(roofline(
            device,
            roof.peak_gbps,
            &[(&roof.arithmetic, roof.peak_gflops)],
            Some((&name, intensity, gflops)),
        ));
    }
    section
}

pub fn compare(result: &CompareResult) -> Section {
    let method = match result.interleaved {
        true => {
            "The two ran in alternating turns. The ratio is the median over pairs of turns. Its interval needs six pairs."
        }
        false => {
            "The two are separate runs. The ratio's interval joins theirs, and is widened for drift between runs."
        }
    };
    let (old, new) = (&result.old, &result.new);
    let mut section = Section::new(
        format!("{} against {}", new.job.name, old.job.name),
        study::compare_finding(result),
        method,
    )
    .on([&old.device, &new.device])
    .of_job(&new.job);
    let sides = [("old", old), ("new", new)];
    section.charts.extend(distribution(
        &new.device.name,
        &sides.map(|(side, it)| (format!("{side}: {}", it.job.name), &it.samples_ns[..])),
    ));
    let row = |(side, it): (&str, &Measured)| {
        let [median, low, high] = cells(Some(it.kernel.interval()));
        [side.into(), it.job.name.clone(), it.configuration.to_string(), median, low, high]
    };
    section.tables.push(Table::new(
        "Times",
        &["side", "job", "configuration", "median_ns", "ci_low_ns", "ci_high_ns"],
        sides.map(row),
    ));
    section
}

/// Cumulative, which needs no bins and lets two runs share an axis.
fn distribution(device: &str, runs: &[(String, &[f64])]) -> Option<Chart> {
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
    let rows = runs.iter().flat_map(|(name, samples)| {
        percentiles(samples, 1.0)
            .into_iter()
            .map(|(ns, percent)| [(*name).clone(), number(percent), number(ns)])
    });
    let (x, y) = (
        Axis::new(format!("kernel time ({unit})"), Scale::Linear),
        Axis::new("launches at least this fast (%)", Scale::FromZero),
    );
    Some(Chart {
        title: "Distribution of the samples".into(),
        subtitle: format!("On {device}; the slowest {:.0}% are off the axis", 100.0 * TAIL),
        table: Table::new("distribution", &["run", "percentile", "ns"], rows),
        figure: Figure::Curves(Curves { x, y, series: runs.iter().map(series).collect(), marks: Vec::new() }),
    })
}

/// `kernel` has its name, its operations for each byte, and its GFLOP/s.
pub fn roofline(device: &str, gbps: f64, peaks: &[(&str, f64)], kernel: Option<(&str, f64, f64)>) -> Chart {
    let ridges =
        || peaks.iter().map(|(_, peak)| peak / gbps).chain(kernel.map(|(_, intensity, _)| intensity));
    let (left, right) = (ridges().fold(f64::INFINITY, f64::min) / 16.0, ridges().fold(0.0, f64::max) * 8.0);
    let roof = |(name, peak): &(&str, f64)| {
        Series::exact(
            format!("{name} ceiling"),
            Style::Line,
            [left, peak / gbps, right].map(|at| (at, peak.min(at * gbps))),
        )
    };
    let series: Vec<Series> = peaks
        .iter()
        .map(roof)
        .chain(kernel.map(|(name, x, y)| Series::exact(name, Style::Dots, [(x, y)])))
        .collect();
    let rows = series.iter().flat_map(|it| {
        it.points.iter().map(|(x, y)| [it.name.clone(), number(*x), number(y.map(|y| y.median))])
    });
    Chart {
        title: "Roofline".into(),
        subtitle: format!("Measured on {device}"),
        table: Table::new("roofline", &["series", "operations_per_byte", "gflops"], rows),
        figure: Figure::Curves(Curves {
            x: Axis::new("operations per byte", Scale::Doublings),
            y: Axis::new("GFLOP/s", Scale::Decades),
            series,
            marks: Vec::new(),
        }),
    }
}
