//! Results that come from the store.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Note, Outcome};
use crate::catalog::{Catalog, Choice, Failure, Tuned};
use crate::device::DeviceInfo;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StoreListing {
    pub path: String,
    pub tunings: Vec<StoredTuning>,
    /// The tunings are those that were removed.
    pub cleared: bool,
    /// Where a damaged store went.
    pub set_aside: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredTuning {
    pub kernels: String,
    pub device: String,
    pub sizes: IndexMap<String, u64>,
    pub trials: usize,
    pub winner: Option<Tuned>,
    pub updated: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Export {
    pub name: String,
    pub device: DeviceInfo,
    /// For that device, at the job's own sizes.
    pub best: Choice,
    pub default: Choice,
    #[serde(flatten)]
    pub catalog: Catalog,
    pub notes: Vec<Note>,
}

impl Export {
    /// From a saved tuning, at one size or several. The last size is the export's own.
    pub fn of(saved: &Outcome) -> Option<Self> {
        let tunings = match saved {
            Outcome::Tune(result) => std::slice::from_ref(&**result),
            Outcome::TuneSizes(all) => &all.tunings,
            _ => &[],
        };
        let last = tunings.iter().rfind(|it| it.tuned.is_some())?;
        let origin = last.tuned.as_ref()?.origin();
        let Tuned { configuration, build_options, .. } = last.tuned.clone()?;
        let mut catalog = Catalog { tuned: tunings.iter().filter_map(|it| it.tuned.clone()).collect() };
        let failures = tunings.iter().filter_map(|tuning| {
            let Tuned { device, sizes, .. } = tuning.tuned.as_ref()?;
            Some(tuning.trials.iter().filter_map(|trial| Failure::of(trial, device, sizes)))
        });
        catalog.heed(&failures.flatten().collect::<Vec<_>>());
        Some(Self {
            name: last.job.kernels.first()?.clone(),
            device: last.device.clone(),
            best: Choice { origin, configuration, build_options },
            default: last.default.clone()?,
            catalog,
            notes: Vec::new(),
        })
    }
}
