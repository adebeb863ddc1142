//! Lines, steps and dots over two axes.

use clpace_results::stats::Interval;
use kuva::prelude::*;
use kuva::render::annotations::ReferenceLine;

use super::axis::{fitted, position, ticks};
use super::style::{COLOURS, GREY, WIDTH, label};
use crate::document::chart::{Axis, Curves, Scale, Series, Style, ends};

const DASHES: [LineStyle; 4] = [LineStyle::Solid, LineStyle::Dashed, LineStyle::DashDot, LineStyle::Dotted];
const MARKERS: [MarkerShape; 5] = [
    MarkerShape::Circle,
    MarkerShape::Square,
    MarkerShape::Triangle,
    MarkerShape::Diamond,
    MarkerShape::Cross,
];

pub fn curves(Curves { x, y, series, marks }: &Curves) -> (Vec<Plot>, Layout) {
    let points = || series.iter().flat_map(|it| &it.points);
    let places = || points().map(|(at, _)| *at).chain(marks.iter().map(|(at, _)| *at));
    let heights = || points().filter_map(|(_, y)| *y).flat_map(|it| <[f64; 2]>::from(ends(&it)));
    let (x, y) = (&fitted(x, places()), &fitted(y, heights()));
    let (mut plots, mut legend) = (Vec::new(), Vec::new());
    let mut nth = 0;
    for one in series.iter().filter(|it| it.points.iter().any(|(_, y)| y.is_some())) {
        let (colour, dashes) = if one.style == Style::Guide {
            (GREY, LineStyle::Dashed)
        } else {
            (COLOURS[nth % COLOURS.len()], DASHES[nth % DASHES.len()].clone())
        };
        // A colour that comes round again has another marker.
        let marker = MARKERS[(nth + nth / COLOURS.len()) % MARKERS.len()];
        plots.extend(series_plots(one, x, y, colour, &dashes, marker));
        let shape = if matches!(one.style, Style::Dots | Style::Measured | Style::Trend) {
            LegendShape::Marker(marker)
        } else {
            LegendShape::Line
        };
        legend.push(LegendEntry {
            label: label(&one.name, 48),
            color: colour.into(),
            shape,
            dasharray: if one.style == Style::Bands { None } else { dashes.dasharray() },
        });
        nth += usize::from(one.style != Style::Guide);
    }
    let (x_low, x_high, x_step, x_format) = ticks(&x.scale, places().map(|at| position(&x.scale, at)));
    let (y_low, y_high, y_step, y_format) = ticks(&y.scale, heights().map(|it| position(&y.scale, it)));
    let mut layout = Layout::new((x_low, x_high), (y_low, y_high))
        .with_x_axis_min(x_low)
        .with_x_axis_max(x_high)
        .with_y_axis_min(y_low)
        .with_y_axis_max(y_high)
        .with_x_tick_step(x_step)
        .with_y_tick_step(y_step)
        .with_x_tick_format(x_format)
        .with_y_tick_format(y_format)
        .with_x_label(label(&x.label, 80))
        .with_y_label(label(&y.label, 50));
    // Marks are named in the legend, where their labels cannot collide.
    for (index, (at, name)) in marks.iter().enumerate() {
        let known = marks.iter().position(|(_, other)| other == name).unwrap_or(index);
        let dashes = ["1 3", "8 3 2 3", "12 3"][known % 3];
        layout = layout.with_reference_line(
            ReferenceLine::vertical(position(&x.scale, *at)).with_color("#000000").with_dasharray(dashes),
        );
        if known == index {
            legend.push(LegendEntry {
                label: label(name, 48),
                color: "#000000".into(),
                shape: LegendShape::Line,
                dasharray: Some(dashes.into()),
            });
        }
    }
    let height = 460.0 + 18.0 * legend.len() as f64;
    (
        plots,
        layout
            .with_legend_entries(legend)
            .with_legend_position(LegendPosition::OutsideBottomCenter)
            .with_legend_box(false)
            .with_width(WIDTH)
            .with_height(height),
    )
}

fn series_plots(
    series: &Series,
    x: &Axis,
    y: &Axis,
    colour: &str,
    dashes: &LineStyle,
    marker: MarkerShape,
) -> Vec<Plot> {
    let mut plots = Vec::new();
    for stretch in series.points.split(|(_, y)| y.is_none()).filter(|stretch| !stretch.is_empty()) {
        let along = |part: fn(&Interval) -> f64| {
            stretch.iter().flat_map(|(_, it)| it).map(move |it| position(&y.scale, part(it)))
        };
        let data: Vec<(f64, f64)> =
            stretch.iter().map(|(at, _)| position(&x.scale, *at)).zip(along(|it| it.median)).collect();
        let width = if series.style == Style::Guide { 1.2 } else { 2.0 };
        let line = LinePlot::new()
            .with_data(data.clone())
            .with_color(colour)
            .with_line_style(dashes.clone())
            .with_stroke_width(width);
        let dots = |size| {
            Plot::Scatter(
                ScatterPlot::new()
                    .with_data(data.clone())
                    .with_color(colour)
                    .with_marker(marker)
                    .with_size(size),
            )
        };
        match series.style {
            // A line would suggest that there is something between two names.
            Style::Measured if matches!(x.scale, Scale::Names(_)) => {
                let errors = along(|it| it.median)
                    .zip(along(|it| ends(it).0).zip(along(|it| ends(it).1)))
                    .map(|(at, (low, high))| (at - low, high - at));
                plots.push(Plot::Scatter(
                    ScatterPlot::new()
                        .with_data(data.clone())
                        .with_y_err_asymmetric(errors)
                        .with_color(colour)
                        .with_marker(marker)
                        .with_size(5.0),
                ));
            }
            Style::Measured | Style::Trend => plots.extend([
                Plot::Line(line.with_band(along(|it| ends(it).0), along(|it| ends(it).1))),
                dots(4.0),
            ]),
            Style::Line | Style::Guide => plots.push(Plot::Line(line)),
            Style::Bands => {
                plots.push(Plot::Line(line.with_line_style(LineStyle::Solid).with_stroke_width(16.0)))
            }
            Style::Steps => plots.push(Plot::Line(line.with_step())),
            Style::Dots => plots.push(dots(dot_size(data.len()))),
        }
    }
    plots
}

/// As large as that many dots can be without hiding each other.
fn dot_size(dots: usize) -> f64 {
    match dots {
        0..=30 => 5.5,
        31..=400 => 3.5,
        _ => 2.4,
    }
}
