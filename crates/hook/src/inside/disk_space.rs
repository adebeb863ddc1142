//! Whether the hook can write a file without harm to the program.

use std::ffi::{CString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

unsafe extern "C" {
    fn getrlimit(resource: c_int, limits: *mut [u64; 2]) -> c_int;
    fn statvfs(path: *const c_char, facts: *mut [u64; 32]) -> c_int;
}

/// A write beyond `ulimit -f` would end the program with a signal.
pub fn allows_file_of(bytes: u64) -> bool {
    const FILE_SIZE: c_int = 1;
    let mut limits = [0; 2];
    // SAFETY: `rlimit` is two words, of which the first is in force.
    unsafe { getrlimit(FILE_SIZE, &raw mut limits) == 0 && bytes <= limits[0] }
}

/// A file may take half of the free space, since the program and its driver have files to write too.
pub fn can_spare(folder: &Path, bytes: u64) -> bool {
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return false };
    let mut facts = [0; 32];
    // SAFETY: The path is a C string, and `statvfs` is shorter than `facts`.
    let is_known = unsafe { statvfs(path.as_ptr(), &raw mut facts) } == 0;
    let [_, block_bytes, _, _, free_blocks, ..] = facts;
    is_known && bytes <= block_bytes.saturating_mul(free_blocks) / 2 && allows_file_of(bytes)
}
