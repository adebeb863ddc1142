//! The result of exporting a job's winners.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;
use crate::{Choice, Fallback, Note, Tuned};

/// A job's winners, ready to be written as a header or as options.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Export {
    /// The name of the first kernel.
    pub name: String,
    /// The device that the export is for.
    pub device: DeviceInfo,
    /// The job's own sizes. Empty in what clpace 0.1 wrote.
    #[serde(default)]
    pub sizes: IndexMap<String, u64>,
    /// For that device, at those sizes.
    pub best: Choice,
    /// What to launch where no winner fits.
    pub default: Fallback,
    /// Every winner.
    pub tuned: Vec<Tuned>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}
