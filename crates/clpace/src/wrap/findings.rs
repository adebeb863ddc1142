//! What a trace says in plain words.

use clpace_job::problem::is_awkward;
use clpace_results::units::{extent, nanoseconds, product};
use clpace_results::{KernelTrace, TraceResult, WallKind, WallPart};

use super::recording::Launched;

/// Of the device's time. A kernel with less is not worth a finding, or tuning.
pub const NOTABLE: f64 = 0.01;
/// Of some whole, a part worth naming.
const LARGE: f64 = 0.3;
/// A launch itself costs about this much.
const TINY_NS: f64 = 10_000.0;
const MANY_LAUNCHES: u64 = 1000;
/// A GPU's lanes run in groups of at least this many.
const WARP: u64 = 32;

/// `boost` does not advise itself, and so passes false.
pub fn of(result: &TraceResult, launched: &[&Launched], advises_boost: bool) -> Vec<String> {
    let kernel_ns: f64 = result.kernels.iter().map(|it| it.times.total_ns).sum();
    let notable =
        result.kernels.iter().zip(launched).filter(|(it, _)| it.times.total_ns > NOTABLE * kernel_ns);
    let may_be_boosted = |it: &Launched| advises_boost && may_be_boosted(it);
    let may_boost = notable.clone().any(|(_, it)| may_be_boosted(it));
    let leading = result.wall.first().map(|part| of_part(part, result.seconds * 1e9, may_boost));
    let idle = result.idle.as_ref().map(|idle| idle.idle_ns / idle.span_ns).filter(|share| *share >= LARGE);
    let idle = idle.map(|share| {
        format!(
            "The device is idle for {:.0}% of the time from its first command to its last.",
            100.0 * share
        )
    });
    let of_kernels = notable.filter_map(|(kernel, launched)| of_kernel(kernel, may_be_boosted(launched)));
    leading.into_iter().chain(of_kernels).chain(idle).collect()
}

/// As far as the words of its source tell. The proof needs a driver, and is left to `boost`.
fn may_be_boosted(launched: &Launched) -> bool {
    let source = String::from_utf8_lossy(&launched.program.source);
    let from_kernel = source.find(&launched.name).map_or("", |start| &source[start..]);
    let body = from_kernel.split("kernel void").next().unwrap_or_default();
    !source.is_empty() && !["barrier", "atomic_", "atom_"].iter().any(|word| body.contains(word))
}

fn of_part(part: &WallPart, whole_ns: f64, may_boost: bool) -> String {
    let (what, advice) = match part.kind {
        WallKind::StartUp => ("start-up", "Do more work in one process."),
        WallKind::Builds => ("building", "Keep built programs between runs, as `clpace boost` does."),
        WallKind::Transfers => (
            "transfers",
            "Keep data on the device between kernels, or try `clpace run`, which stages large copies.",
        ),
        WallKind::Kernels if may_boost => ("kernels", "Try `clpace boost`."),
        WallKind::Kernels => ("kernels", "`--capture` turns the slowest into a job to work on."),
        WallKind::Latency => {
            ("waiting for an idle device", "Wait less often, and enqueue more before each wait.")
        }
        WallKind::Host => ("the host's own work", "A faster device would not shorten that."),
    };
    format!("The largest part of the wall time is {what}, at {:.0}%. {advice}", 100.0 * part.ns / whole_ns)
}

fn of_kernel(
    KernelTrace { name, global, local, launches, times, .. }: &KernelTrace,
    may_boost: bool,
) -> Option<String> {
    let advice = if may_boost { " Try `clpace boost`." } else { "" };
    match (local, times.median_ns) {
        (Some(local), _) if product(local) < WARP && product(global) >= WARP * WARP => {
            Some(format!("`{name}` has local size {}, which leaves most lanes idle.{advice}", extent(local)))
        }
        (None, _) if is_awkward(global) => Some(format!(
            "`{name}` has global size {}, which no good local size divides.{advice}",
            extent(global)
        )),
        (_, Some(ns)) if ns < TINY_NS && *launches >= MANY_LAUNCHES => Some(format!(
            "`{name}` runs {launches} times for {} each, so launching costs as much as the work.",
            nanoseconds(ns)
        )),
        _ => None,
    }
}
