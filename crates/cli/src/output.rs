//! Printing and saving an outcome.

use std::io::{ErrorKind, Write};

use clpace_base::error::{InputError, Place};
use clpace_base::files;
use clpace_job::interchange::t4;
use clpace_results::{Document, Note, Outcome};

use crate::args::{Cli, Command, Format};
use crate::overwrites::Watched;

pub fn warn(label: &str, message: &str) {
    let _ = writeln!(std::io::stderr(), "{label}: {}", clpace_report::plain(message));
}

/// Gives the exit code. `warned` has the notes that were printed already, and `unsaved` is the
/// command's own failure to write a file.
pub fn emit(
    document: Document,
    cli: &Cli,
    warned: &[Note],
    watched: &Watched,
    unsaved: Option<InputError>,
) -> clpace::Result<u8> {
    let mut said: Vec<&Note> = warned.iter().collect();
    for note in clpace_report::notes(&document.outcome) {
        if !said.contains(&note) {
            warn("note", &note.message);
            said.push(note);
        }
    }
    let failure = document.outcome.failure();
    failure.iter().for_each(|failure| warn("error", failure));

    let exported = export_format(cli).map(|format| formatted(&document, format));
    let json = || formatted(&document, Format::Json);
    let mut outputs = Vec::new();
    if let Some(path) = &cli.common.out
        && !matches!(cli.command, Command::Report(_))
    {
        outputs.push((path, exported.clone().unwrap_or_else(json)));
    }
    if let Command::Tune(tune) = &cli.command {
        outputs.extend(tune.t4.as_ref().map(|path| (path, formatted(&document, Format::T4))));
    }
    if let (Command::Compare(args), Outcome::CompareSuite(suite)) = (&cli.command, &document.outcome) {
        outputs.extend(args.suite.markdown.as_ref().map(|path| (path, clpace_report::markdown(&document))));
        outputs.extend(args.suite.junit.as_ref().map(|path| (path, clpace_report::junit(suite))));
    }
    let wrapped = document.outcome.wrapped();
    if let (Command::Trace(trace), Some(result)) = (&cli.command, wrapped) {
        outputs.extend(trace.chrome.as_ref().map(|path| (path, clpace_report::chrome_trace(result))));
    }
    // Another program's stdout is its own.
    let stream: &mut dyn Write =
        if wrapped.is_some() { &mut std::io::stderr() } else { &mut std::io::stdout() };
    // Printed even where saving fails, so that the work is not lost.
    let mut failures = Vec::from_iter(unsaved);
    for (path, text) in &outputs {
        failures
            .extend(watched.check(path).and_then(|()| files::write_atomically(path, text.as_bytes())).err());
    }
    failures.iter().for_each(|failure| warn("error", &failure.to_string()));
    let printed = print(
        stream,
        &match exported {
            Some(text) if !cli.common.json || export_format(cli) == Some(Format::T4) => {
                if outputs.is_empty() || !failures.is_empty() { text } else { String::new() }
            }
            _ if cli.common.json => json(),
            _ => picked(cli, &document.outcome).unwrap_or_else(|| clpace_report::render(&document.outcome)),
        },
    );
    // A full disk under stderr must not change the exit code of a program that ran well.
    if wrapped.is_none() {
        printed?;
    }
    if !failures.is_empty() || document.outcome.has_bad_input() {
        return Ok(crate::BAD_INPUT);
    }
    Ok(wrapped.map(|it| it.exit_code as u8).filter(|code| *code != 0).unwrap_or(failure.is_some().into()))
}

/// The file itself, wherever it goes.
pub fn generated(text: &str, cli: &Cli) -> clpace::Result<u8> {
    let saved = cli.common.out.as_ref().map(|path| files::write_atomically(path, text.as_bytes()));
    if saved != Some(Ok(())) {
        print(&mut std::io::stdout(), text)?;
    }
    saved.transpose()?;
    Ok(0)
}

fn picked(cli: &Cli, outcome: &Outcome) -> Option<String> {
    let (Command::Pick(pick), Outcome::Pick(result)) = (&cli.command, outcome) else { return None };
    Some(pick.print?.of(&result.ranking.first()?.device) + "\n")
}

fn export_format(cli: &Cli) -> Option<Format> {
    let Command::Export(export) = &cli.command else { return None };
    let json = cli
        .common
        .out
        .as_ref()
        .map_or(cli.common.json, |path| path.extension().is_some_and(|it| it == "json"));
    Some(export.format.unwrap_or(if json { Format::Json } else { Format::Header }))
}

fn formatted(document: &Document, format: Format) -> String {
    let json = match (format, &document.outcome) {
        (Format::Header, Outcome::Export(export)) => return clpace_report::c_header(export),
        (Format::Options, Outcome::Export(export)) => return export.best.build_options.clone() + "\n",
        (Format::T4, Outcome::Tune(result)) => serde_json::to_string_pretty(&t4::write(&result.trials)),
        _ => serde_json::to_string_pretty(document),
    };
    json.unwrap_or_default() + "\n"
}

fn print(stream: &mut dyn Write, text: &str) -> clpace::Result<()> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Place::new("stdout").error(cause).into()),
        _ => Ok(()),
    }
}
