//! Files that a command makes for its own jobs.

use std::path::Path;

use clpace_model::error::Place;
use tempfile::TempDir;

use crate::Result;

/// It is removed when it is dropped.
pub fn folder() -> Result<TempDir> {
    TempDir::with_prefix("clpace")
        .map_err(|cause| Place::default().error(format!("cannot make a scratch folder: {cause}")).into())
}

/// As a job file has it.
pub fn quoted(path: &Path) -> toml::Value {
    path.to_string_lossy().into_owned().into()
}
