//! For macOS, and any other Unix but Linux.

use std::fs::File;
use std::io;
use std::os::unix::process::parent_id;
use std::path::PathBuf;
use std::time::Duration;

/// How long a worker may outlive its parent.
const PARENT_POLL: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub struct SharedFile(tempfile::NamedTempFile);

impl SharedFile {
    pub fn create() -> io::Result<Self> {
        tempfile::NamedTempFile::with_prefix("clpace").map(Self)
    }

    pub fn handle(&self) -> &File {
        self.0.as_file()
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }
}

/// The end of the input is not enough: a fork of the parent, as Python makes, keeps the pipe open.
pub fn die_with_parent() {
    let parent = parent_id();
    // Without the thread, the end of the input still serves.
    let _ = std::thread::Builder::new().spawn(move || {
        // An orphan passes to process 1, perhaps before `parent` was read.
        while parent != 1 && parent_id() == parent {
            std::thread::sleep(PARENT_POLL);
        }
        super::exit_at_once()
    });
}

/// False where this code is in a shared library, which starting the executable again may not load.
#[cfg(target_vendor = "apple")]
pub fn is_part_of_executable() -> bool {
    // A Mach-O header's fourth word is the file's type.
    const FILE_TYPE: usize = 3;
    const MH_EXECUTE: u32 = 2;
    // SAFETY: `Dl_info` is plain data, and `dladdr` only looks the address up. Where it succeeds,
    // `dli_fbase` is the header of a loaded image, which is aligned and at least seven words long.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(is_part_of_executable as *const libc::c_void, &raw mut info) != 0
            && info.dli_fbase.cast::<u32>().add(FILE_TYPE).read() == MH_EXECUTE
    }
}

/// Not checked here.
#[cfg(not(target_vendor = "apple"))]
pub fn is_part_of_executable() -> bool {
    true
}
