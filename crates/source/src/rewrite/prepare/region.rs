//! Boxes of work-items, each with the body as it is for the ids in that box.

use super::fold;
use crate::rewrite::analysis::Range;
use crate::rewrite::scope::Scope;
use crate::syntax::{Stmt, VariableId};

/// The widest edge that is left to single work-items, and its greatest share of an axis.
const WIDEST_EDGE: i128 = 64;
const EDGES_IN_AXIS: i128 = 4;

/// One coordinate of the work-items.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub id: VariableId,
    pub start: i128,
    pub len: i128,
}

#[derive(Clone, Copy)]
enum Side {
    Low,
    High,
}

impl Axis {
    fn without(self, side: Side, count: i128) -> Self {
        let start = if let Side::Low = side { self.start + count } else { self.start };
        Self { start, len: self.len - count, ..self }
    }

    fn only(self, side: Side, count: i128) -> Self {
        self.without(if let Side::Low = side { Side::High } else { Side::Low }, self.len - count)
    }
}

#[derive(Clone)]
pub struct Region {
    pub scope: Scope,
    pub axes: Vec<Axis>,
    pub body: Vec<Stmt>,
}

impl Region {
    /// The part of it that `axes` cover.
    pub fn within(&self, axes: Vec<Axis>) -> Self {
        let (mut scope, mut body) = (self.scope.clone(), self.body.clone());
        scope.known.extend(axes.iter().map(|it| (it.id, Range::new(it.start, it.start + it.len - 1))));
        fold(&mut scope, &mut body);
        Self { scope, axes, body }
    }

    fn size(&self) -> usize {
        Stmt::all_expressions(&self.body).len()
    }

    fn acts(&self) -> bool {
        Stmt::all_expressions(&self.body).into_iter().any(|it| self.scope.helpers.acts_on_memory(it))
    }

    fn sides(&self) -> impl Iterator<Item = (usize, Side)> + use<> {
        (0..self.axes.len()).flat_map(|index| [(index, Side::High), (index, Side::Low)])
    }

    /// It without the work-items at its ends that do nothing.
    pub fn trimmed(&self) -> Self {
        let mut axes = self.axes.clone();
        for (index, side) in self.sides() {
            let is_idle = |count| !self.within(with(&axes, index, axes[index].only(side, count))).acts();
            axes[index] = axes[index].without(side, last_that_holds(axes[index].len - 1, is_idle));
        }
        self.within(axes)
    }

    /// The largest box in which the tests for the edges fall away, if the body has such tests.
    pub fn interior(&self) -> Option<Self> {
        let widest = |axis: &Axis| WIDEST_EDGE.min(axis.len / EDGES_IN_AXIS);
        let inset = |axis: &Axis| axis.without(Side::Low, widest(axis)).without(Side::High, widest(axis));
        let mut axes: Vec<Axis> = self.axes.iter().map(inset).collect();
        let simplest = self.within(axes.clone()).size();
        if simplest >= self.size() {
            return None;
        }
        for (index, side) in self.sides() {
            let grown = |count: i128| axes[index].without(side, -count);
            let is_simple = |count| self.within(with(&axes, index, grown(count))).size() <= simplest;
            axes[index] = grown(last_that_holds(widest(&self.axes[index]), is_simple));
        }
        Some(self.within(axes))
    }
}

fn with(axes: &[Axis], index: usize, axis: Axis) -> Vec<Axis> {
    let mut axes = axes.to_vec();
    axes[index] = axis;
    axes
}

/// The greatest count up to `most` that was seen to hold, or 0. Either end is the usual answer.
fn last_that_holds(most: i128, holds: impl Fn(i128) -> bool) -> i128 {
    if most == 0 || !holds(1) {
        return 0;
    }
    if holds(most) {
        return most;
    }
    let (mut good, mut bad) = (1, most);
    while bad - good > 1 {
        let middle = (good + bad) / 2;
        if holds(middle) { good = middle } else { bad = middle }
    }
    good
}
