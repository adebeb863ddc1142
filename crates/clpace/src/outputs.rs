//! What a job's outputs were, for comparing it with another job now or later.

use clpace_job::check;
use clpace_job::problem::Memory;
use clpace_results::outputs::End;
use clpace_results::{Agreement, OutputComparison, Outputs};

use crate::prepared::PreparedJob;

/// Records the right answer, which every configuration that passes its check gives.
pub fn record(prepared: &PreparedJob) -> Outputs {
    let right_answer = &prepared.reference.right_answer;
    let buffer = |(index, memory): (usize, &Memory)| {
        let end = match right_answer.expected(index) {
            Some(expected) => check::written(&memory.layout, &memory.rule, expected.contents()),
            None if right_answer.is_left_alone(index) => End::Unchanged,
            None => End::Unchecked,
        };
        check::buffer_record(&memory.name, prepared.buffers.data[index].as_deref(), end)
    };
    Outputs {
        buffers: prepared.problem.memories.iter().enumerate().map(buffer).collect(),
        dependable: prepared.reference.doubt.is_none(),
    }
}

/// Outputs of the same type and length go through the checker, element by element.
pub fn compare(old: &PreparedJob, new: &PreparedJob) -> OutputComparison {
    record(old).compare_with(&record(new), |index, twin| {
        let (memory, other) = (&old.problem.memories[index], &new.problem.memories[twin]);
        if memory.layout.fields != other.layout.fields || memory.bytes() != other.bytes() {
            return None;
        }
        let found = new.reference.right_answer.expected(twin)?.contents();
        Some(match old.reference.right_answer.expected(index)?.difference(found) {
            Some(how) => Agreement::Different.because(format!("in `{}`, {how}", memory.name)),
            None => Agreement::Same.because(""),
        })
    })
}
