//! Whether a launch gives the same result with any local size.
//!
//! It does if work-items cannot work together, no work-item touches what another stores, and
//! nothing is left to the compiler. A kernel that asks about its group must also be given the old answers.
//! The result is a proof or a doubt: whatever is not understood here leaves the launch alone.
//!
//! It reads the driver's own expansion of the source. The front end's preprocessor asks only about the
//! macros that a source tests, so it cannot promise to see what the driver compiles.

mod bounds;
mod build;
mod calls;
mod changes;
mod conditions;
mod doubt;
mod expansion;
mod expressions;
mod facts;
mod hazards;
mod inequalities;
mod items;
mod launch;
mod loops;
mod meeting;
mod multiples;
mod numbers;
mod races;
mod statements;
mod steps;
mod sum;
#[cfg(test)]
mod tests;
mod types;
mod walk;

pub use build::{check_options, check_source};
use doubt::Proof;
pub use doubt::{Doubt, Feature};
pub use expansion::{KERNEL as EXPANSION_KERNEL, expanded, expansion_options, expansion_program};
pub use launch::Launches;
use walk::Walked;

/// The parser and the walk recurse as deep as the source nests.
const STACK_BYTES: usize = 256 << 20;

/// What a proof rests on, and what else it showed.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Safe {
    /// The arguments that must stay within their ranges. The others may have any value.
    pub pinned: Vec<usize>,
    /// It cannot tell a part of the launch from the whole.
    pub may_split: bool,
    /// It computes with floating-point numbers.
    pub uses_floats: bool,
    /// An index or the length of a loop may depend on data, so not all data is fit to run it on.
    pub is_steered_by_data: bool,
    /// It asks about its work-group, or requires a size of it. The proof is then for the program's own local
    /// size, and another is safe only for a rewrite that computes the old ids.
    pub sees_group: bool,
    /// Of the global sizes in its ranges, it holds only for multiples of the local size. In a last group that
    /// is not whole, `get_local_size` gives another number.
    pub needs_whole_groups: bool,
}

/// `text` is preprocessed.
pub fn examine(text: &str, kernel: &str, launches: &Launches) -> Proof<Safe> {
    let examine = || {
        let reached = items::reached(text, kernel)?;
        let typedefs = types::Typedefs::of(&reached.unit)?;
        let uses_floats = hazards::check(&reached.unit, &typedefs)?;
        let sees_group = reached.sees_group;
        let prove = |launches: &Launches| -> Proof<Walked> {
            let walked = walk::run(&reached, &typedefs, kernel, launches)?;
            races::check(&walked.accesses, &walked.unknowns)?;
            Ok(walked)
        };
        let Walked { is_steered_by_data, needs_whole_groups, .. } = match prove(launches) {
            Err(_) if sees_group && prove(&launches.in_whole_groups()).is_ok() => {
                return Err(if launches.local.is_none() { Doubt::NoLocalSize } else { Doubt::PartialGroup });
            }
            proved => proved?,
        };
        let mut needed = launches.clone();
        for index in 0..needed.integers.len() {
            let value = needed.integers[index].take();
            if value.is_some() && prove(&needed).is_err() {
                needed.integers[index] = value;
            }
        }
        let pinned = (0..needed.integers.len()).filter(|&index| needed.integers[index].is_some()).collect();
        let may_split = !reached.sees_whole_launch && !sees_group;
        Ok(Safe { pinned, may_split, uses_floats, is_steered_by_data, sees_group, needs_whole_groups })
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, examine).ok()?.join().ok()
    })
    .unwrap_or(Err(Doubt::NotExamined))
}
