//! The unknowns, and what is known of them. A fact is a sum that is at most 0.

use std::collections::{BTreeMap, BTreeSet};

use super::inequalities::{self, Row};
use super::sum::{ENDLESS, Product, Range, Sum, range_of_term};

/// Further facts are let go, which can only make a proof fail.
const MOST_FACTS: usize = 48;

/// An id, a size, an argument, a loop's counter, or a number such as a quotient that no sum can give.
pub struct Unknown {
    pub range: Range,
    /// It is the same for all work-items of a launch.
    pub is_shared: bool,
    /// They hold wherever it has a meaning.
    pub facts: Vec<Sum>,
}

/// What the conditions on the way to some place add to the unknowns' own ranges and facts.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Conditions {
    ranges: BTreeMap<usize, Range>,
    facts: BTreeSet<Sum>,
}

impl Conditions {
    fn range_of(&self, which: usize, unknowns: &[Unknown]) -> Range {
        self.ranges.get(&which).copied().unwrap_or(unknowns[which].range)
    }

    pub fn range(&self, sum: &Sum, unknowns: &[Unknown]) -> Range {
        sum.range(|which| self.range_of(which, unknowns))
    }

    /// False if it cannot hold.
    pub fn assume(&mut self, fact: Sum, unknowns: &[Unknown]) -> bool {
        let (least, most) = self.range(&fact, unknowns);
        if least > 0 || most <= 0 {
            return least <= 0;
        }
        for (product, &factor) in &fact.terms {
            if let [which] = product[..]
                && least > -ENDLESS
            {
                let (low, high) = self.range_of(which, unknowns);
                let slack = -least / factor.abs();
                let narrowed =
                    if factor > 0 { (low, high.min(low + slack)) } else { (low.max(high - slack), high) };
                self.ranges.insert(which, narrowed);
            }
        }
        if fact.unknowns().count() > 1 && self.facts.len() < MOST_FACTS {
            self.facts.insert(fact);
        }
        true
    }

    /// Keeps what holds on both paths.
    pub fn merge(&mut self, other: &Self) {
        self.facts.retain(|it| other.facts.contains(it));
        self.ranges.retain(|which, own| {
            let Some(&(low, high)) = other.ranges.get(which) else { return false };
            *own = (own.0.min(low), own.1.max(high));
            true
        });
    }

    pub fn prove(&self, fact: &Sum, unknowns: &[Unknown]) -> bool {
        let (least, most) = self.range(fact, unknowns);
        if least > 0 || most <= 0 {
            return most <= 0;
        }
        self.system(fact.unknowns(), unknowns).with([Sum::of(1).minus(fact)]).is_impossible()
    }

    /// All that is known here of the unknowns `about`, of those that the facts name, and of the shared ones.
    pub fn system(&self, about: impl Iterator<Item = usize>, unknowns: &[Unknown]) -> System {
        let mut system = System { ranges: BTreeMap::new(), facts: self.facts.iter().cloned().collect() };
        let mut pending: Vec<usize> = about.chain(self.facts.iter().flat_map(Sum::unknowns)).collect();
        pending.extend(self.ranges.keys().filter(|it| unknowns[**it].is_shared));
        while let Some(which) = pending.pop() {
            if system.ranges.insert(which, self.range_of(which, unknowns)).is_none() {
                pending.extend(unknowns[which].facts.iter().flat_map(Sum::unknowns));
                system.facts.extend(unknowns[which].facts.iter().cloned());
            }
        }
        system
    }
}

/// Facts, with the range of every unknown that they name.
#[derive(Clone, Debug)]
pub struct System {
    pub ranges: BTreeMap<usize, Range>,
    pub facts: Vec<Sum>,
}

impl System {
    pub fn with(&self, facts: impl IntoIterator<Item = Sum>) -> Self {
        let mut system = self.clone();
        system.facts.extend(facts);
        system
    }

    /// A product counts as a variable of its own.
    pub fn is_impossible(&self) -> bool {
        let products: BTreeSet<&Product> = self.facts.iter().flat_map(|it| it.terms.keys()).collect();
        let row = |fact: &Sum| {
            (products.iter().map(|it| fact.terms.get(*it).copied().unwrap_or(0)).collect(), fact.constant)
        };
        let mut rows: Vec<Row> = self.facts.iter().map(row).collect();
        for (nth, product) in products.iter().enumerate() {
            let (low, high) = range_of_term(1, product, |which| self.ranges[&which]);
            for (sign, constant) in [(-1, low), (1, -high)] {
                let mut factors = vec![0; products.len()];
                factors[nth] = sign;
                rows.push((factors, constant));
            }
        }
        inequalities::contradict(rows)
    }
}
