//! How a worker starts: as the caller's own executable, taken over before its `main`.
//!
//! A program that links the library has no other executable at hand, and a fork is unsafe once a driver or
//! a second thread runs.

use std::io;
use std::process::Command;

use crate::os;

const WORKER_VARIABLE: &str = "CLPACE_WORKER";

#[ctor::ctor]
fn serve_if_worker() {
    if std::env::var_os(WORKER_VARIABLE).is_some() {
        crate::server::serve();
    }
}

pub fn worker_command() -> io::Result<Command> {
    if !os::is_part_of_executable() {
        return Err(io::Error::other("clpace must be linked into the executable, not into a shared library"));
    }
    let mut command = Command::new(os::own_executable()?);
    command.env(WORKER_VARIABLE, "1").arg("--clpace-worker");
    os::shield_from_terminal(&mut command);
    Ok(command)
}
