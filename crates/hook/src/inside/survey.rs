//! For `boost`: the values that a shape's arguments take over the whole run, and a sample of its launches.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use super::call::Call;
use super::counters::Row;
use super::kernels::Argument;
use super::{Map, capture, empty, lock, query, shared};
use crate::format::{Record, extremes, row};

/// So many launches are sampled each time that their count doubles.
const SAMPLES_PER_DOUBLING: u64 = 8;

/// For each shape's row, the row with its arguments' extremes.
static EXTREMES: Mutex<Map<Row, Option<Row>>> = Mutex::new(empty());

pub fn note(shape: Row, arguments: &[Argument], call: &Call) {
    let new = || Row::new("extremes", |record| record.field(shape.0));
    if let Some(row) = *lock(&EXTREMES).entry(shape).or_insert_with(new) {
        for (index, argument) in arguments.iter().enumerate().take(extremes::ARGUMENTS) {
            let Argument::Bytes(bytes) = argument else { continue };
            for (word, value) in (2 * index..).zip(extremes::words(bytes).into_iter().flatten()) {
                row.word(word).fetch_max(value, Relaxed);
            }
        }
    }
    let before = shape.get(row::COUNT);
    if before.is_multiple_of(((before + 1).next_power_of_two() / 2 / SAMPLES_PER_DOUBLING).max(1)) {
        sample(shape, before, arguments, call);
    }
}

fn sample(shape: Row, before: u64, arguments: &[Argument], call: &Call) {
    let memories: Vec<_> = arguments.iter().map(capture::memory).collect();
    let is_plain =
        call.offsets() == [0; 3] && !query::overlap(&Vec::from_iter(memories.iter().flatten().copied()));
    let add = |record: Record, (argument, memory): (&Argument, &Option<_>)| match (argument, memory) {
        (_, Some(memory)) => capture::describe(*memory, record),
        (Argument::Bytes(bytes), _) => record.field("value").bytes(bytes),
        _ => record.field("unset"),
    };
    let record = Record::new("sample").field(shape.0).field(before).field(is_plain);
    shared::log(arguments.iter().zip(&memories).fold(record, add));
}
