//! Random small changes to a configuration.

use std::collections::BTreeMap;

use rand::Rng;
use rand::seq::IndexedRandom;

use super::axis::Axis;
use clpace_space::Point;

/// The chance of changing one more parameter: constraints and trade-offs often tie two or three together.
const FURTHER_CHANGE: f64 = 0.5;
/// The chance of moving to a nearby value, which a uniform draw from a long range would seldom give.
const NEARBY_CHANCE: f64 = 0.4;
/// The chance that any other move favours round values, which are rare in a long range.
const ROUND_CHANCE: f64 = 0.3;

/// An index below `count`, with each doubling of the index about equally likely.
pub fn favour_first(count: usize, rng: &mut impl Rng) -> usize {
    let drawn = ((count + 1) as f64).powf(rng.random()) as usize;
    drawn.min(count).saturating_sub(1)
}

struct Moves {
    axis: Axis,
    /// Values grouped by their trailing zero bits; empty where roundness means nothing.
    by_roundness: Vec<Vec<u32>>,
}

impl Moves {
    fn new(axis: Axis) -> Self {
        let mut groups = BTreeMap::<u32, Vec<u32>>::new();
        for (value, integer) in (0..).zip(axis.uneven_integers().unwrap_or_default()) {
            groups.entry(integer.trailing_zeros()).or_default().push(value);
        }
        Self { axis, by_roundness: groups.into_values().collect() }
    }

    fn next_value(&self, value: u32, rng: &mut impl Rng) -> Option<u32> {
        let Axis { ascending, places, numbers, .. } = &self.axis;
        if numbers.is_some() && rng.random_bool(NEARBY_CHANCE) {
            let place = *places.get(value as usize)?;
            let step = 1 + favour_first(ascending.len() / 2, rng);
            let target = if rng.random() { place + step } else { place.checked_sub(step)? };
            ascending.get(target).copied()
        } else if !self.by_roundness.is_empty() && rng.random_bool(ROUND_CHANCE) {
            self.by_roundness.choose(rng)?.choose(rng).copied()
        } else {
            ascending.choose(rng).copied()
        }
    }
}

pub struct Neighbours(Vec<Moves>);

impl Neighbours {
    pub fn new(axes: Vec<Axis>) -> Self {
        Self(axes.into_iter().map(Moves::new).collect())
    }

    /// A point near one of `origins`, more often an early one. It may be invalid, or unchanged.
    pub fn draw(&self, origins: &[&Point], rng: &mut impl Rng) -> Option<Point> {
        let mut point = Point::clone(origins.get(favour_first(origins.len(), rng))?);
        loop {
            let moves = self.0.choose(rng)?;
            let value = point.get_mut(moves.axis.dimension)?;
            *value = moves.next_value(*value, rng).unwrap_or(*value);
            if !rng.random_bool(FURTHER_CHANGE) {
                return Some(point);
            }
        }
    }
}
