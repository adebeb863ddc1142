//! For Windows and macOS.

use std::fs::File;
use std::io;
use std::path::PathBuf;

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

/// Here a worker relies on seeing its input close.
pub fn die_with_parent() {}

/// Not checked here.
pub fn is_part_of_executable() -> bool {
    true
}

/// These loaders cannot be confined to one driver.
pub fn installed_drivers() -> Vec<(String, String)> {
    Vec::new()
}
