//! What is kept of one output's numbers of one type.

use serde::{Deserialize, Serialize};

use super::sketch::{Likeness, Sketch};

/// Totals this many roundings of their terms apart are the same sum in another order.
const ROUNDINGS_IN_A_TOTAL: f64 = 32.0;

/// How far two numbers may differ and still count as equal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tolerance {
    /// As a share of the number.
    pub relative: f64,
    /// Whatever the number's size.
    pub absolute: f64,
    /// The relative error of one rounding.
    pub rounding: f64,
}

/// A compact record of an output's numbers of one type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Numbers {
    /// Their type.
    pub type_name: String,
    /// They are floating-point numbers.
    pub is_float: bool,
    /// How many there are.
    pub count: usize,
    /// Changes with any bit of any number.
    pub digest: String,
    /// What the unwritten numbers hold, if there are any.
    pub blank: Option<u32>,
    /// What the job allows them.
    pub tolerance: Tolerance,
    /// `None` for integers that must be exact.
    pub sketch: Option<Sketch>,
    /// One for each field.
    pub totals: Vec<Total>,
}

/// Of the numbers that are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Total {
    /// Of the finite numbers, and of their sizes.
    pub sum: f64,
    /// The sum of the finite numbers' absolute values.
    pub size: f64,
    /// What must be exact: the wrapping sum of integers, in halves, or 1 where a float is not finite.
    pub exact: [u32; 2],
}

impl Numbers {
    /// Number by number. Both have the same type and count.
    pub(super) fn likeness(&self, new: &Self) -> Likeness {
        if self.digest == new.digest {
            return Likeness::Close;
        }
        // The pattern follows a buffer's place among the arguments, and is part of the sums.
        let blanks_differ = self.blank.zip(new.blank).is_some_and(|(old, new)| old != new);
        match (&self.sketch, &new.sketch) {
            (Some(_), Some(_)) if blanks_differ => Likeness::Unclear,
            (Some(old), Some(new)) => old.likeness(new, self.count, self.tolerance),
            (Some(_), None) => Likeness::Unclear,
            (None, _) => Likeness::Apart,
        }
    }

    /// By the totals alone, which no order or grouping changes. Both have the same type.
    pub(super) fn likeness_of_totals(&self, new: &Self) -> Likeness {
        if self.totals.len() != new.totals.len() {
            return Likeness::Unclear;
        }
        let Tolerance { relative, absolute, rounding } = self.tolerance;
        let likeness = |(old, new): (&Total, &Total)| {
            let distance = (new.sum - old.sum).abs();
            if self.sketch.is_none() || self.is_float && old.exact != new.exact {
                return if old.exact == new.exact { Likeness::Close } else { Likeness::Apart };
            }
            if distance > absolute + relative * old.size {
                Likeness::Apart
            } else if distance <= absolute + ROUNDINGS_IN_A_TOTAL * rounding * old.size {
                Likeness::Close
            } else {
                Likeness::Unclear
            }
        };
        self.totals.iter().zip(&new.totals).map(likeness).max().unwrap_or(Likeness::Close)
    }
}

impl Tolerance {
    /// Whether only the same number passes.
    pub fn is_zero(self) -> bool {
        self.relative == 0.0 && self.absolute == 0.0
    }
}
