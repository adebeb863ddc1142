//! Ruling out that two different work-items touch one place.

use std::collections::BTreeSet;

use super::facts::{System, Unknown};
use super::launch::IDS;
use super::multiples::{Multiple, may_sum_to};
use super::sum::{ENDLESS, Range, Sum, gcd, range_of_term};

pub struct Meeting<'a> {
    /// The first work-item's. The second's own come after them, in the same order.
    pub unknowns: &'a [Unknown],
    /// What is known of both.
    pub system: System,
    /// From the second access to the first.
    pub distance: Sum,
    /// The distances at which they touch.
    pub overlap: Range,
}

impl Meeting<'_> {
    /// Two work-items differ in a first id, in one direction or the other.
    pub fn is_ruled_out(&self, systems_left: &mut usize) -> bool {
        if self.system.ranges.values().any(|(low, high)| low > high) {
            return true;
        }
        let (least, most) = self.overlap;
        let mut system =
            self.system.with([Sum::of(least).minus(&self.distance), self.distance.raised(-most)]);
        let mut gaps: Vec<Range> =
            (0..IDS).map(|id| self.gap(id).range(|which| self.range_of(which))).collect();
        for id in (0..IDS).rev() {
            let (low, high) = gaps[id];
            for (sign, gap) in [(1, (low.max(1), high)), (-1, (low, high.min(-1)))] {
                gaps[id] = gap;
                if gap.0 <= gap.1 && self.ranges_allow(&gaps) {
                    let differing = system.with([Sum::of(1).plus(-sign, &self.gap(id))]);
                    if !self.is_impossible(&differing, std::slice::from_ref(&self.distance), systems_left) {
                        return false;
                    }
                }
            }
            gaps[id] = (0, 0);
            if (low, high) != (0, 0) {
                system = system.with(is_zero(&self.gap(id)));
            }
        }
        true
    }

    fn range_of(&self, which: usize) -> Range {
        self.system.ranges[&which]
    }

    /// By how much the first work-item's id exceeds the second's.
    fn gap(&self, id: usize) -> Sum {
        Sum::unknown(id).minus(&Sum::unknown(id + self.unknowns.len()))
    }

    /// The quick test, which goes by ranges and leaves out the facts.
    fn ranges_allow(&self, gaps: &[Range]) -> bool {
        let mut rest = self.distance.clone();
        let mut multiples: Vec<Multiple> = vec![(-1, self.overlap)];
        for (id, gap) in gaps.iter().enumerate() {
            let factor = |which: usize| rest.terms.get(&vec![which]).copied().unwrap_or(0);
            let own = factor(id);
            if own == -factor(id + self.unknowns.len()) {
                multiples.push((own, *gap));
                rest = rest.plus(-own, &self.gap(id));
            }
        }
        for (product, factor) in &rest.terms {
            multiples.push((*factor, range_of_term(1, product, |which| self.range_of(which))));
        }
        let size = |(factor, (low, high)): &Multiple| factor.abs().saturating_mul(high.abs().max(low.abs()));
        multiples.iter().map(size).fold(0, i128::saturating_add) >= ENDLESS
            || may_sum_to(multiples, -rest.constant)
    }

    /// Inequalities know nothing of products. So where one of `sums` has `stride * count`, and the stride is
    /// shared, this tries the cases: the count is 0, or the product is at least a whole stride from 0.
    fn is_impossible(&self, system: &System, sums: &[Sum], systems_left: &mut usize) -> bool {
        if refute(system, systems_left) {
            return true;
        }
        for (nth, sum) in sums.iter().enumerate() {
            for stride in self.strides(sum) {
                let count = sum.multiplier_of(stride);
                let product = count.times(&Sum::unknown(stride));
                let unit = count.terms.values().fold(count.constant, |common, it| gcd(common, *it));
                let is_never_far = [1, -1].into_iter().all(|sign| {
                    let far = Sum::unknown(stride).scaled(unit).plus(-sign, &product);
                    refute(&system.with([Sum::of(unit).plus(-sign, &count), far]), systems_left)
                });
                let near = system.with(is_zero(&count).into_iter().chain(is_zero(&product)));
                let parts = [&sums[..nth], &sums[nth + 1..], &[count, sum.minus(&product)]].concat();
                if is_never_far && self.is_impossible(&near, &parts, systems_left) {
                    return true;
                }
            }
        }
        false
    }

    /// The shared unknowns in its products that are never negative.
    fn strides(&self, sum: &Sum) -> BTreeSet<usize> {
        let factors = sum.terms.keys().filter(|it| it.len() > 1).flatten().copied();
        factors
            .filter(|&it| self.unknowns.get(it).is_some_and(|it| it.is_shared) && self.range_of(it).0 >= 0)
            .collect()
    }
}

fn is_zero(sum: &Sum) -> [Sum; 2] {
    [sum.clone(), sum.scaled(-1)]
}

fn refute(system: &System, systems_left: &mut usize) -> bool {
    *systems_left = systems_left.saturating_sub(1);
    *systems_left > 0 && system.is_impossible()
}
