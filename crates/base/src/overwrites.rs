//! The rule that no output replaces an input or another output.

use std::path::{Path, PathBuf};

use crate::error::{Place, Result};
use crate::files::Identity;

/// A file that will be written.
#[derive(Clone, Debug)]
pub struct Output {
    /// The flag or the line that names it.
    pub place: Place,
    /// The file that is written.
    pub path: PathBuf,
}

impl Output {
    /// The output that `flag` names.
    pub fn new(flag: &str, path: impl AsRef<Path>) -> Self {
        Self { place: Place::new(flag), path: path.as_ref().to_owned() }
    }
}

/// The files that a piece of work reads and writes.
#[derive(Clone, Debug, Default)]
pub struct FileUse {
    /// The files that it reads.
    pub inputs: Vec<PathBuf>,
    /// The files that it writes.
    pub outputs: Vec<Output>,
}

impl FileUse {
    /// Work that writes nothing.
    pub fn reading(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self { inputs: inputs.into_iter().map(|it| it.as_ref().to_owned()).collect(), outputs: Vec::new() }
    }

    /// Every file, whether it is read or written.
    pub fn into_paths(self) -> Vec<PathBuf> {
        self.inputs.into_iter().chain(self.outputs.into_iter().map(|it| it.path)).collect()
    }

    /// Fails if an output is the same file as an input or an earlier output, by whatever path.
    pub fn check(&self) -> Result<()> {
        if self.outputs.is_empty() {
            return Ok(());
        }
        let inputs: Vec<Identity> = self.inputs.iter().filter_map(|path| Identity::of(path)).collect();
        let mut earlier: Vec<(Identity, &Place)> = Vec::new();
        for Output { place, path } in &self.outputs {
            let Some(file) = Identity::of(path) else { continue };
            let refuse = |why: String| Err(place.error(why).fix("choose another file"));
            let path = path.display();
            if inputs.contains(&file) {
                return refuse(format!(
                    "{path} is one of the command's inputs, and writing would overwrite it"
                ));
            }
            if let Some((_, other)) = earlier.iter().find(|it| it.0 == file) {
                return refuse(format!("`{other}` writes {path} too"));
            }
            earlier.push((file, place));
        }
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_file_is_known_by_any_of_its_paths() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        std::fs::write(at("in"), "mine").unwrap();
        std::fs::hard_link(at("in"), at("hard")).unwrap();
        for (target, link) in [("in", "soft"), (".", "here"), ("new", "dangling"), ("loop", "loop")] {
            symlink(target, at(link)).unwrap();
        }
        let is_refused = |names: &[&str]| {
            let outputs = names.iter().map(|name| Output::new("--out", at(name))).collect();
            FileUse { inputs: vec![at("in")], outputs }.check().is_err()
        };
        for name in ["in", "./in", "hard", "soft", "here/in", "unmade/../in"] {
            assert!(is_refused(&[name]), "{name}");
        }
        for pair in [["new", "here/new"], ["dangling", "new"], ["unmade/new", "here/unmade/new"]] {
            assert!(is_refused(&pair), "{pair:?}");
        }
        assert!(!is_refused(&["new", "other", "unmade/in", "loop", "/dev/null", "/dev/null"]));
    }
}
