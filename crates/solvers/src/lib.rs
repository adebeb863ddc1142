//! The problems that `minimize` and `tsp` solve, with their file readers.
//!
//! A [`minimize::Problem`] is an [`minimize::Objective`] with its bounds, constraints and data. It becomes a
//! [`minimize::Checked`] before it is built. [`tsp::Cities`] are read from TSPLIB or a table, and give a device
//! their [`tsp::Geometry`]. Nothing here touches a device: the `clpace` crate runs the solvers.

#![deny(missing_docs)]

pub mod minimize;
mod sheet;
pub mod tsp;
