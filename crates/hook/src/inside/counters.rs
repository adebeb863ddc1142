//! The counters that all of the program's processes add to.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::shared;
use crate::format::{ROW_WORDS, ROWS, Record, SPAN_WORDS, header};

fn word(index: usize) -> &'static AtomicU64 {
    static NOWHERE: AtomicU64 = AtomicU64::new(0);
    shared::get().and_then(|folder| folder.words.get(index)).unwrap_or(&NOWHERE)
}

/// The header is row 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Row(pub usize);

pub const HEADER: Row = Row(0);

impl Row {
    /// `describe` adds to the record that says what the row counts.
    pub fn new(kind: &str, describe: impl FnOnce(Record) -> Record) -> Option<Self> {
        let number = HEADER.add(header::ROWS, 1) as usize + 1;
        if number >= ROWS {
            return None;
        }
        shared::log(describe(Record::new(kind).field(number)));
        Some(Self(number))
    }

    pub fn word(self, index: usize) -> &'static AtomicU64 {
        word(self.0 * ROW_WORDS + index)
    }

    pub fn get(self, index: usize) -> u64 {
        self.word(index).load(Relaxed)
    }

    /// Gives the value before.
    pub fn add(self, index: usize, amount: u64) -> u64 {
        self.word(index).fetch_add(amount, Relaxed)
    }
}

/// Unique among the program's processes.
pub fn new_number() -> u64 {
    HEADER.add(header::NUMBERS, 1) + 1
}

/// Those that do not fit in the timeline are only counted.
pub fn add_span(span: [u64; SPAN_WORDS]) {
    let first = ROWS * ROW_WORDS + HEADER.add(header::SPANS, 1) as usize * SPAN_WORDS;
    for (index, value) in (first..).zip(span) {
        word(index).store(value, Relaxed);
    }
    HEADER.word(header::END).fetch_max(span[2].saturating_add(span[3]), Relaxed);
}
