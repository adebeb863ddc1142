//! Bringing a kernel's body into the plain form that the rewrites expect. It computes the same as before.
//!
//! Afterwards each variable has a name of its own and is declared where it gets its value, helper functions
//! stand in the body, and no `return` or `continue` is left.

mod constants;
mod counters;
mod declarations;
mod fold;
mod ids;
mod inline;
mod jumps;
mod records;
mod region;
mod unflatten;

pub use constants::{fix_arguments, is_product, name_constants};
pub use declarations::{needs_its_block, remove_unused};
pub use fold::fold;
pub use ids::name_ids;
pub use jumps::remove_breaks;
pub use region::{Axis, Region};
pub use unflatten::unflatten;

use super::scope::Scope;
use crate::syntax::{Stmt, Unit};

/// `keeps_returns` is for a kernel with barriers, which a compiler must still see that all work-items reach.
pub fn simplify(scope: &mut Scope, unit: &Unit, body: &mut Vec<Stmt>, keeps_returns: bool) {
    declarations::make_names_unique(scope, body);
    declarations::copy_changed_parameters(scope, body);
    declarations::flatten(scope, body);
    if !keeps_returns {
        inline::inline_calls(scope, unit, body);
        jumps::remove_returns(scope, body);
        jumps::remove_continues(scope, body);
        counters::keep_one_counter(scope, body);
    }
    declarations::flatten(scope, body);
    records::split_records(scope, &unit.records, body);
    declarations::declare_at_first_value(scope, body);
    declarations::remove_unused(scope, body);
}
