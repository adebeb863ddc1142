//! Whether two work-items may meet at an address that one of them stores to.

use std::collections::BTreeSet;

use super::affine::{AXES, Affine, Ranges};
use super::doubt::{Doubt, Proof};

/// Tried for one pair of accesses. An ordinary index takes a handful.
const MOST_STEPS: u32 = 20_000;
const MOST_PAIRS: usize = 40_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    /// The kernel's parameter.
    pub memory: String,
    pub stores: bool,
    /// The type that `offset` counts.
    pub view: String,
    pub offset: Option<Affine>,
    pub ranges: Ranges,
}

pub fn check(accesses: &BTreeSet<Access>) -> Proof<()> {
    let pairs = accesses.iter().filter(|it| it.stores).flat_map(|store| {
        accesses.iter().filter(|it| it.memory == store.memory).map(move |other| (store, other))
    });
    if let Some(Access { memory, .. }) = accesses.iter().find(|it| it.stores && it.offset.is_none()) {
        return Err(Doubt::Scatter(memory.clone()));
    }
    for (nth, (store, other)) in pairs.enumerate() {
        let may_conflict = match (&store.offset, &other.offset) {
            (Some(a), Some(b)) if store.view == other.view && nth < MOST_PAIRS => {
                may_meet((a, &store.ranges), (b, &other.ranges))
            }
            _ => true,
        };
        if may_conflict {
            let memory = store.memory.clone();
            return Err(if other.stores {
                Doubt::ConflictingStores(memory)
            } else {
                Doubt::ReadsOthersStores(memory)
            });
        }
    }
    Ok(())
}

/// A factor, and the range of what it multiplies.
type Term = (i128, (i128, i128));

/// Two work-items differ along some axis, in one direction or the other.
pub(super) fn may_meet((a, a_ranges): (&Affine, &Ranges), (b, b_ranges): (&Affine, &Ranges)) -> bool {
    let factor = |of: &Affine, which| of.terms.get(&which).copied().unwrap_or(0);
    let is_shared = |which| which < AXES && factor(a, which) == factor(b, which);
    let apart = |axis| (a_ranges[&axis].0 - b_ranges[&axis].1, a_ranges[&axis].1 - b_ranges[&axis].0);
    let differing = |axis: usize, (low, high): (i128, i128)| {
        let shared = (0..AXES)
            .filter(|&it| is_shared(it))
            .map(|it| (factor(a, it), if it == axis { (low, high) } else { apart(it) }));
        let own = |of: &Affine, ranges: &Ranges, sign: i128| -> Vec<Term> {
            of.terms
                .iter()
                .filter(|(which, _)| !is_shared(**which))
                .map(|(which, factor)| (sign * factor, ranges[which]))
                .collect()
        };
        low <= high
            && may_sum_to(
                shared.chain(own(a, a_ranges, 1)).chain(own(b, b_ranges, -1)).collect(),
                b.constant - a.constant,
            )
    };
    (0..AXES).any(|axis| {
        let (low, high) = apart(axis);
        differing(axis, (low.max(1), high)) || differing(axis, (low, high.min(-1)))
    })
}

fn may_sum_to(terms: Vec<Term>, total: i128) -> bool {
    let positive = |(factor, (low, high)): Term| {
        if factor < 0 { (-factor, (-high, -low)) } else { (factor, (low, high)) }
    };
    let mut terms: Vec<Term> = terms.into_iter().filter(|it| it.0 != 0).map(positive).collect();
    terms.sort_unstable_by(|a, b| b.cmp(a));
    terms.dedup_by(|next, kept| {
        if next.0 == kept.0 {
            kept.1 = (kept.1.0 + next.1.0, kept.1.1 + next.1.1);
        }
        next.0 == kept.0
    });
    search(&terms, total, &mut 0)
}

/// The largest factor first, since the rest then leave it few values.
fn search(terms: &[Term], total: i128, steps: &mut u32) -> bool {
    let Some((&(factor, (low, high)), rest)) = terms.split_first() else { return total == 0 };
    let common = terms.iter().fold(0, |common, it| gcd(common, it.0));
    let (least, most) = rest
        .iter()
        .fold((0, 0), |(least, most), (factor, (low, high))| (least + factor * low, most + factor * high));
    let mut values =
        low.max(-(most - total).div_euclid(factor))..=high.min((total - least).div_euclid(factor));
    total % common == 0
        && values.any(|value| {
            *steps += 1;
            *steps > MOST_STEPS || search(rest, total - factor * value, steps)
        })
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
