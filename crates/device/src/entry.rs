//! How a worker starts: as the caller's own executable, taken over before its `main`.
//!
//! A program that links the library has no other executable at hand, and a fork is unsafe once a driver or
//! a second thread runs.

use std::ffi::OsString;
use std::io;
use std::process::Command;
use std::sync::OnceLock;

use crate::os;

const WORKER_VARIABLE: &str = "CLPACE_WORKER";

#[ctor::ctor]
fn serve_if_worker() {
    if std::env::var_os(WORKER_VARIABLE).is_some() && os::is_part_of_executable() {
        crate::server::serve();
    }
}

static COMMAND: OnceLock<Vec<OsString>> = OnceLock::new();

/// For a shared library: a program and its arguments, which end up calling `serve_worker`. The first call counts.
pub fn start_workers_with(command: Vec<OsString>) {
    let _ = COMMAND.set(command);
}

pub fn worker_command() -> io::Result<Command> {
    let (program, arguments) = match COMMAND.get().and_then(|command| command.split_first()) {
        Some((program, arguments)) => (program.into(), arguments),
        None if os::is_part_of_executable() => (os::own_executable()?, &[][..]),
        None => return Err(io::Error::other("in a shared library, clpace needs `start_workers_with`")),
    };
    let mut command = Command::new(program);
    command.args(arguments);
    command.env(WORKER_VARIABLE, "1").arg("--clpace-worker");
    os::shield_from_terminal(&mut command);
    Ok(command)
}
