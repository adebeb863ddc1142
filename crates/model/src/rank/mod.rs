//! Ranking devices by their estimated or probed rates.

mod architecture;
mod estimate;
mod needs;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;
use crate::result::{Basis, Excluded, NoteKind, PickResult, Probe, Ranked};
use crate::units::significant;
pub use estimate::Estimate;
pub use needs::{Requirements, Weights};

/// In GFLOP/s and GB/s.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Speeds {
    pub fp32: f64,
    pub fp64: f64,
    pub bandwidth: f64,
    pub transfer: f64,
}

/// A device's probe counts where it has one. Between equal scores, more memory wins.
pub fn rank(
    devices: &[(DeviceInfo, Option<Probe>)],
    requirements: &Requirements,
    weights: Weights,
) -> PickResult {
    let mut result = PickResult::default();
    for (device, probe) in devices {
        let wrong = probe
            .as_ref()
            .is_some_and(|probe| !probe.computes_correctly)
            .then(|| "it gave a wrong result in the probe".into());
        if let Some(reason) = requirements.unmet_by(device).or(wrong) {
            result.excluded.push(Excluded::new(device, reason));
            continue;
        }
        let (speeds, estimate, how) = match probe {
            Some(probe) => (probe.speeds(), None, "measured".into()),
            None => {
                let (speeds, estimate, how) = estimate::estimate(device);
                let guess = format!("{} gives no `compute_units`, so its place is a guess", device.name);
                result.notes.extend((device.compute_units == 0).then(|| NoteKind::NoCounts.says(guess)));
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

impl PickResult {
    /// Sorts the ranking, scales its scores to the best, and folds a GPU that two platforms show into one row.
    #[must_use]
    pub fn settle(mut self) -> Self {
        self.ranking.sort_by(|a, b| {
            b.score.total_cmp(&a.score).then(b.device.global_memory_bytes.cmp(&a.device.global_memory_bytes))
        });
        let best = self.ranking.first().map_or(0.0, |it| it.score).max(f64::MIN_POSITIVE);
        let mut distinct: Vec<(Ranked, Vec<String>)> = Vec::new();
        for ranked in self.ranking {
            // One platform never shows a GPU twice, which tells two like cards apart.
            let twin = |(kept, platforms): &&mut (Ranked, Vec<String>)| {
                kept.device.is_same_gpu(&ranked.device) && !platforms.contains(&ranked.device.platform)
            };
            match distinct.iter_mut().find(twin) {
                Some((kept, platforms)) => {
                    kept.also_as.push(ranked.device.index);
                    platforms.push(ranked.device.platform);
                }
                None => distinct.push((
                    Ranked { score: ranked.score / best, ..ranked.clone() },
                    vec![ranked.device.platform],
                )),
            }
        }
        Self { ranking: distinct.into_iter().map(|(ranked, _)| ranked).collect(), ..self }
    }
}
