//! Heat maps. Each cell carries its value, a failed one says so, and an untried one is blank.

use std::sync::Arc;

use kuva::prelude::*;
use kuva::render::annotations::TextAnnotation;

use super::style::{WIDTH, label};
use crate::document::Unit;
use crate::document::chart::{Axis, HeatCell, Scale};

/// A heat map takes the whole palette only for differences this large, so that noise looks flat.
const FULL_CONTRAST: f64 = 0.25;
/// From the worst value to the best. Black text can be read on both.
const PALETTE: [[f64; 3]; 2] = [[226.0, 238.0, 248.0], [66.0, 155.0, 215.0]];
const FAILED: &str = "#f5b98a";
const UNTRIED: &str = "#ffffff";
const FONT_SIZE: u32 = 11;
const CHARACTER_WIDTH: f64 = 7.5;
/// What the titles and the axes take of the width, and of the height.
const FRAME: f64 = 150.0;
const MOST_WIDTH: f64 = 3.0 * WIDTH;
/// kuva sets an annotation's middle this far above its place.
const TEXT_RISE: f64 = 10.0;

pub fn heat(x: &Axis, y: &Axis, cells: &[Vec<HeatCell>]) -> (Vec<Plot>, Layout) {
    let (columns, rows) = (names(x), names(y));
    let widest = cells.iter().flatten().map(|cell| text(cell).chars().count()).max().unwrap_or(0);
    let width = (FRAME + CHARACTER_WIDTH * (widest * columns.len()) as f64).clamp(WIDTH, MOST_WIDTH);
    let row_height = (280.0 / rows.len() as f64).max(28.0);
    let height = FRAME + row_height * rows.len() as f64;
    let longest_name = columns.iter().map(|name| name.len() + 2).max().unwrap_or(0);
    let crowded = CHARACTER_WIDTH * (longest_name * columns.len()) as f64 > width - FRAME;

    // kuva colours by value alone, so each cell's value is its place in a list of colours.
    let colours = colours(cells);
    let last = colours.len().saturating_sub(1) as f64;
    let colour =
        move |at: f64| colours.get((at * last).round() as usize).map_or(UNTRIED.into(), String::clone);
    let across = columns.len();
    let places = (0..rows.len()).map(|row| (0..across).map(move |column| (row * across + column) as f64));
    let map = Heatmap::new().with_data(places).with_color_map(ColorMap::Custom(Arc::new(colour)));
    let plots = vec![Plot::Heatmap(map)];

    let mut layout = Layout::auto_from_plots(&plots)
        .with_x_categories(columns)
        .with_y_categories(rows)
        .with_x_label(label(&x.label, 80))
        .with_y_label(label(&y.label, 40))
        .with_show_grid(false)
        .with_width(width)
        .with_height(height);
    layout.show_colorbar = false;
    for (row, cells) in (1..).zip(cells) {
        for (column, cell) in (1..).zip(cells).filter(|(_, cell)| !matches!(cell, HeatCell::Untried)) {
            let (x, y) = (f64::from(column), f64::from(row) - TEXT_RISE / row_height);
            layout = layout.with_annotation(TextAnnotation::new(text(cell), x, y).with_font_size(FONT_SIZE));
        }
    }
    (plots, if crowded { layout.with_x_tick_rotate(-45.0) } else { layout })
}

fn names(axis: &Axis) -> Vec<String> {
    match &axis.scale {
        Scale::Names(names) => names.iter().map(|name| label(name, 24)).collect(),
        _ => Vec::new(),
    }
}

fn text(cell: &HeatCell) -> String {
    match cell {
        HeatCell::Measured(quantity) => quantity.brief(),
        HeatCell::Failed => "failed".into(),
        HeatCell::Untried => String::new(),
    }
}

/// Row by row. The better a value, the darker its cell.
fn colours(cells: &[Vec<HeatCell>]) -> Vec<String> {
    let merit = |cell: &HeatCell| match cell {
        HeatCell::Measured(it) if it.unit == Unit::Nanoseconds => Some(it.value.recip()),
        HeatCell::Measured(it) => Some(it.value),
        HeatCell::Failed | HeatCell::Untried => None,
    };
    let merits = || cells.iter().flatten().filter_map(merit);
    let (worst, best) = (merits().fold(f64::INFINITY, f64::min), merits().fold(0.0, f64::max));
    let span = (best - worst).max(FULL_CONTRAST * worst);
    let colour = |cell: &HeatCell| match (cell, merit(cell)) {
        (_, Some(merit)) => {
            let [light, dark] = PALETTE;
            let paleness = (best - merit) / span;
            let [red, green, blue] = [0, 1, 2].map(|at| (dark[at] + (light[at] - dark[at]) * paleness) as u8);
            format!("#{red:02x}{green:02x}{blue:02x}")
        }
        (HeatCell::Failed, None) => FAILED.into(),
        (_, None) => UNTRIED.into(),
    };
    cells.iter().flatten().map(colour).collect()
}
