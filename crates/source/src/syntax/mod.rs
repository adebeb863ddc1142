//! The front end for OpenCL C: text becomes a typed tree with the user's files and lines, and text again.
//!
//! It expands the user's own macros. The driver's, such as `M_PI_F` and `as_float`, stay as names, so a
//! printed tree can be read and builds on any driver. Only an `#if` on one of them needs the driver's answer.

mod builtins;
mod condition;
mod driver_macros;
mod macros;
mod parse;
mod preprocess;
mod print;
#[cfg(test)]
mod tests;
pub(crate) mod tokens;
mod tree;
mod types;
mod typing;
mod walk;

use clpace_base::error::{Place, Result};

use crate::text::Source;
pub(crate) use builtins::is_among;
pub use builtins::{Effect, effect_of_builtin};
pub(crate) use condition::value as integer_value;
pub use driver_macros::{driver_macros_used, macro_probe, read_macro_probe};
pub use print::{Printer, print};
pub use tree::*;
pub use types::*;

/// Tokens in a program, after its macros are expanded.
pub const MOST_TOKENS: usize = 4_000_000;
/// Levels of nested statements, brackets, operators, macro calls or headers.
pub const MOST_DEPTH: usize = 256;
/// The parser recurses as deep as the source nests.
const STACK_BYTES: usize = 64 << 20;

/// Reads a source with the `-D` options that it has, and with `macros`, each a name and its text.
pub fn parse(source: &Source, macros: &[(String, String)]) -> Result<Unit> {
    let read = || parse::unit(preprocess::preprocess(source, macros)?, &source.options);
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, read);
        let parser =
            parser.map_err(|cause| Place::default().error(format!("cannot start a thread: {cause}")))?;
        parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Reads tokens that need no preprocessing, on the caller's stack, which has to be large.
pub(crate) fn parse_expanded(tokens: Vec<tokens::Token>) -> Result<Unit> {
    parse::unit(preprocess::Preprocessed { tokens, files: Vec::new() }, "")
}
