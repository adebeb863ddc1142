//! The folder that the hook shares with clpace: its mapped counters, and its log.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;

use super::disk_space;
use crate::format::{self, Record, WORDS};

pub struct SharedFolder {
    pub path: PathBuf,
    pub words: &'static [AtomicU64],
}

unsafe extern "C" {
    fn mmap(at: *mut c_void, bytes: usize, access: c_int, flags: c_int, file: c_int, offset: i64) -> isize;
    fn dladdr(address: usize, found: *mut [*const c_char; 4]) -> c_int;
}

/// The path by which the library with this function was loaded.
pub fn library_of(function: usize) -> Option<PathBuf> {
    let mut found = [std::ptr::null(); 4];
    // SAFETY: `Dl_info` is four pointers, of which the first is the library's path as a C string.
    unsafe {
        if dladdr(function, &raw mut found) == 0 || found[0].is_null() {
            return None;
        }
        Some(OsStr::from_bytes(CStr::from_ptr(found[0]).to_bytes()).into())
    }
}

/// `None` where clpace has gone, as it has for a daemon that the program left behind.
pub fn get() -> Option<&'static SharedFolder> {
    static FOLDER: OnceLock<Option<SharedFolder>> = OnceLock::new();
    FOLDER.get_or_init(open).as_ref()
}

fn open() -> Option<SharedFolder> {
    const READ_AND_WRITE: c_int = 3;
    const SHARED: c_int = 1;
    const BYTES: usize = WORDS * size_of::<u64>();
    // So a hook that is traced by another has a folder of its own.
    let path = library_of(open as *const () as usize)?.parent()?.to_owned();
    let file = File::options().read(true).write(true).open(path.join(format::COUNTERS)).ok()?;
    if file.metadata().ok()?.len() != BYTES as u64 {
        return None;
    }
    // SAFETY: The file has this length and never shrinks. It stays mapped, and is only used as atomics.
    let words = unsafe {
        let address = mmap(std::ptr::null_mut(), BYTES, READ_AND_WRITE, SHARED, file.as_raw_fd(), 0);
        if address == -1 {
            return None;
        }
        std::slice::from_raw_parts(address as *const AtomicU64, WORDS)
    };
    Some(SharedFolder { path, words })
}

/// One append, so that processes' lines do not mix. No descriptor is kept, since programs close them.
pub fn log(record: Record) {
    let Some(folder) = get() else { return };
    let Ok(mut file) = File::options().append(true).open(folder.path.join(format::LOG)) else { return };
    let line = record.line();
    if file.metadata().is_ok_and(|it| disk_space::allows_file_of(it.len() + line.len() as u64)) {
        let _ = file.write_all(line.as_bytes());
    }
}
