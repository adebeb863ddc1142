//! What there is to say about a result, apart from how it is printed.

pub mod chart;
mod quantity;
mod table;

pub use chart::Chart;
pub use quantity::{Measurement, Quantity, Unit};
pub use table::{Cell, Column, Table};

/// One result, or one part of a result that has several.
#[derive(Default)]
pub struct Section {
    /// Its heading on a page.
    pub title: String,
    /// One sentence, with which a page opens. A terminal shows it where [`Block::Finding`] stands.
    pub finding: String,
    pub blocks: Vec<Block>,
    /// For a page. On a terminal, the command prints them to stderr.
    pub notes: Vec<String>,
    /// For a page: the method, the hardware and the command.
    pub facts: Vec<(&'static str, String)>,
}

pub enum Block {
    Line(String),
    Finding,
    /// An empty line on a terminal.
    Gap,
    /// Text that keeps its layout, such as code.
    Verbatim(String),
    Table(Table),
    /// A table that only a page has room for.
    LongTable(Table),
    /// Likewise, with source code in its last column.
    Listing(Table),
    /// Only a page shows it.
    Chart(Box<Chart>),
}

impl Section {
    pub fn new(title: impl Into<String>, finding: impl Into<String>) -> Self {
        Self { title: title.into(), finding: finding.into(), ..Self::default() }
    }

    pub fn line(&mut self, line: impl Into<String>) {
        self.blocks.push(Block::Line(line.into()));
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = String>) {
        self.blocks.extend(lines.into_iter().map(Block::Line));
    }

    pub fn state_finding(&mut self) {
        self.blocks.push(Block::Finding);
    }

    pub fn gap(&mut self) {
        self.blocks.push(Block::Gap);
    }

    pub fn verbatim(&mut self, text: String) {
        self.blocks.push(Block::Verbatim(text));
    }

    pub fn table(&mut self, table: Table) {
        self.blocks.push(Block::Table(table));
    }

    pub fn long_table(&mut self, table: Table) {
        self.blocks.push(Block::LongTable(table));
    }

    pub fn listing(&mut self, table: Table) {
        self.blocks.push(Block::Listing(table));
    }

    /// Adds the chart, if there is one.
    pub fn chart(&mut self, chart: impl Into<Option<Chart>>) {
        self.blocks.extend(chart.into().map(|chart| Block::Chart(chart.into())));
    }

    /// Adds a fact, unless it is empty or known.
    pub fn fact(&mut self, name: &'static str, value: impl Into<String>) {
        let fact = (name, value.into());
        if !fact.1.is_empty() && !self.facts.contains(&fact) {
            self.facts.push(fact);
        }
    }

    pub fn charts(&self) -> impl Iterator<Item = &Chart> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Chart(chart) => Some(&**chart),
            _ => None,
        })
    }

    /// Every table, with those behind the charts.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Table(table) | Block::LongTable(table) | Block::Listing(table) => Some(table),
            Block::Chart(chart) => chart.table.as_ref(),
            _ => None,
        })
    }
}
