//! What a caller may set for a search.

use clpace_results::{Note, NoteKind, Stop};
use clpace_search::{self as search, Strategy};

use crate::Options;

/// How a search goes, and how far.
#[derive(Clone, Debug, Default)]
pub struct TuneOptions {
    /// `None` is exhaustive where the budget covers the space, and guided elsewhere.
    pub strategy: Option<Strategy>,
    /// Configurations to try, failures included.
    pub budget: Option<usize>,
    /// Worker processes. `None` takes one for each core, as far as they help and fit.
    pub workers: Option<usize>,
}

impl TuneOptions {
    pub(crate) fn settings(&self, options: &Options) -> search::Settings {
        let (strategy, budget, timed, seed) =
            (self.strategy, self.budget, options.time.is_some(), options.seed);
        search::Settings { strategy, budget, timed, seed, ..Default::default() }
    }

    pub(crate) fn default_budget_note(&self, stop: Stop, trials: usize) -> Option<Note> {
        let message =
            format!("stopped at the default of {trials} trials; go further with `--budget` or `--time`");
        (stop == Stop::Budget && self.budget.is_none()).then(|| NoteKind::StoppedEarly.says(message))
    }
}
