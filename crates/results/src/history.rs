//! When, and from which code, a result was made.

use std::time::SystemTime;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use crate::Outcome;

/// Where a result stands in a project's history. Older results record none of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stamp {
    /// When the command ended, in UTC, as RFC 3339 writes it. Such dates sort as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// The commit that was checked out in the job's git repository, where it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Tracked files differed from that commit.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uncommitted_changes: bool,
}

impl Stamp {
    /// With the present date, and no commit.
    pub fn now() -> Self {
        let date = DateTime::<Utc>::from(SystemTime::now()).to_rfc3339_opts(SecondsFormat::Secs, true);
        Self { date: Some(date), ..Self::default() }
    }

    /// The commit as people quote it, with a `+` for uncommitted changes.
    pub fn short_commit(&self) -> Option<String> {
        let mark = if self.uncommitted_changes { "+" } else { "" };
        Some(format!("{:.7}{mark}", self.commit.as_ref()?))
    }
}

impl Outcome {
    /// The name of the job or the folder that was measured. It is a path, unless the job was made in memory.
    pub fn subject(&self) -> Option<&str> {
        Some(match self {
            Self::Bench(result) => &result.job.name,
            Self::Tune(result) => &result.job.name,
            Self::TuneSizes(all) => &all.tunings.first()?.job.name,
            Self::Optimize(result) => &result.job.name,
            Self::Explain(result) => &result.job.name,
            Self::Scale(result) => &result.job.name,
            Self::Split(result) => &result.job.name,
            Self::Compare(result) if result.interleaved => &result.new.job.name,
            Self::BenchSuite(suite) => &suite.folder,
            Self::CompareSuite(suite) => &suite.folder,
            _ => return None,
        })
    }
}
