//! The folder in which built programs are kept between runs.

use std::path::Path;

use clpace_base::files;
use clpace_hook::cache::{Cache, KeptBuild, Origin};
use clpace_hook::format::Record;

use crate::{Options, Result, scratch, store};

/// Beyond this, the oldest files go.
const MOST_BYTES: u64 = 1 << 30;

/// Only its user can enter it, since it holds sources. `None` where it cannot be made.
fn open(options: &Options) -> Option<Cache> {
    let folder = std::path::absolute(store::programs_folder(options)?).ok()?;
    scratch::private_folder(&folder).ok()?;
    Some(Cache(folder))
}

/// Tells the hook where the folder is.
pub fn setting(options: &Options) -> Option<Record> {
    let Cache(folder) = open(options)?;
    remove_kept_programs(&folder, MOST_BYTES);
    Some(Record::new("cache").bytes(folder.as_os_str().as_encoded_bytes()))
}

/// Says whether there is a folder to keep it in.
pub fn keep(options: &Options, device: &str, origin: &Origin, build: &KeptBuild) -> Result<bool> {
    let Some(cache) = open(options) else { return Ok(false) };
    let (path, contents) = cache.build_file(device, origin, build);
    files::write_atomically(&path, &contents)?;
    Ok(true)
}

/// Leaves the newest that fit in `most_bytes`. A file that cannot be removed only takes up room.
pub fn remove_kept_programs(folder: &Path, most_bytes: u64) {
    let is_ours = |name: &str| name.starts_with("build-") || name.starts_with("origin-");
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let ours = entries.filter(|it| it.file_name().to_str().is_some_and(is_ours));
    let mut all: Vec<_> = ours.filter_map(|it| Some((it.metadata().ok()?, it.path()))).collect();
    all.sort_by_key(|(facts, _)| std::cmp::Reverse(facts.modified().ok()));
    let mut bytes = 0;
    for (facts, path) in all {
        bytes += facts.len();
        if bytes > most_bytes {
            let _ = std::fs::remove_file(path);
        }
    }
}
