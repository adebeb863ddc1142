//! `boost`: better local sizes for a program's launches.

use clpace_results::units::{extent, nanoseconds};
use clpace_results::{KernelTrace, TraceResult};

use super::launches;
use crate::document::{Cell, Column, Quantity, Section, Unit};

pub fn section(result: &TraceResult) -> Section {
    let mut section = launches::section("Boosting", result, finding(result));
    if !result.kernels.is_empty() {
        let columns = [
            Column::new("before").csv(["before_ns"]),
            Column::new("after").csv(["after_ns"]),
            Column::new("gain"),
            Column::new("now"),
        ];
        section.table(launches::table("Local sizes", result, columns, cells));
        section.gap();
    }
    section.state_finding();
    section.fact("Method", "Each captured launch was tuned, and its winner checked bit for bit and timed against it in interleaved rounds.");
    section
}

fn cells(kernel: &KernelTrace) -> [Cell; 4] {
    let boost = &kernel.boost;
    let before = boost.before_ns.or(kernel.times.median_ns);
    let gain = before.zip(boost.after_ns).map(|(before, after)| Unit::Ratio.of(before / after));
    let now = match (&boost.new_local, &boost.left_alone) {
        (Some(local), _) => format!("local {}", extent(local)).into(),
        (None, Some(why)) => format!("left alone: {why}").into(),
        (None, None) => Cell::Missing("-"),
    };
    [before.map(Quantity::time).into(), boost.after_ns.map(Quantity::time).into(), gain.into(), now]
}

fn finding(result: &TraceResult) -> String {
    let count = result.kernels.iter().filter(|it| it.boost.new_local.is_some()).count();
    if count == 0 {
        return "No kernel was made faster.".into();
    }
    let boosted = |it: &KernelTrace| match (it.boost.before_ns, it.boost.after_ns) {
        (Some(before), Some(after)) => it.times.total_ns * after / before,
        _ => it.times.total_ns,
    };
    format!(
        "With {count} new local size(s), `clpace run` should cut the kernels' time from {} to about {}.",
        nanoseconds(result.kernels.iter().map(|it| it.times.total_ns).sum()),
        nanoseconds(result.kernels.iter().map(boosted).sum())
    )
}
