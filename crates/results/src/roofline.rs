//! A kernel's time against what the device's probe says is possible.

use serde::{Deserialize, Serialize};

use crate::{JobSummary, Probe, Role};

/// Below this share of the roofline, most of the time goes to something other than its two limits.
const LEAST_SHARE_OF_A_BOUND: f64 = 1.0 / 3.0;

/// What limits a kernel's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    /// The bandwidth of global memory.
    Memory,
    /// The rate of arithmetic.
    Compute,
    /// Launching takes longer than the kernel.
    Launch,
    /// Moving the data takes longer than the launch and the kernel.
    Transfer,
    /// The job gives no `flops`, and memory does not explain the time.
    Unknown,
    /// The kernel is far below the roofline, so neither memory nor compute explains the time.
    Neither,
}

/// Where a kernel stands against a device's ceilings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Roofline {
    /// The least possible time over the measured one. Above 1, the data came from a cache.
    pub share: f64,
    /// With the data on the device, and with its transfers.
    pub bound: Bound,
    /// What limits it when its transfers count too.
    pub bound_with_transfers: Bound,
    /// `fp32`, `fp64`, `fp16` or `int32`, by the type of the output.
    pub arithmetic: String,
    /// The device's peak rate for that arithmetic.
    pub peak_gflops: f64,
    /// The bandwidth of the device's global memory.
    pub peak_gbps: f64,
    /// Operations for each byte, where the job gives `flops`.
    pub intensity: Option<f64>,
    /// The job gives no `bytes`, so each buffer counts as read once, written once, or both.
    pub bytes_assumed: bool,
}

impl Roofline {
    /// From a probe, and from the job's counts and times.
    pub fn new(
        probe: &Probe,
        job: &JobSummary,
        (flops, bytes): (Option<f64>, Option<f64>),
        kernel_ns: f64,
        transfer_ns: f64,
    ) -> Self {
        let passes = |role| if role == Role::InPlace { 2.0 } else { 1.0 };
        let moved = bytes
            .unwrap_or_else(|| job.buffers.iter().map(|it| passes(it.role) * it.bytes as f64).sum())
            .max(1.0);
        let output = job.buffers.iter().filter(|it| it.role != Role::Input).max_by_key(|it| it.bytes);
        let any_floats = job.buffers.iter().any(|it| !is_integer_type(&it.type_name));
        let (arithmetic, peak_gflops) =
            match (output.map_or("", |it| &it.type_name), probe.fp64_gflops, probe.fp16_gflops) {
                (name, Some(peak), _) if name.starts_with("double") => ("fp64", peak),
                (name, _, Some(peak)) if name.starts_with("half") => ("fp16", peak),
                _ if !any_floats && !job.has_float_arithmetic => ("int32", probe.int32_gops),
                _ => ("fp32", probe.fp32_gflops),
            };
        let (memory_ns, compute_ns) = (moved / probe.global_gbps, flops.map(|flops| flops / peak_gflops));
        let share = memory_ns.max(compute_ns.unwrap_or(0.0)) / kernel_ns;
        let bound = match compute_ns {
            _ if kernel_ns < probe.launch_ns => Bound::Launch,
            Some(_) if share < LEAST_SHARE_OF_A_BOUND => Bound::Neither,
            Some(ns) if ns > memory_ns => Bound::Compute,
            None if memory_ns < kernel_ns / 2.0 => Bound::Unknown,
            _ => Bound::Memory,
        };
        Self {
            share,
            bound,
            bound_with_transfers: if transfer_ns > kernel_ns + probe.launch_ns {
                Bound::Transfer
            } else {
                bound
            },
            arithmetic: arithmetic.into(),
            peak_gflops,
            peak_gbps: probe.global_gbps,
            intensity: flops.map(|flops| flops / moved),
            bytes_assumed: bytes.is_none(),
        }
    }
}

fn is_integer_type(name: &str) -> bool {
    let scalar = name.trim_start_matches("atomic_").trim_end_matches(char::is_numeric);
    ["void", "char", "short", "int", "long"].contains(&scalar.strip_prefix('u').unwrap_or(scalar))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_larger_floor_is_the_bound() {
        let probe = Probe { fp32_gflops: 1000.0, global_gbps: 100.0, launch_ns: 1e4, ..Probe::default() };
        let job = JobSummary { has_float_arithmetic: true, ..JobSummary::default() };
        let roof = |flops, kernel_ns, transfer_ns| {
            let it = Roofline::new(&probe, &job, (flops, Some(1e8)), kernel_ns, transfer_ns);
            (it.share, it.bound, it.bound_with_transfers)
        };
        assert_eq!(roof(Some(1e8), 2e6, 1e7), (0.5, Bound::Memory, Bound::Transfer));
        assert_eq!(roof(Some(3e9), 4e6, 1e6), (0.75, Bound::Compute, Bound::Compute));
        assert_eq!(roof(Some(1e8), 1e8, 0.0), (0.01, Bound::Neither, Bound::Neither));
        assert_eq!(roof(Some(3e9), 3e7, 0.0), (0.1, Bound::Neither, Bound::Neither));
        assert_eq!(roof(None, 1e7, 0.0).1, Bound::Unknown);
        assert_eq!(roof(None, 5e3, 0.0).1, Bound::Launch);
    }
}
