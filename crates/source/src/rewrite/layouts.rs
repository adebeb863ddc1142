//! The ways to lay a kernel's axes along the dimensions of a launch, and which of them look best.
//!
//! It needs work-items that do not see their group. Neighbours should touch neighbouring memory, and the
//! work-items that merge should have loads in common.

use std::sync::Arc;

use super::analysis::{Values, accesses};
use super::overlap;
use super::prepare::{Axis, Region, unflatten};
use super::registers::keep_in_registers;
use crate::syntax::{Expr, Stmt};

const MOST_LAYOUTS: usize = 5;
/// Of a loop whose length is not known.
const GUESSED_TRIPS: f64 = 32.0;
/// What an access costs where neighbours are far apart, against 1 where they are adjacent.
const SCATTERED_COST: f64 = 8.0;
/// A first axis that is shorter than this fills no vector and no warp.
const FULL_AXIS: f64 = 16.0;

/// A kernel's work-items under one choice of axes.
pub struct Domain {
    pub whole: Region,
    pub interior: Option<Region>,
    pub may_overlap: bool,
}

pub struct Layout {
    pub domain: Arc<Domain>,
    /// The axes' places in the domain, the fastest first.
    pub order: Vec<usize>,
    /// Lower is better.
    pub cost: f64,
}

impl Layout {
    pub fn axes(&self, region: &Region) -> Vec<Axis> {
        self.order.iter().map(|&index| region.axes[index]).collect()
    }
}

impl Domain {
    fn new(mut whole: Region) -> Self {
        keep_in_registers(&mut whole.scope, &mut whole.body);
        let mut interior = whole.interior();
        if let Some(interior) = &mut interior {
            keep_in_registers(&mut interior.scope, &mut interior.body);
        }
        let may_overlap =
            |it: &Region| overlap::guarded(&mut it.scope.clone(), &it.body, &Expr::int(1)).is_some();
        Self { may_overlap: may_overlap(&whole) && interior.iter().all(may_overlap), whole, interior }
    }

    /// The region in which the kernel spends its time.
    pub fn main(&self) -> &Region {
        self.interior.as_ref().unwrap_or(&self.whole)
    }
}

/// The kernel's own layout, and then the best of the others.
pub fn layouts(region: &Region) -> Vec<Layout> {
    let flat = region.trimmed();
    let split = unflatten(&flat).map(|it| it.trimmed());
    let mut all = Vec::new();
    for domain in [Some(flat), split].into_iter().flatten().map(|it| Arc::new(Domain::new(it))) {
        let traffic = Traffic::of(domain.main());
        let layout = |order: Vec<usize>| Layout { domain: domain.clone(), cost: traffic.cost(&order), order };
        all.extend(orders(domain.whole.axes.len()).into_iter().map(layout));
    }
    all[1..].sort_by(|a, b| a.cost.total_cmp(&b.cost));
    all.truncate(MOST_LAYOUTS);
    all
}

/// Each choice of the first three axes, with the others in their own order. The first changes nothing.
fn orders(axes: usize) -> Vec<Vec<usize>> {
    let mut all = vec![Vec::from_iter(0..axes)];
    for place in 0..axes.min(3) {
        let bring = |order: &Vec<usize>, from: usize| {
            let mut order = order.clone();
            order[place..=from].rotate_right(1);
            order
        };
        all = all.iter().flat_map(|order| (place..axes).map(move |from| bring(order, from))).collect();
    }
    all
}

/// Each access of a body, with how often it runs and its stride along each axis.
struct Traffic {
    accesses: Vec<(f64, Vec<Option<i128>>)>,
    lens: Vec<f64>,
}

impl Traffic {
    fn of(region: &Region) -> Self {
        let mut traffic =
            Self { accesses: Vec::new(), lens: region.axes.iter().map(|it| it.len as f64).collect() };
        traffic.add(&Values::of(&region.scope, &region.body), &region.axes, &region.body, 1.0);
        traffic
    }

    fn add(&mut self, values: &Values, axes: &[Axis], block: &[Stmt], weight: f64) {
        for stmt in block {
            for access in stmt.expressions().into_iter().flat_map(accesses) {
                self.accesses
                    .push((weight, axes.iter().map(|it| values.stride_along(access.expr, it.id)).collect()));
            }
            let passes = match stmt {
                Stmt::Loop(it) => {
                    values.counted(it).and_then(|it| it.trips).map_or(GUESSED_TRIPS, |it| it as f64)
                }
                _ => 1.0,
            };
            stmt.blocks().into_iter().for_each(|inner| self.add(values, axes, inner, weight * passes));
        }
    }

    fn cost(&self, order: &[usize]) -> f64 {
        let each = |(weight, strides): &(f64, Vec<Option<i128>>)| {
            let own = match strides[order[0]] {
                Some(0) => 0.5,
                Some(1 | -1) => 1.0,
                _ => SCATTERED_COST,
            };
            // The second axis merges more than the third does.
            let shared = order.iter().skip(1).zip([0.25, 0.5]).filter(|(axis, _)| strides[**axis] == Some(0));
            weight
                * own
                * shared.map(|(axis, share)| f64::max(share, 1.0 / self.lens[*axis])).product::<f64>()
        };
        self.accesses.iter().map(each).sum::<f64>() * (FULL_AXIS / self.lens[order[0]]).max(1.0)
    }
}
