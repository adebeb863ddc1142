//! Charts as SVG and PNG, through kuva. The PNG is the SVG rasterised, since kuva's own has no dashes.

mod axis;
mod bars;
mod curves;
mod heat;
mod route;
mod style;

use resvg::{tiny_skia, usvg};

use crate::document::chart::{Chart, Figure};
use style::label;

/// Pixels in a PNG for each of the SVG's: 300 to the inch across a page.
const PNG_SCALE: f32 = 2.5;

pub fn svg(chart: &Chart) -> String {
    let (plots, layout) = match &chart.figure {
        Figure::Curves(figure) => curves::curves(figure),
        Figure::Route(points) => route::route(points),
        Figure::Bars { axis, bars } => bars::bars(axis, bars),
        Figure::Heat { x, y, cells } => heat::heat(x, y, cells),
    };
    let layout = layout.with_title(label(&chart.title, 140)).with_title_wrap(70);
    kuva::render_to_svg(plots, layout.with_subtitle(label(&chart.subtitle, 240)).with_subtitle_wrap(100))
}

pub fn png(chart: &Chart) -> Result<Vec<u8>, String> {
    let mut options = usvg::Options::default();
    options.fontdb_mut().load_font_data(dejavu::sans::regular().to_vec());
    let tree = usvg::Tree::from_str(&svg(chart), &options).map_err(|error| error.to_string())?;
    let size = tree.size().to_int_size().scale_by(PNG_SCALE);
    let mut pixels = size
        .and_then(|size| tiny_skia::Pixmap::new(size.width(), size.height()))
        .ok_or("the chart is too large")?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut pixels.as_mut());
    pixels.encode_png().map_err(|error| error.to_string())
}
