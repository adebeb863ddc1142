//! Results as text, tables, charts and pages. Nothing here measures.

mod bench;
mod c_formula;
mod ceilings;
mod chart;
mod devices;
mod draw;
mod files;
mod gallery;
mod header;
mod host_code;
mod page;
mod pick;
mod saved;
mod sections;
mod solve;
mod store;
mod study;
mod table;
mod text;
mod trace;
mod tune;

use clpace_results::{Note, Outcome};

pub use files::{Report, check_chart_path, page_of, write_chart, write_report};
pub use header::render as c_header;
pub use saved::{is_result_file, read_result};
pub use text::plain;
pub use trace::chrome as chrome_trace;

/// What a command prints on a terminal.
pub fn render(outcome: &Outcome) -> String {
    plain(&match outcome {
        Outcome::Devices(list) => devices::render(list),
        Outcome::Bench(result) => bench::render(result),
        Outcome::Tune(result) => tune::render(result),
        Outcome::TuneSizes(all) => tune::render_sizes(&all.tunings),
        Outcome::Export(export) => header::render(export),
        Outcome::Probe(result) => pick::render_probe(result),
        Outcome::Pick(result) => pick::render(result),
        Outcome::Split(result) => pick::render_split(result),
        Outcome::Scale(result) => study::render_scale(result),
        Outcome::Compare(result) => study::render_compare(result),
        Outcome::Report { findings, files } if files.is_empty() => findings.join("\n") + "\n",
        Outcome::Report { findings, files } => format!(
            "{}\nWrote {} and {} more file(s).\n",
            findings.join("\n"),
            files.first().map_or("", String::as_str),
            files.len().saturating_sub(1)
        )
        .replace(" and 0 more file(s)", ""),
        Outcome::Gallery(result) => gallery::render(result),
        Outcome::Portability(result) => gallery::render_portability(result),
        Outcome::Minimize(result) => solve::render_minimize(result),
        Outcome::Tsp(result) => solve::render_tsp(result),
        Outcome::Trace(result) => trace::render(result),
        Outcome::Boost(result) => trace::render_boost(result),
        Outcome::Run(result) => trace::run_finding(result) + "\n",
        Outcome::Generated { text } => text.clone(),
        Outcome::Copied { files } => format!("Wrote {}.\n", files.join(", ")),
        Outcome::Store(listing) => store::render(listing),
        Outcome::Count(count) => tune::render_count(count),
        Outcome::Init { path, .. } => {
            format!("Wrote {path}. Check its sizes, then run `clpace tune {path}`.\n")
        }
    })
}

/// What belongs on stderr.
pub fn notes(outcome: &Outcome) -> Vec<&Note> {
    match outcome {
        Outcome::Bench(result) => result.notes.iter().collect(),
        Outcome::Tune(result) => result.notes.iter().collect(),
        Outcome::TuneSizes(all) => all.tunings.iter().flat_map(|result| &result.notes).collect(),
        Outcome::Export(export) => export.notes.iter().collect(),
        Outcome::Probe(result) => result.notes.iter().collect(),
        Outcome::Pick(result) => result.notes.iter().collect(),
        Outcome::Split(result) => result.notes.iter().collect(),
        Outcome::Scale(result) => result.notes.iter().collect(),
        Outcome::Compare(result) => result.notes.iter().collect(),
        Outcome::Gallery(result) => result.notes.iter().collect(),
        Outcome::Portability(result) => result.notes.iter().collect(),
        Outcome::Minimize(result) => result.run.notes.iter().collect(),
        Outcome::Tsp(result) => result.search.iter().flat_map(|it| &it.run.notes).collect(),
        _ => outcome.wrapped().into_iter().flat_map(|it| &it.notes).collect(),
    }
}
