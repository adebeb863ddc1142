//! What every part needs of files and errors: where a mistake is, limits, atomic writes, and bulk copies.

pub mod bulk;
pub mod error;
pub mod files;
pub mod limits;
pub mod overwrites;
