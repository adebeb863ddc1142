//! Matrix Market's `.mtx` files.

use clpace_base::error::{Place, Result, excerpt};

use super::csr::{Csr, Entry, check_size};

const EXAMPLE: &str = "%%MatrixMarket matrix coordinate real general";

struct Banner {
    /// Every value is listed, column by column.
    is_dense: bool,
    /// Entries have no values, and count as 1.
    is_pattern: bool,
    /// The factor by which an entry gives its mirror image, where only one triangle is listed.
    mirror: Option<f64>,
}

/// A line that is neither empty nor a comment.
struct Line<'a> {
    file: &'a Place,
    number: usize,
    text: &'a str,
}

pub fn parse(text: &str, file: &Place) -> Result<Csr> {
    let mut lines = (1..).zip(text.lines()).map(|(number, text)| Line { file, number, text: text.trim() });
    let first = lines.find(|line| !line.text.is_empty()).unwrap_or(Line { file, number: 1, text: "" });
    let banner = first.banner()?;
    let mut lines = lines.filter(|line| !line.text.is_empty() && !line.text.starts_with('%'));
    let Some(head) = lines.next() else {
        return Err(file.error("the file ends before the matrix's size").fix("copy or download it again"));
    };
    let (rows, columns, count) = head.size(&banner)?;

    let first_row = |column: u64| match banner.mirror {
        None => 0,
        Some(factor) => column + u64::from(factor < 0.0),
    };
    let mut cells = (0..columns).flat_map(|column| (first_row(column)..rows).map(move |row| (row, column)));
    let (mut entries, mut found): (Vec<Entry>, u64) = (Vec::new(), 0);
    for line in lines {
        found += 1;
        if found > count {
            let error = line
                .place()
                .error(format!("there are more than the {count} entries of line {}", head.number));
            return Err(error.fix("correct the size, or remove the rest"));
        }
        let ((row, column), value) = if banner.is_dense {
            let [value] = line.words("one value")?;
            (cells.next().unwrap_or_default(), line.value(value)?)
        } else if banner.is_pattern {
            let [row, column] = line.words("a row and a column")?;
            ((line.index(row, rows)?, line.index(column, columns)?), 1.0)
        } else {
            let [row, column, value] = line.words("a row, a column and a value")?;
            ((line.index(row, rows)?, line.index(column, columns)?), line.value(value)?)
        };
        if banner.is_dense && value == 0.0 {
            continue;
        }
        entries.push((row as u32, column as u32, value));
        if let Some(factor) = banner.mirror
            && row != column
        {
            entries.push((column as u32, row as u32, factor * value));
        }
    }
    if found < count {
        let error = head.place().error(format!("the size says {count} entries, but {found} follow"));
        return Err(error.fix("the file may be cut short, so copy or download it again"));
    }
    check_size(rows, columns, entries.len() as u64, file)?;
    Ok(Csr::new(rows, columns, entries))
}

impl Line<'_> {
    fn place(&self) -> Place {
        self.file.at_line(self.number)
    }

    fn banner(&self) -> Result<Banner> {
        let lower = self.text.to_lowercase();
        let unknown = || {
            let error = self.place().error(format!("`{}` is not a Matrix Market banner", excerpt(self.text)));
            error
                .fix(format!("unpack the file if it is an archive, or start it with a line like `{EXAMPLE}`"))
        };
        let words: Vec<&str> = lower.trim_start_matches('%').split_whitespace().collect();
        let ["matrixmarket", "matrix", format @ ("coordinate" | "array"), field, symmetry] = words[..] else {
            return Err(unknown());
        };
        let is_pattern = match field {
            "real" | "double" | "integer" | "unsigned-integer" => false,
            "pattern" if format == "coordinate" => true,
            "complex" => {
                let error = self.place().error("the matrix is complex, and clpace reads only real ones");
                return Err(error.fix("save its CSR arrays with `np.savez`, and give each buffer its member"));
            }
            _ => return Err(unknown()),
        };
        let mirror = match symmetry {
            "general" => None,
            "symmetric" | "hermitian" => Some(1.0),
            "skew-symmetric" => Some(-1.0),
            _ => return Err(unknown()),
        };
        Ok(Banner { is_dense: format == "array", is_pattern, mirror })
    }

    /// The rows, the columns, and the lines that follow.
    fn size(&self, banner: &Banner) -> Result<(u64, u64, u64)> {
        let (rows, columns, count) = if banner.is_dense {
            let [rows, columns] = self.words("the numbers of rows and columns")?;
            let (rows, columns) = (self.whole(rows)?, self.whole(columns)?);
            let cells = rows.saturating_mul(columns);
            let count = match banner.mirror {
                None => cells,
                Some(factor) if factor > 0.0 => cells.saturating_add(rows) / 2,
                Some(_) => cells.saturating_sub(rows) / 2,
            };
            (rows, columns, count)
        } else {
            let [rows, columns, count] = self.words("the numbers of rows, columns and entries")?;
            (self.whole(rows)?, self.whole(columns)?, self.whole(count)?)
        };
        if banner.mirror.is_some() && rows != columns {
            let error =
                self.place().error(format!("a symmetric matrix is square, but this is {rows} by {columns}"));
            return Err(error.fix("correct the size, or write `general` in the banner"));
        }
        check_size(rows, columns, count, &self.place())?;
        Ok((rows, columns, count))
    }

    fn words<const N: usize>(&self, expected: &str) -> Result<[&str; N]> {
        Vec::from_iter(self.text.split_whitespace()).try_into().map_err(|_| {
            let error = self.place().error(format!("expected {expected}, found `{}`", excerpt(self.text)));
            error.fix("put spaces between the numbers, and `%` before a comment")
        })
    }

    fn whole(&self, word: &str) -> Result<u64> {
        word.parse().map_err(|_| {
            self.place().error(format!("`{}` is not a whole number", excerpt(word))).fix("write only digits")
        })
    }

    fn index(&self, word: &str, size: u64) -> Result<u64> {
        match self.whole(word)? {
            index if (1..=size).contains(&index) => Ok(index - 1),
            index => {
                let error = self.place().error(format!("the index {index} is not between 1 and {size}"));
                Err(error.fix("count rows and columns from 1, and check the matrix's size"))
            }
        }
    }

    fn value(&self, word: &str) -> Result<f64> {
        // Fortran writes its exponents with a D.
        word.parse().or_else(|_| word.replace(['d', 'D'], "e").parse()).map_err(|_| {
            self.place().error(format!("`{}` is not a number", excerpt(word))).fix("write it like `-1.5e3`")
        })
    }
}
