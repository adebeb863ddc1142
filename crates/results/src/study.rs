//! The results of comparing two things, and of sweeping a job.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Agreement, Configuration, JobSummary, Note, NoteKind, Outcome, OutputComparison, Outputs};
use crate::device::DeviceInfo;
use crate::stats::{self, Interval, Timing};
use crate::verdict::{self, Verdict};

/// One side of a comparison.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    pub device: DeviceInfo,
    pub job: JobSummary,
    #[serde(flatten)]
    pub configuration: Configuration,
    pub kernel: Timing,
    pub samples_ns: Vec<f64>,
    /// What else its time depends on: the clock, and a cold cache.
    pub conditions: String,
    /// How its output differs from its own right answer, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrong: Option<String>,
    /// The record of its outputs. A comparison's document keeps only the verdict on them.
    #[serde(skip)]
    pub outputs: Option<Outputs>,
    /// What its own run had to say.
    #[serde(skip)]
    pub notes: Vec<Note>,
}

impl Measured {
    /// From a saved `bench`, or the winner of a saved `tune`.
    pub fn of(saved: Outcome) -> Option<Self> {
        let conditions = |clock, cold| {
            format!("{clock:?} clock, {} cache", if cold { "cold" } else { "warm" }).to_lowercase()
        };
        match saved {
            Outcome::Bench(it) => {
                let conditions = conditions(it.clock, it.cold_cache);
                Some(Self {
                    device: it.device,
                    job: it.job,
                    configuration: it.configuration,
                    kernel: it.kernel,
                    samples_ns: it.samples_ns,
                    conditions,
                    wrong: it.wrong,
                    outputs: it.outputs,
                    notes: it.notes,
                })
            }
            Outcome::Tune(it) => {
                let (best, conditions) = (it.best?, conditions(it.clock, false));
                Some(Self {
                    device: it.device,
                    job: it.job,
                    configuration: best.configuration,
                    kernel: best.kernel,
                    samples_ns: Vec::new(),
                    conditions,
                    wrong: None,
                    outputs: it.outputs,
                    notes: it.notes,
                })
            }
            _ => None,
        }
        .filter(|it| it.kernel.ci_low_ns > 0.0 && it.kernel.min_ns > 0.0)
    }

    fn compare_outputs(&self, new: &Self) -> OutputComparison {
        let unrecorded = |side: &str| {
            Agreement::NotCompared
                .because(format!("the {side} result has no record of them; save a new one with `bench`"))
        };
        if let Some(fault) = &new.wrong {
            return Agreement::Different.because(format!("the new one's is wrong: {fault}"));
        }
        match (&self.outputs, &new.outputs) {
            _ if self.wrong.is_some() => Agreement::NotCompared.because("the old one's is wrong"),
            (Some(old), Some(new)) => old.compare(new),
            (None, _) => unrecorded("old"),
            (_, None) => unrecorded("new"),
        }
    }

    /// A note for each way in which `new` was not measured like this one.
    pub fn differences(&self, new: &Self) -> Vec<Note> {
        let facts = |it: &Self| {
            let lengths: Vec<String> = it.job.buffers.iter().map(|buffer| buffer.len.to_string()).collect();
            let sizes = format!("{} (buffers of {})", crate::units::sizes(&it.job.sizes), lengths.join(", "));
            [
                ("devices", it.device.name.clone()),
                ("drivers", it.device.driver.clone()),
                ("sizes", sizes),
                ("conditions", it.conditions.clone()),
            ]
        };
        let pairs = facts(self).into_iter().zip(facts(new)).filter(|(old, new)| old != new);
        pairs
            .map(|((what, old), (_, new))| {
                NoteKind::Unlike.says(format!("the {what} differ: {} against {}", old.trim(), new.trim()))
            })
            .collect()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompareResult {
    pub verdict: Verdict,
    /// The new time over the old. Between separate runs, its interval allows for drift.
    pub ratio: Interval,
    /// A smaller difference counts as none.
    pub resolution: f64,
    pub interleaved: bool,
    /// The slowdown that fails the comparison, as a share.
    pub fail_if_slower: Option<f64>,
    /// A gate fails where they are different, unless `allow_different_outputs` is set.
    #[serde(default)]
    pub outputs: OutputComparison,
    #[serde(default)]
    pub allow_different_outputs: bool,
    pub old: Measured,
    pub new: Measured,
    pub notes: Vec<Note>,
}

impl CompareResult {
    /// Of two jobs that ran in alternating turns.
    pub fn of_interleaved(
        old: Measured,
        new: Measured,
        ratio: Interval,
        resolution: f64,
        outputs: OutputComparison,
    ) -> Self {
        let mut notes = old.differences(&new);
        match outputs.verdict {
            Agreement::Same => {}
            Agreement::Different => notes.push(NoteKind::Unlike.says(outputs.to_string())),
            Agreement::Unclear | Agreement::NotCompared => {
                notes.push(NoteKind::WeakCheck.says(outputs.to_string()))
            }
        }
        for note in old.notes.iter().chain(&new.notes) {
            if note.kind == NoteKind::GuessedLength && !notes.contains(note) {
                notes.push(note.clone());
            }
        }
        Self {
            verdict: Verdict::of(ratio, resolution),
            ratio,
            resolution,
            interleaved: true,
            fail_if_slower: None,
            outputs,
            allow_different_outputs: false,
            old,
            new,
            notes,
        }
    }

    pub fn of_separate_runs(old: Measured, new: Measured) -> Self {
        let drift =
            verdict::drift(&old.device, &old.samples_ns).max(verdict::drift(&new.device, &new.samples_ns));
        let medians = new.kernel.interval().over(&old.kernel.interval());
        // Other work on the machine can slow most of a run, but seldom its every launch.
        let quickest = new.kernel.min_ns / old.kernel.min_ns;
        let sampled =
            Interval { low: medians.low.min(quickest), high: medians.high.max(quickest), ..medians };
        let ratio =
            Interval { low: sampled.low / (1.0 + drift), high: sampled.high * (1.0 + drift), ..sampled };
        let verdict = match Verdict::of(sampled, drift) {
            Verdict::Faster | Verdict::Slower if (ratio.low..=ratio.high).contains(&1.0) => Verdict::Unclear,
            Verdict::Same if drift > verdict::most_drift_for_same(&new.device) => Verdict::Unclear,
            verdict => verdict,
        };
        let outputs = old.compare_outputs(&new);
        Self { verdict, interleaved: false, ..Self::of_interleaved(old, new, ratio, drift, outputs) }
    }

    /// Makes a slowdown of more than `allowed` a failure, and outputs that differ too. `None` makes no gate.
    #[must_use]
    pub fn gated(mut self, allowed: Option<f64>) -> Self {
        let message = format!(
            "a slowdown under {:.0}% cannot be seen here, whatever the limit",
            100.0 * self.resolution
        );
        self.notes.extend(allowed.filter(|it| *it < self.resolution).map(|_| NoteKind::Noisy.says(message)));
        Self { fail_if_slower: allowed, ..self }
    }

    /// Lets outputs that differ pass the gate, for a change that is meant.
    #[must_use]
    pub fn allowing_different_outputs(self, allow_different_outputs: bool) -> Self {
        Self { allow_different_outputs, ..self }
    }

    /// Whether the gate fails, for the time or for the outputs.
    pub fn is_regression(&self) -> bool {
        self.failure().is_some()
    }

    /// Why the gate fails, if it does.
    pub fn failure(&self) -> Option<String> {
        let allowed = self.fail_if_slower?;
        let mut causes = Vec::new();
        if self.verdict == Verdict::Slower && self.ratio.median > 1.0 + allowed {
            let percent = 100.0 * (self.ratio.median - 1.0);
            causes.push(format!("the new one is {percent:.1}% slower, which is more than is allowed"));
        }
        if let Some(fault) = &self.new.wrong {
            causes.push(format!("the new one's output is wrong: {fault}"));
        } else if self.outputs.verdict == Agreement::Different && !self.allow_different_outputs {
            causes
                .push("the outputs differ\n  fix: if that is meant, add `--allow-different-outputs`".into());
        }
        if causes.is_empty() { None } else { Some(causes.join(", and ")) }
    }
}

/// What a sweep changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Swept {
    /// The problem.
    Size,
    /// A parameter, the local size or the build options: the same problem, done another way.
    Option,
    Units,
    Devices,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sweep {
    pub name: String,
    pub kind: Swept,
    pub values: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScaleResult {
    pub device: DeviceInfo,
    pub job: JobSummary,
    pub over: Vec<Sweep>,
    /// What every speed-up is over; `None` where there is nothing to compare with.
    pub baseline: Option<String>,
    /// The size that grows with the compute units or devices, for weak scaling.
    pub weak: Option<String>,
    /// Each point was tuned.
    pub tuned: bool,
    /// The last sweep changes fastest.
    pub points: Vec<ScalePoint>,
    pub break_even: Vec<BreakEven>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ScalePoint {
    /// Each sweep's value.
    pub at: IndexMap<String, String>,
    /// Why there is no time here.
    pub gap: Option<String>,
    pub configuration: Option<Configuration>,
    pub kernel: Option<Timing>,
    /// By the wall clock, with the transfers.
    pub total: Option<Timing>,
    pub baseline_kernel: Option<Timing>,
    pub baseline_total: Option<Timing>,
    pub speedup: Option<Interval>,
    pub speedup_with_transfers: Option<Interval>,
    /// Only over compute units and devices.
    pub efficiency: Option<Interval>,
    /// Everywhere else.
    pub roofline_share: Option<f64>,
}

/// A size at which a speed-up passes 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BreakEven {
    pub with_transfers: bool,
    /// Interpolated, on the scale of [`magnitude`].
    pub at: f64,
    /// The job is the faster one above this size.
    pub wins_above: bool,
}

/// A swept value as a number; for one such as `64x64`, the product.
pub fn magnitude(value: &str) -> Option<f64> {
    value.split('x').map(|part| part.trim().parse::<f64>().ok().filter(|it| it.is_finite())).product()
}

impl BreakEven {
    /// Along one sweep of sizes. A crossing counts only between points that are clearly on either side.
    pub fn along(points: &[ScalePoint]) -> Vec<Self> {
        let curve = |with_transfers: bool| {
            let clear = |point: &ScalePoint| {
                let speedup = if with_transfers { point.speedup_with_transfers } else { point.speedup };
                Some((
                    magnitude(point.at.first()?.1)?,
                    speedup.filter(|it| it.low > 1.0 || it.high < 1.0)?.median,
                ))
            };
            let mut curve: Vec<(f64, f64)> = points.iter().filter_map(clear).collect();
            curve.sort_by(|a, b| a.0.total_cmp(&b.0));
            let crossing = |pair: &[(f64, f64)]| {
                let at = stats::between(pair[0].0, pair[1].0, stats::crossing(pair[0].1, pair[1].1)?);
                Some(Self { with_transfers, at, wins_above: pair[1].1 > 1.0 })
            };
            curve.windows(2).filter_map(crossing).collect::<Vec<_>>()
        };
        [curve(false), curve(true)].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn break_even_is_interpolated_on_log_scales() {
        let point = |n: u32, median: f64, margin: f64| ScalePoint {
            at: [("n".into(), n.to_string())].into(),
            speedup_with_transfers: Some(Interval {
                median,
                low: median - margin,
                high: median + margin,
                confidence: None,
            }),
            ..ScalePoint::default()
        };
        let found = BreakEven::along(&[
            point(1024, 4.0, 0.1),
            point(64, 0.25, 0.1),
            point(2048, 0.9, 0.5),
            point(4096, 9.0, 0.1),
        ]);
        assert!(
            matches!(found[..], [BreakEven { with_transfers: true, at, wins_above: true }] if (at - 256.0).abs() < 1e-9)
        );
    }
}
