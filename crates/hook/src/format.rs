//! The files in the hook's own folder, which it shares with clpace. Every process of the program uses the same ones.
//!
//! The counters and the timeline are mapped into memory, so they outlive a crash. Everything else is a
//! record: one line of fields between tabs, whose first says what it is.

use std::fmt::{Display, Write};
use std::str::FromStr;

/// Records from clpace, which say what the hook is to do.
pub const SETTINGS: &str = "settings";
/// Records from the hook.
pub const LOG: &str = "log";
/// 64-bit words: rows, of which the first is the header; and then spans.
pub const COUNTERS: &str = "counters";

/// Rows in the counters.
pub const ROWS: usize = 1 << 16;
/// Words in a row.
pub const ROW_WORDS: usize = 128;
/// Timed commands that the timeline holds.
pub const SPANS: usize = 100_000;
/// Its row, its queue, its start and its duration.
pub const SPAN_WORDS: usize = 4;
/// Words in the counters.
pub const WORDS: usize = ROWS * ROW_WORDS + SPANS * SPAN_WORDS;

/// The words of the first row.
pub mod header {
    /// The last row that was given out.
    pub const ROWS: usize = 0;
    /// How many spans were offered to the timeline.
    pub const SPANS: usize = 1;
    /// The last number that a program, a queue or a capture got.
    pub const NUMBERS: usize = 2;
    /// The latest end of a timed command, in nanoseconds since 1970.
    pub const END: usize = 3;
    /// The size of all captured buffers.
    pub const CAPTURED_BYTES: usize = 4;
    /// Launches that were chosen for capture.
    pub const CAPTURES: usize = 5;
    /// The estimated time of all kernels.
    pub const KERNEL_NS: usize = 6;
    /// Launches of the kernel that is to be captured.
    pub const NAMED_LAUNCHES: usize = 7;
    /// Commands for which no row was left.
    pub const UNLISTED: usize = 8;
    /// The complement of when the first queue was made, in nanoseconds since 1970.
    pub const FIRST_QUEUE: usize = 9;
    /// Builds that a kept one served for.
    pub const SERVED_BUILDS: usize = 10;
    /// Bytes that went through pinned memory.
    pub const STAGED_BYTES: usize = 11;
}

/// A row counts one kind of command: a kernel at one shape, one kind of transfer, or builds.
pub mod row {
    /// Commands that the driver took.
    pub const COUNT: usize = 0;
    /// Launches that went as a winner has them.
    pub const CHANGED: usize = 1;
    /// Bytes that the transfers moved.
    pub const BYTES: usize = 2;
    /// Commands that were timed.
    pub const TIMED: usize = 3;
    /// A timed command has the weight of those that it stands for.
    pub const WEIGHT: usize = 4;
    /// The sum of each time by its weight.
    pub const WEIGHTED_NS: usize = 5;
    /// The time that the program's thread spent in these calls.
    pub const CALL_NS: usize = 6;
    /// How long the first launch was held up once it could have started.
    pub const FIRST_DELAY_NS: usize = 7;
    /// Launches that had a winner, but an integer argument that it does not hold for.
    pub const OTHER_SCALAR: usize = 8;
    /// Those whose arguments shared memory.
    pub const OVERLAPPING: usize = 9;
    /// Those with a global offset.
    pub const OFFSET: usize = 10;
    /// Those whose winner the driver has refused.
    pub const REFUSED: usize = 11;
    /// Those that would have had to wait for another thread.
    pub const CONTENDED: usize = 12;
    /// The rest of the row is a uniform sample of the times.
    pub const SAMPLES: usize = 16;
}

/// A row with the least and the greatest value that each argument had, read as a signed integer.
pub mod extremes {
    /// The arguments that a row has room for, with two words each.
    pub const ARGUMENTS: usize = super::ROW_WORDS / 2;

    /// The words for one value. The greatest of each is kept.
    pub fn words(bytes: &[u8]) -> Option<[u64; 2]> {
        let ordered = (super::integer(bytes, true)? - i128::from(i64::MIN)) as u64;
        Some([!ordered, ordered])
    }

    /// The least and the greatest value, if any was seen.
    pub fn range([least, greatest]: [u64; 2]) -> Option<(i128, i128)> {
        let [least, greatest] = [!least, greatest].map(|it| i128::from(it) + i128::from(i64::MIN));
        if least <= greatest { Some((least, greatest)) } else { None }
    }
}

/// An argument of up to eight bytes as an integer.
pub fn integer(bytes: &[u8], is_signed: bool) -> Option<i128> {
    let is_negative = is_signed && *bytes.last()? >= 0x80;
    let mut wide = [if is_negative { 0xFF } else { 0 }; 16];
    wide[..8].get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(i128::from_le_bytes(wide))
}

/// A launch's sizes. Unused axes have 1, and a local size that is left to the driver has zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sizes {
    /// How many axes are used.
    pub axes: usize,
    /// Work-items along each axis.
    pub global: [usize; 3],
    /// A work-group's size along each axis.
    pub local: [usize; 3],
}

/// A line that is being written.
pub struct Record(String);

impl Record {
    /// A line that starts with `kind`.
    pub fn new(kind: &str) -> Self {
        Self(kind.into())
    }

    /// Adds a value whose text has no tab or line break.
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

    /// Adds a number for each axis.
    #[must_use]
    pub fn triple(self, numbers: [usize; 3]) -> Self {
        numbers.into_iter().fold(self, Self::field)
    }

    /// Adds a count, and then each item.
    #[must_use]
    pub fn list<T>(
        self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        add: impl Fn(Self, T) -> Self,
    ) -> Self {
        let items = items.into_iter();
        let counted = self.field(items.len());
        items.fold(counted, add)
    }

    /// Adds a launch's sizes.
    #[must_use]
    pub fn sizes(self, sizes: &Sizes) -> Self {
        self.field(sizes.axes).triple(sizes.global).triple(sizes.local)
    }

    /// The finished line, with its line break.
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
    /// Reads what [`Record::field`] wrote.
    pub fn field<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    /// Reads what [`Record::bytes`] wrote.
    pub fn bytes(&mut self) -> Option<Vec<u8>> {
        let text = self.0.next()?;
        (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok()).collect()
    }

    /// Reads bytes as UTF-8.
    pub fn text(&mut self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// Reads what [`Record::triple`] wrote.
    pub fn triple(&mut self) -> Option<[usize; 3]> {
        Some([self.field()?, self.field()?, self.field()?])
    }

    /// Reads what [`Record::list`] wrote.
    pub fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.field::<usize>()?).map(|_| read(self)).collect()
    }

    /// Reads what [`Record::sizes`] wrote.
    pub fn sizes(&mut self) -> Option<Sizes> {
        let axes = self.field()?;
        if axes > 3 {
            return None;
        }
        Some(Sizes { axes, global: self.triple()?, local: self.triple()? })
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
    fn the_greatest_words_give_the_extremes() {
        let seen = [5i32, -70_000, 3].map(|it| extremes::words(&it.to_le_bytes()).unwrap());
        let kept = [0, 1].map(|word| seen.iter().map(|it| it[word]).max().unwrap());
        assert_eq!((extremes::range(kept), extremes::range([0, 0])), (Some((-70_000, 5)), None));
        assert_eq!((integer(&[0xFF; 2], false), integer(&[0; 16], true)), (Some(65_535), None));
    }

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
