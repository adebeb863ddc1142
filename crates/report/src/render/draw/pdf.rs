//! Charts as PDF, laid out for the size at which they will be printed.

use std::str::FromStr;

use resvg::usvg;

use super::{svg, svg_at, tree};
use crate::document::Chart;

const POINTS_PER_INCH: f64 = 72.0;
/// The shortest and the longest side, in points: about 2 cm and 2 m.
const SIDES: std::ops::RangeInclusive<f64> = 56.0..=5670.0;
/// The SVG's pixels in a point, which makes the labels about 8 points high.
const PIXELS_PER_POINT: f64 = 1.5;
/// A narrower layout has no room for its labels, so it is drawn at this width and shrunk.
const LEAST_WIDTH: f64 = 520.0;
/// Likewise, as a share of the chart's usual height.
const LEAST_HEIGHT_SHARE: f64 = 0.7;

/// The size of a figure on paper. It is parsed from text such as `85x60mm`, in `mm`, `cm`, `in` or `pt`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FigureSize {
    /// In points.
    width: f64,
    height: f64,
}

impl FromStr for FigureSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "expected a width and a height in mm, cm, in or pt, such as 85x60mm";
        let units = [("mm", 25.4), ("cm", 2.54), ("in", 1.0), ("pt", POINTS_PER_INCH)];
        let (unit, per_inch) = units.into_iter().find(|(unit, _)| text.ends_with(unit)).ok_or(FORM)?;
        let points = |side: &str| {
            let length: f64 = side.strip_suffix(unit).unwrap_or(side).trim().parse().map_err(|_| FORM)?;
            let points = length * POINTS_PER_INCH / per_inch;
            if SIDES.contains(&points) { Ok(points) } else { Err("each side must be between 2 cm and 2 m") }
        };
        let (width, height) = text.split_once(['x', '×']).ok_or(FORM)?;
        Ok(Self { width: points(width)?, height: points(height)? })
    }
}

/// One page of exactly `size`, or else of the chart's own.
pub fn pdf(chart: &Chart, size: Option<FigureSize>) -> Result<Vec<u8>, String> {
    let mut drawn = tree(&svg(chart))?;
    let (usual_width, usual_height) = (f64::from(drawn.size().width()), f64::from(drawn.size().height()));
    let mut page =
        FigureSize { width: usual_width / PIXELS_PER_POINT, height: usual_height / PIXELS_PER_POINT };
    if let Some(size) = size {
        let scale = PIXELS_PER_POINT
            .max(LEAST_WIDTH / size.width)
            .max(LEAST_HEIGHT_SHARE * usual_height / size.height);
        drawn = tree(&svg_at(chart, Some((scale * size.width, scale * size.height))))?;
        page = size;
    }
    // Writing the tree turns its text into outlines, so the PDF needs no font. The view box fits it to the page.
    let outlined = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" viewBox="0 0 {} {}">{}</svg>"#,
        page.width,
        page.height,
        drawn.size().width(),
        drawn.size().height(),
        drawn.to_string(&usvg::WriteOptions::default())
    );
    svg2pdf::to_pdf(&tree(&outlined)?, Default::default(), Default::default())
        .map_err(|error| error.to_string())
}
