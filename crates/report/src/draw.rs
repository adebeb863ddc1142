//! Charts as SVG and PNG, through kuva. The PNG is the SVG rasterised, since kuva's own has no dashes.

use std::sync::Arc;

use clpace_results::stats::Interval;
use kuva::prelude::*;
use kuva::render::annotations::ReferenceLine;
use resvg::{tiny_skia, usvg};

use crate::chart::{Axis, Chart, Curves, Figure, Scale, Series, Style, ends};
use crate::text::plain;

/// From Okabe and Ito's palette. Dashes and markers tell the series apart without colour.
const COLOURS: [&str; 5] = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000"];
const DASHES: [LineStyle; 4] = [LineStyle::Solid, LineStyle::Dashed, LineStyle::DashDot, LineStyle::Dotted];
const MARKERS: [MarkerShape; 5] = [
    MarkerShape::Circle,
    MarkerShape::Square,
    MarkerShape::Triangle,
    MarkerShape::Diamond,
    MarkerShape::Cross,
];
const GREY: &str = "#777777";
const WIDTH: f64 = 820.0;
/// Pixels in a PNG for each of the SVG's: 300 to the inch across a page.
const PNG_SCALE: f32 = 2.5;
/// Of an axis, what is left free beyond the data.
const MARGIN: f64 = 0.05;
/// A heat map takes the whole palette only for differences this large, so that noise looks flat.
const FULL_CONTRAST: f64 = 0.25;
const MOST_TICKS: f64 = 9.0;

impl Chart {
    pub fn svg(&self) -> String {
        let (plots, layout) = self.plots();
        kuva::render_to_svg(plots, layout)
    }

    pub fn png(&self) -> Result<Vec<u8>, String> {
        let mut options = usvg::Options::default();
        options.fontdb_mut().load_font_data(dejavu::sans::regular().to_vec());
        let tree = usvg::Tree::from_str(&self.svg(), &options).map_err(|error| error.to_string())?;
        let size = tree.size().to_int_size().scale_by(PNG_SCALE);
        let mut pixels = size
            .and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()))
            .ok_or("the chart is too large")?;
        resvg::render(&tree, tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut pixels.as_mut());
        pixels.encode_png().map_err(|error| error.to_string())
    }

    fn plots(&self) -> (Vec<Plot>, Layout) {
        let (plots, layout) = match &self.figure {
            Figure::Curves(figure) => curves(figure),
            Figure::Route(points) => route(points),
            Figure::Bars { axis, bars } => self::bars(axis, bars),
            Figure::Heat { x, y, cells } => heat(x, y, cells),
        };
        let layout = layout.with_width(WIDTH).with_title(label(&self.title, 140)).with_title_wrap(70);
        (plots, layout.with_subtitle(label(&self.subtitle, 200)).with_subtitle_wrap(100))
    }
}

/// One line of at most `most` characters. kuva reads what lies between dollar signs as TeX.
fn label(text: &str, most: usize) -> String {
    let text = plain(text).replace(['\n', '\t', '\u{fffe}', '\u{ffff}'], " ");
    let cut = text.char_indices().nth(most).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]));
    cut.replace('$', "＄")
}

fn position(scale: &Scale, value: f64) -> f64 {
    match scale {
        Scale::Doublings => value.max(f64::MIN_POSITIVE).log2(),
        Scale::Decades => value.max(f64::MIN_POSITIVE).log10(),
        _ => value,
    }
}

fn superscript(base: u32, exponent: f64) -> String {
    let raised =
        |c: char| c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻');
    format!("{base}{}", (exponent as i64).to_string().chars().map(raised).collect::<String>())
}

/// The ends of an axis, the step between its ticks, and their text.
fn ticks(scale: &Scale, positions: impl Iterator<Item = f64>) -> (f64, f64, f64, TickFormat) {
    let (low, high) =
        positions.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), at| (low.min(at), high.max(at)));
    let (low, high) = if low <= high { (low, high) } else { (0.0, 1.0) };
    let custom = |text: Box<dyn Fn(f64) -> String + Send + Sync>| TickFormat::Custom(Arc::from(text));
    let powers = |base: u32, plain: std::ops::RangeInclusive<f64>| {
        let step = ((high.ceil() - low.floor()) / MOST_TICKS).ceil().max(1.0);
        let small = plain.contains(&low.floor()) && plain.contains(&high.ceil());
        let text = move |at: f64| {
            if small {
                f64::from(base).powi(at.round() as i32).to_string()
            } else if base == 2 && low >= -10.0 && high <= 13.0 {
                format!("{}{}", if at < -0.5 { "1/" } else { "" }, at.round().abs().exp2())
            } else {
                superscript(base, at.round())
            }
        };
        // A narrow range is widened to hold two ticks, and any range is kept clear of the edges.
        let (low, high) =
            if high - low < 2.0 { (low.floor(), high.ceil().max(low.floor() + 1.0)) } else { (low, high) };
        (low - MARGIN * (high - low), high + MARGIN * (high - low), step, custom(Box::new(text)))
    };
    match scale.clone() {
        Scale::Doublings => powers(2, -4.0..=13.0),
        Scale::Decades => powers(10, -3.0..=5.0),
        Scale::Names(names) => {
            let (count, most) = (names.len() as f64, (90 / names.len().max(1)).max(6));
            let name = move |at: f64| {
                names
                    .get(at.round() as usize)
                    .filter(|_| at > -0.1)
                    .map_or(String::new(), |name| label(name, most))
            };
            (-0.5, count - 0.5, (count / 12.0).ceil(), custom(Box::new(name)))
        }
        scale => {
            let low = if matches!(scale, Scale::FromZero) { 0.0 } else { low };
            let span = if high > low { high - low } else { high.abs().max(1.0) / 10.0 };
            let decade = 10f64.powf((span / MOST_TICKS).log10().floor());
            let step = [1.0, 2.0, 5.0, 10.0]
                .map(|times| times * decade)
                .into_iter()
                .find(|step| span / step < MOST_TICKS)
                .unwrap_or(decade);
            let decimals = (-step.log10()).ceil().max(0.0) as usize;
            ((low / step).floor() * step, high + MARGIN * span, step, TickFormat::Fixed(decimals))
        }
    }
}

fn curves(Curves { x, y, series, marks }: &Curves) -> (Vec<Plot>, Layout) {
    let (mut plots, mut legend) = (Vec::new(), Vec::new());
    let mut nth = 0;
    for one in series.iter().filter(|it| it.points.iter().any(|(_, y)| y.is_some())) {
        let (colour, dashes) = if one.style == Style::Guide {
            (GREY, LineStyle::Dashed)
        } else {
            (COLOURS[nth % COLOURS.len()], DASHES[nth % DASHES.len()].clone())
        };
        let marker = MARKERS[nth % MARKERS.len()];
        plots.extend(series_plots(one, x, y, colour, &dashes, marker));
        let shape = if matches!(one.style, Style::Dots | Style::Measured) {
            LegendShape::Marker(marker)
        } else {
            LegendShape::Line
        };
        legend.push(LegendEntry {
            label: label(&one.name, 48),
            color: colour.into(),
            shape,
            dasharray: dashes.dasharray().filter(|_| one.style != Style::Bands),
        });
        nth += usize::from(one.style != Style::Guide);
    }
    let points = || series.iter().flat_map(|it| &it.points);
    let (x_low, x_high, x_step, x_format) = ticks(&x.scale, points().map(|(at, _)| position(&x.scale, *at)));
    let heights = points().filter_map(|(_, y)| *y).flat_map(|it| <[f64; 2]>::from(ends(&it)));
    let (y_low, y_high, y_step, y_format) = ticks(&y.scale, heights.map(|it| position(&y.scale, it)));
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
        legend.extend((known == index).then(|| LegendEntry {
            label: label(name, 48),
            color: "#000000".into(),
            shape: LegendShape::Line,
            dasharray: Some(dashes.into()),
        }));
    }
    let height = 460.0 + 18.0 * legend.len() as f64;
    (
        plots,
        layout
            .with_legend_entries(legend)
            .with_legend_position(LegendPosition::OutsideBottomCenter)
            .with_legend_box(false)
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
            Style::Measured => plots.extend([
                Plot::Line(line.with_band(along(|it| ends(it).0), along(|it| ends(it).1))),
                dots(4.0),
            ]),
            Style::Line | Style::Guide => plots.push(Plot::Line(line)),
            Style::Bands => {
                plots.push(Plot::Line(line.with_line_style(LineStyle::Solid).with_stroke_width(16.0)))
            }
            Style::Steps => plots.push(Plot::Line(line.with_step())),
            Style::Dots => plots.push(dots(if data.len() > 10 { 1.8 } else { 6.0 })),
        }
    }
    plots
}

fn route(points: &[[f64; 2]]) -> (Vec<Plot>, Layout) {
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
    let dots =
        few.then(|| Plot::Scatter(ScatterPlot::new().with_data(data).with_color(COLOURS[4]).with_size(1.6)));
    let height = 160.0 + 0.85 * WIDTH * ((y.1 - y.0) / (x.1 - x.0)).clamp(0.25, 1.25);
    let layout =
        Layout::new((x.0, x.1), (y.0, y.1)).with_equal_aspect().with_show_grid(false).with_height(height);
    ([Plot::Line(line)].into_iter().chain(dots).collect(), layout)
}

fn bars(axis: &str, bars: &[(String, Interval)]) -> (Vec<Plot>, Layout) {
    let upwards = || bars.iter().rev();
    let mut plot = BarPlot::new()
        .with_colored_bars(upwards().map(|(name, it)| (label(name, 46), it.median, COLOURS[0])))
        .with_horizontal(true);
    if bars.iter().any(|(_, it)| ends(it).0 < ends(it).1) {
        plot = plot
            .with_asymmetric_error(upwards().map(|(_, it)| (it.median - ends(it).0, ends(it).1 - it.median)));
    }
    let (low, high, step, format) = ticks(&Scale::FromZero, bars.iter().map(|(_, it)| ends(it).1));
    let plots = vec![Plot::Bar(plot)];
    let layout = Layout::auto_from_plots(&plots)
        .with_x_axis_min(low)
        .with_x_axis_max(high)
        .with_x_tick_step(step)
        .with_x_tick_format(format);
    (plots, layout.with_x_label(label(axis, 80)).with_height(190.0 + 30.0 * bars.len() as f64))
}

fn heat(x: &Axis, y: &Axis, cells: &[Vec<Option<f64>>]) -> (Vec<Plot>, Layout) {
    let names = |axis: &Axis| {
        if let Scale::Names(names) = &axis.scale {
            names.iter().map(|name| label(name, 24)).collect()
        } else {
            Vec::new()
        }
    };
    let (columns, rows): (Vec<String>, Vec<String>) = (names(x), names(y));
    let crowded = columns.iter().map(|name| name.len() + 2).max().unwrap_or(0) * columns.len() > 80;
    let height = 220.0 + (24.0 * rows.len() as f64).max(220.0);
    let data = cells.iter().map(|row| row.iter().map(|cell| cell.unwrap_or(f64::NAN)));
    let [least, most] = [f64::min, f64::max]
        .map(|pick| cells.iter().flatten().flatten().copied().reduce(pick).unwrap_or(1.0));
    let contrast = ((most / least - 1.0) / FULL_CONTRAST).min(1.0);
    let colour = move |at: f64| {
        if at.is_nan() { "#ffffff".into() } else { ColorMap::Viridis.map(0.5 + (at - 0.5) * contrast) }
    };
    let colours = ColorMap::Custom(Arc::new(colour));
    let plots = vec![Plot::Heatmap(Heatmap::new().with_data(data).with_color_map(colours))];
    let layout = Layout::auto_from_plots(&plots).with_x_categories(columns).with_y_categories(rows);
    let layout = layout
        .with_x_label(label(&x.label, 80))
        .with_y_label(label(&y.label, 40))
        .with_show_grid(false)
        .with_height(height);
    (plots, if crowded { layout.with_x_tick_rotate(-45.0) } else { layout })
}
