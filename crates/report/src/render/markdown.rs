//! Sections as Markdown, for a pull request or a CI summary. A user's text stays text.

use super::table::{self, markdown_text};
use crate::document::{Block, Section};

pub fn markdown(sections: &[Section]) -> String {
    let mut parts = Vec::new();
    for section in sections {
        parts.push(format!("## {}\n", markdown_text(&section.title)));
        parts.push(markdown_text(&section.finding) + "\n");
        for block in &section.blocks {
            match block {
                Block::Line(text) | Block::Verbatim(text) => parts.push(markdown_text(text) + "\n"),
                Block::Table(it) | Block::LongTable(it) | Block::Listing(it) => {
                    parts.push(table::markdown(it))
                }
                Block::Finding | Block::Gap | Block::Chart(_) => {}
            }
        }
        if !section.notes.is_empty() {
            // A note may begin with a user's text, which after a bare dash could open a list of its own.
            parts.push(
                section.notes.iter().map(|note| format!("- Note: {}\n", markdown_text(note))).collect(),
            );
        }
    }
    parts.join("\n")
}
