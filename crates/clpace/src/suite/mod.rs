//! Folders of jobs: timing them all, and comparing each with itself at an older revision.

mod against;
mod older;
mod slowdown;
mod timing;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clpace_base::error::Place;
use clpace_base::{files, limits};
use clpace_job::{Job, JobDraft};
use clpace_results::BrokenJob;

use crate::{Error, Result};
pub use against::{GateOptions, compare_against};
pub use timing::bench_suite;

/// A TOML file with none of these keys belongs to another tool, as `Cargo.toml` does.
const JOB_KEYS: [&str; 5] = ["source", "kernel", "global", "steps", "args"];

/// A change to every job of a suite.
type Edit<'a> = Box<dyn Fn(JobDraft) -> Result<JobDraft> + Sync + 'a>;

/// The `.toml` jobs in a folder and in the folders below it, apart from hidden ones.
pub struct Suite<'a> {
    folder: PathBuf,
    /// Relative to `folder`.
    jobs: BTreeSet<PathBuf>,
    edit: Edit<'a>,
}

impl<'a> Suite<'a> {
    /// Finds the jobs. Each is read when its turn comes, so that a broken one does not stop the others.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref().to_owned();
        if !folder.is_dir() {
            let error = Place::new(folder.display()).error("there is no such folder");
            return Err(error.fix("name the folder that holds the jobs").into());
        }
        Ok(Self { jobs: jobs_in(&folder)?, folder, edit: Box::new(Ok) })
    }

    /// Changes every job before it runs, as the flags of a job do.
    #[must_use]
    pub fn editing(self, edit: impl Fn(JobDraft) -> Result<JobDraft> + Sync + 'a) -> Self {
        Self { edit: Box::new(edit), ..self }
    }

    /// Every file that the jobs read or save.
    pub fn paths(&self) -> Vec<PathBuf> {
        let of_job = |job: &PathBuf| {
            let path = self.folder.join(job);
            self.draft(&path).map_or(vec![path], |draft| draft.files().into_paths())
        };
        self.jobs.iter().flat_map(of_job).collect()
    }

    fn draft(&self, path: &Path) -> Result<JobDraft> {
        (self.edit)(JobDraft::open(path)?)
    }

    fn job(&self, path: &Path) -> Result<Job> {
        let job = self.draft(path)?.validate()?;
        job.check_runnable()?;
        job.check_set_sizes_are_used(None)?;
        Ok(job)
    }

    fn check_not_empty(&self) -> Result<()> {
        if self.jobs.is_empty() {
            let error = Place::new(self.folder.display()).error("the folder has no .toml jobs");
            return Err(error.fix("write one with `clpace init KERNEL.cl`, or name another folder").into());
        }
        Ok(())
    }
}

fn jobs_in(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let is_hidden =
        |it: &walkdir::DirEntry| it.depth() > 0 && it.file_name().as_encoded_bytes().starts_with(b".");
    let mut jobs = BTreeSet::new();
    for entry in walkdir::WalkDir::new(folder).into_iter().filter_entry(|it| !is_hidden(it)) {
        let entry = entry.map_err(files::unreadable(folder))?;
        if is_job(entry.path())
            && let Ok(relative) = entry.path().strip_prefix(folder)
        {
            jobs.insert(relative.to_owned());
        }
    }
    Ok(jobs)
}

/// A file that cannot be parsed counts, so that a slip in a job is reported and does not hide it.
fn is_job(path: &Path) -> bool {
    if !path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")) || !path.is_file() {
        return false;
    }
    let text = files::read_text(path, limits::JOB_FILE_BYTES).ok();
    let table = text.and_then(|text| text.parse::<toml::Table>().ok());
    table.is_none_or(|table| JOB_KEYS.iter().any(|key| table.contains_key(*key)))
}

/// Records one job's fault. An error that would end every job is passed on.
fn broken(path: &Path, error: Error) -> Result<BrokenJob> {
    let bad_input = match error {
        Error::NoDevice(_) | Error::Interrupted => return Err(error),
        Error::Input(_) | Error::Unsaved { .. } => true,
        Error::Check(_) => false,
    };
    Ok(BrokenJob { job: path.display().to_string(), message: error.to_string(), bad_input })
}
