//! `tsp`: a tour and its length. The first chart is the one that `--chart` saves.

use clpace_results::TspResult;

use super::facts::hardware;
use super::solver;
use crate::document::chart::Figure;
use crate::document::{Cell, Chart, Column, Section, Table};

pub fn section(result: &TspResult) -> Section {
    let TspResult { name, tour, length, metric, .. } = result;
    let finding = format!("The tour of {} cities has length {length} ({metric}).", tour.len());
    let mut section = Section::new(format!("A tour of {name}"), finding);
    section.line(match &result.search {
        Some(search) => {
            let colony = search.ants / search.colonies.max(1);
            format!("{name} on {}: {} ants in colonies of {colony}", search.run.device.name, search.ants)
        }
        None => name.clone(),
    });
    section.gap();
    section.state_finding();
    let mut table = Table::new("tour", [Column::new("city")]);
    for city in tour {
        table.row([Cell::text(city)]);
    }
    if result.coordinates.is_empty() {
        section.long_table(table);
    } else {
        section.chart(Chart {
            name: table.title.clone(),
            title: name.clone(),
            subtitle: section.finding.clone(),
            figure: Figure::Route(result.coordinates.clone()),
            table: Some(table),
        });
    }
    if let Some(search) = &result.search {
        section.line(solver::effort(&search.run, search.tours, "tours"));
        section.chart(solver::convergence(&search.run, name, (search.tours, "tours"), "length"));
        section.fact("Method", "By a MAX-MIN ant system.");
        hardware(&mut section, [&search.run.device]);
    }
    if !result.files.is_empty() {
        section.line(format!("Wrote {}.", result.files.join(" and ")));
    }
    section
}
