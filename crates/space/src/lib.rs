//! Spaces of configurations: dimensions, and constraints that prune them.
//!
//! A [`Space`] is [`Dimension`]s with constraints, each of which is an [`expr::Expr`]. A [`Domain`] is a space
//! made ready to count, list and sample. A [`Point`] is one configuration.

#![deny(missing_docs)]

mod diagram;
mod domain;
pub mod expr;
mod order;
#[doc(hidden)]
pub mod testing;
#[cfg(test)]
mod tests;

use crate::expr::{Expr, Value};
use clpace_base::error::{InputError, Place, Result};
pub use domain::{Domain, Effort, Size};

/// A configuration: for each dimension, the index of its value.
pub type Point = Vec<u32>;

/// A parameter, with the values that it may take.
#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    /// As expressions call it.
    pub name: String,
    /// The first is the default.
    pub values: Vec<Value>,
}

/// Each constraint reads the dimensions as slots.
#[derive(Clone, Debug)]
pub struct Space {
    dimensions: Vec<Dimension>,
    constraints: Vec<Expr>,
    place: Place,
}

impl Space {
    /// `place` is where an error about the whole space points.
    pub fn new(
        dimensions: Vec<Dimension>,
        constraints: impl IntoIterator<Item = Expr>,
        place: &Place,
    ) -> Self {
        let constraints = constraints.into_iter().flat_map(|expr| expr.conjuncts()).collect();
        Self { dimensions, constraints, place: place.clone() }
    }

    fn values(&self, point: &[u32]) -> Vec<Value> {
        self.dimensions.iter().zip(point).map(|(it, &index)| it.values[index as usize].clone()).collect()
    }

    /// Whether `values` meet the chosen constraints. One that fails to evaluate is an error only if no
    /// other rules the values out, so that `B != 0` guards `A % B == 0` in either order.
    #[inline]
    fn admits(&self, chosen: impl IntoIterator<Item = usize>, values: &[Value]) -> Result<bool> {
        let mut outcome = Ok(true);
        for constraint in chosen.into_iter().map(|index| &self.constraints[index]) {
            match constraint.is_true(values) {
                Ok(true) => {}
                Ok(false) => return Ok(false),
                Err(error) => outcome = Err(at_values(error, constraint, &self.dimensions, values)),
            }
        }
        outcome
    }
}

/// Adds to the error of `expr` the values that it read.
#[cold]
pub fn at_values(
    mut error: InputError,
    expr: &Expr,
    dimensions: &[Dimension],
    values: &[Value],
) -> InputError {
    let read = expr.slots().iter().filter_map(|&slot| Some((&dimensions.get(slot)?.name, values.get(slot)?)));
    let read: Vec<String> = read.map(|(name, value)| format!("{name} = {value}")).collect();
    if !read.is_empty() {
        error.message += &format!(", with {}", read.join(", "));
        error.fix.get_or_insert_with(|| "remove the value, or rule it out with a constraint".into());
    }
    error
}
