//! What is slow in how a step is built and launched. These need no instrumented run.

use clpace_results::FindingKind;
use clpace_results::device::DeviceInfo;
use clpace_results::occupancy::Resources;
use clpace_results::units::bytes;

use super::findings::percent;

/// A launch that keeps less of the device busy has too few groups.
const BUSY: f64 = 0.75;
/// A GPU's compute unit issues for so many warps at once.
const WARPS_FOR_UNIT: u64 = 4;
/// A CPU driver makes vectors of a group's work-items, and has a fixed cost for each group.
const LEAST_GROUP_ON_CPU: u64 = 8;
/// What private memory outside the registers is taken to cost.
const SPILL_SHARE: f64 = 0.2;

pub struct LaunchShape {
    pub groups: u64,
    pub group_size: u64,
    /// Each work-item does so little that starting a group counts.
    pub is_light: bool,
}

/// Each with the share of the step's time that it may cost, its message and its advice.
pub fn of(
    device: &DeviceInfo,
    warp: Option<u32>,
    shape: Option<&LaunchShape>,
    resources: Option<&Resources>,
) -> Vec<(FindingKind, f64, String, &'static str)> {
    let mut all = Vec::new();
    if let Some(&LaunchShape { groups, group_size, is_light }) = shape {
        let (units, lanes) = (device.compute_units.max(1), u64::from(warp.unwrap_or(1)));
        let by_groups = groups as f64 / groups.next_multiple_of(units) as f64;
        let by_warps = (groups * group_size.div_ceil(lanes)) as f64 / (units * WARPS_FOR_UNIT) as f64;
        let busy = if device.is_cpu() { by_groups } else { by_groups.min(by_warps) };
        if busy < BUSY {
            let message = format!(
                "{groups} group(s) of {group_size} keep only {} of the device's {units} compute units busy",
                percent(busy)
            );
            all.push((
                FindingKind::TooFewGroups,
                1.0 - busy,
                message,
                "Use smaller groups or tiles, or divide each work-item's work among several.",
            ));
        }
        let filled = group_size as f64 / group_size.next_multiple_of(lanes) as f64;
        let advice = "Use a larger local size, best a multiple of 32. `clpace tune` finds one.";
        if filled < BUSY {
            all.push((
                FindingKind::SmallGroups,
                1.0 - filled,
                format!("groups of {group_size} fill only {} of a warp's {lanes} lanes", percent(filled)),
                advice,
            ));
        } else if warp.is_none() && is_light && group_size < LEAST_GROUP_ON_CPU {
            let share = 1.0 - group_size as f64 / LEAST_GROUP_ON_CPU as f64;
            all.push((
                FindingKind::SmallGroups,
                share,
                format!("groups of {group_size} have too little work to repay starting them"),
                advice,
            ));
        }
    }
    if let Some(spilled) = resources.and_then(|it| it.spilled_bytes).filter(|it| *it > 0) {
        let message = format!(
            "each work-item keeps {} of its variables in memory, and not in registers",
            bytes(spilled)
        );
        let advice = "Keep fewer values at once, or unroll the loops over private arrays so that each index is a constant.";
        all.push((FindingKind::Spill, SPILL_SHARE, message, advice));
    }
    all
}
