//! Jobs: their settings, their data, the check of their outputs, and which stored winner fits them.
//!
//! A job passes through four types, and each module uses only those before it:
//!
//! 1. [`description::JobDescription`] is what a file, a T1 problem, Rust or Python states.
//! 2. [`JobDraft`] is a description with its folder, its arrays in memory and a caller's changes.
//! 3. [`Job`] is a draft whose sources are read and whose expressions are parsed.
//! 4. [`problem::Problem`] is a job bound to its kernels' signatures and to a device's limits.
//!
//! Beside them, [`data`] fills and saves buffers, [`check`] compares outputs, [`catalog`] chooses among stored
//! winners, and [`interchange`] reads and writes the results of other tuners. Nothing here touches a driver.

#![deny(missing_docs)]

pub mod catalog;
pub mod check;
pub mod data;
pub mod description;
mod draft;
mod guess;
pub mod interchange;
mod job;
mod matrix;
pub mod problem;

pub use description::capture_format::CAPTURE_HEADING;
pub use draft::{AXES, CheckFunction, JobDraft, header_paths};
pub use job::{Job, Local, Macros, Objectives, Over, Reference, Step, template};
