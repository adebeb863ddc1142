//! Sections as text for a terminal.

use super::plain;
use super::table::{headings, shown};
use crate::document::{Block, Section, Table};

pub fn text(sections: &[Section]) -> String {
    plain(&sections.iter().map(section).collect::<Vec<_>>().join("\n"))
}

fn section(section: &Section) -> String {
    let block = |block: &Block| match block {
        Block::Line(line) => format!("{line}\n"),
        Block::Finding => format!("{}\n", section.finding),
        Block::Gap => "\n".into(),
        Block::Verbatim(text) => text.clone(),
        Block::Table(table) => aligned(table),
        Block::LongTable(_) | Block::Listing(_) | Block::Chart(_) => String::new(),
    };
    section.blocks.iter().map(block).collect()
}

/// Aligned columns, indented by two spaces.
fn aligned(table: &Table) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_preset(comfy_table::presets::NOTHING);
    if table.headed {
        grid.add_row(headings(table));
    }
    grid.add_rows(shown(table).take(table.terminal_rows));
    let mut text: String = grid.lines().map(|line| format!(" {}\n", line.trim_end())).collect();
    if table.rows.len() > table.terminal_rows {
        text += &format!("  and {} more\n", table.rows.len() - table.terminal_rows);
    }
    text
}
