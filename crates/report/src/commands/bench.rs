//! `bench`: one configuration's times.

use clpace_results::clock::Clock;
use clpace_results::device::Backend;
use clpace_results::units::{bytes, extent, nanoseconds};
use clpace_results::{BenchResult, Transfer};

use super::facts::{hardware, job_facts};
use super::phrases::{heading, interval, provenance, rates, resources, subject};
use super::{distribution, roofline};
use crate::document::chart::Figure;
use crate::document::{Chart, Column, Measurement, Quantity, Section, Table, Unit};

pub fn section(result: &BenchResult) -> Section {
    let (name, device, kernel) = (subject(&result.job), &result.device.name, &result.kernel);
    let finding = format!(
        "{name} takes {} on {device} ({}){}{}.",
        nanoseconds(kernel.median_ns),
        interval(kernel),
        rates(", at ", &result.rates),
        if result.wrong.is_some() { ", but its output is wrong" } else { "" }
    );
    let mut section = Section::new(format!("Timing of {name}, {}", result.configuration), finding);
    section.line(heading(&result.job, &result.device));
    section.line(conditions(result));
    section.gap();
    let measurements = measurements(result);
    section.table(Table::of_measurements("Measurements", &measurements));
    section.gap();
    if result.device.backend == Backend::OpenCl {
        section.line(roofline::sentence(result.roofline.as_ref()));
    }
    section.lines(result.resources.iter().map(resources));
    section.lines(provenance(&result.job));
    if let Some(fault) = &result.wrong {
        section.line(format!("The output is WRONG: {fault}"));
    }
    section.chart(distribution::chart(device, &[(name, &result.samples_ns)]));
    section.chart(breakdown(result));
    section.chart(roofline_chart(result));
    let method = format!(
        "The median of {} launches after {} to warm up. An interval comes from order statistics, and needs six samples.",
        kernel.samples, result.warm_up_launches
    );
    section.fact("Method", method);
    hardware(&mut section, [&result.device]);
    job_facts(&mut section, &result.job);
    section
}

fn conditions(result: &BenchResult) -> String {
    let configuration = &result.configuration;
    let mut parts = vec![configuration.to_string()];
    if !configuration.launch.global.is_empty() {
        let globals: Vec<String> = configuration.launches().iter().map(|it| extent(&it.global)).collect();
        parts.push(format!("global {}", globals.join(" then ")));
    }
    parts.push(if result.cold_cache { "cold cache" } else { "warm cache" }.into());
    parts.push(
        if result.clock == Clock::Events { "timed by events" } else { "timed by the wall clock" }.into(),
    );
    parts.retain(|part| !part.is_empty());
    parts.join(", ")
}

fn measurements(result: &BenchResult) -> Vec<Measurement> {
    let kernel = result.kernel;
    let spread = format!(
        "{}; spread {:.1}%, {} outliers in {} samples",
        interval(&kernel),
        100.0 * kernel.spread,
        kernel.outliers,
        kernel.samples
    );
    let mut all = vec![Measurement::new("kernel", Quantity::timing(kernel), spread)];
    for (name, rate, unit) in [
        ("compute", result.rates.gflops, Unit::Gigaflops),
        ("bandwidth", result.rates.gbps, Unit::GigabytesPerSecond),
    ] {
        all.extend(rate.map(|rate| Measurement::new(name, unit.of(rate), "")));
    }
    for (name, timing, remark) in [
        ("wall", Some(result.wall), "from the enqueue until the queue had finished"),
        ("queued", result.queued, "from the enqueue to its submission"),
        ("submitted", result.submitted, "from there to the kernel's start"),
    ] {
        all.extend(timing.map(|timing| Measurement::new(name, Quantity::timing(timing), remark)));
    }
    for (name, transfer) in [("upload", result.upload), ("download", result.download)] {
        if transfer.bytes > 0 {
            let rate = Unit::GigabytesPerSecond.of(transfer.bytes as f64 / transfer.median_ns);
            let remark = format!("{} at {rate}", bytes(transfer.bytes));
            all.push(Measurement::new(name, Quantity::time(transfer.median_ns), remark));
        }
    }
    let first_launch = format!("then {} for the first launch", nanoseconds(result.first_launch_ns));
    all.push(Measurement::new("build", Quantity::time(result.build_ns), first_launch));
    all
}

fn breakdown(result: &BenchResult) -> Chart {
    let moved = |it: Transfer| if it.bytes > 0 { Some(it.median_ns) } else { None };
    let parts = [
        ("upload", moved(result.upload)),
        ("queued", result.queued.map(|it| it.median_ns)),
        ("submitted", result.submitted.map(|it| it.median_ns)),
        ("kernel", Some(result.kernel.median_ns)),
        ("download", moved(result.download)),
    ];
    let mut table = Table::new("breakdown", [Column::new("part"), Column::new("time").csv(["median_ns"])]);
    let mut bars = Vec::new();
    for (part, ns) in parts {
        let Some(ns) = ns else { continue };
        table.row([part.into(), Quantity::time(ns).into()]);
        bars.push((part.into(), Quantity::time(ns)));
    }
    let (name, build) = (subject(&result.job), nanoseconds(result.build_ns));
    Chart {
        name: table.title.clone(),
        title: "Where the time goes".into(),
        subtitle: format!("{name} on {}; building took {build} once", result.device.name),
        figure: Figure::Bars { axis: "median time", bars },
        table: Some(table),
    }
}

fn roofline_chart(result: &BenchResult) -> Option<Chart> {
    let (roof, name) = (result.roofline.as_ref()?, subject(&result.job));
    let kernel = (name.as_str(), roof.intensity?, result.rates.gflops?);
    let peaks = [(roof.arithmetic.as_str(), roof.peak_gflops)];
    Some(roofline::chart(&result.device.name, roof.peak_gbps, &peaks, Some(kernel)))
}
