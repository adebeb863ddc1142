//! `-I` folders whose paths have spaces, which PoCL 3 does not take even in quotes.

use std::fs::File;

use clpace_source::text::captures;

/// Build options in which each quoted folder has another name, for as long as this lives.
pub struct Includes {
    pub options: String,
    /// Each open folder, with its other name and its own.
    folders: Vec<(File, String, String)>,
}

impl Includes {
    pub fn of(options: &str) -> Self {
        let mut includes = Self { options: options.into(), folders: Vec::new() };
        for option in captures(r#"(?:^|\s)(-I\s*"[^"]*")"#, options) {
            let path = option.split('"').nth(1).unwrap_or_default();
            if !std::path::Path::new(path).is_dir() {
                // A compiler passes over a folder that is not there.
                includes.options = includes.options.replacen(&option, "", 1);
            } else if let Some((folder, name)) = other_name(path) {
                includes.options = includes.options.replacen(&option, &format!("-I {name}"), 1);
                includes.folders.push((folder, name, path.into()));
            }
        }
        includes
    }

    /// A compiler's log, with the folders' own names.
    pub fn restore_names(&self, log: String) -> String {
        self.folders
            .iter()
            .fold(log, |log, (_, name, own)| log.replace(&format!("{name}/"), &format!("{own}/")))
    }
}

#[cfg(target_os = "linux")]
fn other_name(path: &str) -> Option<(File, String)> {
    let folder = File::open(path).ok()?;
    let name = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&folder));
    Some((folder, name))
}

#[cfg(not(target_os = "linux"))]
fn other_name(_path: &str) -> Option<(File, String)> {
    None
}
