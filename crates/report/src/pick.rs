//! Probes, rankings and splits.

use clpace_results::units::{self, nanoseconds, significant};
use clpace_results::{
    Crossover, Directions, PickResult, Probe, ProbeResult, ProbedDevice, Ranked, SplitDevice, SplitResult,
};

use crate::text::{columns, interval, provenance};

pub fn probe_rows(probe: &Probe) -> Vec<[String; 2]> {
    let rate = |rate: Option<f64>, unit| {
        rate.map_or("not supported".into(), |rate| format!("{} {unit}", significant(rate)))
    };
    let both = |it: Directions| {
        format!("{} GB/s up, {} GB/s down", significant(it.upload_gbps), significant(it.download_gbps))
    };
    let rows = [
        ("fp32", rate(Some(probe.fp32_gflops), "GFLOP/s")),
        ("fp64", rate(probe.fp64_gflops, "GFLOP/s")),
        ("fp16", rate(probe.fp16_gflops, "GFLOP/s")),
        (
            "int32",
            rate(
                Some(probe.int32_gops),
                if probe.computes_correctly { "GOP/s" } else { "GOP/s, with a WRONG result" },
            ),
        ),
        ("global memory", rate(Some(probe.global_gbps), "GB/s")),
        ("local memory", rate(Some(probe.local_gbps), "GB/s")),
        ("pageable transfers", both(probe.transfers.pageable)),
        ("pinned transfers", both(probe.transfers.pinned)),
        ("mapped transfers", both(probe.transfers.mapped)),
        ("launch latency", nanoseconds(probe.launch_ns)),
    ];
    rows.map(|(name, value)| [name.to_owned(), value]).into()
}

pub fn render_probe(result: &ProbeResult) -> String {
    let one = |ProbedDevice { device, probe, reused }: &ProbedDevice| {
        let stored = if *reused { "; stored, `--fresh` measures again" } else { "" };
        format!(
            "{} {} (driver {}{stored})\n{}",
            device.index,
            device.name,
            device.driver,
            columns(probe_rows(probe))
        )
    };
    result.devices.iter().map(one).collect::<Vec<_>>().join("\n")
}

pub fn ranking_row(it: &Ranked) -> [String; 4] {
    let twins: String = it.also_as.iter().map(|index| format!("; also device {index}")).collect();
    let pinned = if it.pinned { "your choice; " } else { "" };
    [
        it.device.index.to_string(),
        it.device.name.clone(),
        significant(it.score),
        format!("{pinned}{}{twins}", it.why),
    ]
}

pub fn crossover(it: &Crossover) -> String {
    let [before, after] = it.between.each_ref().map(units::sizes);
    format!(
        "{} overtakes {} between {before} and {after}, probably near {}.",
        it.to,
        it.from,
        units::sizes(&it.sizes)
    )
}

pub fn render(result: &PickResult) -> String {
    let points = if result.points.is_empty() { std::slice::from_ref(result) } else { &result.points };
    let mut text = String::new();
    for point in points {
        if !point.sizes.is_empty() {
            text += &format!(
                "At {}{}:\n",
                units::sizes(&point.sizes),
                if point.reused { ", as remembered" } else { "" }
            );
        }
        text += &columns(
            [["#", "device", "speed", "why"].map(String::from)]
                .into_iter()
                .chain(point.ranking.iter().map(ranking_row)),
        );
        text.extend(
            point.excluded.iter().map(|it| format!("  Not {} {}: {}\n", it.index, it.name, it.reason)),
        );
    }
    text.extend(result.crossovers.iter().map(|it| crossover(it) + "\n"));
    text.extend(
        result.ranking.first().map(|best| format!("Pick: {} ({})\n", best.device.index, best.device.name)),
    );
    text
}

pub fn split_row(it: &SplitDevice) -> [String; 4] {
    let alone = it.alone_ns.map_or("failed".into(), nanoseconds);
    [it.device.name.clone(), it.device.compute_units.to_string(), alone, format!("{:.1}%", 100.0 * it.share)]
}

pub fn split_finding(result: &SplitResult) -> String {
    let (time, speedup) = (nanoseconds(result.time.median_ns), significant(result.speedup.median));
    match result.together {
        _ if result.used_split => format!(
            "Together the devices take {time}: {speedup}× as fast as the best one alone, and {:.0}% of their summed throughput.",
            100.0 * result.efficiency
        ),
        Some(_) => format!("Splitting gains nothing ({speedup}×), so the best device runs alone, in {time}."),
        None => format!("Only one device works, and it takes {time}."),
    }
}

pub fn render_split(result: &SplitResult) -> String {
    let header = ["device", "units", "alone", "share"].map(String::from);
    format!(
        "{}, {}, split along dimension {}, with transfers\n{}{} ({})\n\nThe merged output was checked against one device's. {}",
        result.job.kernels.join(" then "),
        result.configuration,
        result.axis,
        columns([header].into_iter().chain(result.devices.iter().map(split_row))),
        split_finding(result),
        interval(&result.time),
        provenance(&result.job),
    )
}
