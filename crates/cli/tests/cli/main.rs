//! The `clpace` command on real kernels. They run on PoCL, or on the device in `CLPACE_TEST_DEVICE`.
#![allow(clippy::unwrap_used, clippy::panic)]

mod back_ends;
mod bad_input;
mod checking;
mod drivers;
mod edits;
mod faults;
mod files;
mod gallery;
mod interchange;
mod minimizing;
mod picking;
mod released;
mod reports;
mod shipping;
mod signals;
mod signatures;
mod splitting;
mod steps;
mod store;
mod studies;
mod support;
mod touring;
mod traps;
mod tuning;
mod wrapping;
