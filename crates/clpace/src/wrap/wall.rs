//! Dividing a program's wall time by what its own thread was doing.

use clpace_hook::format::{header, row};
use clpace_results::{SpanKind, TraceResult, WallKind, WallPart};

use super::recording::Recording;

/// A first launch that is held up for less was not being compiled.
const LEAST_COMPILE_NS: u64 = 1_000_000;

/// The parts add up to the wall time. Several threads can wait for longer than that, and are scaled to fit.
pub fn parts(recording: &Recording, result: &TraceResult) -> Vec<WallPart> {
    let (whole, first_queue) = (result.seconds * 1e9, recording.rows[0][header::FIRST_QUEUE]);
    if first_queue == 0 || result.timeline.is_empty() {
        return Vec::new();
    }
    let ready_ns = (!first_queue).saturating_sub(recording.started_ns);
    let early_builds =
        result.timeline.iter().filter(|it| it.kind == SpanKind::Build && it.start_ns < ready_ns);
    let start_up = ready_ns.saturating_sub(early_builds.map(|it| it.ns).sum()) as f64;

    let delays = recording.activities.keys().map(|row| recording.rows[*row][row::FIRST_DELAY_NS]);
    let compiles = delays.filter(|ns| *ns >= LEAST_COMPILE_NS).sum::<u64>() as f64;
    let kernels: f64 = result.kernels.iter().map(|it| it.times.total_ns).sum();
    let transfers: f64 = result.transfers.iter().map(|it| it.times.total_ns).sum();
    let waited: f64 = result.waits.iter().map(|it| it.total_ns).sum();
    // What the device does while the program works on costs no wall time.
    let busy = compiles + kernels + transfers;
    let awaited = (waited / busy.max(1.0)).min(1.0);
    let mut parts = vec![
        (WallKind::StartUp, start_up),
        (WallKind::Builds, result.builds.total_ns + awaited * compiles),
        (WallKind::Transfers, awaited * transfers),
        (WallKind::Kernels, awaited * kernels),
        (WallKind::Latency, (waited - busy).max(0.0)),
    ];
    let known: f64 = parts.iter().map(|(_, ns)| ns).sum();
    parts.push((WallKind::Host, (whole - known).max(0.0)));
    parts.retain(|(_, ns)| *ns > 0.0);
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let fit = (whole / known).min(1.0);
    parts.into_iter().map(|(kind, ns)| WallPart { kind, ns: ns * fit }).collect()
}
