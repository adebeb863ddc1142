//! Tables whose cells keep their numbers, so that one table serves people and programs.

use super::quantity::{Measurement, Quantity};

pub struct Table {
    /// It also names the table's files, so it never holds a user's text.
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
    /// Whether a terminal shows the columns' headings.
    pub headed: bool,
    /// How many rows a terminal shows.
    pub terminal_rows: usize,
}

impl Table {
    pub fn new(title: impl Into<String>, columns: impl IntoIterator<Item = Column>) -> Self {
        let columns = columns.into_iter().collect();
        Self { title: title.into(), columns, rows: Vec::new(), headed: true, terminal_rows: usize::MAX }
    }

    /// One row for each measurement.
    pub fn of_measurements(title: &str, measurements: &[Measurement]) -> Self {
        let columns = [
            Column::new("what"),
            Column::new("measured").csv(["measured", "low", "high"]),
            Column::new("unit").only_in_csv(),
            Column::new("").csv(["remark"]),
        ];
        let mut table = Self::new(title, columns).unheaded();
        for Measurement { name, quantity, remark } in measurements {
            table.row([(*name).into(), Cell::Brief(*quantity), quantity.unit.symbol().into(), remark.into()]);
        }
        table
    }

    /// For a table that needs no headings on a terminal.
    pub fn unheaded(self) -> Self {
        Self { headed: false, ..self }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }
}

#[derive(Clone)]
pub struct Column {
    /// For people. `None` shows the column only in CSV.
    pub heading: Option<String>,
    /// A name for each of a cell's numbers, such as a median and the ends of its interval.
    pub csv_names: Vec<String>,
    /// CSV multiplies the numbers by this.
    pub csv_factor: f64,
}

impl Column {
    pub fn new(heading: impl Into<String>) -> Self {
        let heading = heading.into();
        Self { csv_names: vec![heading.clone()], heading: Some(heading), csv_factor: 1.0 }
    }

    /// For what CSV has no use for, such as bars.
    pub fn for_people(heading: &str) -> Self {
        Self { csv_names: Vec::new(), ..Self::new(heading) }
    }

    /// For a median time and its interval.
    pub fn timing(heading: &str) -> Self {
        Self::new(heading).csv(["median_ns", "ci_low_ns", "ci_high_ns"])
    }

    pub fn csv(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { csv_names: names.into_iter().map(Into::into).collect(), ..self }
    }

    pub fn only_in_csv(self) -> Self {
        Self { heading: None, ..self }
    }
}

pub enum Cell {
    Text(String),
    Quantity(Quantity),
    /// People read it without its interval.
    Brief(Quantity),
    /// A phrase for people, and the numbers in it.
    Phrase(String, Vec<f64>),
    /// A word for why there is no number. CSV leaves the cell empty.
    Missing(&'static str),
    /// A bar for a share from 0 to 1.
    Bar(f64),
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<&String> for Cell {
    fn from(text: &String) -> Self {
        Self::text(text)
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Quantity> for Cell {
    fn from(quantity: Quantity) -> Self {
        Self::Quantity(quantity)
    }
}

impl From<Option<Quantity>> for Cell {
    fn from(quantity: Option<Quantity>) -> Self {
        quantity.map_or(Self::Missing("-"), Self::Quantity)
    }
}
