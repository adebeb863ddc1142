//! Small results that are kept whole: probes, picks and the pinned device.

use clpace_model::result::NoteKind;
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Result, Store, from_json, to_json};
use crate::{Event, Options};

#[derive(Clone, Copy)]
pub enum Fact {
    Probe,
    Pick,
    Pin,
}

impl Fact {
    fn name(self) -> &'static str {
        match self {
            Self::Probe => "probe",
            Self::Pick => "pick",
            Self::Pin => "pin",
        }
    }
}

/// Creates no store. One that cannot be read holds nothing, and is reported when it is next written.
pub fn recall<T: DeserializeOwned>(options: &Options, fact: Fact, key: &str) -> Option<T> {
    super::path(options).ok().filter(|path| path.exists())?;
    let sql = "SELECT value FROM facts WHERE kind = ? AND key = ?";
    Store::open(options).ok()?.rows(sql, [fact.name(), key], |row| from_json(row, 0)).ok()?.pop()
}

pub fn remember(options: &Options, fact: Fact, key: &str, value: &impl Serialize) -> Result<()> {
    let store = Store::open(options)?;
    let values = params![fact.name(), key, store.check(to_json(value))?];
    store.rows("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", values, |_| Ok(())).map(drop)
}

/// For a result that is worth having even if it cannot be kept.
pub fn remember_or_warn(options: &Options, fact: Fact, key: &str, value: &impl Serialize) {
    if let Err(error) = remember(options, fact, key, value) {
        options.report(Event::Warning(
            &NoteKind::Store.says(format!("the {} is not being stored: {error}", fact.name())),
        ));
    }
}
