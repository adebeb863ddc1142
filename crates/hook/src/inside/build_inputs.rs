//! What a driver reads while it builds a program. A program may rewrite its headers, or change its working
//! directory, between two builds and between a build and a launch.

use std::os::unix::ffi::OsStringExt;

use super::{Handle, query, settings};

#[derive(Clone, Default)]
pub struct Build {
    /// The working directory.
    pub folder: Vec<u8>,
    /// The winners whose headers it got, by their places in the settings.
    pub same_headers: Vec<usize>,
    pub started_ns: u64,
    /// It has a callback, so the driver may read headers after the call has returned.
    pub runs_on: bool,
}

pub fn working_directory() -> Vec<u8> {
    std::env::current_dir().unwrap_or_default().into_os_string().into_vec()
}

impl Build {
    /// Drops the winners whose headers are not as they were checked.
    pub fn look_again(&mut self, program: Handle) {
        if self.same_headers.is_empty() {
            return;
        }
        let source = query::source(program);
        let folder = working_directory();
        let winners = &settings::get().winners;
        self.same_headers.retain(|&nth| winners[nth].finds_its_headers(&source, &folder));
    }
}
