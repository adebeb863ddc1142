//! The report as one HTML file that needs no network and runs no script.

use minijinja::{Environment, Value, context};

use crate::sections::Section;
use crate::table::Table;
use crate::text::plain;

/// Rows of one table that the page shows. The exported tables have them all.
const MOST_ROWS: usize = 1000;

fn table(table: &Table) -> Value {
    let shown = &table.rows[..table.rows.len().min(MOST_ROWS)];
    context! { title => table.title, header => table.header, rows => shown, total => table.rows.len() }
}

pub fn html(sections: &[Section]) -> Result<String, String> {
    let mut charts_so_far = 0;
    let mut section = |section: &Section| {
        let chart = |chart: &crate::chart::Chart| {
            charts_so_far += 1;
            context! { svg => Value::from_safe_string(embeddable(&chart.svg(), charts_so_far)), table => table(&chart.table) }
        };
        context! {
            title => section.title,
            finding => section.finding,
            notes => section.notes,
            charts => section.charts.iter().map(chart).collect::<Vec<_>>(),
            tables => section.tables.iter().map(table).collect::<Vec<_>>(),
            facts => section.facts,
        }
    };
    let sections: Vec<Value> = sections.iter().map(&mut section).collect();
    let page =
        Environment::new().render_named_str("page.html", include_str!("page.html"), context! { sections });
    page.map(|page| plain(&page)).map_err(|error| error.to_string())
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
