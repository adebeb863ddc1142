//! Other tuners' files: T1 problems, T4 results and Kernel Tuner's caches.

mod recording;
pub mod t4;
#[cfg(test)]
mod tests;

pub use recording::{Recorded, Recording};
