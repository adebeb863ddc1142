//! Ranking devices by their estimated or probed rates.

mod architecture;
mod estimate;
mod list;
mod needs;
mod present;
#[cfg(test)]
mod tests;

use clpace_results::device::DeviceInfo;
use clpace_results::units::significant;
use clpace_results::{Basis, Excluded, NoteKind, PickResult, Probe, Ranked, Speeds};
pub use list::read_devices;
pub use needs::{Requirements, Weights};
pub(crate) use present::rank_present;
pub use present::{Depth, PickOptions};

/// A device's probe counts where it has one. Between equal scores, more memory wins.
pub fn rank(
    devices: &[(DeviceInfo, Option<Probe>)],
    requirements: &Requirements,
    weights: Weights,
) -> PickResult {
    let mut result = PickResult::default();
    for (device, probe) in devices {
        if let Some(reason) = requirements.unmet_by(device) {
            result.excluded.push(Excluded::new(device, reason));
            continue;
        }
        if probe.as_ref().is_some_and(|probe| !probe.computes_correctly) {
            result.excluded.push(Excluded::new(device, String::from("it gave a wrong result in the probe")));
            continue;
        }
        let (speeds, estimate, how) = match probe {
            Some(probe) => (probe.speeds(), None, "measured".into()),
            None => {
                let (speeds, estimate, how) = estimate::estimate(device);
                let guess = format!("{} gives no `compute_units`, so its place is a guess", device.name);
                if device.compute_units == 0 {
                    result.notes.push(NoteKind::NoCounts.says(guess));
                }
                let others =
                    if weights == Weights::default() { "" } else { ", and other rates twice as uncertain" };
                let how = format!(
                    "estimated from {how}; fp32 {} to {} GFLOP/s{others}",
                    significant(estimate.low_gflops),
                    significant(estimate.high_gflops)
                );
                (speeds, Some(estimate), how)
            }
        };
        let basis = if probe.is_some() { Basis::Probe } else { Basis::Estimate };
        let why = format!("{}, {how}", weights.describe(&speeds));
        result.ranking.push(Ranked {
            speeds: Some(speeds),
            estimate,
            ..Ranked::new(device, basis, weights.score(&speeds), why)
        });
    }
    result.settle()
}
