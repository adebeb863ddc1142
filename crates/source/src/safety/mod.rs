//! Whether a launch gives the same result with any local size.
//!
//! It does if the kernel cannot observe its work-group, no work-item touches what another stores, and
//! nothing is left to the compiler. The answer is a proof or a doubt: whatever is not understood here
//! leaves the launch alone.
//!
//! It reads the driver's own expansion of the source. The front end's preprocessor asks only about the
//! macros that a source tests, so it cannot promise to see what the driver compiles.

mod affine;
mod bounds;
mod build;
mod calls;
mod changes;
mod doubt;
mod expansion;
mod expressions;
mod hazards;
mod items;
mod races;
mod statements;
#[cfg(test)]
mod tests;
mod types;
mod walk;

use std::ops::RangeInclusive;

pub use build::{check_options, check_source};
use doubt::Proof;
pub use doubt::{Doubt, Feature};
pub use expansion::{KERNEL as EXPANSION_KERNEL, expanded, expansion_options, expansion_program};

/// The parser and the walk recurse as deep as the source nests.
const STACK_BYTES: usize = 256 << 20;

/// What a proof rests on, and what else it showed.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Safe {
    /// The scalar arguments on whose values the proof rests.
    pub pinned: Vec<usize>,
    /// It cannot tell a part of the launch from the whole.
    pub may_split: bool,
    /// It computes with floating-point numbers.
    pub uses_floats: bool,
    /// An index or the length of a loop may depend on data, so not all data is fit to run it on.
    pub is_steered_by_data: bool,
}

/// `text` is preprocessed. `ids` has each axis's global ids, and `integers` each argument's value, where it
/// is an integer.
pub fn examine(
    text: &str,
    kernel: &str,
    ids: &[RangeInclusive<u64>],
    integers: &[Option<i128>],
) -> Proof<Safe> {
    let examine = || {
        let reached = items::reached(text, kernel)?;
        let typedefs = types::Typedefs::of(&reached.unit)?;
        let uses_floats = hazards::check(&reached.unit, &typedefs)?;
        let prove = |integers: &[Option<i128>]| -> Proof<bool> {
            let walked = walk::run(&reached.unit, &typedefs, kernel, ids, integers)?;
            races::check(&walked.accesses)?;
            Ok(walked.is_steered_by_data)
        };
        let is_steered_by_data = prove(integers)?;
        let mut needed = integers.to_vec();
        for index in 0..needed.len() {
            let value = needed[index].take();
            if value.is_some() && prove(&needed).is_err() {
                needed[index] = value;
            }
        }
        let pinned = (0..needed.len()).filter(|&index| needed[index].is_some()).collect();
        Ok(Safe { pinned, may_split: !reached.sees_whole_launch, uses_floats, is_steered_by_data })
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, examine).ok()?.join().ok()
    })
    .unwrap_or(Err(Doubt::NotExamined))
}
