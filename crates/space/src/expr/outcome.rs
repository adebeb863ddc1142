//! What evaluating part of an expression gives.

use clpace_base::limits;
use clpace_results::Value;

pub type Evaluated = std::result::Result<Value, String>;

pub fn too_long() -> String {
    format!("more list items than the limit of {}", limits::LIST_ITEMS)
}
