//! Results as text. Nothing here measures.

mod bench;
mod devices;
mod host_code;
mod text;
mod tune;

use clpace_model::result::{Note, Outcome};

pub use text::plain;

/// What a command prints on a terminal.
pub fn render(outcome: &Outcome) -> String {
    plain(&match outcome {
        Outcome::Devices(list) => devices::render(list),
        Outcome::Bench(result) => bench::render(result),
        Outcome::Tune(result) => tune::render(result),
        Outcome::Count(count) => tune::render_count(count),
        Outcome::Init { path, .. } => {
            format!("Wrote {path}. Check its sizes, then run `clpace tune {path}`.\n")
        }
    })
}

/// What belongs on stderr.
pub fn notes(outcome: &Outcome) -> &[Note] {
    match outcome {
        Outcome::Bench(result) => &result.notes,
        Outcome::Tune(result) => &result.notes,
        _ => &[],
    }
}
