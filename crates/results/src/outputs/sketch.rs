//! A few kilobytes that tell a changed run of numbers from one that is only rounded differently.
//!
//! Each number is put on a logarithmic scale, where a relative tolerance is the same distance everywhere.
//! It is then added to one of 256 sums, with a pseudo-random sign. Rounding errors mostly cancel, and move
//! all the sums alike. A wrong number moves its own sum by its whole error, so it stands out among millions.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::numbers::Tolerance;
use crate::stats::{median, sorted};

const SUMS: usize = 256;
/// Rows of `SUMS` numbers that one thread takes at least.
const ROWS_PER_TASK: usize = 256;
/// Numbers that are enough to tell the typical size.
const SIZE_SAMPLE: usize = 4096;
/// A relative change of `r` moves a number by between `r` and `2 r` times this on the scale.
const SCALE: f64 = (1u64 << 52) as f64;
/// Errors within the tolerance move a sum by less than this many deviations, plus `LONE_ERRORS`
/// tolerances. By Bernstein's inequality, they pass that in under one sum of a thousand million.
const DEVIATIONS: f64 = 7.0;
const LONE_ERRORS: f64 = 14.0;
/// Where so few sums have moved, large errors are too rare for three to have met in one.
const FEW_SUMS: usize = 4;
const LONE_ERRORS_IN_FEW: f64 = 2.0;
/// The median size of a normal variable, in standard deviations.
const MEDIAN_DEVIATION: f64 = 0.6745;
/// Stands for NaN, which has no place on the scale. It lies far from common numbers.
const NOT_A_NUMBER: i64 = 0x7A5B_3C1D_9E2F_4871;

/// What two sketches say about the numbers behind them, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Close,
    /// Rounding can explain the difference, and so can a small error.
    Unclear,
    /// Some number differs by more than the tolerance.
    Apart,
}

/// Sums of many numbers, in which rounding errors cancel and a wrong number does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sketch {
    /// Of a sample of the numbers' sizes: the mean, and the upper quartile of those that are not zero.
    mean: f64,
    typical: f64,
    /// On a scale that turns linear below the typical size, so that it forgives cancellation.
    coarse: Sums,
    /// On a scale that stays logarithmic down to the smallest numbers.
    fine: Sums,
}

impl Sketch {
    /// Sizes below `least` count as zero. A number that looks unwritten counts with its value, since among
    /// millions some equal the blank pattern by chance; it only has no say in the typical size.
    pub fn of(
        count: usize,
        least: f64,
        number: impl Fn(usize) -> f64 + Sync,
        is_written: impl Fn(&usize) -> bool,
    ) -> Self {
        // An odd step does not fall in line with the rows of a matrix.
        let sample = (0..count).step_by((count / SIZE_SAMPLE) | 1).filter(is_written).map(&number);
        let sizes = sorted(&sample.filter(|it| it.is_finite()).map(f64::abs).collect::<Vec<_>>());
        let mean = sizes.iter().map(|size| size / sizes.len() as f64).sum::<f64>().min(f64::MAX);
        let sizes = &sizes[sizes.partition_point(|&size| size == 0.0)..];
        let typical = sizes.get(sizes.len() * 3 / 4).map_or(least, |size| size.max(least));
        let floor = floor_of(typical);
        let add_row = |mut sums: Vec<[i64; 2]>, row: usize| {
            // Each row starts at another sum, so that no column of a matrix falls into just one.
            let turn = xxh3_64_with_seed(&(row as u64).to_le_bytes(), 1) as usize % SUMS;
            let mut signs = 0;
            for index in row * SUMS..count.min((row + 1) * SUMS) {
                signs = if index % 64 == 0 {
                    xxh3_64_with_seed(&(index as u64).to_le_bytes(), 2)
                } else {
                    signs >> 1
                };
                let (number, sign) = (number(index), if signs & 1 == 0 { 1 } else { -1 });
                let [coarse, fine] = &mut sums[(index + turn) % SUMS];
                *coarse = coarse.wrapping_add(sign * place(number, floor));
                *fine = fine.wrapping_add(sign * place(number, least));
            }
            sums
        };
        let empty = || vec![[0i64; 2]; SUMS];
        let join = |a: Vec<[i64; 2]>, b: Vec<[i64; 2]>| {
            a.iter().zip(b).map(|(a, b)| [a[0].wrapping_add(b[0]), a[1].wrapping_add(b[1])]).collect()
        };
        let rows = (0..count.div_ceil(SUMS)).into_par_iter().with_min_len(ROWS_PER_TASK);
        let mut sums = rows.fold(empty, add_row).reduce(empty, join);
        if count < SUMS {
            // Only the sums that were used are kept.
            sums.rotate_left(xxh3_64_with_seed(&[0; 8], 1) as usize % SUMS);
            sums.truncate(count);
        }
        let [coarse, fine] = [0, 1].map(|scale| Sums(sums.iter().map(|sum| sum[scale]).collect()));
        Self { mean, typical, coarse, fine }
    }

    /// Both are of `count` numbers.
    pub(super) fn likeness(&self, new: &Self, count: usize, tolerance: Tolerance) -> Likeness {
        let floor = floor_of(self.typical);
        // The floor is within a factor of two of the typical size, and the scale's slope varies as much.
        let allowed = 3.0 * tolerance.relative + 2.0 * tolerance.absolute / floor;
        if (new.mean - self.mean).abs() > allowed * (self.mean + floor) {
            return Likeness::Apart;
        }
        let is_whole = |it: &Self| [&it.coarse, &it.fine].iter().all(|sums| sums.0.len() == count.min(SUMS));
        if floor != floor_of(new.typical) || !is_whole(self) || !is_whole(new) {
            return Likeness::Unclear;
        }
        let (coarse, fine) = (self.coarse.distances(&new.coarse), self.fine.distances(&new.fine));
        let terms = count.div_ceil(SUMS) as f64;
        let is_beyond = |distances: &[f64]| {
            let deviation = (median(distances) / MEDIAN_DEVIATION).min(allowed * terms.sqrt());
            let moved = distances.iter().filter(|&&distance| distance > allowed / 2.0).count();
            let lone_errors = if moved <= FEW_SUMS { LONE_ERRORS_IN_FEW } else { LONE_ERRORS };
            let most = (DEVIATIONS * deviation + lone_errors * allowed).min(allowed * terms);
            distances.iter().any(|&distance| distance > most)
        };
        // Cancellation leaves errors as large as the rounding of ordinary numbers. Where nothing has moved
        // that far, it cannot explain a small number that has changed.
        let may_cancel = tolerance.absolute > 0.0 || coarse.iter().any(|&it| it > tolerance.rounding / 64.0);
        if is_beyond(&coarse) || !may_cancel && is_beyond(&fine) {
            Likeness::Apart
        } else if fine.iter().all(|&distance| distance <= tolerance.relative) {
            Likeness::Close
        } else {
            Likeness::Unclear
        }
    }
}

/// A power of two near `typical`. The steps lie away from round numbers, so rounding seldom crosses one.
fn floor_of(typical: f64) -> f64 {
    f64::from_bits((typical * 1.37).min(f64::MAX / 4.0).to_bits() & f64::INFINITY.to_bits())
}

/// A float's bits grow with its logarithm. Unlike a library's logarithm, they are the same on every machine.
fn place(number: f64, floor: f64) -> i64 {
    if number.is_nan() {
        return NOT_A_NUMBER;
    }
    let size = ((number.abs() + floor).to_bits() - floor.to_bits()) as i64;
    if number < 0.0 { -size } else { size }
}

/// They wrap around. JSON holds them as hexadecimal text, since many of its readers round large integers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
struct Sums(Vec<i64>);

impl Sums {
    /// As relative changes.
    fn distances(&self, other: &Self) -> Vec<f64> {
        self.0.iter().zip(&other.0).map(|(a, b)| a.wrapping_sub(*b).unsigned_abs() as f64 / SCALE).collect()
    }
}

impl From<Sums> for String {
    fn from(sums: Sums) -> Self {
        sums.0.iter().map(|sum| format!("{sum:x}")).collect::<Vec<_>>().join(" ")
    }
}

impl TryFrom<String> for Sums {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let sums = text.split_whitespace().map(|sum| Ok(u64::from_str_radix(sum, 16)? as i64));
        sums.collect::<Result<_, _>>().map(Self)
    }
}
