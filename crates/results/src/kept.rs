//! Results that come from the store.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Choice, Failure, Fallback, Tuned};
use super::{Note, NoteKind, Outcome};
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
    /// The job's own sizes. Empty in what clpace 0.1 wrote.
    #[serde(default)]
    pub sizes: IndexMap<String, u64>,
    /// For that device, at those sizes.
    pub best: Choice,
    pub default: Fallback,
    /// Every winner.
    pub tuned: Vec<Tuned>,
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
        let (last, winner) = tunings.iter().rev().find_map(|it| Some((it, it.tuned.clone()?)))?;
        let mut failures = Vec::new();
        for tuning in tunings {
            let Some(Tuned { device, fingerprint, .. }) = &tuning.tuned else { continue };
            failures.extend(tuning.trials.iter().filter_map(|trial| Failure::of(trial, device, fingerprint)));
        }
        // They are all one job's, at several sizes.
        for failure in &mut failures {
            failure.fingerprint.launch = None;
        }
        let mut tuned = tunings.iter().filter_map(|it| it.tuned.clone()).collect();
        Tuned::heed(&mut tuned, &failures, &winner.fingerprint);
        let (mut default, mut notes) = (last.default.clone()?, Vec::new());
        if default.conditions.is_none() {
            default.conditions = Some(Fallback::only_at(&winner.fingerprint.sizes));
            notes.push(NoteKind::NotTuned.says(
                "the result does not hold its job's constraints, so a header serves only the tuned sizes; export the job for more",
            ));
        }
        default.heed(&failures, &winner.fingerprint);
        Some(Self {
            name: last.job.kernels.first()?.clone(),
            device: last.device.clone(),
            best: Choice {
                origin: winner.origin(),
                configuration: winner.configuration,
                build_options: winner.build_options,
            },
            sizes: winner.fingerprint.sizes,
            default,
            tuned,
            notes,
        })
    }
}
