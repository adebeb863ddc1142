//! Printing and saving an outcome.

use std::io::{ErrorKind, Write};

use clpace::model::error::Place;
use clpace::model::files;
use clpace::model::result::{Document, Outcome};

use crate::args::Common;

pub fn warn(label: &str, message: &str) {
    let _ = writeln!(std::io::stderr(), "{label}: {}", clpace_report::plain(message));
}

/// Gives whether every check passed.
pub fn emit(outcome: Outcome, common: &Common) -> clpace::Result<bool> {
    clpace_report::notes(&outcome).iter().for_each(|note| warn("note", &note.message));
    let failure = outcome.failure();
    failure.iter().for_each(|failure| warn("error", failure));
    let command_line = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
    let document = Document::new(outcome, ["clpace".into()].into_iter().chain(command_line).collect());
    let json = || {
        serde_json::to_string_pretty(&document)
            .map(|json| json + "\n")
            .map_err(|cause| Place::default().error(cause))
    };
    // Printed even where saving fails, so that the work is not lost.
    let saved = common.out.as_ref().map(|path| files::write_atomically(path, json()?.as_bytes()));
    print(&if common.json { json()? } else { clpace_report::render(&document.outcome) })?;
    saved.transpose()?;
    Ok(failure.is_none())
}

fn print(text: &str) -> clpace::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Place::new("stdout").error(cause).into()),
        _ => Ok(()),
    }
}
