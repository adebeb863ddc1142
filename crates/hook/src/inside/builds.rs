//! Following a program's build.

use std::ffi::c_char;

use super::build_inputs::{Build, working_directory};
use super::call_table::{In, Out};
use super::counters::HEADER;
use super::{Handle, api, kept_builds, kernels, query, settings, shared, timing};
use crate::format::{Record, header};

pub fn build(
    program: Handle,
    count: u32,
    devices: *const Handle,
    options: *const c_char,
    notify: In,
    data: Out,
) -> i32 {
    if let Some(status) = kept_builds::discard(program) {
        return status;
    }
    watch(program, !notify.is_null(), || {
        if notify.is_null()
            && data.is_null()
            && let Some(status) = kept_builds::serve(program, count, devices, options)
        {
            HEADER.add(header::SERVED_BUILDS, 1);
            return status;
        }
        let status = api::build(program, count, devices, options, notify, data);
        if status == super::SUCCESS && notify.is_null() {
            log_for_keeping(program, options);
        }
        status
    })
}

fn log_for_keeping(program: Handle, options: *const c_char) -> Option<()> {
    settings::get().capture.as_ref().filter(|request| request.only.is_none())?;
    let device = query::identity(query::only_device(program)?);
    let record = Record::new("built").bytes(device).bytes(query::source(program));
    shared::log(record.bytes(query::c_text(options)).bytes(working_directory()));
    Some(())
}

/// Looks at the headers before and after `send` builds the program.
fn watch(program: Handle, has_callback: bool, send: impl FnOnce() -> i32) -> i32 {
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
