//! The result of listing the store.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::Tuned;

/// What the store holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StoreListing {
    /// Where the store is.
    pub path: String,
    /// One for each job, device and set of sizes.
    pub tunings: Vec<StoredTuning>,
    /// The tunings are those that were removed.
    pub cleared: bool,
    /// Where a damaged store went.
    pub set_aside: Option<String>,
}

/// One tuning in the store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredTuning {
    /// The kernels' names.
    pub kernels: String,
    /// The device's name.
    pub device: String,
    /// The problem's sizes, by name.
    pub sizes: IndexMap<String, u64>,
    /// How many trials are stored.
    pub trials: usize,
    /// `None` until a search has found one.
    pub winner: Option<Tuned>,
    /// When it last changed, in UTC.
    pub updated: String,
}
