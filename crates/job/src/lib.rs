//! Jobs: their settings, their data, the check of their outputs, and which stored winner fits them.

pub mod catalog;
pub mod check;
pub mod data;
pub mod interchange;
mod job;
pub mod problem;

pub use job::*;
