//! All that differs between operating systems.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(all(unix, not(target_os = "linux")))]
mod unix;
#[cfg(windows)]
mod windows;

use std::process::{Command, ExitStatus};

#[cfg(target_os = "linux")]
pub use linux::{SharedFile, die_with_parent, installed_drivers, is_part_of_executable};
#[cfg(all(unix, not(target_os = "linux")))]
pub use unix::{SharedFile, die_with_parent, is_part_of_executable};
#[cfg(windows)]
pub use windows::{SharedFile, adopt, die_with_parent, exit_at_once, is_part_of_executable};

/// What to do where there is no OpenCL driver.
pub const INSTALL_ADVICE: &str = if cfg!(target_os = "linux") {
    "install your GPU maker's driver or, for the CPU, PoCL: `sudo apt install ocl-icd-libopencl1 pocl-opencl-icd`"
} else if cfg!(windows) {
    "install your GPU maker's driver, or Intel's CPU Runtime for OpenCL Applications"
} else {
    "OpenCL is part of macOS, but a virtual machine may have no device"
};

/// Keeps the terminal's Ctrl-C from a worker, which may still be needed for the result.
pub fn shield_from_terminal(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
}

/// Here a worker ties itself to its parent, in `die_with_parent`.
#[cfg(unix)]
pub fn adopt(_worker: &std::process::Child) {}

/// These systems' loaders cannot be confined to one driver.
#[cfg(not(target_os = "linux"))]
pub fn installed_drivers() -> Vec<(String, String)> {
    Vec::new()
}

/// Without exit handlers, which would wait for a driver that may never return.
#[cfg(unix)]
pub fn exit_at_once() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

pub fn describe_exit(status: ExitStatus) -> String {
    status.to_string().replace(" (core dumped)", "")
}

pub fn own_executable() -> std::io::Result<std::path::PathBuf> {
    // The link still works after a rebuild has replaced the file, as happens during a long tuning.
    let replaced = |path: &std::path::PathBuf| cfg!(target_os = "linux") && !path.exists();
    std::env::current_exe().map(|path| if replaced(&path) { "/proc/self/exe".into() } else { path })
}

/// By a signal that no fault raises.
pub fn was_killed(status: ExitStatus) -> bool {
    #[cfg(unix)]
    return matches!(
        std::os::unix::process::ExitStatusExt::signal(&status),
        Some(libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP)
    );
    #[cfg(not(unix))]
    return status.code().is_none();
}
