//! What all charts share: colours, sizes and labels.

use crate::render::plain;

/// From Okabe and Ito's palette. Dashes and markers tell the series apart without colour.
pub const COLOURS: [&str; 5] = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000"];
pub const GREY: &str = "#777777";
pub const WIDTH: f64 = 820.0;

/// One line of at most `most` characters. kuva reads what lies between dollar signs as TeX.
pub fn label(text: &str, most: usize) -> String {
    let text = plain(text).replace(['\n', '\t', '\u{fffe}', '\u{ffff}'], " ");
    let cut = text.char_indices().nth(most).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]));
    cut.replace('$', "＄")
}
