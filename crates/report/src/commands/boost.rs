//! `boost`: faster ways to run a program's launches and builds.

use clpace_results::units::{extent, nanoseconds};
use clpace_results::{Forecast, KernelTrace, TraceResult, Verified};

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
        section.table(launches::table("Kernels", result, columns, cells));
        section.gap();
    }
    section.state_finding();
    section.lines(result.forecast.iter().flat_map(|it| savings(result, it)));
    section.lines(result.verified.map(verified));
    section.fact("Method", "Each kernel was tuned on a captured launch. Its winner was then checked bit for bit, and timed, on launches from all through the run.");
    section
}

fn cells(kernel: &KernelTrace) -> [Cell; 4] {
    let boost = &kernel.boost;
    let before = boost.before_ns.or(kernel.times.median_ns);
    let gain = before.zip(boost.after_ns).map(|(before, after)| Unit::Ratio.of(before / after));
    let now = match (&boost.new_local, &boost.left_alone) {
        _ if !boost.rewrites.is_empty() => format!("rewritten: {}", boost.rewrites.join(", ")).into(),
        (Some(local), _) => format!("local {}", extent(local)).into(),
        (None, Some(why)) => format!("left alone: {why}").into(),
        (None, None) => Cell::Missing("-"),
    };
    [before.map(Quantity::time).into(), boost.after_ns.map(Quantity::time).into(), gain.into(), now]
}

fn finding(result: &TraceResult) -> String {
    // A result that was saved without a forecast promises the gain of each captured launch.
    let saved = |it: &KernelTrace| Some(it.times.total_ns * (1.0 - it.boost.after_ns? / it.boost.before_ns?));
    let saved_ns = result
        .forecast
        .map_or_else(|| result.kernels.iter().filter_map(saved).sum(), |it| it.kernels_ns + it.builds_ns);
    if saved_ns <= 0.0 {
        let has_builds = result.forecast.is_some_and(|it| it.exported_builds_ns > 0.0);
        return if has_builds { "No kernel was made faster." } else { "Nothing was made faster." }.into();
    }
    format!(
        "`clpace run` should save about {} of the program's {}.",
        nanoseconds(saved_ns),
        nanoseconds(result.seconds * 1e9)
    )
}

fn savings(result: &TraceResult, forecast: &Forecast) -> Vec<String> {
    let (launches, ns) =
        result.kernels.iter().fold((0, 0.0), |(count, ns), it| (count + it.launches, ns + it.times.total_ns));
    let mut lines = Vec::new();
    if forecast.launches > 0 {
        lines.push(format!(
            "It should change {} of {launches} launch(es), and cut the kernels' time from {} to about {}.",
            forecast.launches,
            nanoseconds(ns),
            nanoseconds(ns - forecast.kernels_ns)
        ));
    }
    if forecast.kept_builds > 0 {
        lines.push(format!(
            "It should load {} of {} build(s) from kept binaries.",
            forecast.kept_builds, result.builds.count
        ));
    }
    if forecast.exported_builds_ns > 0.0 {
        lines.push(format!(
            "The program asks for its binaries. Unless it caches them itself, kept builds save another {}.",
            nanoseconds(forecast.exported_builds_ns)
        ));
    }
    lines
}

fn verified(Verified { alone_seconds, run_seconds, same_output }: Verified) -> String {
    format!(
        "Measured: {} by itself and {} under `run`, a gain of {}. Its output {}.",
        nanoseconds(alone_seconds * 1e9),
        nanoseconds(run_seconds * 1e9),
        Unit::Ratio.of(alone_seconds / run_seconds),
        if same_output { "was the same" } else { "differed between those runs" }
    )
}
