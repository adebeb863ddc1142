//! Charts as SVG, PNG and PDF, through kuva. The PNG is the SVG rasterised, since kuva's own has no dashes.

mod axis;
mod bars;
mod curves;
mod heat;
mod pdf;
mod route;
mod style;

use resvg::{tiny_skia, usvg};

use crate::document::chart::{Chart, Figure};
pub use pdf::{FigureSize, pdf};
use style::{WIDTH, label};

/// Pixels in a PNG for each of the SVG's: 300 to the inch across a page.
const PNG_SCALE: f32 = 2.5;

pub fn svg(chart: &Chart) -> String {
    svg_at(chart, None)
}

/// `size` is the width and the height in pixels, in place of the chart's own.
fn svg_at(chart: &Chart, size: Option<(f64, f64)>) -> String {
    let (plots, mut layout) = match &chart.figure {
        Figure::Curves(figure) => curves::curves(figure),
        Figure::Route(points) => route::route(points),
        Figure::Bars { axis, bars } => bars::bars(axis, bars),
        Figure::Heat { x, y, cells } => heat::heat(x, y, cells),
    };
    if let Some((width, height)) = size {
        layout = layout.with_width(width).with_height(height);
    }
    let fitting = |characters: f64| (characters * size.map_or(1.0, |(width, _)| width / WIDTH)) as usize;
    let layout = layout.with_title(label(&chart.title, 140)).with_title_wrap(fitting(70.0));
    kuva::render_to_svg(
        plots,
        layout.with_subtitle(label(&chart.subtitle, 240)).with_subtitle_wrap(fitting(100.0)),
    )
}

fn tree(svg: &str) -> Result<usvg::Tree, String> {
    let mut options = usvg::Options::default();
    options.fontdb_mut().load_font_data(dejavu::sans::regular().to_vec());
    usvg::Tree::from_str(svg, &options).map_err(|error| error.to_string())
}

pub fn png(chart: &Chart) -> Result<Vec<u8>, String> {
    let tree = tree(&svg(chart))?;
    let size = tree.size().to_int_size().scale_by(PNG_SCALE);
    let mut pixels = size
        .and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()))
        .ok_or("the chart is too large")?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut pixels.as_mut());
    pixels.encode_png().map_err(|error| error.to_string())
}
