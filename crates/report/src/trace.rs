//! Traces as text, and in Chrome's format.

use std::collections::BTreeSet;

use clpace_results::units::{bytes, extent, local_size, nanoseconds, significant};
use clpace_results::{KernelTrace, SpanKind, Times, TraceResult, TransferTrace};
use serde_json::json;

use crate::text::columns;

/// Kernels on a terminal. The document has them all.
const SHOWN: usize = 30;
pub const KERNELS: [&str; 7] = ["kernel", "global", "local", "launches", "total", "median", "spread"];
pub const TRANSFERS: [&str; 5] = ["transfer", "count", "bytes", "total", "rate"];
pub const BOOSTS: [&str; 7] = ["kernel", "global", "local", "before", "after", "gain", "now"];
pub const CHANGES: [&str; 5] = ["kernel", "global", "local", "launches", "changed"];

fn total(times: &Times) -> String {
    match times.timed {
        0 => "not timed".into(),
        _ => format!("{}{}", if times.estimated { "≈" } else { "" }, nanoseconds(times.total_ns)),
    }
}

fn row(kernel: &KernelTrace, rest: impl IntoIterator<Item = Option<String>>) -> Vec<String> {
    let global = if kernel.global.is_empty() { "others".into() } else { extent(&kernel.global) };
    let rest = rest.into_iter().map(|cell| cell.unwrap_or("-".into()));
    [kernel.name.clone(), global, local_size(kernel.local.as_deref())].into_iter().chain(rest).collect()
}

pub fn kernel_row(kernel: &KernelTrace) -> Vec<String> {
    let Times { median_ns, spread, .. } = kernel.times;
    row(
        kernel,
        [
            Some(kernel.launches.to_string()),
            Some(total(&kernel.times)),
            median_ns.map(nanoseconds),
            spread.map(|it| format!("{:.1}%", 100.0 * it)),
        ],
    )
}

pub fn transfer_row(it: &TransferTrace) -> Vec<String> {
    let rate = it.gbps.map_or("-".into(), |rate| format!("{} GB/s", significant(rate)));
    vec![it.kind.clone(), it.count.to_string(), bytes(it.bytes), total(&it.times), rate]
}

pub fn boost_row(kernel: &KernelTrace) -> Vec<String> {
    let (boost, before) = (&kernel.boost, kernel.boost.before_ns.or(kernel.times.median_ns));
    let gain = before.zip(boost.after_ns).map(|(before, after)| format!("{}×", significant(before / after)));
    let now = boost.new_local.as_ref().map(|local| format!("local {}", extent(local)));
    row(
        kernel,
        [
            before.map(nanoseconds),
            boost.after_ns.map(nanoseconds),
            gain,
            now.or(boost.left_alone.as_ref().map(|why| format!("left alone: {why}"))),
        ],
    )
}

pub fn change_row(kernel: &KernelTrace) -> Vec<String> {
    row(kernel, [kernel.launches, kernel.changed].map(|count| Some(count.to_string())))
}

fn table<T>(header: &[&str], items: &[T], row: fn(&T) -> Vec<String>) -> String {
    let rows = [header.iter().map(|it| it.to_string()).collect()]
        .into_iter()
        .chain(items.iter().take(SHOWN).map(row));
    let more =
        if items.len() > SHOWN { format!("  and {} more\n", items.len() - SHOWN) } else { String::new() };
    if items.is_empty() { String::new() } else { format!("{}{more}\n", columns(rows)) }
}

pub fn trace_finding(result: &TraceResult) -> String {
    let (launches, ns) =
        result.kernels.iter().fold((0, 0.0), |(count, ns), it| (count + it.launches, ns + it.times.total_ns));
    format!(
        "The program ran for {}, and its {launches} launch(es) took {}.",
        nanoseconds(result.seconds * 1e9),
        nanoseconds(ns)
    )
}

/// Builds, idle time and findings.
pub fn remarks(result: &TraceResult) -> Vec<String> {
    let builds = (result.builds.count > 0)
        .then(|| format!("{} build(s) took {}.", result.builds.count, nanoseconds(result.builds.total_ns)));
    let idle = result.idle.as_ref().map(|idle| {
        let gap = idle
            .gaps
            .first()
            .map(|gap| format!(" The longest gap is {}, before `{}`.", nanoseconds(gap.ns as f64), gap.name));
        let about = if idle.estimated { "≈" } else { "" };
        format!(
            "The device was idle for {about}{} of {}.{}",
            nanoseconds(idle.idle_ns),
            nanoseconds(idle.span_ns),
            gap.unwrap_or_default()
        )
    });
    let sampled = result
        .idle
        .as_ref()
        .filter(|it| it.estimated)
        .map(|_| "≈ marks an estimate from a sample; `--all` times every command.".into());
    [builds, idle, sampled].into_iter().flatten().chain(result.findings.iter().cloned()).collect()
}

pub fn render(result: &TraceResult) -> String {
    let devices: BTreeSet<String> = result.kernels.iter().map(|it| format!("On {}\n", it.device)).collect();
    let capture = result.capture.iter().map(|job| format!("Captured {job}, which `bench` and `tune` take."));
    format!(
        "{}\n{}\n{}{}{}",
        trace_finding(result),
        devices.into_iter().collect::<String>(),
        table(&KERNELS, &result.kernels, kernel_row),
        table(&TRANSFERS, &result.transfers, transfer_row),
        remarks(result).into_iter().chain(capture).map(|line| line + "\n").collect::<String>()
    )
}

pub fn boost_finding(result: &TraceResult) -> String {
    let after = |it: &KernelTrace| {
        it.times.total_ns
            * it.boost.after_ns.zip(it.boost.before_ns).map_or(1.0, |(after, before)| after / before)
    };
    let (before, after) =
        result.kernels.iter().fold((0.0, 0.0), |sums, it| (sums.0 + it.times.total_ns, sums.1 + after(it)));
    match result.kernels.iter().filter(|it| it.boost.new_local.is_some()).count() {
        0 => "No kernel was made faster.".into(),
        count => format!(
            "With {count} new local size(s), `clpace run` should cut the kernels' time from {} to about {}.",
            nanoseconds(before),
            nanoseconds(after)
        ),
    }
}

pub fn render_boost(result: &TraceResult) -> String {
    format!("{}{}\n", table(&BOOSTS, &result.kernels, boost_row), boost_finding(result))
}

pub fn run_finding(result: &TraceResult) -> String {
    let sum = |count: fn(&KernelTrace) -> u64| result.kernels.iter().map(count).sum::<u64>();
    format!("clpace changed {} of {} launch(es).", sum(|it| it.changed), sum(|it| it.launches))
}

/// The Trace Event Format, with a thread for each queue. Commands that overlap get further threads, since a
/// viewer takes overlap on one for nesting.
pub fn chrome(result: &TraceResult) -> String {
    let (mut tracks, mut events) = (Vec::<(u64, u64)>::new(), Vec::new());
    for span in &result.timeline {
        let free = tracks.iter().position(|&(queue, until)| queue == span.queue && until <= span.start_ns);
        let track = free.unwrap_or_else(|| {
            let name = if span.kind == SpanKind::Build { "builds".into() } else { format!("queue {}", span.queue) };
            tracks.push((span.queue, 0));
            events.push(json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": tracks.len(), "args": { "name": name } }));
            tracks.len() - 1
        });
        tracks[track].1 = span.start_ns.saturating_add(span.ns);
        let [start, length] = [span.start_ns, span.ns].map(|ns| ns as f64 / 1000.0);
        events.push(json!({ "ph": "X", "name": span.name, "cat": span.kind, "pid": 1, "tid": track + 1, "ts": start, "dur": length }));
    }
    json!({ "traceEvents": events, "displayTimeUnit": "ns" }).to_string()
}
