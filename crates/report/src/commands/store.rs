//! `store`: what the store holds.

use clpace_results::StoreListing;
use clpace_results::units;

use crate::document::{Cell, Column, Quantity, Section, Table};

pub fn section(listing: &StoreListing) -> Section {
    let StoreListing { path, tunings, .. } = listing;
    let trials: usize = tunings.iter().map(|tuning| tuning.trials).sum();
    let total = format!("{} tuning(s) with {trials} trial(s)", tunings.len());
    let finding = match &listing.set_aside {
        Some(aside) => format!("The store was damaged. It is now {aside}, and a new one will be started."),
        None if listing.cleared => format!("Removed {total} from {path}"),
        None if tunings.is_empty() => format!("There are {total} in {path}"),
        None => format!("{total} in {path}"),
    };
    let mut section = Section::new("The store", finding);
    section.state_finding();
    if listing.set_aside.is_some() || listing.cleared || tunings.is_empty() {
        return section;
    }
    let columns = ["kernel", "sizes", "device", "trials", "updated (UTC)"].map(Column::new);
    let best = [Column::new("best").csv(["best_ns"]), Column::new("").csv(["configuration"])];
    let mut table = Table::new("Tunings", columns.into_iter().chain(best));
    for tuning in tunings {
        let (time, configuration) = match &tuning.winner {
            Some(it) => (Quantity::time(it.median_ns).into(), Cell::text(&it.configuration)),
            None => (Cell::Missing("none yet"), Cell::Missing("")),
        };
        table.row([
            Cell::text(&tuning.kernels),
            units::sizes(&tuning.sizes).into(),
            Cell::text(&tuning.device),
            Cell::text(tuning.trials),
            Cell::text(&tuning.updated),
            time,
            configuration,
        ]);
    }
    section.table(table);
    section
}
