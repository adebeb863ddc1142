//! The `clpace` command: parse, call, print.
//!
//! `args` and the modules beside it declare the flags, `commands` turns them into library calls, and `output`
//! prints and saves the result. `overwrites` refuses an output that would replace an input.

#![deny(missing_docs)]

mod args;
mod commands;
mod device_args;
mod generate;
mod output;
mod overwrites;
mod progress;
mod solve;
mod study_args;
mod suite;
mod wrap;

use std::ffi::OsString;

use clap::Parser;
use clpace::Error;
use clpace_results::Outcome;

/// The exit code for bad input, and for an output that cannot be written.
const BAD_INPUT: u8 = 2;

/// Takes the whole command line, and gives the exit code.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let cli = args::Cli::parse_from(&arguments);
    let words = arguments.iter().skip(1).map(|word| word.to_string_lossy().into_owned());
    run(&cli, ["clpace".into()].into_iter().chain(words).collect()).unwrap_or_else(|error| {
        output::warn("error", &error.to_string());
        match error {
            Error::Input(_) | Error::Unsaved { .. } => BAD_INPUT,
            Error::NoDevice(_) => 3,
            Error::Interrupted => 130,
            // A failed check, and any kind of error that has no code of its own.
            _ => 1,
        }
    })
}

fn run(cli: &args::Cli, command_line: Vec<String>) -> clpace::Result<u8> {
    let watched = overwrites::check(cli)?;
    let progress = progress::Progress::new(cli.common.time);
    let mut options = cli.common.options();
    options.observer = Some(progress.observer());
    let cancel = options.cancel.clone();
    // The first signal asks for the best so far, and a second one does not wait for it. Where another
    // program runs, that decides what a signal means, and its captures have to be removed afterwards.
    let waits =
        matches!(cli.command, args::Command::Trace(_) | args::Command::Boost(_) | args::Command::Run(_));
    let _ = ctrlc::set_handler(move || {
        if cancel.is_requested() && !waits { std::process::exit(130) } else { cancel.request() }
    });
    let outcome = commands::run(cli, &options);
    let warned = progress.finish();
    let (outcome, unsaved) = match outcome {
        Ok(Outcome::Generated { text }) => return output::generated(&text, cli),
        Ok(outcome) => (outcome, None),
        Err(Error::Unsaved { cause, outcome }) => (*outcome, Some(cause)),
        Err(error) => return Err(error),
    };
    output::emit(clpace::record(outcome, command_line), cli, &warned, &watched, unsaved)
}
