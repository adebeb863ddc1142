//! Asking the user's `git` about a repository. Nothing here writes to the repository or its working tree.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clpace_base::error::{Place, Result};

/// A git repository with a working tree.
pub struct Repository {
    /// The top of its working tree, with no links in the path.
    pub root: PathBuf,
}

impl Repository {
    /// The repository that `folder` lies in.
    pub fn around(folder: &Path) -> Result<Self> {
        let place = Place::new(folder.display());
        let top =
            answer(git_in(folder).args(["rev-parse", "--show-toplevel"])).map_err(
                |failure| match failure {
                    GitFailure::NotRun(_) => place.error(failure).fix("install git, and put it on the PATH"),
                    GitFailure::Refused(_) => place
                        .error(format!("the folder is in no git repository that can be used ({failure})"))
                        .fix("run `git init` and commit the jobs, or give `compare` two job files"),
                },
            )?;
        Ok(Self { root: Path::new(&top).canonicalize().map_err(|cause| place.error(cause))? })
    }

    /// The full name of the commit that `revision` leads to.
    pub fn commit(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        let mut git = git_in(&self.root);
        let found =
            answer(git.args(["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])).ok()?;
        // `^HEAD` passes too, but it names a range.
        if found.chars().all(|it| it.is_ascii_hexdigit()) { Some(found) } else { None }
    }

    /// Whether a tracked file differs from the commit that is checked out.
    pub fn has_changes(&self) -> bool {
        let status = answer(git_in(&self.root).args(["status", "--porcelain", "--untracked-files=no"]));
        status.is_ok_and(|lines| !lines.is_empty())
    }

    /// Writes the files of `commit` into the folder `into`. `index` is a new file that stands in for the user's index.
    pub fn copy_out(&self, commit: &str, into: &Path, index: &Path) -> std::result::Result<(), GitFailure> {
        let git = || {
            let mut git = git_in(&self.root);
            git.env("GIT_INDEX_FILE", index).arg("--work-tree").arg(into);
            // These would leave files out, write beside the user's index, or run the user's hooks.
            for setting in ["sparseCheckout", "splitIndex", "fsmonitor"] {
                git.args(["-c", &format!("core.{setting}=false")]);
            }
            git.args(["-c", "core.hooksPath=/dev/null"]);
            git
        };
        answer(git().args(["read-tree", commit]))?;
        answer(git().args(["checkout-index", "--all"])).map(drop)
    }
}

/// Why git gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum GitFailure {
    #[error("cannot run git: {0}")]
    NotRun(std::io::Error),
    #[error("git says: {0}")]
    Refused(String),
}

fn git_in(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // Without `--no-optional-locks`, `status` refreshes the index.
    git.arg("--no-optional-locks").arg("-C").arg(folder).stdin(Stdio::null());
    // Git sets these for its hooks, where they hold only in the hook's own folder.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(variable);
    }
    git
}

fn answer(git: &mut Command) -> std::result::Result<String, GitFailure> {
    let output = git.output().map_err(GitFailure::NotRun)?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end_matches(['\r', '\n']).to_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(GitFailure::Refused(text(&output.stderr)))
    }
}
