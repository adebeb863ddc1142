//! A compact record of what a job read and wrote, by which two runs' outputs are compared later.

mod numbers;
mod sketch;

use serde::{Deserialize, Serialize};

pub use numbers::{Numbers, Tolerance, Total};
use sketch::Likeness;
pub use sketch::Sketch;

/// Whether two runs gave the same outputs, from the best case to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agreement {
    /// They are equal to within the tolerance.
    Same,
    /// They are not identical, and what is known cannot tell rounding from an error.
    Unclear,
    /// One run has no record of its outputs, or the two had different inputs.
    #[default]
    NotCompared,
    /// They differ by more than the tolerance.
    Different,
}

/// How the outputs of two runs compare.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutputComparison {
    /// Whether they agree.
    pub verdict: Agreement,
    /// Empty where they are the same.
    pub reason: String,
}

impl Agreement {
    /// The verdict with its reason.
    pub fn because(self, reason: impl Into<String>) -> OutputComparison {
        OutputComparison { verdict: self, reason: reason.into() }
    }
}

impl std::fmt::Display for OutputComparison {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self.verdict {
            Agreement::Same => "the outputs agree",
            Agreement::Unclear => "clpace cannot tell whether the outputs agree",
            Agreement::NotCompared => "the outputs were not compared",
            Agreement::Different => "the outputs differ",
        })?;
        if self.reason.is_empty() { Ok(()) } else { write!(f, ": {}", self.reason) }
    }
}

/// The record of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outputs {
    /// In the order of the job's memories.
    pub buffers: Vec<BufferRecord>,
    /// False where the outputs are no basis for a check, as when they change from launch to launch.
    pub dependable: bool,
}

/// What one buffer held before and after a launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BufferRecord {
    /// The argument's name.
    pub name: String,
    /// A hash of the data that it started with, if it had any.
    pub start: Option<String>,
    /// What it held afterwards.
    pub end: End,
}

/// What a launch left in a buffer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum End {
    /// The job does not check it.
    Unchecked,
    /// The launch did not write to it.
    Unchanged,
    /// The launch wrote to it.
    Written {
        /// Only its total is checked.
        by_sum: bool,
        /// One record for each type of number in it.
        numbers: Vec<Numbers>,
    },
}

impl Outputs {
    /// Compares by the records alone, within the tolerances of this run.
    pub fn compare(&self, new: &Self) -> OutputComparison {
        self.compare_with(new, |_, _| None)
    }

    /// `in_full` is given the indices of an old output and its new twin. It compares their whole contents, if it can.
    pub fn compare_with(
        &self,
        new: &Self,
        in_full: impl Fn(usize, usize) -> Option<OutputComparison>,
    ) -> OutputComparison {
        let twins: Vec<Option<usize>> = (0..self.buffers.len()).map(|index| self.twin(index, new)).collect();
        for (old, twin) in self.buffers.iter().zip(&twins) {
            let new_start = twin.and_then(|twin| new.buffers[twin].start.as_ref());
            if old.start.as_ref().zip(new_start).is_some_and(|(old, new)| old != new) {
                return Agreement::NotCompared.because(format!(
                    "`{}` starts with other data; give both the same sizes, buffer names, fills and seed",
                    old.name
                ));
            }
        }
        let compare = |(index, (old, twin)): (usize, (&BufferRecord, &Option<usize>))| {
            let name = &old.name;
            Some(match (&old.end, twin.map(|twin| (twin, &new.buffers[twin].end))) {
                (End::Unchanged, Some((_, End::Written { .. }))) => {
                    Agreement::Different.because(format!("only the new one writes to `{name}`"))
                }
                (End::Unchecked | End::Unchanged, _) => return None,
                (_, None) => Agreement::Different.because(format!("the new one has no buffer `{name}`")),
                (_, Some((_, End::Unchanged))) => {
                    Agreement::Different.because(format!("nothing is written to `{name}`"))
                }
                (_, Some((_, End::Unchecked))) => {
                    Agreement::NotCompared.because(format!("the new one does not check `{name}`"))
                }
                (
                    End::Written { by_sum, numbers },
                    Some((twin, End::Written { by_sum: new_by_sum, numbers: new })),
                ) => {
                    let whole =
                        if self.dependable && by_sum == new_by_sum { in_full(index, twin) } else { None };
                    whole.unwrap_or_else(|| self.compare_numbers(name, *by_sum || *new_by_sum, numbers, new))
                }
            })
        };
        let verdicts = self.buffers.iter().zip(&twins).enumerate().filter_map(compare);
        verdicts
            .rev()
            .max_by_key(|it| it.verdict)
            .unwrap_or_else(|| Agreement::NotCompared.because("no output is checked"))
    }

    /// The new run's buffer of the same name or, where a buffer was renamed, in the same place.
    fn twin(&self, index: usize, new: &Self) -> Option<usize> {
        let named = new.buffers.iter().position(|it| it.name == self.buffers[index].name);
        let in_place = &new.buffers.get(index).map(|it| &it.name);
        match (named, in_place) {
            (None, Some(name)) if self.buffers.iter().all(|it| it.name != **name) => Some(index),
            _ => named,
        }
    }

    fn compare_numbers(
        &self,
        name: &str,
        by_sum: bool,
        old: &[Numbers],
        new: &[Numbers],
    ) -> OutputComparison {
        if !old.iter().map(|it| &it.type_name).eq(new.iter().map(|it| &it.type_name)) {
            return Agreement::Different.because(format!("`{name}` has another type"));
        }
        let pairs = || old.iter().zip(new);
        if let Some((old, new)) = pairs().find(|(old, new)| !by_sum && old.count != new.count) {
            return Agreement::Different
                .because(format!("`{name}` has {} numbers, not {}", new.count, old.count));
        }
        let worst =
            |likeness: fn(&Numbers, &Numbers) -> Likeness| pairs().map(|(old, new)| likeness(old, new)).max();
        match worst(if by_sum { Numbers::likeness_of_totals } else { Numbers::likeness }) {
            None | Some(Likeness::Close) => Agreement::Same.because(""),
            Some(Likeness::Unclear) => Agreement::Unclear.because(format!(
                "`{name}` has changed a little, and a summary of it cannot tell rounding from a small error; \
                 compare two jobs with equal buffers to check each element"
            )),
            Some(Likeness::Apart)
                if !self.dependable && worst(Numbers::likeness_of_totals) != Some(Likeness::Apart) =>
            {
                Agreement::Unclear.because(format!(
                    "`{name}` has changed, but the old one does not give one dependable answer"
                ))
            }
            Some(Likeness::Apart) if by_sum => {
                Agreement::Different.because(format!("the sum of `{name}` has changed"))
            }
            Some(Likeness::Apart) => {
                Agreement::Different.because(format!("`{name}` has changed by more than its tolerance"))
            }
        }
    }
}
