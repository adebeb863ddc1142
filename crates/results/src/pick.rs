//! A ranking of devices.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Configuration, Estimate, Note, Speeds};
use crate::device::DeviceInfo;
use crate::stats::Timing;

/// A ranking of devices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PickResult {
    /// The best first.
    pub ranking: Vec<Ranked>,
    /// The devices that are not fit for the work.
    pub excluded: Vec<Excluded>,
    /// For a job.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub sizes: IndexMap<String, u64>,
    /// It came from the store.
    pub reused: bool,
    /// Over a range of sizes, the pick at each. `ranking` is then the last one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub points: Vec<PickResult>,
    /// Over a range of sizes, where the lead changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub crossovers: Vec<Crossover>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// What a device's rank rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// Its queried properties.
    Estimate,
    /// Its measured ceilings.
    Probe,
    /// The job's own time on it.
    Job,
}

/// One device in a ranking.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ranked {
    /// The device.
    #[serde(flatten)]
    pub device: DeviceInfo,
    /// What its score rests on.
    pub basis: Basis,
    /// Its speed as a share of the best device's.
    pub score: f64,
    /// The reason for its score, in words.
    pub why: String,
    /// The user put it first.
    pub pinned: bool,
    /// The indices of the same GPU on other platforms.
    pub also_as: Vec<usize>,
    /// The rates behind its score, where no job was timed.
    pub speeds: Option<Speeds>,
    /// Where its score is estimated.
    pub estimate: Option<Estimate>,
    /// Where a job was timed on it.
    pub job: Option<JobTime>,
}

impl Ranked {
    /// With none of the details behind its score.
    pub fn new(device: &DeviceInfo, basis: Basis, score: f64, why: String) -> Self {
        Self {
            device: device.clone(),
            basis,
            score,
            why,
            pinned: false,
            also_as: Vec::new(),
            speeds: None,
            estimate: None,
            job: None,
        }
    }
}

/// A job's best time on one device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobTime {
    /// The parameters and the launch.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// The kernel's own time.
    pub kernel: Timing,
    /// By the wall clock, with the transfers unless the data is resident.
    pub total: Timing,
}

/// A device that a ranking leaves out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excluded {
    /// What `--device` takes.
    pub index: usize,
    /// The device's name.
    pub name: String,
    /// Why it was left out.
    pub reason: String,
}

impl Excluded {
    /// Leaves out this device.
    pub fn new(device: &DeviceInfo, reason: String) -> Self {
        Self { index: device.index, name: device.name.clone(), reason }
    }
}

/// Where another device takes the lead.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Crossover {
    /// The device that led before.
    pub from: String,
    /// The device that leads afterwards.
    pub to: String,
    /// The measured points on either side, and an interpolation between them.
    pub between: [IndexMap<String, u64>; 2],
    /// Where the two probably tie.
    pub sizes: IndexMap<String, u64>,
}

impl Crossover {
    /// `None` where the same device leads at both points.
    pub fn between(before: &PickResult, after: &PickResult) -> Option<Self> {
        let (from, to) = (&before.ranking.first()?.device, &after.ranking.first()?.device);
        if from.index == to.index {
            return None;
        }
        let ns = |pick: &PickResult, of: &DeviceInfo| {
            Some(pick.ranking.iter().find(|it| it.device.index == of.index)?.job.as_ref()?.total.median_ns)
        };
        let lead = |pick| Some(ns(pick, from)? - ns(pick, to)?);
        // Each time is taken as a fixed cost and a cost for each item.
        let share = lead(before).zip(lead(after)).map_or(0.5, |(before, after)| before / (before - after));
        let [low, high] = [before, after].map(|pick| {
            let items = pick.ranking[0].job.iter().flat_map(|job| &job.configuration.launch.global);
            items.map(|&items| items as f64).product::<f64>()
        });
        let along = (1.0 + share * (high / low - 1.0)).ln() / (high / low).ln();
        let along = if along.is_finite() { along } else { share };
        let size = |(name, &low): (&String, &u64)| {
            let high = after.sizes.get(name).copied().unwrap_or(low);
            (name.clone(), crate::stats::between(low as f64, high as f64, along).round() as u64)
        };
        Some(Self {
            from: from.name.clone(),
            to: to.name.clone(),
            between: [before.sizes.clone(), after.sizes.clone()],
            sizes: before.sizes.iter().map(size).collect(),
        })
    }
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
