//! `run`: how many launches were changed, and why others were not.

use std::collections::BTreeMap;

use clpace_results::{KernelTrace, SkipReason, TraceResult, units};

use super::launches;
use crate::document::{Cell, Column, Section};

pub fn section(result: &TraceResult) -> Section {
    let sum = |count: fn(&KernelTrace) -> u64| result.kernels.iter().map(count).sum::<u64>();
    let finding = format!("clpace changed {} of {} launch(es).", sum(|it| it.changed), sum(|it| it.launches));
    let mut section = launches::section("A run of", result, finding);
    section.state_finding();
    if result.builds.served > 0 {
        section.line(format!("It loaded {} build(s) from kept binaries.", result.builds.served));
    }
    if result.staged_bytes > 0 {
        section.line(format!("It copied {} through pinned memory.", units::bytes(result.staged_bytes)));
    }
    let mut skips = BTreeMap::new();
    for kernel in &result.kernels {
        for skipped in &kernel.skipped {
            *skips.entry((&kernel.name, skipped.reason)).or_insert(0) += skipped.launches;
        }
    }
    section.lines(skips.into_iter().map(|((name, reason), count)| {
        format!("It skipped {count} launch(es) of `{name}`, {}.", because(reason))
    }));
    let columns = ["launches", "changed"].map(Column::new);
    section.long_table(launches::table("Launches", result, columns, |it| {
        [it.launches, it.changed].map(Cell::text)
    }));
    section
}

fn because(reason: SkipReason) -> &'static str {
    match reason {
        SkipReason::OtherScalar => "whose integer arguments had values that `boost` has not seen",
        SkipReason::Overlap => "whose arguments shared memory",
        SkipReason::Offset => "which had a global offset",
        SkipReason::Refused => "since the driver refused the winner",
        SkipReason::Contended => "which would have had to wait for another thread",
        SkipReason::OtherSize => "whose sizes have no winner",
    }
}
