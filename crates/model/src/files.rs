//! Reading users' files within a limit, and writing files atomically.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use crate::error::{InputError, Place, Result};
use crate::{limits, units};

/// Turns a failure to read `path` into the user's error.
pub fn unreadable<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> InputError {
    move |cause| Place::new(path.display()).error(format!("cannot read the file: {cause}"))
}

/// All that `reader` holds, unless that is more than `limit` bytes.
pub fn read_limited(reader: impl Read, path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable(path))?;
    if bytes.len() as u64 > limit {
        let message = format!("the file is larger than the limit of {}", units::bytes(limit));
        return Err(Place::new(path.display()).error(message));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let bytes = read_limited(File::open(path).map_err(unreadable(path))?, path, limit)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// The text of a result or a cache, which may be gzipped. An archive that is cut short gives what it has.
pub fn read_json_text(path: &Path) -> Result<String> {
    let mut bytes =
        read_limited(File::open(path).map_err(unreadable(path))?, path, limits::RESULT_FILE_BYTES)?;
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

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).map_err(unwritable(path))
}

/// Fails now if `path` could not be written later, after the work is done.
pub fn check_writable(path: &Path) -> Result<()> {
    match path.metadata() {
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Ok(()),
        _ => tempfile::tempfile_in(folder_of(path)).map(drop),
    }
    .map_err(unwritable(path))
}

/// Also where neither is there yet. A device or a pipe is no file.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let resolved = |path: &Path| match path.canonicalize() {
        Ok(found) => found.is_file().then_some(found),
        Err(_) => Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?)),
    };
    resolved(one).is_some_and(|one| Some(one) == resolved(other))
}

/// The folder that holds `path`; `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> InputError {
    move |cause| Place::new(path.display()).error(format!("cannot write the file: {cause}"))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = path.metadata().ok();
    // A rename would put a file in the place of a device or a pipe.
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return std::fs::write(path, bytes);
    }
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut draft = tempfile::Builder::new().make_in(folder_of(&target), |draft| File::create_new(draft))?;
    if let Some(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&target).map(drop).map_err(|failure| failure.error)
}
