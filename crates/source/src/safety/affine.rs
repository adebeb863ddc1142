//! Sums of multiples of unknowns. The first three unknowns are the global ids, and the rest are loops' counters and quotients.

use std::collections::BTreeMap;

pub const AXES: usize = 3;

/// The least and the greatest value of each unknown.
pub type Ranges = BTreeMap<usize, (i128, i128)>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Affine {
    pub constant: i128,
    /// No factor is zero.
    pub terms: BTreeMap<usize, i128>,
}

impl Affine {
    pub fn of(constant: i128) -> Self {
        Self { constant, ..Self::default() }
    }

    pub fn unknown(which: usize) -> Self {
        Self { constant: 0, terms: [(which, 1)].into() }
    }

    pub fn as_constant(&self) -> Option<i128> {
        if self.terms.is_empty() { Some(self.constant) } else { None }
    }

    /// Adds `factor` times `other`.
    pub fn plus(&self, factor: i128, other: &Self) -> Self {
        let mut terms = self.terms.clone();
        for (which, own) in &other.terms {
            *terms.entry(*which).or_default() += factor * own;
        }
        terms.retain(|_, factor| *factor != 0);
        Self { constant: self.constant + factor * other.constant, terms }
    }

    pub fn range(&self, ranges: &Ranges) -> (i128, i128) {
        self.terms.iter().fold((self.constant, self.constant), |(low, high), (which, factor)| {
            let (a, b) = ranges
                .get(which)
                .map_or((i64::MIN.into(), i64::MAX.into()), |(a, b)| (a * factor, b * factor));
            (low + a.min(b), high + a.max(b))
        })
    }

    /// Narrows `ranges` to where this is at most 0, as far as a box can. False where it never is.
    pub fn narrow(&self, ranges: &mut Ranges) -> bool {
        let least = self.range(ranges).0;
        if least > 0 {
            return false;
        }
        for (which, &factor) in &self.terms {
            let Some((low, high)) = ranges.get_mut(which) else { continue };
            let slack = -least / factor.abs();
            if factor > 0 {
                *high = (*high).min(*low + slack);
            } else {
                *low = (*low).max(*high - slack);
            }
        }
        true
    }
}
