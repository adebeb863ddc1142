//! The problems that `minimize` and `tsp` solve, with their file readers.

pub mod minimize;
mod sheet;
pub mod tsp;
