//! Files that a command makes for its own jobs.

use std::fs::File;
use std::path::Path;

use clpace_base::error::Place;
use tempfile::TempDir;

use crate::Result;

/// Only its user can enter it, and it is removed when it is dropped.
pub fn folder() -> Result<TempDir> {
    folder_in(&std::env::temp_dir())
}

pub fn folder_in(parent: &Path) -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let made = builder.prefix("clpace").tempdir_in(parent);
    made.map_err(|cause| {
        Place::new(parent.display()).error(format!("cannot make a folder there: {cause}")).into()
    })
}

/// Makes a folder that lasts, and those above it, for only its user to enter.
pub fn private_folder(path: &Path) -> std::io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// A new file that only its user can read.
pub fn private_file(path: &Path) -> std::io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

/// As a job file has it.
pub fn quoted(path: &Path) -> toml::Value {
    path.to_string_lossy().into_owned().into()
}
