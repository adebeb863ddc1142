//! Jobs, expressions, spaces, search, statistics and results. Nothing here touches a driver or a terminal.

pub mod bulk;
pub mod catalog;
pub mod check;
pub mod data;
pub mod deal;
pub mod device;
pub mod error;
pub mod expr;
pub mod files;
pub mod interchange;
pub mod job;
pub mod kernel;
pub mod limits;
pub mod minimize;
pub mod occupancy;
pub mod overwrites;
pub mod problem;
pub mod rank;
pub mod result;
pub mod roofline;
pub mod safety;
pub mod search;
mod sheet;
pub mod space;
pub mod stats;
#[cfg(test)]
mod testing;
pub mod timer;
pub mod tsp;
pub mod type_probe;
pub mod types;
pub mod units;
pub mod verdict;
