//! A table's cells as people read them, and its forms as CSV and Markdown. A user's text stays text.

use super::plain;
use crate::document::{Cell, Column, Table};

pub fn headings(table: &Table) -> Vec<String> {
    table.columns.iter().filter_map(|column| column.heading.as_deref()).map(plain).collect()
}

/// The rows, for people.
pub fn shown(table: &Table) -> impl Iterator<Item = Vec<String>> {
    table.rows.iter().map(|row| {
        let cells = row.iter().zip(&table.columns).filter(|(_, column)| column.heading.is_some());
        cells.map(|(cell, _)| for_people(cell)).collect()
    })
}

fn for_people(cell: &Cell) -> String {
    match cell {
        Cell::Text(text) | Cell::Phrase(text, _) => plain(text),
        Cell::Quantity(quantity) => quantity.to_string(),
        Cell::Brief(quantity) => quantity.brief(),
        Cell::Missing(word) => (*word).into(),
        Cell::Bar(share) => bar(*share),
    }
}

/// In eighths of a character.
fn bar(share: f64) -> String {
    const WIDTH: f64 = 20.0;
    let eighths = ((share.clamp(0.0, 1.0) * WIDTH * 8.0).round() as usize).max(1);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

pub fn csv(table: &Table) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut write = |fields: Vec<String>| {
        writer.write_record(fields.iter().map(|it| inert(it))).expect("each row has a field for each name");
    };
    write(table.columns.iter().flat_map(|column| column.csv_names.clone()).collect());
    for row in &table.rows {
        let cells = row.iter().chain(std::iter::repeat(&Cell::Missing("")));
        write(cells.zip(&table.columns).flat_map(|(cell, column)| fields(cell, column)).collect());
    }
    writer.into_inner().expect("writing to memory cannot fail")
}

/// One field for each of the column's names.
fn fields(cell: &Cell, column: &Column) -> Vec<String> {
    let number = |value: f64| number(value * column.csv_factor);
    let mut fields = match cell {
        Cell::Text(text) => vec![text.clone()],
        Cell::Quantity(it) | Cell::Brief(it) => match it.bounds {
            Some((low, high)) => [it.value, low, high].map(number).into(),
            None => vec![number(it.value)],
        },
        Cell::Phrase(_, numbers) => numbers.iter().copied().map(number).collect(),
        Cell::Missing(_) | Cell::Bar(_) => Vec::new(),
    };
    fields.resize(column.csv_names.len(), String::new());
    fields
}

/// A whole number in full, and any other to five significant digits.
fn number(value: f64) -> String {
    if value.fract() == 0.0 {
        return value.to_string();
    }
    format!("{value:.4e}").parse::<f64>().expect("Rust reads the floats that it prints").to_string()
}

/// A spreadsheet runs a cell that starts like a formula.
fn inert(field: &str) -> String {
    let field = plain(field);
    let is_number = field.parse::<f64>().is_ok_and(f64::is_finite);
    if field.trim_start().starts_with(['=', '+', '-', '@']) && !is_number {
        format!("'{field}")
    } else {
        field
    }
}

/// One line in which nothing is markup.
pub fn markdown_text(text: &str) -> String {
    let escape = |c: char| match c {
        '\n' | '\t' => " ".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' | '!' | '#' | '@' | ':' => {
            format!("\\{c}")
        }
        c => c.to_string(),
    };
    plain(text).chars().map(escape).collect()
}

pub fn markdown(table: &Table) -> String {
    let line = |row: Vec<String>| {
        let cells: Vec<String> = row.iter().map(|cell| markdown_text(cell)).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    let headings = headings(table);
    let rule = "---|".repeat(headings.len());
    format!("{}|{rule}\n{}", line(headings), shown(table).map(line).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let mut table = Table::new("", ["name", "ns"].map(Column::new));
        table.row(["=cmd|<b>\u{1b}\n\"x\"".into(), number(-1234.567).into()]);
        assert_eq!(String::from_utf8(csv(&table)).unwrap(), "name,ns\n\"'=cmd|<b>\n\"\"x\"\"\",-1234.6\n");
        assert_eq!(markdown(&table), "| name | ns |\n|---|---|\n| =cmd\\|\\<b\\> \"x\" | -1234.6 |\n");
    }
}
