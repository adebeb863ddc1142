//! `portability`: how well each configuration does on every device.

use clpace_results::Portability;

use super::facts::{hardware, job_facts};
use super::phrases::{provenance, subject};
use crate::document::{Cell, Column, Quantity, Section, Table, Unit};

pub fn section(result: &Portability) -> Section {
    let finding = match result.configurations.first() {
        Some(best) => format!(
            "The best single configuration for all {} device(s) is {}, with a portability score of {}.",
            result.devices.len(),
            best.configuration,
            Unit::Share.of(best.score)
        ),
        None => "No configuration worked.".into(),
    };
    let mut section = Section::new(format!("Portability of {}", subject(&result.job)), finding);
    section.table(table(result));
    section.state_finding();
    section.fact("Method", "The job was tuned on each device. The winners and the best compromises were checked and timed on all. The score is the harmonic mean of the efficiencies.");
    hardware(&mut section, &result.devices);
    job_facts(&mut section, &result.job);
    section.fact("Data", provenance(&result.job).join(" "));
    section
}

fn table(result: &Portability) -> Table {
    let mut columns = vec![Column::new("configuration"), Column::new("score")];
    for (number, device) in (1..).zip(&result.devices) {
        let name = match result.devices.iter().filter(|other| other.name == device.name).count() {
            1 => device.name.clone(),
            _ => format!("{} (number {number}, {} units)", device.name, device.compute_units),
        };
        columns.push(Column::new(&name).csv([format!("{name} ns"), format!("{name} efficiency")]));
    }
    let mut table = Table::new("Portability", columns);
    for it in &result.configurations {
        let mut cells = vec![Cell::text(&it.configuration), Unit::Share.of(it.score).into()];
        for (device, (&ns, &efficiency)) in it.times_ns.iter().zip(&it.efficiencies).enumerate() {
            let winner = if it.won_on.contains(&device) { ", its winner" } else { "" };
            cells.push(match ns {
                Some(ns) => {
                    let phrase = format!("{} ({}{winner})", Quantity::time(ns), Unit::Share.of(efficiency));
                    Cell::Phrase(phrase, vec![ns, efficiency])
                }
                None => Cell::Missing("fails"),
            });
        }
        table.row(cells);
    }
    table
}
