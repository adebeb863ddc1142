//! Sections for `gallery` and `portability`.

use clpace_results::units::significant;
use clpace_results::{GalleryResult, GalleryRow, Portability};

use super::{Section, subject};
use crate::chart::{Chart, Figure, exact};
use crate::gallery::{self, HEADER, label};
use crate::table::Table;

pub fn sections(result: &GalleryResult) -> Vec<Section> {
    let method = format!(
        "Each implementation was tuned briefly, checked against a reference kernel, and timed. {}",
        gallery::legend(result)
    );
    let section = |(heading, rows): (String, Vec<&GalleryRow>)| {
        let ranked = || rows.iter().filter_map(|row| Some((*row, row.speedup?)));
        let finding = ranked().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(
            "There is no plain loop to compare with.".into(),
            |(best, speedup)| {
                let moved = best.speedups_with_transfers.plain_loop.unwrap_or(speedup);
                format!(
                    "{} is the fastest: {}× the plain serial loop, or {}× with transfers.",
                    label(best),
                    significant(speedup),
                    significant(moved)
                )
            },
        );
        let mut section = Section::new(heading.clone(), finding, &method).on([&result.device]);
        section.charts.push(Chart {
            title: "Speed-up over the plain serial loop".into(),
            subtitle: heading,
            figure: Figure::Bars {
                axis: "speed-up of the kernel (×)".into(),
                bars: ranked().map(|(row, speedup)| (label(row), exact(speedup))).collect(),
            },
            table: Table::new("speed-up", &HEADER, rows.iter().copied().map(gallery::cells)),
        });
        section
    };
    let mut sections: Vec<Section> = gallery::workloads(result).map(section).collect();
    sections.iter_mut().take(1).for_each(|first| first.notes.extend(gallery::remarks(result)));
    sections
}

pub fn portability(result: &Portability) -> Section {
    let method = "The job was tuned on each device. The winners and the best compromises were checked and timed on all. The score is the harmonic mean of the efficiencies.";
    let mut section = Section::new(
        format!("Portability of {}", subject(&result.job)),
        gallery::portability_finding(result),
        method,
    )
    .on(&result.devices)
    .of_job(&result.job);
    let mut rows = gallery::portability_rows(result);
    let header = rows.remove(0);
    section.tables.push(Table::new(
        "Portability",
        &header.iter().map(String::as_str).collect::<Vec<_>>(),
        rows,
    ));
    section
}
