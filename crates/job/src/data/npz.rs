//! NumPy's `.npz` archives, whose members are `.npy` files.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use clpace_base::error::{Result, quoted_list, suggest};
use zip::ZipArchive;

use super::DataFile;

/// Parts `data.npz:x` into the archive and its member.
pub fn split(path: PathBuf) -> (PathBuf, Option<String>) {
    match path.to_str().and_then(|text| text.rsplit_once(':')) {
        Some((archive, member)) if has_extension(archive.as_ref()) => (archive.into(), Some(member.into())),
        _ => (path, None),
    }
}

fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("npz"))
}

pub fn is_archive(file: &DataFile) -> bool {
    file.held.is_none() && has_extension(&file.path)
}

/// Reads the member that `file` names, or else the only one.
pub fn with_member<T>(file: &DataFile, read: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
    let damaged = |cause| {
        file.error(format!("not a readable `.npz` archive: {cause}")).fix("write it again with `np.savez`")
    };
    let mut archive = ZipArchive::new(BufReader::new(file.open()?)).map_err(damaged)?;
    let names: Vec<&str> = archive.file_names().filter_map(|name| name.strip_suffix(".npy")).collect();
    let name = match (file.member.as_deref(), &names[..]) {
        (_, []) => {
            return Err(file.error("the archive holds no arrays").fix("write it again with `np.savez`"));
        }
        (Some(name), _) if names.contains(&name) => name,
        (Some(name), _) => {
            return Err(file.error(format!("there is no array `{name}`")).fix(suggest(name, &names)));
        }
        (None, [only]) => only,
        (None, [first, ..]) => {
            let archive = file.path.file_name().unwrap_or_default().display();
            let error = file.error(format!("the archive holds {}", quoted_list(&names)));
            return Err(error.fix(format!("name one, as in `{archive}:{first}`")));
        }
    };
    let name = format!("{name}.npy");
    read(&mut archive.by_name(&name).map_err(damaged)?)
}
