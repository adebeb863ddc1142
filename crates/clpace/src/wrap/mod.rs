//! Tracing and speeding up a program that is not changed: it runs with the hook inside.

mod boost;
mod capture;
mod findings;
mod folder;
mod programs;
mod recording;
mod session;
mod summary;
mod wall;
mod winner;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clpace_base::error::quoted_list;
use clpace_hook::format::Record;
use clpace_results::{KernelTrace, NoteKind, SkipReason, Skipped, TraceResult};

use crate::{Error, Options, Result};
pub use boost::{BoostOptions, boost};
use capture::NotKept;
pub(crate) use programs::remove_kept_programs;
use session::{Session, Streams};
use winner::Winner;

/// For all of a run's captures together.
pub const CAPTURE_LIMIT: u64 = 4 << 30;

/// It shares this process's streams, environment and working directory.
#[derive(Clone, Debug, Default)]
pub struct Wrapped {
    /// The program and its arguments.
    pub command: Vec<OsString>,
    /// Setting this sends it SIGTERM.
    pub terminate: Arc<AtomicBool>,
}

/// What [`trace`] records.
#[derive(Clone, Debug, Default)]
pub struct TraceOptions {
    /// Times every command, where short ones would be sampled.
    pub every: bool,
    /// A launch to keep as a job.
    pub capture: Option<CaptureOptions>,
}

/// Which launch [`trace`] keeps as a job, and where.
#[derive(Clone, Debug)]
pub struct CaptureOptions {
    /// The kernel's name.
    pub kernel: String,
    /// Which of its launches, from 1.
    pub launch: u64,
    /// A new folder for the job.
    pub folder: PathBuf,
    /// A launch with more data is not captured.
    pub most_bytes: u64,
}

/// Runs a program unchanged, and times its kernels, transfers and builds.
pub fn trace(program: &Wrapped, options: &Options, settings: &TraceOptions) -> Result<TraceResult> {
    let mut hook_settings = vec![Record::new("time").field(settings.every)];
    hook_settings.extend(programs::setting(options));
    if let Some(wanted) = &settings.capture {
        capture::check_folder(&wanted.folder)?;
        hook_settings
            .push(Record::new("capture").field(wanted.most_bytes).bytes(&wanted.kernel).field(wanted.launch));
    }
    let session = Session::new(hook_settings)?;
    let recording = session.run(program, &Streams::Inherited)?;
    let mut result = summary::of(&recording);
    match settings.capture.as_ref().map(|wanted| capture::keep(&recording, wanted, options)) {
        Some(Ok(job)) => result.capture = Some(job.display().to_string()),
        Some(Err(NotKept::Unwritten(why))) => {
            result.notes.push(NoteKind::CutShort.says(format!("the launch was not captured: {why}")));
        }
        Some(Err(NotKept::Failed(Error::Interrupted))) => {
            result.capture_failure = Some("it was interrupted".into())
        }
        Some(Err(NotKept::Failed(error))) => result.capture_failure = Some(error.to_string()),
        None => {}
    }
    Ok(result)
}

/// Applies what `boost` stored. Where the hook cannot be set up, the program runs as it would alone.
pub fn run(program: &Wrapped, options: &Options) -> Result<TraceResult> {
    run_with_streams(program, options, &Streams::Inherited)
}

fn run_with_streams(program: &Wrapped, options: &Options, streams: &Streams) -> Result<TraceResult> {
    let (winners, outdated): (Vec<_>, Vec<_>) =
        winner::stored(options).into_iter().partition(Winner::is_current);
    let mut settings: Vec<Record> =
        winners.iter().map(Winner::order).chain(programs::setting(options)).collect();
    if !options.fresh {
        settings.extend(["builds", "stage"].map(Record::new));
    }
    let session = match Session::new(settings) {
        Ok(session) => session,
        Err(error) => {
            let mut result = summary::outline(&session::run_with(program, Vec::new(), streams)?);
            result.notes.push(NoteKind::NotHooked.says(format!("the program ran without the hook: {error}")));
            return Ok(result);
        }
    };
    let recording = session.run(program, streams)?;
    let mut result = summary::of(&recording);
    let launched = summary::launched(&recording);
    for (kernel, launched) in result.kernels.iter_mut().zip(&launched) {
        let launches = kernel.launches
            - kernel.launches.min(kernel.changed + kernel.skipped.iter().map(|it| it.launches).sum::<u64>());
        if launches > 0 && winners.iter().any(|it| it.is_for_kernel(launched) && !it.is_for(launched)) {
            kernel.skipped.push(Skipped { reason: SkipReason::OtherSize, launches });
        }
    }
    let is_idle = |kernel: &KernelTrace| kernel.changed == 0 && kernel.skipped.is_empty();
    let withheld: BTreeSet<&str> = outdated
        .iter()
        .filter(|old| launched.iter().any(|it| old.is_for(it)))
        .map(|it| it.kernel.as_str())
        .collect();
    if !withheld.is_empty() {
        result.notes.push(NoteKind::NotTuned.says(format!(
            "what an earlier clpace found for {} has not passed today's checks, so it was not applied; run \
             `clpace boost` again",
            quoted_list(withheld)
        )));
    } else if result.hooked
        && result.builds.served == 0
        && result.staged_bytes == 0
        && result.kernels.iter().all(is_idle)
    {
        let message =
            "no stored winner fits these launches, so none was changed; `clpace boost` finds winners";
        result.notes.push(NoteKind::NotTuned.says(message));
    }
    Ok(result)
}
