//! Results as text, tables, charts and pages. Nothing here measures.
//!
//! A result becomes a document once, and the renderers print that document, so they cannot disagree:
//!
//! - `document` has the parts: sections, tables, charts, and quantities with their units.
//! - `commands` has one file for each command, which turns its result into sections. A new command
//!   needs a new file there, and one arm in `commands::sections`.
//! - `render` prints sections as text ([`render()`]) or as a page ([`page_of`]), tables as CSV and
//!   Markdown, and charts as SVG, PNG and PDF. [`Report`] writes all of those to files.
//!
//! [`c_header`] and [`chrome_trace`] write formats that other programs read, and [`read_result`] opens a
//! saved result.

#![deny(missing_docs)]

mod c;
mod chrome;
mod commands;
mod document;
mod files;
mod junit;
mod render;
mod saved;
#[cfg(test)]
mod tests;

use clpace_results::{Document, Note, Outcome};

pub use c::header::render as c_header;
pub use chrome::chrome_trace;
pub use files::{Report, check_chart_path, page_of, write_chart, write_report};
pub use junit::junit;
pub use render::draw::FigureSize;
pub use render::plain;
pub use saved::{is_result_file, measured, read_measured, read_result, winners};

/// What a command prints on a terminal.
pub fn render(outcome: &Outcome) -> String {
    render::text::text(&commands::sections(outcome))
}

/// A result's finding, tables and notes as Markdown.
pub fn markdown(document: &Document) -> String {
    render::markdown::markdown(&commands::page_sections(document))
}

/// What belongs on stderr.
pub fn notes(outcome: &Outcome) -> Vec<&Note> {
    outcome.notes()
}
