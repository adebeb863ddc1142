//! `run`: how many launches got a better local size.

use clpace_results::{KernelTrace, TraceResult};

use super::launches;
use crate::document::{Cell, Column, Section};

pub fn section(result: &TraceResult) -> Section {
    let sum = |count: fn(&KernelTrace) -> u64| result.kernels.iter().map(count).sum::<u64>();
    let finding = format!("clpace changed {} of {} launch(es).", sum(|it| it.changed), sum(|it| it.launches));
    let mut section = launches::section("A run of", result, finding);
    section.state_finding();
    let columns = ["launches", "changed"].map(Column::new);
    section.long_table(launches::table("Launches", result, columns, |it| {
        [it.launches, it.changed].map(Cell::text)
    }));
    section
}
