//! Horizontal bars, each labelled with its value.

use kuva::prelude::*;

use super::axis::ticks;
use super::style::{COLOURS, WIDTH, label};
use crate::document::chart::{Scale, time_unit};
use crate::document::{Quantity, Unit};

pub fn bars(axis: &str, bars: &[(String, Quantity)]) -> (Vec<Plot>, Layout) {
    let longest = bars.iter().map(|(_, it)| it.value).fold(0.0, f64::max);
    let (symbol, size) = match bars.first().map_or(Unit::Number, |(_, it)| it.unit) {
        Unit::Nanoseconds => time_unit(longest),
        Unit::Share => ("%", 0.01),
        unit => (unit.symbol(), 1.0),
    };
    let ends = |it: &Quantity| it.bounds.unwrap_or((it.value, it.value));
    let upwards = || bars.iter().rev();
    let bar = |(name, it): &(String, Quantity)| {
        (format!("{}: {}", label(name, 40), it.brief()), it.value / size, COLOURS[0])
    };
    let mut plot = BarPlot::new().with_colored_bars(upwards().map(bar)).with_horizontal(true);
    if bars.iter().any(|(_, it)| it.bounds.is_some()) {
        let error = |it: &Quantity| ((it.value - ends(it).0) / size, (ends(it).1 - it.value) / size);
        plot = plot.with_asymmetric_error(upwards().map(|(_, it)| error(it)));
    }
    let (low, high, step, format) = ticks(&Scale::FromZero, bars.iter().map(|(_, it)| ends(it).1 / size));
    let plots = vec![Plot::Bar(plot)];
    let layout = Layout::auto_from_plots(&plots)
        .with_x_axis_min(low)
        .with_x_axis_max(high)
        .with_x_tick_step(step)
        .with_x_tick_format(format)
        .with_x_label(format!("{axis} ({symbol})"));
    (plots, layout.with_width(WIDTH).with_height(190.0 + 30.0 * bars.len() as f64))
}
