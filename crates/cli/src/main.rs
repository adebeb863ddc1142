//! The `clpace` command: parse, call, print.

mod args;
mod commands;
mod device_args;
mod output;
mod progress;
mod solve;
mod study_args;
mod wrap;

use std::process::ExitCode;

use clap::Parser;
use clpace::Error;

fn main() -> ExitCode {
    let cli = args::Cli::parse();
    match run(&cli) {
        Ok(code) => ExitCode::from(code),
        Err(error) => {
            output::warn("error", &error.to_string());
            ExitCode::from(match error {
                Error::Check(_) => 1,
                Error::Input(_) => 2,
                Error::NoDevice(_) => 3,
                Error::Interrupted => 130,
            })
        }
    }
}

/// Gives the exit code.
fn run(cli: &args::Cli) -> clpace::Result<u8> {
    cli.common.out.as_deref().map(clpace::model::files::check_writable).transpose()?;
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
    output::emit(outcome?, cli, &warned)
}
