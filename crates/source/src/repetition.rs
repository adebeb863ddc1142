//! Launches that a host repeats: which go together, what changes from pass to pass, and when they stop.

use serde::{Deserialize, Serialize};

use crate::kernel::{Argument, Launch};

/// A launch's part in a host's loop. By default it runs once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repetition {
    /// The loop that it is the first launch of.
    pub starts: Option<HostLoop>,
    /// What follows the number of the pass.
    pub changes: Vec<(Changing, Series)>,
}

impl Repetition {
    /// Whether the launch simply runs once.
    pub fn is_none(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a size changes, or the launch is left out of some passes.
    pub fn changes_sizes(&self) -> bool {
        self.changes.iter().any(|(what, _)| !matches!(what, Changing::Field { .. } | Changing::Runs))
    }
}

/// Launches that are repeated together. Memories are given by their places.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostLoop {
    /// How many launches a pass has.
    pub launches: usize,
    /// The passes, or the most that there may be.
    pub passes: u64,
    /// These become zeros before each pass.
    pub clears: Vec<usize>,
    /// These change places after each pass.
    pub swaps: Vec<[usize; 2]>,
    /// It is read after that.
    pub flag: Option<Flag>,
}

/// The first element of a memory, which ends a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flag {
    /// The memory.
    pub memory: usize,
    /// The element's size.
    pub bytes: usize,
    /// Whether zero ends the loop, or anything else does.
    pub stops_at_zero: bool,
}

/// A number of a launch that can change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Changing {
    /// 0 where the launch is left out.
    Runs,
    /// The global size along this axis.
    Global(usize),
    /// The local size along this axis.
    Local(usize),
    /// The bytes of this `__local` argument.
    LocalBytes(String),
    /// The bits of one number in an argument.
    Field {
        /// The parameter.
        name: String,
        /// Where the number lies in its value.
        bytes: std::ops::Range<usize>,
    },
}

/// A number for each pass, as stretches in which it changes by a fixed step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Series {
    /// Each has its first pass, its first number, and its step.
    stretches: Vec<[u64; 3]>,
    len: u64,
}

impl Series {
    /// Adds the next pass's number.
    pub fn push(&mut self, number: u64) {
        let goes_on = self.at(self.len) == number;
        match self.stretches.last_mut() {
            Some([start, first, step]) if self.len - *start == 1 => *step = number.wrapping_sub(*first),
            Some(_) if goes_on => {}
            _ => self.stretches.push([self.len, number, 0]),
        }
        self.len += 1;
    }

    /// The number of a pass.
    pub fn at(&self, pass: u64) -> u64 {
        let before = &self.stretches[..self.stretches.partition_point(|[start, ..]| *start <= pass)];
        before.last().map_or(0, |[start, first, step]| first.wrapping_add(step.wrapping_mul(pass - start)))
    }

    /// Whether all passes have this number.
    pub fn is_always(&self, number: u64) -> bool {
        self.stretches.iter().all(|[_, first, step]| (*first, *step) == (number, 0))
    }
}

impl FromIterator<u64> for Series {
    fn from_iter<I: IntoIterator<Item = u64>>(numbers: I) -> Self {
        let mut series = Self::default();
        numbers.into_iter().for_each(|number| series.push(number));
        series
    }
}

impl Launch {
    /// Whether it is part of this pass.
    pub fn runs_in(&self, pass: u64) -> bool {
        self.repetition.changes.iter().all(|(what, series)| *what != Changing::Runs || series.at(pass) != 0)
    }

    /// Gives it the sizes and values that `changes` have in this pass.
    pub fn set_pass(&mut self, changes: &[(Changing, Series)], pass: u64) {
        for (what, series) in changes {
            let number = series.at(pass);
            match what {
                Changing::Runs => {}
                Changing::Global(axis) => self.global[*axis] = number,
                Changing::Local(axis) => self.local.iter_mut().for_each(|local| local[*axis] = number),
                Changing::LocalBytes(name) => {
                    _ = self.args.insert(name.clone(), Argument::Local { bytes: number })
                }
                Changing::Field { name, bytes } => {
                    if let Some(Argument::Bytes(value)) = self.args.get_mut(name) {
                        value[bytes.clone()].copy_from_slice(&number.to_le_bytes()[..bytes.len()]);
                    }
                }
            }
        }
    }
}

/// The launches in order, as each loop and each launch outside one.
pub fn loops(launches: &[Launch]) -> Vec<std::ops::Range<usize>> {
    let (mut all, mut start) = (Vec::new(), 0);
    while let Some(first) = launches.get(start) {
        let end =
            launches.len().min(start + first.repetition.starts.as_ref().map_or(1, |it| it.launches.max(1)));
        all.push(start..end);
        start = end;
    }
    all
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(clpace_testing::seeded())]
        #[test]
        fn a_series_gives_back_each_number(numbers in prop::collection::vec(prop_oneof![0..4u64, any::<u64>()], 0..40)) {
            let series = Series::from_iter(numbers.iter().copied());
            prop_assert_eq!(Vec::from_iter((0..numbers.len() as u64).map(|pass| series.at(pass))), numbers);
        }
    }

    #[test]
    fn a_count_takes_one_stretch() {
        assert_eq!(Series::from_iter((0..1000).rev()).stretches.len(), 1);
    }
}
