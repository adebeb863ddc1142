//! Running a program with the hook in it.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use clpace_base::error::Place;
use clpace_base::files::unreadable;
use clpace_hook::format::Record;

use super::Wrapped;
use super::folder::{Folder, LIBRARY};
use super::recording::Recording;
use crate::Result;

/// The longest wait between two looks at the program.
const POLL: Duration = Duration::from_millis(10);

/// What a program reads and writes.
pub enum Streams {
    Inherited,
    /// It gets no input, and only its stdout is kept.
    OutputInto(PathBuf),
}

/// The captures of its recording last as long as it does.
pub struct Session(Folder);

impl Session {
    pub fn new(mut settings: Vec<Record>) -> Result<Self> {
        if clpace_hook::LIBRARY.is_empty() {
            return Err(Place::default()
                .error("`trace`, `boost` and `run` work only on 64-bit Linux")
                .into());
        }
        let drivers = clpace_device::installed_drivers().into_iter();
        settings.extend(drivers.map(|(_, library)| Record::new("driver").bytes(library.trim())));
        Folder::new(&settings.into_iter().map(Record::line).collect::<String>()).map(Self)
    }

    pub fn run(&self, program: &Wrapped, streams: &Streams) -> Result<Recording> {
        let folder = std::path::absolute(self.0.path()).map_err(unreadable(self.0.path()))?;
        let mut variables = Vec::new();
        for variable in ["OPENCL_LAYERS", "OCL_ICD_FILENAMES"] {
            variables.push((variable, in_front(&folder.join(LIBRARY), variable)));
        }
        Ok(Recording { folder, ..run_with(program, variables, streams)? }.read()?)
    }
}

/// Runs the program to its end. The recording has only what can be seen without the hook.
pub fn run_with(program: &Wrapped, variables: Vec<(&str, OsString)>, streams: &Streams) -> Result<Recording> {
    let (name, arguments) =
        program.command.split_first().ok_or_else(|| Place::default().error("no program is given"))?;
    let failed = |cause| Place::new(name.display()).error(format!("cannot run the program: {cause}"));
    let (started, started_ns) =
        (Instant::now(), SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos());
    let mut command = Command::new(name);
    if let Streams::OutputInto(path) = streams {
        command.stdin(Stdio::null()).stderr(Stdio::null()).stdout(File::create(path).map_err(failed)?);
    }
    let mut child = command.args(arguments).envs(variables).spawn().map_err(failed)?;
    let status = loop {
        if let Some(status) = child.try_wait().map_err(failed)? {
            break status;
        }
        if program.terminate.swap(false, Ordering::Relaxed) {
            terminate(&mut child);
        }
        std::thread::sleep((started.elapsed() / 100).min(POLL));
    };
    Ok(Recording {
        command: program.command.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        exit_code: exit_code(status),
        seconds: started.elapsed().as_secs_f64(),
        started_ns: started_ns as u64,
        ..Recording::default()
    })
}

/// Before whatever the variable lists already.
fn in_front(library: &Path, variable: &str) -> OsString {
    let mut list = library.as_os_str().to_owned();
    list.extend(
        std::env::var_os(variable)
            .filter(|it| !it.is_empty())
            .into_iter()
            .flat_map(|rest| [":".into(), rest]),
    );
    list
}

#[cfg(unix)]
fn terminate(child: &mut std::process::Child) {
    let _ =
        rustix::process::kill_process(rustix::process::Pid::from_child(child), rustix::process::Signal::TERM);
}

#[cfg(not(unix))]
fn terminate(child: &mut std::process::Child) {
    let _ = child.kill();
}

/// As a shell gives it.
fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
