//! Results as text. Nothing here measures.

mod bench;
mod ceilings;
mod devices;
mod header;
mod host_code;
mod pick;
mod store;
mod text;
mod tune;

use clpace_model::result::{Note, Outcome};

pub use header::render as c_header;
pub use text::plain;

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
        _ => Vec::new(),
    }
}
