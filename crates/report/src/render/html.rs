//! The report as one HTML file that needs no network and runs no script.

use minijinja::{Environment, Value, context};

use super::table::{headings, shown};
use super::{draw, plain};
use crate::document::{Block, Section, Table};

/// Rows of one table that the page shows. The exported tables have them all.
const MOST_ROWS: usize = 1000;

pub fn html(sections: &[Section]) -> Result<String, String> {
    let mut charts_so_far = 0;
    let sections: Vec<Value> = sections.iter().map(|it| section(it, &mut charts_so_far)).collect();
    let page =
        Environment::new().render_named_str("page.html", include_str!("page.html"), context! { sections });
    page.map(|page| plain(&page)).map_err(|error| error.to_string())
}

fn section(section: &Section, charts_so_far: &mut usize) -> Value {
    let mut blocks = Vec::new();
    for block in &section.blocks {
        blocks.push(match block {
            // The finding opens the section.
            Block::Finding | Block::Gap => continue,
            Block::Line(line) => context! { line },
            Block::Verbatim(verbatim) => context! { verbatim },
            Block::Table(it) | Block::LongTable(it) => context! { table => table(it) },
            Block::Listing(it) => context! { listing => table(it) },
            Block::Chart(chart) => {
                *charts_so_far += 1;
                let svg = Value::from_safe_string(embeddable(&draw::svg(chart), *charts_so_far));
                context! { svg, table => chart.table.as_ref().map(table) }
            }
        });
    }
    let Section { title, finding, notes, facts, .. } = section;
    context! { title, finding, notes, facts, blocks }
}

fn table(table: &Table) -> Value {
    let rows: Vec<Vec<String>> = shown(table).take(MOST_ROWS).collect();
    context! { title => table.title, header => headings(table), rows, total => table.rows.len() }
}

/// With ids of its own, since all charts share one document, and with a view box, so that it scales.
fn embeddable(svg: &str, number: usize) -> String {
    let size = |name: &str| {
        svg.split_once(&format!(" {name}=\"")).and_then(|(_, rest)| rest.split('"').next()).unwrap_or("0")
    };
    let root = format!("<svg viewBox=\"0 0 {} {}\"", size("width"), size("height"));
    let svg = if svg.contains(" viewBox=\"") { svg.to_owned() } else { svg.replacen("<svg", &root, 1) };
    svg.replace(" id=\"", &format!(" id=\"c{number}-")).replace("=\"url(#", &format!("=\"url(#c{number}-"))
}
