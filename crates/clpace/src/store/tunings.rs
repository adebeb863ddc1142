//! Tunings, their trials and their winners.

use clpace_job::catalog::{self};
use clpace_results::{Digest, Fingerprint};
use clpace_results::{Failure, Tuned};
use clpace_results::{StoredTuning, Trial};
use rusqlite::{Row, Transaction, TransactionBehavior, params};

use super::{Result, Store, from_json, to_json};

/// Other tunings that lend their best trials, and how many each lends.
const LENDERS: usize = 4;
const LENT: usize = 3;

#[derive(Clone, Copy)]
pub struct TuningId(i64);

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct TuningKey {
    /// Covers all that the trials' times and verdicts depend on.
    pub key: Digest,
    pub fingerprint: Fingerprint,
    pub kernels: String,
    pub device: String,
}

pub struct StoredTrial {
    pub launch: String,
    pub number: usize,
    pub limits: String,
    pub trial: Trial,
}

impl Store {
    pub fn tuning(&self, key: &TuningKey) -> Result<TuningId> {
        let sql = "INSERT INTO tunings (key, program, fingerprint, kernels, device, sizes, winners, updated)
                   VALUES (?, ?, ?, ?, ?, ?, '[]', datetime('subsec'))
                   ON CONFLICT (key) DO UPDATE SET updated = excluded.updated RETURNING id";
        let values = params![
            key.key.as_str(),
            key.fingerprint.program,
            self.check(to_json(&key.fingerprint))?,
            key.kernels,
            key.device,
            self.check(to_json(&key.fingerprint.sizes))?
        ];
        self.rows(sql, values, |row| row.get(0))
            .map(|ids| TuningId(ids.first().copied().expect("the statement returns its row")))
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
        self.execute(sql, values)
    }

    /// The best trials of the same kernels elsewhere: the same program, device and a near size first.
    pub fn best_elsewhere(&self, key: &TuningKey) -> Result<Vec<Trial>> {
        let sql = "SELECT id, program != ?1, device != ?2, sizes FROM tunings WHERE kernels = ?3 AND key != ?4
                   AND EXISTS (SELECT 1 FROM trials WHERE tuning = id AND median_ns NOT NULL) ORDER BY updated DESC";
        let read = |row: &Row| {
            let foreign: (bool, bool) = (row.get(1)?, row.get(2)?);
            Ok((
                row.get::<_, i64>(0)?,
                foreign,
                catalog::distance(&key.fingerprint.sizes, &from_json(row, 3)?),
            ))
        };
        let mut lenders =
            self.rows(sql, [&key.fingerprint.program, &key.device, &key.kernels, key.key.as_str()], read)?;
        lenders.sort_by(|a, b| a.1.cmp(&b.1).then(a.2.total_cmp(&b.2)));
        let sql =
            "SELECT trial FROM trials WHERE tuning = ? AND median_ns NOT NULL ORDER BY median_ns LIMIT ?";
        let lent = lenders
            .iter()
            .take(LENDERS)
            .map(|(id, ..)| self.rows(sql, params![id, LENT], |row| from_json(row, 0)));
        Ok(lent.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Changes a tuning's winners, which no other process does meanwhile.
    pub fn update_winners(&self, tuning: TuningId, update: impl FnOnce(&mut Vec<Tuned>)) -> Result<()> {
        let transaction =
            self.check(Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate))?;
        let stored =
            self.rows("SELECT winners FROM tunings WHERE id = ?", [tuning.0], |row| from_json(row, 0))?;
        let mut winners: Vec<Tuned> = stored.into_iter().next().unwrap_or_default();
        update(&mut winners);
        let values = params![self.check(to_json(&winners))?, tuning.0];
        self.execute("UPDATE tunings SET winners = ? WHERE id = ?", values)?;
        self.check(transaction.commit())
    }

    /// Those of the tuning with the fastest come first.
    pub fn winners(&self, program: &str) -> Result<Vec<Tuned>> {
        let sql = "SELECT winners FROM tunings WHERE program = ? ORDER BY winners ->> '$[0].median_ns'";
        Ok(self.rows(sql, [program], |row| from_json::<Vec<Tuned>>(row, 0))?.concat())
    }

    /// Once a later tuning of the same sizes has a winner, a failure counts only for the data that showed it.
    pub fn failures(&self, program: &str) -> Result<Vec<Failure>> {
        let sql = "SELECT trial, device, fingerprint, EXISTS (
                       SELECT 1 FROM tunings WHERE program = ?1 AND device = own.device AND sizes = own.sizes
                       AND winners != '[]' AND updated > own.updated
                   ) FROM trials JOIN tunings AS own ON tuning = id WHERE program = ?1 AND median_ns IS NULL";
        let read = |row: &Row| {
            let failure = Failure::of(&from_json(row, 0)?, &row.get::<_, String>(1)?, &from_json(row, 2)?);
            let only_for_its_data = row.get(3)?;
            Ok(failure.map(|failure| Failure { only_for_its_data, ..failure }))
        };
        Ok(self
            .rows(sql, [program], read)?
            .into_iter()
            .flatten()
            .chain(self.failed_checks(program)?)
            .collect())
    }

    pub(super) fn tunings(&self, kernels: Option<&str>) -> Result<Vec<StoredTuning>> {
        let sql = "SELECT kernels, device, sizes, (SELECT count(*) FROM trials WHERE tuning = id),
                          winners -> '$[0]', datetime(updated)
                   FROM tunings WHERE ?1 IS NULL OR kernels = ?1 ORDER BY updated, id";
        self.rows(sql, [kernels], |row| {
            Ok(StoredTuning {
                kernels: row.get(0)?,
                device: row.get(1)?,
                sizes: from_json(row, 2)?,
                trials: row.get(3)?,
                winner: from_json(row, 4)?,
                updated: row.get(5)?,
            })
        })
    }

    pub(super) fn remove(&self, kernels: Option<&str>) -> Result<()> {
        self.execute("DELETE FROM tunings WHERE ?1 IS NULL OR kernels = ?1", [kernels])?;
        self.execute("DELETE FROM checks WHERE ?1 IS NULL OR kernels = ?1", [kernels])?;
        self.execute("DELETE FROM facts WHERE ?1 IS NULL AND kind != 'pin'", [kernels])?;
        // Gives the space back, unless another process is using the store.
        let _ = self.connection.execute_batch("VACUUM");
        Ok(())
    }
}
