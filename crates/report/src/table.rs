//! A table, and its forms as CSV and Markdown. In each, a user's text stays text.

use serde::Serialize;

use crate::text::plain;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<Row: IntoIterator<Item = String>>(
        title: &str,
        header: &[&str],
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        let rows = rows.into_iter().map(|row| row.into_iter().map(|cell| plain(&cell)).collect()).collect();
        Self { title: title.into(), header: header.iter().map(|name| plain(name)).collect(), rows }
    }

    pub fn csv(&self) -> Vec<u8> {
        // A spreadsheet runs a cell that starts like a formula.
        let inert = |cell: &String| {
            let formula = cell.trim_start().starts_with(['=', '+', '-', '@'])
                && !cell.parse::<f64>().is_ok_and(f64::is_finite);
            if formula { format!("'{cell}") } else { cell.clone() }
        };
        let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        for row in [&self.header].into_iter().chain(&self.rows) {
            let _ = writer.write_record(row.iter().map(inert));
        }
        writer.into_inner().unwrap_or_default()
    }

    pub fn markdown(&self) -> String {
        let escape = |c: char| match c {
            '\n' | '\t' => " ".into(),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' | '!' | '#' | '@'
            | ':' => format!("\\{c}"),
            c => c.to_string(),
        };
        let line = |row: &Vec<String>| {
            row.iter().fold("|".to_owned(), |line, cell| {
                line + " " + &cell.chars().map(escape).collect::<String>() + " |"
            }) + "\n"
        };
        format!(
            "{}|{}\n{}",
            line(&self.header),
            "---|".repeat(self.header.len()),
            self.rows.iter().map(line).collect::<String>()
        )
    }
}

/// A number for a table: five significant digits, and nothing for none.
pub fn number(value: impl Into<Option<f64>>) -> String {
    value
        .into()
        .and_then(|value| format!("{value:.4e}").parse::<f64>().ok())
        .map_or(String::new(), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let table = Table::new("", &["name", "ns"], [["=cmd|<b>\u{1b}\n\"x\"".into(), number(-1234.567)]]);
        assert_eq!(String::from_utf8(table.csv()).unwrap(), "name,ns\n\"'=cmd|<b>\n\"\"x\"\"\",-1234.6\n");
        assert_eq!(table.markdown(), "| name | ns |\n|---|---|\n| =cmd\\|\\<b\\> \"x\" | -1234.6 |\n");
    }
}
