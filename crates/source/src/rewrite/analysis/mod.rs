//! What the rewrites need to know of a kernel's body. Nothing here changes a tree.

mod buffers;
mod effects;
mod linear;
mod loops;
mod places;
mod ranges;
mod steering;
mod strides;
mod values;

pub use buffers::Buffers;
pub use effects::{Helpers, may_fault};
pub use linear::Linear;
pub use loops::{Counted, has_own, is_jump};
pub use places::{
    Access, accesses, accesses_in, as_assignment, changed_in, changed_place, declared_in, escaped_in,
    is_addressed, variable_of,
};
pub use ranges::Range;
pub use steering::is_steered_by;
pub use values::Values;
