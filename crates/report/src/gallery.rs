//! The gallery's tables, and portability.

use clpace_results::device::Backend;
use clpace_results::device::DeviceInfo;
use clpace_results::units::{self, nanoseconds, significant};
use clpace_results::{GalleryResult, GalleryRow, Portability, PortableConfiguration};

use crate::text::{cause, columns};

pub const HEADER: [&str; 9] =
    ["", "kernel", "rate", "transfers", "end to end", "start-up", "plain loop", "one core", "all cores"];

pub fn label(row: &GalleryRow) -> String {
    let smaller = if row.work_factor > 1.0 { " *" } else { "" };
    match row.backend {
        Backend::OpenCl => format!("OpenCL {}", row.rung),
        Backend::Cuda => format!("CUDA {}", row.rung),
        Backend::OpenMp => {
            format!("C {}, {}{smaller}", row.rung, row.device.trim_start_matches("OpenMP on "))
        }
    }
}

/// Each speed-up is for the kernel, and then with transfers where there are any.
pub fn cells(row: &GalleryRow) -> Vec<String> {
    let Some((kernel, total)) = row.full_ns(row.kernel).zip(row.full_ns(row.total)) else {
        return vec![label(row), "failed".into()];
    };
    let moves = row.backend != Backend::OpenMp && total != kernel;
    let speedup = |alone: Option<f64>, moved: Option<f64>| match alone.zip(moved) {
        Some((alone, moved)) if moves => format!("{}× / {}×", significant(alone), significant(moved)),
        Some((alone, _)) => format!("{}×", significant(alone)),
        None => "-".into(),
    };
    let (alone, moved) = (row.speedups, row.speedups_with_transfers);
    let rate = match (row.rates.gflops, row.rates.gbps) {
        (Some(gflops), gbps) if gbps.is_none_or(|gbps| gflops > 4.0 * gbps) => {
            format!("{} GFLOP/s", significant(gflops))
        }
        (_, gbps) => gbps.map_or(String::new(), |gbps| format!("{} GB/s", significant(gbps))),
    };
    vec![
        label(row),
        nanoseconds(kernel),
        rate,
        if moves { nanoseconds((total - kernel).max(0.0)) } else { "-".into() },
        nanoseconds(total),
        nanoseconds(row.startup_ns),
        speedup(alone.plain_loop, moved.plain_loop),
        speedup(alone.one_core, moved.one_core),
        speedup(alone.all_cores, moved.all_cores),
    ]
}

/// Each workload that ran, with its heading and its rows.
pub fn workloads(result: &GalleryResult) -> impl Iterator<Item = (String, Vec<&GalleryRow>)> {
    result.workloads.iter().filter_map(|(name, summary)| {
        let rows: Vec<&GalleryRow> = result.results.iter().filter(|row| row.workload == *name).collect();
        let sizes = rows
            .iter()
            .rev()
            .find(|row| row.verified)
            .map_or(String::new(), |row| format!(" at {}", units::sizes(&row.sizes)));
        (!rows.is_empty()).then(|| (format!("{name}{sizes}: {summary}"), rows))
    })
}

pub fn legend(result: &GalleryResult) -> String {
    let scaled = " A row with * ran a smaller problem, and its time is scaled up by the work.";
    let has_star = result.results.iter().any(|row| row.work_factor > 1.0);
    format!("Speed-ups are of the kernel / with transfers.{}", if has_star { scaled } else { "" })
}

pub fn remarks(result: &GalleryResult) -> impl Iterator<Item = String> {
    let failed = result.results.iter().filter_map(|row| {
        Some(format!("{}, {}: {}", row.workload, label(row), cause(row.failure.as_ref()?)))
    });
    result.missing.iter().map(|it| format!("No {} rows: {}", it.backend.name(), it.reason)).chain(failed)
}

pub fn render(result: &GalleryResult) -> String {
    let table = |(heading, rows): (String, Vec<&GalleryRow>)| {
        format!(
            "{heading}\n{}\n",
            columns([HEADER.map(String::from).into()].into_iter().chain(rows.into_iter().map(cells)))
        )
    };
    let remarks: String = remarks(result).map(|remark| remark + "\n").collect();
    format!(
        "On {}\n\n{}{}\n{remarks}",
        result.device.name,
        workloads(result).map(table).collect::<String>(),
        legend(result)
    )
}

pub fn portability_finding(result: &Portability) -> String {
    result.configurations.first().map_or(String::new(), |best| {
        format!(
            "The best single configuration for all {} device(s) is {}, with a portability score of {:.0}%.",
            result.devices.len(),
            best.configuration,
            100.0 * best.score
        )
    })
}

/// The header first.
pub fn portability_rows(result: &Portability) -> Vec<Vec<String>> {
    let row = |it: &PortableConfiguration| {
        let cell = |(device, (ns, efficiency)): (usize, (&Option<f64>, &f64))| match ns {
            Some(ns) => format!(
                "{} ({:.0}%{})",
                nanoseconds(*ns),
                100.0 * efficiency,
                if it.won_on.contains(&device) { ", its winner" } else { "" }
            ),
            None => "fails".into(),
        };
        let cells = it.times_ns.iter().zip(&it.efficiencies).enumerate().map(cell);
        [it.configuration.to_string(), format!("{:.0}%", 100.0 * it.score)].into_iter().chain(cells).collect()
    };
    let heading = |(nth, it): (usize, &DeviceInfo)| match result
        .devices
        .iter()
        .filter(|other| other.name == it.name)
        .count()
    {
        1 => it.name.clone(),
        _ => format!("{} (number {}, {} units)", it.name, nth + 1, it.compute_units),
    };
    let header = ["configuration".into(), "score".into()]
        .into_iter()
        .chain(result.devices.iter().enumerate().map(heading))
        .collect();
    [header].into_iter().chain(result.configurations.iter().map(row)).collect()
}

pub fn render_portability(result: &Portability) -> String {
    format!("{}{}\n", columns(portability_rows(result)), portability_finding(result))
}
