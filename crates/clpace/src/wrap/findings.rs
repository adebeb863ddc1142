//! What a trace says in plain words.

use clpace_job::problem::is_awkward;
use clpace_results::units::{extent, nanoseconds, product};
use clpace_results::{KernelTrace, TraceResult};

/// Of the device's time. A kernel with less is not worth a finding, or tuning.
pub const NOTABLE: f64 = 0.01;
/// Of some whole, a part worth naming.
const LARGE: f64 = 0.3;
/// A launch itself costs about this much.
const TINY_NS: f64 = 10_000.0;
const MANY_LAUNCHES: u64 = 1000;
/// A GPU's lanes run in groups of at least this many.
const WARP: u64 = 32;

pub fn of(result: &TraceResult) -> Vec<String> {
    let kernel_ns: f64 = result.kernels.iter().map(|it| it.times.total_ns).sum();
    let transfer_ns: f64 = result.transfers.iter().map(|it| it.times.total_ns).sum();
    let share =
        |part: f64, whole: f64| Some(100.0 * part / whole).filter(|percent| *percent >= 100.0 * LARGE);
    let notable = result.kernels.iter().filter(|it| it.times.total_ns > NOTABLE * kernel_ns);
    let overall = [
        share(transfer_ns, transfer_ns + kernel_ns).map(|it| {
            format!("Transfers take {it:.0}% of the device's time. Keep data there between kernels.")
        }),
        share(result.builds.total_ns, result.seconds * 1e9)
            .map(|it| format!("Building takes {it:.0}% of the run.")),
        result.idle.as_ref().and_then(|idle| share(idle.idle_ns, idle.span_ns)).map(|it| {
            format!("The device is idle for {it:.0}% of the time from its first command to its last.")
        }),
    ];
    notable.filter_map(of_kernel).chain(overall.into_iter().flatten()).collect()
}

fn of_kernel(KernelTrace { name, global, local, launches, times, .. }: &KernelTrace) -> Option<String> {
    match (local, times.median_ns) {
        (Some(local), _) if product(local) < WARP && product(global) >= WARP * WARP => Some(format!(
            "`{name}` has local size {}, which leaves most lanes idle. Try `clpace boost`.",
            extent(local)
        )),
        (None, _) if is_awkward(global) => Some(format!(
            "`{name}` has global size {}, which no good local size divides. Try `clpace boost`.",
            extent(global)
        )),
        (_, Some(ns)) if ns < TINY_NS && *launches >= MANY_LAUNCHES => Some(format!(
            "`{name}` runs {launches} times for {} each, so launching costs as much as the work.",
            nanoseconds(ns)
        )),
        _ => None,
    }
}
