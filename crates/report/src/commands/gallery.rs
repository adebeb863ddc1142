//! `gallery`: each workload on each back end.

use clpace_results::device::Backend;
use clpace_results::units;
use clpace_results::{GalleryResult, GalleryRow};

use super::facts::hardware;
use super::phrases::cause;
use crate::document::chart::Figure;
use crate::document::{Cell, Chart, Column, Quantity, Section, Table, Unit};

/// One section for each workload that ran.
pub fn sections(result: &GalleryResult) -> Vec<Section> {
    let mut sections = Vec::new();
    for (name, summary) in &result.workloads {
        let rows: Vec<&GalleryRow> = result.results.iter().filter(|row| row.workload == *name).collect();
        if rows.is_empty() {
            continue;
        }
        let heading = match rows.iter().rfind(|row| row.verified) {
            Some(row) => format!("{name} at {}: {summary}", units::sizes(&row.sizes)),
            None => format!("{name}: {summary}"),
        };
        let mut section = Section::new(&heading, finding(&rows));
        if sections.is_empty() {
            section.line(format!("On {}", result.device.name));
            section.gap();
        }
        section.line(&heading);
        section.table(table(&rows));
        section.chart(chart(heading, &rows));
        section.fact(
            "Method",
            "Each implementation was tuned briefly, checked against a reference kernel, and timed.",
        );
        hardware(&mut section, [&result.device]);
        sections.push(section);
    }
    let mut last = sections.pop().unwrap_or_else(|| Section::new("Gallery", "No workload ran."));
    last.gap();
    last.line(legend(result));
    last.lines(result.missing.iter().map(|it| format!("No {} rows: {}", it.backend.name(), it.reason)));
    for row in &result.results {
        if let Some(failure) = &row.failure {
            last.line(format!("{}, {}: {}", row.workload, label(row), cause(failure)));
        }
    }
    sections.push(last);
    sections
}

fn finding(rows: &[&GalleryRow]) -> String {
    let ranked = rows.iter().filter_map(|row| Some((*row, row.speedup?)));
    let Some((best, speedup)) = ranked.max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return "There is no plain loop to compare with.".into();
    };
    format!(
        "{} is the fastest: {} the plain serial loop, or {} with transfers.",
        label(best),
        Unit::Ratio.of(speedup),
        Unit::Ratio.of(best.speedups_with_transfers.plain_loop.unwrap_or(speedup))
    )
}

fn chart(subtitle: String, rows: &[&GalleryRow]) -> Option<Chart> {
    let bars: Vec<_> =
        rows.iter().filter_map(|row| Some((label(row), Unit::Ratio.of(row.speedup?)))).collect();
    if bars.is_empty() {
        return None;
    }
    Some(Chart {
        name: "speed-up".into(),
        title: "Speed-up over the plain serial loop".into(),
        subtitle,
        figure: Figure::Bars { axis: "speed-up of the kernel", bars },
        table: None,
    })
}

fn table(rows: &[&GalleryRow]) -> Table {
    let time = |name: &str| Column::new(name).csv([format!("{}_ns", name.replace([' ', '-'], "_"))]);
    let speedup = |name: &str| Column::new(name).csv([name.to_owned(), format!("{name} with transfers")]);
    let columns =
        [Column::new(""), time("kernel"), Column::new("rate"), Column::new("rate_unit").only_in_csv()]
            .into_iter()
            .chain(["transfers", "end to end", "start-up"].map(time))
            .chain(["plain loop", "one core", "all cores"].map(speedup));
    let mut table = Table::new("speed-up", columns);
    for row in rows {
        table.row(cells(row));
    }
    table
}

/// Each speed-up is for the kernel, and then with transfers where there are any.
fn cells(row: &GalleryRow) -> Vec<Cell> {
    let (Some(kernel), Some(total)) = (row.full_ns(row.kernel), row.full_ns(row.total)) else {
        return vec![label(row).into(), Cell::Missing("failed")];
    };
    let moves = row.backend != Backend::OpenMp && total != kernel;
    let speedup = |alone: Option<f64>, moved: Option<f64>| match (alone, moved) {
        (Some(alone), Some(moved)) if moves => {
            Cell::Phrase(format!("{} / {}", Unit::Ratio.of(alone), Unit::Ratio.of(moved)), vec![alone, moved])
        }
        (Some(alone), Some(_)) => Unit::Ratio.of(alone).into(),
        _ => Cell::Missing("-"),
    };
    let (alone, moved) = (row.speedups, row.speedups_with_transfers);
    let rate = match (row.rates.gflops, row.rates.gbps) {
        (Some(gflops), gbps) if gbps.is_none_or(|gbps| gflops > 4.0 * gbps) => {
            Some(Unit::Gigaflops.of(gflops))
        }
        (_, gbps) => gbps.map(|gbps| Unit::GigabytesPerSecond.of(gbps)),
    };
    vec![
        label(row).into(),
        Quantity::time(kernel).into(),
        rate.into(),
        rate.map_or("", |it| it.unit.symbol()).into(),
        if moves { Quantity::time((total - kernel).max(0.0)).into() } else { Cell::Missing("-") },
        Quantity::time(total).into(),
        Quantity::time(row.startup_ns).into(),
        speedup(alone.plain_loop, moved.plain_loop),
        speedup(alone.one_core, moved.one_core),
        speedup(alone.all_cores, moved.all_cores),
    ]
}

fn label(row: &GalleryRow) -> String {
    let smaller = if row.work_factor > 1.0 { " *" } else { "" };
    match row.backend {
        Backend::OpenCl => format!("OpenCL {}", row.rung),
        Backend::Cuda => format!("CUDA {}", row.rung),
        Backend::OpenMp => {
            format!("C {}, {}{smaller}", row.rung, row.device.trim_start_matches("OpenMP on "))
        }
    }
}

fn legend(result: &GalleryResult) -> String {
    let scaled = " A row with * ran a smaller problem, and its time is scaled up by the work.";
    let has_star = result.results.iter().any(|row| row.work_factor > 1.0);
    format!("Speed-ups are of the kernel / with transfers.{}", if has_star { scaled } else { "" })
}
