//! Verdicts on configurations that ran once for a job, outside any tuning.

use clpace_results::Configuration;
use clpace_results::Failure;
use clpace_results::device::DeviceInfo;
use clpace_results::{Digest, Fingerprint};
use rusqlite::{Row, params};
use serde_json::json;

use super::{Result, Store, from_json, to_json};

/// Whether a configuration gave the right answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed(String),
}

/// The job, the device and the data that a verdict holds for.
pub struct CheckKey<'a> {
    pub fingerprint: &'a Fingerprint,
    pub device: &'a DeviceInfo,
    pub seed: u64,
}

impl CheckKey<'_> {
    fn digest(&self) -> Digest {
        self.fingerprint.key(json!([self.device.identity(), self.seed]))
    }
}

impl Store {
    pub fn verdict(&self, key: &CheckKey, configuration: &Configuration) -> Result<Option<Verdict>> {
        let sql = "SELECT fault FROM checks WHERE key = ? AND configuration = ?";
        let read = |row: &Row| Ok(row.get::<_, Option<String>>(0)?.map_or(Verdict::Passed, Verdict::Failed));
        Ok(self.rows(sql, [key.digest().as_str(), &self.check(to_json(configuration))?], read)?.pop())
    }

    pub fn save_verdict(
        &self,
        key: &CheckKey,
        kernels: &str,
        configuration: &Configuration,
        verdict: &Verdict,
    ) -> Result<()> {
        let (digest, fault) =
            (key.digest(), if let Verdict::Failed(why) = verdict { Some(why) } else { None });
        let values = params![
            digest.as_str(),
            self.check(to_json(configuration))?,
            key.fingerprint.program,
            kernels,
            key.device.name,
            self.check(to_json(key.fingerprint))?,
            fault
        ];
        self.execute("INSERT OR REPLACE INTO checks VALUES (?, ?, ?, ?, ?, ?, ?)", values)
    }

    /// For when a tuning has judged the job's configurations afresh.
    pub fn forget_verdicts(&self, key: &CheckKey) -> Result<()> {
        self.execute("DELETE FROM checks WHERE key = ?", [key.digest().as_str()])
    }

    pub(super) fn failed_checks(&self, program: &str) -> Result<Vec<Failure>> {
        let sql = "SELECT fingerprint, device, configuration, fault FROM checks WHERE program = ? AND fault NOT NULL";
        self.rows(sql, [program], |row| {
            Ok(Failure {
                fingerprint: from_json(row, 0)?,
                device: row.get(1)?,
                configuration: from_json(row, 2)?,
                message: row.get(3)?,
                only_for_its_data: true,
            })
        })
    }
}
