//! Shared by this crate's tests.

use proptest::test_runner::{Config, RngSeed};

use crate::error::Place;
use crate::expr::{Expr, Scope, Value};
use crate::space::{Dimension, Space};

/// Property tests that are quick and the same on every run.
pub fn seeded() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Dimensions `p0`, `p1`, ... whose values count up from 0. The nth constraint is on line n.
pub fn space(sizes: &[u64], constraints: &[&str]) -> Space {
    let (place, mut scope) = (Place::new("job"), Scope::default());
    let dimension =
        |(slot, &size)| Dimension { name: format!("p{slot}"), values: (0..size).map(Value::from).collect() };
    let dimensions: Vec<Dimension> = sizes.iter().enumerate().map(dimension).collect();
    dimensions.iter().enumerate().for_each(|(slot, it)| scope.slot(&it.name, slot));
    let parse = |(index, text): (usize, &&str)| Expr::parse(text, &scope, &place.at_line(index + 1)).unwrap();
    Space::new(dimensions, constraints.iter().enumerate().map(parse), &place)
}
