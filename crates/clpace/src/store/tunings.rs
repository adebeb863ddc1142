//! Tunings, their trials and their winners.

use clpace_model::catalog::{self, Failure, Tuned};
use clpace_model::result::{StoredTuning, Trial};
use indexmap::IndexMap;
use rusqlite::{Params, Row, params};

use super::{Result, Store, from_json, to_json};

/// Other tunings that lend their best trials, and how many each lends.
const LENDERS: usize = 4;
const LENT: usize = 3;

#[derive(Clone, Copy)]
pub struct TuningId(i64);

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct TuningKey {
    pub key: String,
    pub program: String,
    pub inputs: String,
    pub kernels: String,
    pub device: String,
    pub sizes: IndexMap<String, u64>,
}

pub struct StoredTrial {
    pub launch: String,
    pub number: usize,
    pub limits: String,
    pub trial: Trial,
}

impl Store {
    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.check(
            self.connection
                .prepare_cached(sql)
                .and_then(|mut query| query.query_map(params, read)?.collect()),
        )
    }

    pub fn tuning(&self, key: &TuningKey) -> Result<TuningId> {
        let sql = "INSERT INTO tunings (key, program, inputs, kernels, device, sizes, updated)
                   VALUES (?, ?, ?, ?, ?, ?, datetime('subsec'))
                   ON CONFLICT (key) DO UPDATE SET updated = excluded.updated RETURNING id";
        let values = params![
            key.key,
            key.program,
            key.inputs,
            key.kernels,
            key.device,
            self.check(to_json(&key.sizes))?
        ];
        self.rows(sql, values, |row| row.get(0)).map(|ids| TuningId(ids.first().copied().unwrap_or_default()))
    }

    /// In the order in which the search chose them.
    pub fn trials(&self, tuning: TuningId) -> Result<Vec<StoredTrial>> {
        let read = |row: &Row| {
            Ok(StoredTrial {
                launch: row.get(0)?,
                limits: row.get(1)?,
                trial: from_json(row, 2)?,
                number: row.get(3)?,
            })
        };
        self.rows(
            "SELECT launch, limits, trial, number FROM trials WHERE tuning = ? ORDER BY number",
            [tuning.0],
            read,
        )
    }

    pub fn save_trial(&self, tuning: TuningId, stored: &StoredTrial) -> Result<()> {
        let sql = "INSERT INTO trials VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
                   SET limits = excluded.limits, median_ns = excluded.median_ns, trial = excluded.trial";
        let values = params![
            tuning.0,
            stored.launch,
            stored.number,
            stored.limits,
            stored.trial.time_ns(),
            self.check(to_json(&stored.trial))?
        ];
        self.rows(sql, values, |_| Ok(())).map(drop)
    }

    /// The best trials of the same kernels elsewhere: the same program, device and a near size first.
    pub fn best_elsewhere(&self, key: &TuningKey) -> Result<Vec<Trial>> {
        let sql = "SELECT id, program != ?1, device != ?2, sizes FROM tunings WHERE kernels = ?3 AND key != ?4
                   AND EXISTS (SELECT 1 FROM trials WHERE tuning = id AND median_ns NOT NULL) ORDER BY updated DESC";
        let read = |row: &Row| {
            let foreign: (bool, bool) = (row.get(1)?, row.get(2)?);
            Ok((row.get::<_, i64>(0)?, foreign, catalog::distance(&key.sizes, &from_json(row, 3)?)))
        };
        let mut lenders = self.rows(sql, [&key.program, &key.device, &key.kernels, &key.key], read)?;
        lenders.sort_by(|a, b| a.1.cmp(&b.1).then(a.2.total_cmp(&b.2)));
        let sql =
            "SELECT trial FROM trials WHERE tuning = ? AND median_ns NOT NULL ORDER BY median_ns LIMIT ?";
        let lent = lenders
            .iter()
            .take(LENDERS)
            .map(|(id, ..)| self.rows(sql, params![id, LENT], |row| from_json(row, 0)));
        Ok(lent.collect::<Result<Vec<_>>>()?.concat())
    }

    pub fn winner(&self, tuning: TuningId) -> Result<Option<Tuned>> {
        Ok(self
            .rows("SELECT winner FROM tunings WHERE id = ?", [tuning.0], |row| from_json(row, 0))?
            .pop()
            .flatten())
    }

    pub fn save_winner(&self, tuning: TuningId, winner: Option<&Tuned>) -> Result<()> {
        let json = self.check(winner.map(to_json).transpose())?;
        self.rows("UPDATE tunings SET winner = ? WHERE id = ?", params![json, tuning.0], |_| Ok(())).map(drop)
    }

    /// The fastest first. For each device and size, only the data and checks of the latest winner count,
    /// since they may show an earlier winner to be wrong.
    pub fn winners(&self, program: &str) -> Result<Vec<Tuned>> {
        let sql = "SELECT winner FROM tunings AS own WHERE program = ?1 AND winner NOT NULL AND inputs = (
                       SELECT inputs FROM tunings
                       WHERE program = ?1 AND device = own.device AND sizes = own.sizes AND winner NOT NULL
                       ORDER BY updated DESC LIMIT 1
                   ) ORDER BY winner ->> 'median_ns'";
        self.rows(sql, [program], |row| from_json(row, 0))
    }

    /// For each device and size, those of the latest tuning with a winner, and of all that came after it.
    pub fn failures(&self, program: &str) -> Result<Vec<Failure>> {
        let sql = "SELECT trial, device, sizes FROM trials JOIN tunings AS own ON tuning = id
                   WHERE program = ?1 AND median_ns IS NULL AND NOT EXISTS (
                       SELECT 1 FROM tunings WHERE program = ?1 AND device = own.device AND sizes = own.sizes
                       AND winner NOT NULL AND updated > own.updated
                   )";
        let read =
            |row: &Row| Ok(Failure::of(&from_json(row, 0)?, &row.get::<_, String>(1)?, &from_json(row, 2)?));
        Ok(self.rows(sql, [program], read)?.into_iter().flatten().collect())
    }

    pub(super) fn tunings(&self, kernels: Option<&str>) -> Result<Vec<StoredTuning>> {
        let sql =
            "SELECT kernels, device, sizes, (SELECT count(*) FROM trials WHERE tuning = id), winner, datetime(updated)
                   FROM tunings WHERE ?1 IS NULL OR kernels = ?1 ORDER BY updated, id";
        self.rows(sql, [kernels], |row| {
            let (kernels, device, trials, updated) = (row.get(0)?, row.get(1)?, row.get(3)?, row.get(5)?);
            Ok(StoredTuning {
                kernels,
                device,
                sizes: from_json(row, 2)?,
                trials,
                winner: from_json(row, 4)?,
                updated,
            })
        })
    }

    pub(super) fn remove(&self, kernels: Option<&str>) -> Result<()> {
        self.rows("DELETE FROM tunings WHERE ?1 IS NULL OR kernels = ?1", [kernels], |_| Ok(()))?;
        self.rows("DELETE FROM facts WHERE ?1 IS NULL AND kind != 'pin'", [kernels], |_| Ok(()))?;
        // Gives the space back, unless another process is using the store.
        let _ = self.connection.execute_batch("VACUUM");
        Ok(())
    }
}
