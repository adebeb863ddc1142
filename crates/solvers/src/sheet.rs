//! Tables of numbers in text, as spreadsheets and scripts save them.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord, Trim};

use clpace_base::error::{Place, Result, excerpt};
use clpace_base::files;
use clpace_base::limits;

/// In the order in which they are tried. A comma may also be a decimal one, and a space padding.
const SEPARATORS: [char; 5] = ['\t', ';', '|', ',', ' '];
/// The separator and the width are those of most of the last rows, since a title comes first.
const SAMPLE: usize = 21;
/// What programs and people write for a value that is missing, in lower case.
const MISSING: [&str; 10] = ["", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "missing"];

pub struct Sheet {
    place: Place,
    /// Empty where the file has none.
    pub header: Vec<String>,
    /// Every row that may hold the names, since a title or a row of units can be as wide as the table.
    /// The likeliest is the last.
    headers: Vec<Vec<String>>,
    /// All the text above the rows, comments included.
    pub preamble: String,
    pub width: usize,
    /// Each with its line.
    rows: Vec<(usize, StringRecord)>,
    separator: char,
}

impl Sheet {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path, limits::DATA_FILE_BYTES)?, Place::new(path.display()))
    }

    pub fn parse(text: &str, place: Place) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let last: Vec<&str> =
            text.lines().rev().map(str::trim).filter(|it| !it.is_empty()).take(SAMPLE).collect();
        let is_usual =
            |separator: &char| 2 * last.iter().filter(|it| it.contains(*separator)).count() > last.len();
        let separator = SEPARATORS.into_iter().find(is_usual).unwrap_or(';');
        let mut format = ReaderBuilder::new();
        format.delimiter(separator as u8).has_headers(false).flexible(true).trim(Trim::All);
        let mut rows = Vec::new();
        let mut line = 1;
        let mut counted = 0;
        for record in format.from_reader(text.as_bytes()).into_records() {
            let mut cells = record.map_err(|cause| place.error(cause))?;
            // The reader's own count leaves out the empty lines before a row.
            let start = cells.position().map_or(0, |it| it.byte() as usize);
            let start = text.len() - text[start..].trim_start_matches('\n').len();
            line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
            if separator == ' ' {
                cells = cells.iter().filter(|cell| !cell.is_empty()).collect();
            }
            cells.truncate(cells.len() - cells.iter().rev().take_while(|cell| cell.is_empty()).count());
            // Not every `#` starts a comment: a spreadsheet's `#N/A` has to be seen.
            if !cells.is_empty() && !text[start..].trim_start_matches(' ').starts_with("# ") {
                rows.push((line, cells));
            }
        }
        let mut widths: Vec<usize> = rows.iter().rev().take(SAMPLE).map(|(_, cells)| cells.len()).collect();
        widths.sort_unstable();
        let width = widths.get(widths.len() / 2).copied().unwrap_or(0);
        let is_data = |(_, cells): &(usize, StringRecord)| {
            let numbers =
                cells.iter().filter(|cell| number(cell, true).or(number(cell, false)).is_some()).count();
            numbers > 0
                && (cells.len() == width || numbers == cells.len() || cells.get(0).is_some_and(is_numeric))
        };
        let first =
            rows.iter().position(is_data).ok_or_else(|| place.error("the file has no rows of numbers"))?;
        let headers = take_headers(&mut rows, first, width);
        let header = headers.last().cloned().unwrap_or_default();
        let is_summary =
            |cell: &str| ["total", "totals", "sum", "mean", "average"].contains(&&*cell.to_lowercase());
        if let Some((line, _)) = rows.last().filter(|(_, cells)| cells.iter().any(is_summary)) {
            return Err(place
                .at_line(*line)
                .error("the last row looks like a summary of the others")
                .fix("remove it"));
        }
        let width = width.max(header.len());
        if let Some((line, cells)) = rows.iter().find(|(_, cells)| cells.len() > width) {
            return Err(place
                .at_line(*line)
                .error(format!("the row has {} cells, not {width}", cells.len())));
        }
        let preamble = text.lines().take(rows[0].0 - 1).collect::<Vec<_>>().join("\n");
        Ok(Self { place, header, headers, preamble, width, rows, separator })
    }

    /// The column of this name, whatever its case and its punctuation.
    pub fn find(&self, name: &str) -> Option<usize> {
        let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        self.headers.iter().rev().find_map(|names| {
            let mut alike = (0..names.len()).filter(|&column| plain(&names[column]) == plain(name));
            if let Some(exact) = names.iter().position(|it| it == name) {
                return Some(exact);
            }
            match (alike.next(), alike.next()) {
                (Some(only), None) => Some(only),
                _ => None,
            }
        })
    }

    /// What each of the rows above the numbers calls the column.
    pub fn names(&self, column: usize) -> impl Iterator<Item = &str> {
        self.headers.iter().filter_map(move |names| Some(names.get(column)?.as_str()))
    }

    pub fn cells(&self, column: usize) -> impl Iterator<Item = (Place, &str)> {
        self.rows
            .iter()
            .map(move |(line, cells)| (self.place.at_line(*line), cells.get(column).unwrap_or_default()))
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.cells(column).any(|(_, cell)| is_numeric(cell))
    }

    pub fn numbers(&self, column: usize) -> Result<Vec<f64>> {
        let commas =
            || self.rows.iter().flat_map(|(_, cells)| cells).filter(|it| it.contains(',') && is_numeric(it));
        // Three digits after a comma could also be thousands, unless commas are so common that `;` separates.
        let could_group =
            |cell: &str| cell.split(',').skip(1).all(|it| it.len() == 3) && !cell.starts_with("0,");
        let decimal_comma = commas().any(|cell| self.separator == ';' || !could_group(cell));
        let parse = |(place, cell): (Place, &str)| {
            number(cell, decimal_comma).ok_or_else(|| {
                let name =
                    self.header.get(column).map_or((column + 1).to_string(), |name| format!("`{name}`"));
                let error = |what: String| place.error(format!("column {name} {what}"));
                match cell {
                    "" => error("is empty".into()),
                    _ if is_numeric(cell) => error(format!("has `{cell}`, whose decimal mark is unclear"))
                        .fix("write numbers with a decimal point, and no separator of thousands"),
                    _ => error(format!("has `{}`, which is no finite number", excerpt(cell))),
                }
            })
        };
        self.cells(column).map(parse).collect()
    }
}

/// Removes what lies above the table's body, and gives the rows in it that may hold the names. `first` is
/// the first row with numbers. An incomplete row between it and the header is part of the body.
fn take_headers(rows: &mut Vec<(usize, StringRecord)>, first: usize, width: usize) -> Vec<Vec<String>> {
    let numeric: Vec<bool> = rows[first].1.iter().map(is_numeric).collect();
    let is_header = |cells: &StringRecord| {
        let is_name = |cell: &str| !MISSING.contains(&cell.to_lowercase().trim_matches('-'));
        let names_numbers = cells.iter().zip(&numeric).any(|(cell, numeric)| *numeric && is_name(cell));
        // Columns of remarks at the end need no name.
        let is_wide =
            cells.len() >= width || cells.len() > 1 && !numeric.iter().skip(cells.len()).any(|it| *it);
        is_wide && names_numbers && !cells.iter().any(is_numeric)
    };
    let Some(last) = rows[..first].iter().rposition(|(_, cells)| is_header(cells)) else {
        rows.drain(..first);
        return Vec::new();
    };
    // Dashes alone underline the header, or say that the columns have no units.
    let is_dashes = |cells: &StringRecord| cells.iter().all(|cell| cell.chars().all(|c| c == '-'));
    let body = (last + 1..first).find(|&row| !is_dashes(&rows[row].1)).unwrap_or(first);
    // Of a row of names and one of units, the names come first.
    let has_units = width > 1 && last > 0 && is_header(&rows[last - 1].1);
    let mut headers: Vec<Vec<String>> = Vec::new();
    for (_, cells) in rows.drain(..body).filter(|(_, cells)| is_header(cells)) {
        headers.push(cells.iter().map(Into::into).collect());
    }
    if has_units {
        let count = headers.len();
        headers.swap(count - 2, count - 1);
    }
    headers
}

fn is_numeric(cell: &str) -> bool {
    number(&cell.replace([',', '.'], ""), false).is_some()
}

fn number(cell: &str, decimal_comma: bool) -> Option<f64> {
    let text = cell.replace('\u{2212}', "-");
    if decimal_comma && text.contains('.') {
        return None;
    }
    let text = if decimal_comma { text.replace(',', ".") } else { text };
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Some(number),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn columns(text: &str) -> Result<Vec<Vec<f64>>> {
        let sheet = Sheet::parse(text, Place::new("t.csv"))?;
        (0..sheet.width).map(|column| sheet.numbers(column)).collect()
    }

    #[test]
    fn files_as_people_save_them_give_the_same_numbers() {
        for text in [
            "t,y\n1,2.5\n3,-4\n",
            "1,2.5\r\n3,-4",
            "Run 7\n\nt,y,\n1,2.5,\n,,\n\"3\", -4,\n\n",
            "t,y\n,\n\n1,2.5\n3,-4",
            "t,y\n-,-\n1,2.5\n3,-4",
            "t,y\ns,m\n1,2.5\n# a remark\n3,-4",
            "sep=;\nt;y\n1;2,5\n3;\u{2212}4\n",
            "Exported,2024,by the lab\nt\ty\r1\t2,5\r3\t-4\r",
            "# t y\n  1   2.5\n  3  -4.0e0\n",
        ] {
            assert_eq!(columns(text), Ok(vec![vec![1.0, 3.0], vec![2.5, -4.0]]), "{text}");
        }
    }

    #[test]
    fn a_cell_that_is_missing_or_unclear_is_named_with_its_line() {
        for (text, message) in [
            ("t,y\n\n1\n2,3\n4,5\n", "t.csv:3: column `y` is empty"),
            ("t,y\nfirst,\n2,3\n4,5\n", "t.csv:2: column `t` has `first`"),
            ("t,y\n\nNA,NA\n2,3\n4,5\n", "t.csv:3: column `t` has `NA`"),
            ("t\nn/a\n2\n", "t.csv:2: column `t` has `n/a`"),
            ("t,y\n1,2\n\n\n3,NaN\n", "t.csv:5: column `y` has `NaN`"),
            ("t,y\n1,2\n3,4,5\n6,7\n", "t.csv:3: the row has 3 cells"),
            ("1\t1,234\n2\t5\n", "t.csv:1: column 2 has `1,234`, whose decimal mark"),
            ("1;2,5\n2;1.234\n", "t.csv:2: column 2 has `1.234`, whose decimal mark"),
            ("t,y\n1,2\n#N/A,3\n", "t.csv:3: column `t` has `#N/A`"),
            ("t,y\n1,2\nTotal,2\n", "t.csv:3: the last row looks like a summary"),
            ("t,y\n", "t.csv: the file has no rows"),
        ] {
            let error = columns(text).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }

    proptest! {
        #![proptest_config(clpace_testing::seeded())]

        #[test]
        fn numbers_survive_any_separator(rows in prop::collection::vec([-1e9..1e9f64, -1.0..1.0], 2..30), nth in 0..5usize) {
            let text: String = rows.iter().map(|[a, b]| format!("{a}{}{b:e}\n", SEPARATORS[nth])).collect();
            let expected = [0, 1].map(|column| rows.iter().map(|row| row[column]).collect::<Vec<_>>());
            prop_assert_eq!(columns(&text).unwrap(), expected);
        }

        #[test]
        fn any_text_is_read_or_refused(text in "[-0-9.,;\"#é \t\r\n]{0,60}") {
            prop_assert!(columns(&text).map_or(true, |columns| columns.iter().flatten().all(|it| it.is_finite())));
        }
    }
}
