//! A tour on a map.

use kuva::prelude::*;

use super::axis::ticks;
use super::style::{COLOURS, WIDTH};
use crate::document::chart::Scale;

pub fn route(points: &[[f64; 2]]) -> (Vec<Plot>, Layout) {
    /// With more cities, their dots would hide the path.
    const MOST_DOTS: usize = 1500;
    let [x, y] = [0, 1].map(|axis| ticks(&Scale::Linear, points.iter().map(|point| point[axis])));
    let data: Vec<(f64, f64)> = points.iter().chain(points.first()).map(|&[x, y]| (x, y)).collect();
    let few = points.len() <= MOST_DOTS;
    let line = LinePlot::new().with_data(data.clone()).with_color(COLOURS[0]).with_stroke_width(if few {
        1.4
    } else {
        0.6
    });
    let mut plots = vec![Plot::Line(line)];
    if few {
        let size = if points.len() <= 200 { 3.2 } else { 1.8 };
        plots.push(Plot::Scatter(ScatterPlot::new().with_data(data).with_color(COLOURS[4]).with_size(size)));
    }
    let height = 160.0 + 0.85 * WIDTH * ((y.1 - y.0) / (x.1 - x.0)).clamp(0.25, 1.25);
    let layout = Layout::new((x.0, x.1), (y.0, y.1))
        .with_equal_aspect()
        .with_show_grid(false)
        .with_width(WIDTH)
        .with_height(height);
    (plots, layout)
}
