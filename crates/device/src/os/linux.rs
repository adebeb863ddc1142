use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::{Path, PathBuf};

/// Memory with no name in any file system, so that even SIGKILL leaves nothing behind.
#[derive(Debug)]
pub struct SharedFile(File);

impl SharedFile {
    pub fn create() -> io::Result<Self> {
        // SAFETY: The name is a C string.
        match unsafe { libc::memfd_create(c"clpace".as_ptr(), libc::MFD_CLOEXEC) } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: The descriptor is new, and nothing else owns it.
            descriptor => Ok(Self(unsafe { File::from_raw_fd(descriptor) })),
        }
    }

    pub fn handle(&self) -> &File {
        &self.0
    }

    pub fn path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", std::process::id(), self.0.as_raw_fd()).into()
    }
}

/// Holds even for a worker that is stopped, or whose threads a kernel has overwritten.
pub fn die_with_parent() {
    // A crash is an expected result here, and dumping its buffers would take seconds.
    let no_core_dump = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: Both calls only set attributes of this process, from valid arguments.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &raw const no_core_dump);
    }
}

/// False where this code is in a shared library, which starting the executable again may not load.
pub fn is_part_of_executable() -> bool {
    let base_of = |address: *const c_void| {
        // SAFETY: `Dl_info` is plain data, and `dladdr` only looks the address up.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(address, &raw mut info);
            info.dli_fbase
        }
    };
    // SAFETY: `getauxval` has no preconditions.
    let program_headers = unsafe { libc::getauxval(libc::AT_PHDR) };
    base_of(program_headers as *const c_void) == base_of(is_part_of_executable as *const c_void)
}

/// Each driver's name and library, found as the ICD loaders find them.
pub fn installed_drivers() -> Vec<(String, String)> {
    let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let folder =
        setting("OCL_ICD_VENDORS").or(setting("OPENCL_VENDOR_PATH")).unwrap_or("/etc/OpenCL/vendors".into());
    let entries = Path::new(&folder).read_dir().into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "icd"));
    files.sort();
    let from_file = |path: &PathBuf| Some((path.display().to_string(), std::fs::read_to_string(path).ok()?));
    let named = setting("OCL_ICD_FILENAMES").unwrap_or_default();
    let named =
        named.split(':').filter(|name| !name.is_empty()).map(|name| (name.to_owned(), name.to_owned()));
    named.chain(files.iter().filter_map(from_file)).collect()
}
