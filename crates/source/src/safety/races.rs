//! Whether two work-items may meet at an address that one of them stores to.

use std::collections::BTreeSet;

use super::doubt::{Doubt, Proof};
use super::facts::{Conditions, Unknown};
use super::launch::IDS;
use super::meeting::Meeting;
use super::sum::Sum;
use super::types::View;

const MOST_PAIRS: usize = 40_000;
/// Of the systems of inequalities for one kernel. An ordinary pair of accesses takes a handful, or none.
const MOST_SYSTEMS: usize = 4_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Access {
    /// The kernel's parameter.
    pub memory: String,
    pub stores: bool,
    /// In the units of `offset`.
    pub width: i128,
    pub view: View,
    pub offset: Option<Sum>,
    pub conditions: Conditions,
}

pub fn check(accesses: &BTreeSet<Access>, unknowns: &[Unknown]) -> Proof<()> {
    if let Some(Access { memory, .. }) = accesses.iter().find(|it| it.stores && it.offset.is_none()) {
        return Err(Doubt::Scatter(memory.clone()));
    }
    // Two stores are a pair only once.
    let pairs = accesses.iter().filter(|it| it.stores).flat_map(|store| {
        let others = accesses.range(..=store).filter(|it| it.memory == store.memory);
        others.rev().map(move |other| (store, other))
    });
    let mut systems_left = MOST_SYSTEMS;
    for (nth, (store, other)) in pairs.enumerate() {
        let is_apart = nth < MOST_PAIRS
            && meeting(store, other, unknowns).is_some_and(|it| it.is_ruled_out(&mut systems_left));
        if !is_apart {
            let memory = store.memory.clone();
            return Err(if nth >= MOST_PAIRS || systems_left == 0 {
                Doubt::TooManyAccesses(memory)
            } else if other.stores {
                Doubt::ConflictingStores(memory)
            } else {
                Doubt::ReadsOthersStores(memory)
            });
        }
    }
    Ok(())
}

/// One work-item makes `first`, and another makes `second`. `None` if their places cannot be compared.
fn meeting<'a>(first: &Access, second: &Access, unknowns: &'a [Unknown]) -> Option<Meeting<'a>> {
    if !first.view.counts_like(&second.view) {
        return None;
    }
    let (own_offset, other_offset) = (first.offset.as_ref()?, second.offset.as_ref()?);
    let mut system = first.conditions.system((0..IDS).chain(own_offset.unknowns()), unknowns);
    let others = second.conditions.system((0..IDS).chain(other_offset.unknowns()), unknowns);
    let rename = |which: usize| if unknowns[which].is_shared { which } else { which + unknowns.len() };
    system.facts.extend(others.facts.iter().map(|it| it.renamed(rename)));
    for (which, (low, high)) in others.ranges {
        let range = system.ranges.entry(rename(which)).or_insert((low, high));
        *range = (range.0.max(low), range.1.min(high));
    }
    let distance = own_offset.minus(&other_offset.renamed(rename));
    Some(Meeting { unknowns, system, distance, overlap: (1 - first.width, second.width - 1) })
}
