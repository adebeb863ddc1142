//! Small spaces for tests, here and in the search.

use super::{Dimension, Space};
use crate::expr::{Expr, Scope, Value};
use clpace_base::error::{Place, Result};

/// Dimensions `p0`, `p1`, ... whose values count up from 0. The nth constraint is on line n.
pub fn counting_space(sizes: &[u64], constraints: &[&str]) -> Result<Space> {
    let place = Place::new("job");
    let mut scope = Scope::default();
    let dimension =
        |(slot, &size)| Dimension { name: format!("p{slot}"), values: (0..size).map(Value::from).collect() };
    let dimensions: Vec<Dimension> = sizes.iter().enumerate().map(dimension).collect();
    dimensions.iter().enumerate().for_each(|(slot, it)| scope.slot(&it.name, slot));
    let parse = |(index, text): (usize, &&str)| Expr::parse(text, &scope, &place.at_line(index + 1));
    let constraints = constraints.iter().enumerate().map(parse).collect::<Result<Vec<_>>>()?;
    Ok(Space::new(dimensions, constraints, &place))
}
