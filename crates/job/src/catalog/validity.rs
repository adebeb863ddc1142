//! The one rule for where a winner may be used.

use super::{choice, coverage, values_of};
use crate::job::Job;
use clpace_results::{Choice, Fingerprint, Origin, Tuned};
use clpace_space::expr::Value;

/// What speaks for a winner being right for a job, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// Only a run can tell.
    Unchecked,
    /// It passed when launched in the same way, at sizes that divide the job's. That has to do without a device.
    Presumed,
    /// It passed for this very job.
    Checked,
}

/// A winner as a job would launch it.
pub struct Offer<'a> {
    /// The stored tuning.
    pub winner: &'a Tuned,
    /// Its configuration, as the job's slots.
    pub values: Vec<Value>,
    /// How a result names it.
    pub choice: Choice,
    /// What speaks for it.
    pub evidence: Evidence,
}

impl<'a> Offer<'a> {
    /// `None` where it is no winner of the job whose fingerprint is `asked`, or breaks the job's rules.
    pub fn of(winner: &'a Tuned, job: &Job, asked: &Fingerprint) -> Option<Self> {
        let own = &winner.fingerprint;
        if own.program != asked.program || !own.checks_like(asked) {
            return None;
        }
        let values = values_of(job, &winner.configuration)?;
        let same_sizes = asked.sizes == own.sizes;
        let origin = if same_sizes { winner.origin() } else { Origin::NearestSize };
        let choice = choice(job, &values, winner.configuration.locals().into_iter(), origin).ok()?;
        // With `n // TILE` work-items, a size that TILE does not divide would be left partly undone.
        let now = coverage(job, &values).ok()?;
        if now.iter().zip(&winner.coverage).any(|(now, then)| *now < then * (1.0 - 1e-12)) {
            return None;
        }
        let same_build = same_words(&choice.build_options, &winner.build_options)
            && choice.configuration.locals() == winner.configuration.locals();
        if !same_sizes && winner.failed_at_other_sizes
            || !same_build && (same_sizes || !winner.size_is_built_in)
        {
            return None;
        }

        // An export of clpace 0.1 says no more of the launch than its build options and local size.
        let same_launch = own.launches_like(asked) || own.version == 0 && asked.launch.is_some();
        let evidence = if same_sizes && own.answers_like(asked) {
            Evidence::Checked
        } else if same_launch && same_build && (same_sizes || own.divides(asked)) {
            Evidence::Presumed
        } else {
            Evidence::Unchecked
        };
        Some(Offer { winner, values, choice, evidence })
    }
}

/// Macros may be listed in any order.
fn same_words(a: &str, b: &str) -> bool {
    let sorted = |text| {
        let mut words: Vec<&str> = str::split_whitespace(text).collect();
        words.sort_unstable();
        words
    };
    sorted(a) == sorted(b)
}
