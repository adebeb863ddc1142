use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::path::PathBuf;
use std::process::Child;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use windows_sys::Win32::Storage::FileSystem::{FILE_ATTRIBUTE_TEMPORARY, FILE_FLAG_DELETE_ON_CLOSE};
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, GetModuleHandleExW,
    GetModuleHandleW,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

/// A file that Windows removes when its last handle closes, so that even a killed process leaves nothing.
#[derive(Debug)]
pub struct SharedFile(tempfile::NamedTempFile);

impl SharedFile {
    pub fn create() -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true).create_new(true);
        options.attributes(FILE_ATTRIBUTE_TEMPORARY).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
        tempfile::Builder::new().prefix("clpace").disable_cleanup(true).make(|it| options.open(it)).map(Self)
    }

    pub fn handle(&self) -> &File {
        self.0.as_file()
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }
}

/// The parent's `adopt` does that here. This lets a crash end the worker, where a dialog would hold it.
pub fn die_with_parent() {
    // SAFETY: It only sets an attribute of this process.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
}

/// Windows ends the worker when this process ends, even if a kernel has overwritten the worker's threads.
/// Where a sandbox forbids jobs, the worker still ends on seeing its input close.
pub fn adopt(worker: &Child) {
    // Never dropped, and not inherited, so it closes just when this process ends.
    static JOB: LazyLock<Option<OwnedHandle>> = LazyLock::new(job_that_kills_on_close);
    if let Some(job) = &*JOB {
        // SAFETY: Both handles are open.
        unsafe { AssignProcessToJobObject(job.as_raw_handle(), worker.as_raw_handle()) };
    }
}

fn job_that_kills_on_close() -> Option<OwnedHandle> {
    // SAFETY: Both arguments are optional. The result is null, or a new handle that nothing else owns.
    let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null())) };
    let job = OwnedHandle::try_from(job).ok()?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: The handle is open, and `limits` has the type and size that the class calls for.
    let set =
        unsafe { SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) };
    (set != 0).then_some(job)
}

/// `_exit` would still call each library's `DllMain`, where a driver may wait for its kernel.
pub fn exit_at_once() -> ! {
    // SAFETY: The handle of this process is always valid.
    unsafe { TerminateProcess(GetCurrentProcess(), 0) };
    std::process::abort()
}

/// False where this code is in a DLL. Threads cannot start while one loads, so it must not serve then.
pub fn is_part_of_executable() -> bool {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    let mut own = null_mut();
    // SAFETY: With these flags the name is an address, which is only looked up. No name means the executable.
    unsafe {
        GetModuleHandleExW(flags, is_part_of_executable as *const u16, &raw mut own) != 0
            && own == GetModuleHandleW(null())
    }
}
