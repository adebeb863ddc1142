//! Following a program's build.

use super::build_inputs::{Build, working_directory};
use super::{Handle, kernels, settings, timing};

/// Looks at the headers before and after `send` builds the program.
pub fn watch(program: Handle, has_callback: bool, send: impl FnOnce() -> i32) -> i32 {
    let winners = &settings::get().winners;
    let mut build = Build {
        folder: working_directory(),
        same_headers: (0..winners.len()).filter(|&nth| winners[nth].has_headers()).collect(),
        started_ns: timing::now(),
        runs_on: true,
    };
    build.look_again(program);
    // A callback may launch before the call returns.
    kernels::start_program(program, build.clone());
    let status = timing::built(send);
    // A call that is refused may leave an earlier build in place, whose headers were others.
    if status != super::SUCCESS {
        build.same_headers.clear();
    }
    build.look_again(program);
    kernels::start_program(program, Build { runs_on: has_callback, ..build });
    status
}
