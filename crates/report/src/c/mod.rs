//! C that users paste or include: a header of winners, and the lines that launch one.

mod formula;
pub mod header;
pub mod host_code;
mod literal;
