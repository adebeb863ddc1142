//! The files in the folder that clpace and the hook share. Every process of the program uses the same ones.
//!
//! The counters and the timeline are mapped into memory, so they outlive a crash. Everything else is a
//! record: one line of fields between tabs, whose first says what it is.

use std::fmt::{Display, Write};
use std::str::FromStr;

/// Names the folder.
pub const VARIABLE: &str = "CLPACE_HOOK";
/// Records from clpace, and records from the hook.
pub const ORDERS: &str = "orders";
pub const LOG: &str = "log";
/// 64-bit words: rows, of which the first is the header; and then spans.
pub const COUNTERS: &str = "counters";

pub const ROWS: usize = 1 << 16;
pub const ROW_WORDS: usize = 128;
pub const SPANS: usize = 100_000;
/// Its row, its queue, its start and its duration.
pub const SPAN_WORDS: usize = 4;
pub const WORDS: usize = ROWS * ROW_WORDS + SPANS * SPAN_WORDS;

pub mod header {
    /// The last row, span and other number that were given out.
    pub const ROWS: usize = 0;
    pub const SPANS: usize = 1;
    pub const NUMBERS: usize = 2;
    /// The latest end of a timed command, in nanoseconds since 1970.
    pub const END: usize = 3;
    pub const CAPTURED_BYTES: usize = 4;
    pub const CAPTURES: usize = 5;
    pub const KERNEL_NS: usize = 6;
    /// Launches of the kernel that is to be captured.
    pub const SIGHTINGS: usize = 7;
    /// Commands for which no row was left.
    pub const UNLISTED: usize = 8;
}

/// A row counts one kind of command: a kernel at one shape, one kind of transfer, or builds.
pub mod row {
    pub const COUNT: usize = 0;
    pub const CHANGED: usize = 1;
    pub const BYTES: usize = 2;
    pub const TIMED: usize = 3;
    /// A timed command has the weight of those that it stands for.
    pub const WEIGHT: usize = 4;
    pub const WEIGHTED_NS: usize = 5;
    /// The rest of the row is a uniform sample of the times.
    pub const SAMPLES: usize = 8;
}

/// A launch's sizes. Unused axes have 1, and a local size that is left to the driver has zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sizes {
    pub axes: usize,
    pub global: [usize; 3],
    pub local: [usize; 3],
}

/// A line that is being written.
pub struct Record(String);

impl Record {
    pub fn new(kind: &str) -> Self {
        Self(kind.into())
    }

    #[must_use]
    pub fn field(mut self, value: impl Display) -> Self {
        let _ = write!(self.0, "\t{value}");
        self
    }

    /// In hexadecimal, so that any text keeps to its field.
    #[must_use]
    pub fn bytes(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.push('\t');
        let digits = bytes.as_ref().iter().flat_map(|byte| [byte >> 4, byte & 15]);
        self.0.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)));
        self
    }

    #[must_use]
    pub fn triple(self, numbers: [usize; 3]) -> Self {
        numbers.into_iter().fold(self, Self::field)
    }

    #[must_use]
    pub fn sizes(self, sizes: &Sizes) -> Self {
        self.field(sizes.axes).triple(sizes.global).triple(sizes.local)
    }

    pub fn line(self) -> String {
        self.0 + "\n"
    }
}

/// The fields of a line that are still to be read.
pub struct Fields<'a>(std::str::Split<'a, char>);

/// Each whole line's kind and fields.
pub fn records(text: &str) -> impl Iterator<Item = (&str, Fields<'_>)> {
    text.split_inclusive('\n').filter_map(|line| {
        let mut fields = line.strip_suffix('\n')?.split('\t');
        Some((fields.next()?, Fields(fields)))
    })
}

impl Fields<'_> {
    pub fn field<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    pub fn bytes(&mut self) -> Option<Vec<u8>> {
        let text = self.0.next()?;
        (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok()).collect()
    }

    pub fn text(&mut self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    pub fn triple(&mut self) -> Option<[usize; 3]> {
        Some([self.field()?, self.field()?, self.field()?])
    }

    pub fn sizes(&mut self) -> Option<Sizes> {
        Some(Sizes {
            axes: self.field().filter(|axes| *axes <= 3)?,
            global: self.triple()?,
            local: self.triple()?,
        })
    }
}

/// The file with one argument's contents before a captured launch.
pub fn contents_name(capture: u64, argument: usize) -> String {
    format!("{capture}-{argument}.bin")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_survive_and_a_torn_line_is_dropped() {
        let (all, sizes) = (Vec::from_iter(0..=255), Sizes { axes: 2, global: [7, 9, 1], local: [0; 3] });
        let text = Record::new("kind").bytes(&all).bytes("").sizes(&sizes).line() + "torn\t1";
        let mut found: Vec<_> = records(&text).collect();
        let [("kind", fields)] = &mut found[..] else { unreachable!() };
        assert_eq!(
            (fields.bytes(), fields.text(), fields.sizes()),
            (Some(all), Some(String::new()), Some(sizes))
        );
    }
}
