//! Results as text, tables, charts and pages. Nothing here measures.
//!
//! A result becomes a document once, and the renderers print that document, so they cannot disagree:
//!
//! - `document` has the parts: sections, tables, charts, and quantities with their units.
//! - `commands` has one file for each command, which turns its result into sections. A new command
//!   needs a new file there, and one arm in `commands::sections`.
//! - `render` prints sections as text ([`render()`]) or as a page ([`page_of`]), tables as CSV and
//!   Markdown, and charts as SVG and PNG. [`Report`] writes all of those to files.
//!
//! [`c_header`] and [`chrome_trace`] write formats that other programs read, and [`read_result`] opens a
//! saved result.

#![deny(missing_docs)]

mod c;
mod chrome;
mod commands;
mod document;
mod files;
mod render;
mod saved;
#[cfg(test)]
mod tests;

use clpace_results::{Note, Outcome};

pub use c::header::render as c_header;
pub use chrome::chrome_trace;
pub use files::{Report, check_chart_path, page_of, write_chart, write_report};
pub use render::plain;
pub use saved::{is_result_file, read_result};

/// What a command prints on a terminal.
pub fn render(outcome: &Outcome) -> String {
    render::text::text(&commands::sections(outcome))
}

/// What belongs on stderr.
pub fn notes(outcome: &Outcome) -> Vec<&Note> {
    outcome.notes()
}
