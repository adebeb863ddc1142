//! Giving a result its place in the project's history.

use std::path::Path;

use clpace_base::files::folder_of;
use clpace_results::{Document, Outcome};

use crate::git::Repository;

/// The document to save for `outcome`: with today's date and, where its job's file is in a git repository, the commit.
pub fn record(outcome: Outcome, command_line: Vec<String>) -> Document {
    let mut document = Document::new(outcome, command_line);
    if let Some(path) = document.outcome.subject().map(Path::new)
        && path.exists()
        && let Ok(repository) = Repository::around(if path.is_dir() { path } else { folder_of(path) })
        && let Some(commit) = repository.commit("HEAD")
    {
        document.stamp.commit = Some(commit);
        document.stamp.uncommitted_changes = repository.has_changes();
    }
    document
}
