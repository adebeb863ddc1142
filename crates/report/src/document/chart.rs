//! Charts as data. Only `render::draw` knows the plotting library.

use clpace_results::stats::Interval;

use super::quantity::Quantity;
use super::table::Table;

pub struct Chart {
    /// It names the chart's files, so it never holds a user's text.
    pub name: String,
    pub title: String,
    pub subtitle: String,
    pub figure: Figure,
    /// The numbers behind it, unless the section shows them in a table of its own.
    pub table: Option<Table>,
}

pub enum Figure {
    Curves(Curves),
    /// A closed path, with one scale on both axes.
    Route(Vec<[f64; 2]>),
    /// From the top down, each with its interval where it has one.
    Bars {
        /// What they measure. The axis adds the unit.
        axis: &'static str,
        bars: Vec<(String, Quantity)>,
    },
    /// `cells[row][column]`, with the first row at the bottom. The subtitle says what the values are.
    Heat {
        x: Axis,
        y: Axis,
        cells: Vec<Vec<HeatCell>>,
    },
}

#[derive(Clone, Copy)]
pub enum HeatCell {
    Measured(Quantity),
    Failed,
    Untried,
}

pub struct Curves {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Vertical lines, each with its label.
    pub marks: Vec<(f64, String)>,
}

#[derive(Clone)]
pub struct Axis {
    pub label: String,
    pub scale: Scale,
}

impl Axis {
    pub fn new(label: impl Into<String>, scale: Scale) -> Self {
        Self { label: label.into(), scale }
    }
}

#[derive(Clone)]
pub enum Scale {
    Linear,
    /// Linear, and never cut off above zero.
    FromZero,
    /// Logarithmic, with ticks at powers of two.
    Doublings,
    /// Logarithmic, with ticks at powers of ten.
    Decades,
    /// The values are indices into these names.
    Names(Vec<String>),
}

pub struct Series {
    pub name: String,
    pub style: Style,
    /// `None` breaks the line.
    pub points: Vec<(f64, Option<Interval>)>,
}

impl Series {
    pub fn exact(
        name: impl Into<String>,
        style: Style,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        Self {
            name: name.into(),
            style,
            points: points.into_iter().map(|(x, y)| (x, Some(exact(y)))).collect(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A line with markers and a confidence band.
    Measured,
    /// Likewise, also where the axis has names, because they follow each other in time.
    Trend,
    Line,
    Steps,
    Dots,
    /// Thick solid lines, for stretches of time.
    Bands,
    /// A thin grey line, for an ideal or a baseline.
    Guide,
}

pub fn exact(value: f64) -> Interval {
    Interval { median: value, low: value, high: value, confidence: None }
}

/// The ends of a band or an error bar. Without a 95% interval, both are the median.
pub fn ends(interval: &Interval) -> (f64, f64) {
    interval.bounds().unwrap_or((interval.median, interval.median))
}

/// The unit that suits times of about `ns`, and its nanoseconds.
pub fn time_unit(ns: f64) -> (&'static str, f64) {
    [("s", 1e9), ("ms", 1e6), ("µs", 1e3)].into_iter().find(|(_, unit)| ns >= *unit).unwrap_or(("ns", 1.0))
}
