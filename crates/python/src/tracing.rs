//! The request to trace another program.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use clpace::{CaptureOptions, CheckError, Options, Result, TraceOptions, Wrapped};
use clpace_results::Outcome;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Trace {
    program: Vec<String>,
    every: bool,
    capture: Option<String>,
    launch: NonZeroU64,
    into: Option<PathBuf>,
}

impl Trace {
    /// Any word may be a file that the program needs.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.program.iter().map(Into::into).collect()
    }

    pub fn run(self, options: &Options) -> Result<Outcome> {
        let capture = self.capture.map(|kernel| CaptureOptions {
            folder: self.into.unwrap_or(format!("{kernel}-capture").into()),
            launch: self.launch.get(),
            most_bytes: clpace::CAPTURE_LIMIT,
            kernel,
        });
        let settings = TraceOptions { every: self.every, capture };
        let program =
            Wrapped { command: self.program.iter().map(Into::into).collect(), ..Wrapped::default() };
        let traced = std::thread::scope(|scope| {
            let tracing = scope.spawn(|| clpace::trace(&program, options, &settings));
            // An interrupt may reach Python alone, so it is passed on.
            while !tracing.is_finished() && !options.cancel.is_requested() {
                std::thread::sleep(crate::POLL);
            }
            program.terminate.store(true, Ordering::Relaxed);
            tracing.join().unwrap_or(Err(CheckError::Panicked.into()))
        });
        Ok(Outcome::Trace(traced?.into()))
    }
}
