//! The store: one SQLite file that several processes can use at once.

mod checks;
mod facts;
mod schema;
#[cfg(test)]
mod tests;
mod tunings;

use std::path::{Path, PathBuf};

use clpace_base::error::{InputError, Place};
use clpace_base::files::STORE_FILE;
use clpace_results::StoreListing;
use rusqlite::{Connection, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Options;
pub use checks::{CheckKey, Verdict};
pub use facts::{Fact, recall, recall_all, remember, remember_or_warn};
pub use tunings::{StoredTrial, TuningId, TuningKey};

pub struct Store {
    connection: Connection,
    path: PathBuf,
}

/// Why the store cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The file is no sound store, so `clear` may set it aside.
    #[error(transparent)]
    Damaged(InputError),
    #[error(transparent)]
    Unusable(InputError),
}

impl From<StoreError> for crate::Error {
    fn from(error: StoreError) -> Self {
        let (StoreError::Damaged(cause) | StoreError::Unusable(cause)) = error;
        cause.into()
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

impl Store {
    pub fn open(options: &Options) -> Result<Self> {
        let path = path(options)?;
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)
            .map_err(|cause| trouble(&path, format!("cannot be created: {cause}"), MOVE))?;
        Ok(Self { connection: schema::connect(&path)?, path })
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let query = self.connection.prepare_cached(sql);
        self.check(query.and_then(|mut query| query.query_map(params, read)?.collect()))
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.rows(sql, params, |_| Ok(())).map(drop)
    }

    fn check<T>(&self, outcome: rusqlite::Result<T>) -> Result<T> {
        outcome.map_err(|cause| explain(&self.path, &cause))
    }
}

const MOVE: &str = "point CLPACE_HOME at a folder that you can write";

fn path(options: &Options) -> Result<PathBuf> {
    let home = options.home.clone().or_else(|| Some(dirs::data_local_dir()?.join("clpace")));
    home.map(|home| home.join(STORE_FILE)).ok_or_else(|| {
        StoreError::Unusable(Place::default().error("there is no home folder for the store").fix(MOVE))
    })
}

/// Where built programs are kept between runs.
pub fn programs_folder(options: &Options) -> Option<PathBuf> {
    Some(path(options).ok()?.with_file_name("programs"))
}

fn trouble(path: &Path, what: String, fix: &str) -> StoreError {
    StoreError::Unusable(worded(path, what, fix))
}

fn worded(path: &Path, what: String, fix: &str) -> InputError {
    Place::new(path.display()).error(format!("the store {what}")).fix(fix)
}

fn is_damage(cause: &rusqlite::Error) -> bool {
    use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
    matches!(cause, rusqlite::Error::FromSqlConversionFailure(..))
        || matches!(cause.sqlite_error_code(), Some(DatabaseCorrupt | NotADatabase))
}

fn explain(path: &Path, cause: &rusqlite::Error) -> StoreError {
    use rusqlite::ErrorCode::{CannotOpen, PermissionDenied, ReadOnly};
    match cause.sqlite_error_code() {
        _ if is_damage(cause) => StoreError::Damaged(worded(
            path,
            format!("is damaged: {cause}"),
            "`clpace store clear` sets it aside and starts a new one",
        )),
        Some(ReadOnly | CannotOpen | PermissionDenied) => {
            trouble(path, format!("is read-only: {cause}"), MOVE)
        }
        _ => trouble(path, format!("cannot be used: {cause}"), MOVE),
    }
}

fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let text = row.get::<_, Option<String>>(column)?;
    serde_json::from_str(text.as_deref().unwrap_or("null")).map_err(|cause| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, cause.into())
    })
}

/// What the store holds.
pub fn list(options: &Options) -> crate::Result<StoreListing> {
    let store = Store::open(options)?;
    Ok(StoreListing {
        path: store.path.display().to_string(),
        tunings: store.tunings(None)?,
        ..StoreListing::default()
    })
}

/// Removes one kernel's tunings, or everything, and lists what went. A damaged store is renamed instead.
pub fn clear(options: &Options, kernel: Option<&str>) -> crate::Result<StoreListing> {
    let path = path(options)?;
    let listing = StoreListing { path: path.display().to_string(), cleared: true, ..StoreListing::default() };
    if let Some(programs) = programs_folder(options).filter(|it| kernel.is_none() && it.exists()) {
        super::wrap::remove_kept_programs(&programs, 0);
    }
    let cleared = Store::open(options).and_then(|store| {
        let tunings = store.tunings(kernel)?;
        store.remove(kernel).map(|()| tunings)
    });
    match cleared {
        Ok(tunings) => Ok(StoreListing { tunings, ..listing }),
        Err(StoreError::Damaged(_)) if kernel.is_none() => {
            Ok(StoreListing { set_aside: Some(set_aside(&path)?.display().to_string()), ..listing })
        }
        Err(error) => Err(error.into()),
    }
}

fn set_aside(path: &Path) -> Result<PathBuf> {
    let with = |path: &Path, suffix: &str| PathBuf::from(format!("{}{suffix}", path.display()));
    let free = (1..)
        .map(|nth| with(path, &format!(".damaged{nth}")))
        .find(|it| !it.exists())
        .expect("the numbers do not end");
    for suffix in ["", "-wal", "-shm", "-journal"].into_iter().filter(|suffix| with(path, suffix).exists()) {
        std::fs::rename(with(path, suffix), with(&free, suffix))
            .map_err(|cause| trouble(path, format!("cannot be moved: {cause}"), MOVE))?;
    }
    Ok(free)
}
