//! Tuning for something other than time.
//!
//! The search itself times its trials briefly, as ever. Afterwards [`Field`] names the contenders one by one, and
//! only those get the long measurement that a [`Meter`] needs.

mod field;
mod meter;

pub use field::{Entrant, Field, search_score};
pub use meter::Meter;
