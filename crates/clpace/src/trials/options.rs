//! What a caller may set for a search.

use std::num::NonZeroUsize;

use clpace_results::{Note, NoteKind, Stop};
use clpace_search::{self as search, Strategy};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Options;

/// How a search goes, and how far. Python and the nodes of a cluster get it whole, as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TuneOptions {
    /// `None` is exhaustive where the budget covers the space, and guided elsewhere.
    pub strategy: Option<Strategy>,
    /// Configurations to try, failures included.
    #[serde(deserialize_with = "above_zero")]
    pub budget: Option<usize>,
    /// Worker processes. `None` takes one for each core, as far as they help and fit.
    #[serde(deserialize_with = "above_zero")]
    pub workers: Option<usize>,
    /// What `tune` minimises, in place of the job's `objective`: one or two expressions over `time`, `energy`,
    /// `power`, `error` and the parameters.
    pub objectives: Vec<String>,
}

impl TuneOptions {
    pub(crate) fn settings(&self, options: &Options) -> search::Settings {
        let (strategy, budget, timed, seed) =
            (self.strategy, self.budget, options.time.is_some(), options.seed);
        search::Settings { strategy, budget, timed, seed, ..Default::default() }
    }

    /// `longer` says how this caller allows a longer search.
    pub(crate) fn default_budget_note(&self, stop: Stop, trials: usize, longer: &str) -> Option<Note> {
        let message = format!("stopped at the default of {trials} trials; go further with {longer}");
        if stop == Stop::Budget && self.budget.is_none() {
            Some(NoteKind::StoppedEarly.says(message))
        } else {
            None
        }
    }
}

fn above_zero<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    Ok(Option::<NonZeroUsize>::deserialize(deserializer)?.map(Into::into))
}
