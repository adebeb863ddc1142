//! The result of comparing a new version with an old one.

use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;
use crate::stats::{Interval, Timing};
use crate::verdict::{self, Verdict};
use crate::{Agreement, Configuration, JobSummary, Note, NoteKind, OutputComparison, Outputs};

/// One side of a comparison.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Measured {
    /// The device that it ran on.
    pub device: DeviceInfo,
    /// The job that was measured.
    pub job: JobSummary,
    /// The parameters and the launch.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// The kernel's own time.
    pub kernel: Timing,
    /// Each sample of `kernel`, in order.
    pub samples_ns: Vec<f64>,
    /// What else its time depends on, in words for a reader: the clock, and a cold cache.
    pub conditions: String,
    /// The cache was flushed before each launch. Older comparisons say so only in `conditions`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cold_cache: bool,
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

/// A new version against an old one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CompareResult {
    /// Whether the new one is faster or slower.
    pub verdict: Verdict,
    /// The new time over the old. Between separate runs, its interval allows for drift.
    pub ratio: Interval,
    /// A smaller difference counts as none.
    pub resolution: f64,
    /// The two ran in alternating turns.
    pub interleaved: bool,
    /// The slowdown that fails the comparison, as a share.
    pub fail_if_slower: Option<f64>,
    /// A gate fails where they are different, unless `allow_different_outputs` is set.
    #[serde(default)]
    pub outputs: OutputComparison,
    /// Outputs that differ pass the gate.
    #[serde(default)]
    pub allow_different_outputs: bool,
    /// The baseline.
    pub old: Measured,
    /// The version that is judged.
    pub new: Measured,
    /// What a reader should know about it.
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

    /// Of two runs at different times, which allows for drift between them.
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
        if allowed.is_some_and(|it| it < self.resolution) {
            let message = format!(
                "a slowdown under {:.0}% cannot be seen here, whatever the limit",
                100.0 * self.resolution
            );
            self.notes.push(NoteKind::Noisy.says(message));
        }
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
