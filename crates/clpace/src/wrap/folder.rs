//! The folder that clpace and the hook share.
//!
//! Its files are links to memory that this process holds. A mapped file on a disk would end the program
//! with SIGBUS once that disk was full. Only the contents of captures go to the disk.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use clpace_base::error::Place;
use clpace_hook::format;
use tempfile::TempDir;

use crate::{Result, scratch};

pub const LIBRARY: &str = "libclpace_hook.so";
/// For a temporary folder that is too full even for links.
const SPARE_PARENT: &str = "/dev/shm";
const COUNTER_BYTES: u64 = (format::WORDS * size_of::<u64>()) as u64;

/// Only its user can enter it, and it is removed when it is dropped.
pub struct Folder {
    folder: TempDir,
    _files: Vec<File>,
}

impl Folder {
    pub fn new(settings: &str) -> Result<Self> {
        let usual = scratch::folder().and_then(|folder| Self::fill(folder, settings));
        usual.or_else(|error| {
            scratch::folder_in(SPARE_PARENT.as_ref())
                .and_then(|folder| Self::fill(folder, settings))
                .or(Err(error))
        })
    }

    fn fill(folder: TempDir, settings: &str) -> Result<Self> {
        let add = |name: &str, contents: &[u8], bytes: u64| -> io::Result<File> {
            let mut file = link_to_memory(&folder.path().join(name), bytes.max(contents.len() as u64))?;
            file.write_all(contents).map(|()| file)
        };
        let files = [
            add(LIBRARY, clpace_hook::LIBRARY, 0),
            add(format::SETTINGS, settings.as_bytes(), 0),
            add(format::LOG, &[], 0),
            add(format::COUNTERS, &[], COUNTER_BYTES),
        ];
        match files.into_iter().collect() {
            Ok(files) => Ok(Self { folder, _files: files }),
            Err(cause) => Err(Place::new(folder.path().display())
                .error(format!("cannot write the hook: {cause}"))
                .into()),
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

#[cfg(target_os = "linux")]
fn link_to_memory(link: &Path, bytes: u64) -> io::Result<File> {
    use rustix::process::{Resource, getrlimit};
    // Going beyond the limit would be answered with a signal.
    if getrlimit(Resource::Fsize).current.is_some_and(|limit| limit < bytes) {
        return Err(io::Error::other("`ulimit -f` is too low"));
    }
    let file = File::from(rustix::fs::memfd_create("clpace", rustix::fs::MemfdFlags::CLOEXEC)?);
    file.set_len(bytes)?;
    let target = format!("/proc/{}/fd/{}", std::process::id(), std::os::fd::AsRawFd::as_raw_fd(&file));
    std::os::unix::fs::symlink(target, link).map(|()| file)
}

#[cfg(not(target_os = "linux"))]
fn link_to_memory(_link: &Path, _bytes: u64) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}
