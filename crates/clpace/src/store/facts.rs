//! Small results that are kept whole: probes, picks, the pinned device and the winners of `boost`.

use clpace_results::NoteKind;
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
    Boost,
}

impl Fact {
    fn name(self) -> &'static str {
        match self {
            Self::Probe => "probe",
            Self::Pick => "pick",
            Self::Pin => "pin",
            Self::Boost => "winner",
        }
    }
}

/// Creates no store. One that cannot be read holds nothing, and is reported when it is next written.
pub fn recall<T: DeserializeOwned>(options: &Options, fact: Fact, key: &str) -> Option<T> {
    select(options, "SELECT value FROM facts WHERE kind = ? AND key = ?", [fact.name(), key])?.pop()
}

pub fn recall_all<T: DeserializeOwned>(options: &Options, fact: Fact) -> Vec<T> {
    select(options, "SELECT value FROM facts WHERE kind = ?", [fact.name()]).unwrap_or_default()
}

fn select<T: DeserializeOwned>(
    options: &Options,
    sql: &str,
    values: impl rusqlite::Params,
) -> Option<Vec<T>> {
    super::path(options).ok().filter(|path| path.exists())?;
    Store::open(options).ok()?.rows(sql, values, |row| from_json(row, 0)).ok()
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
