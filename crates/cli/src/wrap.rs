//! The flags of the commands that run another program.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use clpace::{BoostOptions, CaptureOptions, Options, Result, TraceOptions, Wrapped};
use clpace_base::error::Place;
use clpace_results::Outcome;

#[derive(Args)]
pub struct ProgramArgs {
    /// The program and its arguments, after `--`
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl ProgramArgs {
    /// Any of them may be a file that the program needs.
    pub fn words(&self) -> Vec<PathBuf> {
        self.command.iter().map(Into::into).collect()
    }

    /// A terminal sends Ctrl-C to the program itself, but SIGTERM has to be passed on.
    pub fn wrapped(&self) -> Result<Wrapped> {
        let wrapped = Wrapped { command: self.command.clone(), ..Wrapped::default() };
        signal_hook::flag::register(signal_hook::consts::SIGTERM, wrapped.terminate.clone())
            .map_err(|cause| Place::default().error(cause))?;
        Ok(wrapped)
    }
}

#[derive(Args)]
struct Limit {
    /// For the data of all captures together
    #[arg(long, value_name = "MIB", default_value_t = clpace::CAPTURE_LIMIT >> 20)]
    capture_limit: u64,
}

impl Limit {
    fn bytes(&self) -> u64 {
        self.capture_limit.saturating_mul(1 << 20)
    }
}

#[derive(Args)]
pub struct Trace {
    /// Time every command, where short ones would be sampled
    #[arg(long)]
    all: bool,
    /// Also save the timeline as a Chrome trace, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    pub chrome: Option<PathBuf>,
    /// Turn a launch of this kernel into a job
    #[arg(long, value_name = "KERNEL")]
    capture: Option<String>,
    /// Which of its launches
    #[arg(long, value_name = "N", default_value_t = 1, requires = "capture", value_parser = clap::value_parser!(u64).range(1..))]
    launch: u64,
    /// A new folder for the job [default: KERNEL-capture]
    #[arg(long, value_name = "FOLDER", requires = "capture")]
    into: Option<PathBuf>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    pub program: ProgramArgs,
}

impl Trace {
    pub fn capture_folder(&self) -> Option<PathBuf> {
        let kernel = self.capture.as_ref()?;
        Some(self.into.clone().unwrap_or(format!("{kernel}-capture").into()))
    }

    pub fn run(&self, options: &Options) -> Result<Outcome> {
        let capture = self.capture.clone().zip(self.capture_folder()).map(|(kernel, folder)| {
            CaptureOptions { folder, launch: self.launch, most_bytes: self.limit.bytes(), kernel }
        });
        Ok(Outcome::Trace(
            clpace::trace(&self.program.wrapped()?, options, &TraceOptions { every: self.all, capture })?
                .into(),
        ))
    }
}

#[derive(Args)]
pub struct Boost {
    /// Then run the program three times by itself and three times under `run`, and give the measured gain
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    pub program: ProgramArgs,
}

impl Boost {
    pub fn run(&self, options: &Options) -> Result<Outcome> {
        Ok(Outcome::Boost(
            clpace::boost(
                &self.program.wrapped()?,
                options,
                &BoostOptions { most_bytes: self.limit.bytes(), verify: self.verify },
            )?
            .into(),
        ))
    }
}
