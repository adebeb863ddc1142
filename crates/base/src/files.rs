//! Reading users' files within a limit, and writing files atomically.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use crate::error::{InputError, Place, Result};
use crate::limits;
use clpace_results::units;

/// The store's name in its folder. SQLite keeps further files beside it, whose names go on with a dash.
pub const STORE_FILE: &str = "store.sqlite";
/// Linux gives up on a path after as many links.
const MOST_LINKS: usize = 40;

/// Turns a failure to read `path` into the user's error.
pub fn unreadable<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> InputError {
    move |cause| Place::new(path.display()).error(format!("cannot read the file: {cause}"))
}

/// All that `reader` holds, unless that is more than `limit` bytes.
fn read_limited(reader: impl Read, path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable(path))?;
    if bytes.len() as u64 > limit {
        return Err(too_large(path, limit));
    }
    Ok(bytes)
}

/// A file that says its size is refused before any of it is read.
fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(unreadable(path))?;
    if file.metadata().map_err(unreadable(path))?.len() > limit {
        return Err(too_large(path, limit));
    }
    read_limited(file, path, limit)
}

fn too_large(path: &Path, limit: u64) -> InputError {
    Place::new(path.display()).error(format!("the file is larger than the limit of {}", units::bytes(limit)))
}

/// A file of at most `limit` bytes, as UTF-8 or as its byte order mark says.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let bytes = read_file(path, limit)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The text of a result or a cache, which may be gzipped. An archive that is cut short gives what it has.
pub fn read_json_text(path: &Path) -> Result<String> {
    let mut bytes = read_file(path, limits::RESULT_FILE_BYTES)?;
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        bytes = read_limited(
            UntilCut(flate2::bufread::MultiGzDecoder::new(&bytes[..])),
            path,
            limits::RESULT_FILE_BYTES,
        )?;
    }
    // Python writes these, though JSON has no such numbers.
    let not_json = [": NaN", ": Infinity", ": -Infinity"];
    let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
    Ok(not_json
        .iter()
        .fold(text, |text, word| if text.contains(word) { text.replace(word, ": null") } else { text }))
}

struct UntilCut<R>(R);

impl<R: Read> Read for UntilCut<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0
            .read(bytes)
            .or_else(|cause| if cause.kind() == io::ErrorKind::UnexpectedEof { Ok(0) } else { Err(cause) })
    }
}

/// Replaces a file whole or not at all. It refuses to replace the store.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    check_not_store(path)?;
    replace(path, bytes).map_err(unwritable(path))
}

/// Fails now if `path` could not be written later, after the work is done.
pub fn check_writable(path: &Path) -> Result<()> {
    check_not_store(path)?;
    match path.metadata() {
        _ if names_folder(path) => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Ok(()),
        _ => tempfile::tempfile_in(folder_of(&resolved(path))).map(drop),
    }
    .map_err(unwritable(path))
}

fn names_folder(path: &Path) -> bool {
    path.to_string_lossy().ends_with(std::path::is_separator)
}

fn check_not_store(path: &Path) -> Result<()> {
    let is_store = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.strip_prefix(STORE_FILE).is_some_and(|rest| ["", "-wal", "-shm", "-journal"].contains(&rest))
    };
    if is_store(path) || is_store(&resolved(path)) {
        let error = Place::new(path.display()).error("writing there would overwrite clpace's store");
        return Err(error.fix("choose another file"));
    }
    Ok(())
}

/// What all the paths of one file have in common.
#[derive(Debug, PartialEq, Eq)]
pub enum Identity {
    /// The device and the inode, which hard links share.
    Inode(u64, u64),
    /// Where the file is, or would be made.
    Path(PathBuf),
}

impl Identity {
    /// `None` for a device or a pipe, where a write replaces nothing.
    pub fn of(path: &Path) -> Option<Self> {
        let target = resolved(path);
        match path.metadata().or_else(|_| target.metadata()) {
            Ok(found) if !found.is_file() && !found.is_dir() => None,
            #[cfg(unix)]
            Ok(found) => {
                use std::os::unix::fs::MetadataExt;
                Some(Self::Inode(found.dev(), found.ino()))
            }
            _ => Some(Self::Path(target)),
        }
    }
}

/// As `canonicalize`, but the file, its folders and a link's target need not be there yet.
fn resolved(path: &Path) -> PathBuf {
    fn follow(mut at: PathBuf, rest: &Path, links: &mut usize) -> PathBuf {
        for part in rest.components() {
            if part == Component::ParentDir {
                at.pop();
                continue;
            }
            let next = at.join(part);
            at = match next.read_link() {
                Ok(target) if *links < MOST_LINKS => {
                    *links += 1;
                    follow(at, &target, links)
                }
                _ => next,
            };
        }
        at
    }
    match std::path::absolute(path) {
        Ok(absolute) => follow(PathBuf::new(), &absolute, &mut 0),
        Err(_) => path.to_owned(),
    }
}

/// The folder that holds `path`; `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> InputError {
    move |cause| Place::new(path.display()).error(format!("cannot write the file: {cause}"))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = path.metadata().ok();
    // A rename would put a file in the place of a device or a pipe.
    if names_folder(path) || existing.as_ref().is_some_and(|found| !found.is_file()) {
        return std::fs::write(path, bytes);
    }
    let target = resolved(path);
    let mut draft = tempfile::Builder::new().make_in(folder_of(&target), |draft| File::create_new(draft))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&target).map(drop).map_err(|failure| failure.error)
}
