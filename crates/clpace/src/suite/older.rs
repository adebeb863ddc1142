//! A repository's files at an older revision, in a temporary folder.

use std::path::{Component, Path, PathBuf};

use clpace_base::error::Place;
use clpace_base::files::unreadable;
use tempfile::TempDir;

use crate::git::Repository;
use crate::{Result, scratch};

/// The whole revision is copied, since a job's sources and headers may lie anywhere in it. The copy repeats the
/// repository's absolute path, so that a relative path which leaves the repository has a place in it too.
pub struct OlderTree {
    pub commit: String,
    /// The suite's folder in the copy. The revision need not have it.
    pub folder: PathBuf,
    /// The suite's folder as the caller named it, and with no links in its path.
    named_folder: PathBuf,
    real_folder: PathBuf,
    repository: Repository,
    /// What stands for the top of the file system.
    top: PathBuf,
    _scratch: TempDir,
}

impl OlderTree {
    pub fn new(folder: &Path, revision: &str) -> Result<Self> {
        let repository = Repository::around(folder)?;
        let place = Place::new(format!("--against {revision}"));
        let Some(commit) = repository.commit(revision) else {
            let error =
                place.error(format!("the repository {} has no such commit", repository.root.display()));
            let fix =
                "name a commit, a branch or a tag, such as HEAD; in a shallow clone, `git fetch` it first";
            return Err(error.fix(fix).into());
        };
        let scratch = scratch::folder()?;
        let home = scratch.path().canonicalize().map_err(unreadable(scratch.path()))?;
        let top = home.join("files");
        let root = below(&top, &repository.root);
        let uncopied = |cause: String| place.error(format!("cannot copy the revision's files: {cause}"));
        std::fs::create_dir_all(&root).map_err(|cause| uncopied(cause.to_string()))?;
        repository
            .copy_out(&commit, &root, &home.join("index"))
            .map_err(|cause| uncopied(cause.to_string()))?;
        let real_folder = folder.canonicalize().map_err(unreadable(folder))?;
        Ok(Self {
            commit,
            folder: below(&top, &real_folder),
            named_folder: folder.to_owned(),
            real_folder,
            repository,
            top,
            _scratch: scratch,
        })
    }

    /// Copies in those of the working tree's `files` that the revision lacks, such as ignored data, and gives them.
    pub fn borrow(&self, files: Vec<PathBuf>) -> Vec<PathBuf> {
        files.into_iter().filter(|file| self.copy_in(file).unwrap_or(false)).collect()
    }

    fn copy_in(&self, file: &Path) -> std::io::Result<bool> {
        let source = match file.strip_prefix(&self.named_folder) {
            Ok(within) => self.real_folder.join(within),
            Err(_) => std::path::absolute(file)?,
        };
        let copy = below(&self.top, &source);
        let nearest = copy.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(&copy);
        // A link in the revision may lead out of the copy, where nothing may be written.
        if nearest == copy || !source.is_file() || !nearest.canonicalize()?.starts_with(&self.top) {
            return Ok(false);
        }
        std::fs::create_dir_all(copy.parent().unwrap_or(&self.top))?;
        std::fs::copy(source, &copy)?;
        Ok(true)
    }

    /// Whether a file that an older job reads is in fact the working tree's, as an absolute path makes it.
    pub fn is_in_working_tree(&self, file: &Path) -> bool {
        file.canonicalize()
            .is_ok_and(|it| it.starts_with(&self.repository.root) && !it.starts_with(&self.top))
    }

    /// `text` with the copy's paths as git names them, as in `1a2b3c4:jobs/blur.toml`.
    pub fn without_copy_paths(&self, text: &str) -> String {
        let root = below(&self.top, &self.repository.root).join("");
        let text = text.replace(&*root.to_string_lossy(), &format!("{:.7}:", self.commit));
        text.replace(&*self.top.to_string_lossy(), "")
    }
}

/// Where the absolute `path` would be if `top` were the top of the file system.
fn below(top: &Path, path: &Path) -> PathBuf {
    let mut within = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => within.push(name),
            Component::ParentDir => drop(within.pop()),
            Component::Prefix(_) | Component::RootDir | Component::CurDir => {}
        }
    }
    top.join(within)
}
