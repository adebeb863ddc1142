//! What a job's outputs were, for comparing it with another job now or later.

use clpace_model::problem::Memory;
use clpace_model::result::{Agreement, BufferRecord, OutputComparison, Outputs};

use crate::rig::Rig;

/// Records the right answer, which every configuration that passes its check gives.
pub fn record(rig: &Rig) -> Outputs {
    let oracle = &rig.reference.oracle;
    let buffer = |(index, memory): (usize, &Memory)| {
        let record = BufferRecord::unchecked(&memory.name, rig.buffers.data[index].as_deref());
        match oracle.expected(index) {
            Some(expected) => record.written(&memory.layout, &memory.rule, expected.contents()),
            None if oracle.is_left_alone(index) => record.unchanged(),
            None => record,
        }
    };
    Outputs {
        buffers: rig.problem.memories.iter().enumerate().map(buffer).collect(),
        dependable: rig.reference.doubt.is_none(),
    }
}

/// Outputs of the same type and length go through the checker, element by element.
pub fn compare(old: &Rig, new: &Rig) -> OutputComparison {
    record(old).compare_with(&record(new), |index, twin| {
        let (memory, other) = (&old.problem.memories[index], &new.problem.memories[twin]);
        if memory.layout.fields != other.layout.fields || memory.bytes() != other.bytes() {
            return None;
        }
        let found = new.reference.oracle.expected(twin)?.contents();
        Some(match old.reference.oracle.expected(index)?.difference(found) {
            Some(how) => Agreement::Different.because(format!("in `{}`, {how}", memory.name)),
            None => Agreement::Same.because(""),
        })
    })
}
