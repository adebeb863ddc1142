//! The order in which dimensions are assigned, and a depth-first walk that prunes as it goes.

use std::ops::ControlFlow;

use super::{Point, Space};
use crate::expr::Value;

#[derive(Clone, Debug)]
pub struct Level {
    pub dimension: usize,
    /// The constraints whose last dimension this is.
    pub constraints: Vec<usize>,
}

/// Completes the constraints that need the fewest new combinations first, so that they prune early.
pub fn pruning_order(space: &Space) -> Vec<Level> {
    let size = |dimension: usize| space.dimensions[dimension].values.len();
    let mut order: Vec<usize> =
        (0..space.dimensions.len()).filter(|&dimension| size(dimension) == 1).collect();
    let mut placed: Vec<bool> = (0..space.dimensions.len()).map(|dimension| size(dimension) == 1).collect();
    loop {
        let unplaced =
            |slots: &[usize]| slots.iter().copied().filter(|&slot| !placed[slot]).collect::<Vec<_>>();
        let combinations =
            |slots: &Vec<usize>| slots.iter().fold(1, |all: usize, &it| all.saturating_mul(size(it)));
        let open = space.constraints.iter().map(|it| unplaced(it.slots())).filter(|slots| !slots.is_empty());
        let Some(next) = open.min_by_key(combinations) else { break };
        for &dimension in &next {
            placed[dimension] = true;
        }
        order.extend(next);
    }
    order.extend((0..placed.len()).filter(|&dimension| !placed[dimension]));
    levels(space, order)
}

pub fn levels(space: &Space, order: impl IntoIterator<Item = usize>) -> Vec<Level> {
    let mut levels: Vec<Level> =
        order.into_iter().map(|dimension| Level { dimension, constraints: Vec::new() }).collect();
    for (index, constraint) in space.constraints.iter().enumerate() {
        if let Some(last) = levels.iter_mut().rfind(|level| constraint.slots().contains(&level.dimension)) {
            last.constraints.push(index);
        }
    }
    levels
}

/// Visits valid points. Each dimension starts at its index in `start` and wraps around.
pub struct Walk<'a> {
    space: &'a Space,
    start: Point,
    point: Point,
    values: Vec<Value>,
    pub steps_left: u64,
}

impl<'a> Walk<'a> {
    pub fn new(space: &'a Space, start: Point, steps: u64) -> Self {
        Self { space, values: space.values(&start), point: start.clone(), start, steps_left: steps }
    }

    pub fn first(&mut self, levels: &[Level]) -> Option<Point> {
        self.list(levels, 1).pop()
    }

    pub fn list(&mut self, levels: &[Level], most: usize) -> Vec<Point> {
        let mut found = Vec::new();
        let _ = self.descend(levels, most, &mut found);
        found
    }

    fn descend(&mut self, levels: &[Level], most: usize, found: &mut Vec<Point>) -> ControlFlow<()> {
        let Some((Level { dimension, constraints }, deeper)) = levels.split_first() else {
            found.push(self.point.clone());
            return ControlFlow::Continue(());
        };
        let values = &self.space.dimensions[*dimension].values;
        for offset in 0..values.len() {
            if found.len() >= most || self.steps_left == 0 {
                return ControlFlow::Break(());
            }
            self.steps_left -= 1;
            let index = (self.start[*dimension] as usize + offset) % values.len();
            self.point[*dimension] = index as u32;
            self.values[*dimension] = values[index].clone();
            if self.space.admits(constraints.iter().copied(), &self.values) == Ok(true) {
                self.descend(deeper, most, found)?;
            }
        }
        ControlFlow::Continue(())
    }
}
