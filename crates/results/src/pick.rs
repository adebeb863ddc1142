//! A ranking of devices, and a job that ran on several.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Configuration, JobSummary, Note};
use crate::device::DeviceInfo;
use crate::stats::{Interval, Timing};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PickResult {
    /// The best first.
    pub ranking: Vec<Ranked>,
    pub excluded: Vec<Excluded>,
    /// For a job.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub sizes: IndexMap<String, u64>,
    /// It came from the store.
    pub reused: bool,
    /// Over a range of sizes, the pick at each. `ranking` is then the last one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub points: Vec<PickResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub crossovers: Vec<Crossover>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Estimate,
    Probe,
    Job,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ranked {
    #[serde(flatten)]
    pub device: DeviceInfo,
    pub basis: Basis,
    /// Its speed as a share of the best device's.
    pub score: f64,
    pub why: String,
    /// The user put it first.
    pub pinned: bool,
    /// The indices of the same GPU on other platforms.
    pub also_as: Vec<usize>,
    pub speeds: Option<Speeds>,
    pub estimate: Option<Estimate>,
    pub job: Option<JobTime>,
}

impl Ranked {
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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobTime {
    #[serde(flatten)]
    pub configuration: Configuration,
    pub kernel: Timing,
    /// By the wall clock, with the transfers unless the data is resident.
    pub total: Timing,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excluded {
    pub index: usize,
    pub name: String,
    pub reason: String,
}

impl Excluded {
    pub fn new(device: &DeviceInfo, reason: String) -> Self {
        Self { index: device.index, name: device.name.clone(), reason }
    }
}

/// Where another device takes the lead.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Crossover {
    pub from: String,
    pub to: String,
    /// The measured points on either side, and an interpolation between them.
    pub between: [IndexMap<String, u64>; 2],
    pub sizes: IndexMap<String, u64>,
}

impl Crossover {
    pub fn between(before: &PickResult, after: &PickResult) -> Option<Self> {
        let (from, to) = (&before.ranking.first()?.device, &after.ranking.first()?.device);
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
        let along = Some((1.0 + share * (high / low - 1.0)).ln() / (high / low).ln())
            .filter(|it| it.is_finite())
            .unwrap_or(share);
        let size = |(name, &low): (&String, &u64)| {
            let high = after.sizes.get(name).copied().unwrap_or(low);
            (name.clone(), crate::stats::between(low as f64, high as f64, along).round() as u64)
        };
        (from.index != to.index).then(|| Self {
            from: from.name.clone(),
            to: to.name.clone(),
            between: [before.sizes.clone(), after.sizes.clone()],
            sizes: before.sizes.iter().map(size).collect(),
        })
    }
}

/// Times run from data on the host to the result on the host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SplitResult {
    pub job: JobSummary,
    #[serde(flatten)]
    pub configuration: Configuration,
    pub axis: usize,
    pub devices: Vec<SplitDevice>,
    /// False where the best device alone is used, because splitting gains nothing.
    pub used_split: bool,
    /// Of what is used.
    pub time: Timing,
    /// Of all devices together; `None` where only one works.
    pub together: Option<Timing>,
    /// Of all devices together, over the best one alone.
    pub speedup: Interval,
    /// Their throughput together, over the sum of each one's alone.
    pub efficiency: f64,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SplitDevice {
    #[serde(flatten)]
    pub device: DeviceInfo,
    /// For the whole job. A far slower device's is scaled up from a part of it.
    pub alone_ns: Option<f64>,
    /// Of the work, when all run together.
    pub share: f64,
    pub failure: Option<String>,
}

/// In GFLOP/s and GB/s.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Speeds {
    pub fp32: f64,
    pub fp64: f64,
    pub bandwidth: f64,
    pub transfer: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimate {
    pub family: Family,
    pub peak_gflops: f64,
    pub integrated: bool,
    /// The range that the fp32 rate should lie in.
    pub low_gflops: f64,
    pub high_gflops: f64,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    Nvidia,
    Amd,
    IntelGpu,
    /// Apple's, Arm's, Qualcomm's and unknown ones.
    OtherGpu,
    Cpu,
    ArmCpu,
}
