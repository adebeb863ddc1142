//! One tuning's place in the store. Trouble with the store is reported, and the tuning goes on without it.

use clpace_job::catalog::{self};
use clpace_job::problem::Problem;
use clpace_results::Digest;
use clpace_results::Tuned;
use clpace_results::{Finalist, Note, NoteKind, Status, Stop, Trial};
use clpace_space::expr::Value;
use clpace_space::{Domain, Point};
use serde_json::json;

use crate::prepared::PreparedJob;
use crate::store::{self, CheckKey, Store, StoredTrial, TuningId, TuningKey, Verdict};
use crate::{Event, Options, Result};

/// Times from separate runs drift, so a winner that never met another must lead it by this factor.
const CLEAR_LEAD: f64 = 1.1;

pub struct TuningStorage<'a> {
    problem: &'a Problem,
    options: &'a Options,
    key: TuningKey,
    store: Option<(Store, TuningId)>,
    pub notes: Vec<Note>,
}

impl<'a> TuningStorage<'a> {
    pub fn unstored(problem: &'a Problem, key: TuningKey, options: &'a Options) -> Self {
        Self { problem, options, key, store: None, notes: Vec::new() }
    }

    pub fn open(problem: &'a Problem, key: TuningKey, options: &'a Options) -> Self {
        let opened = Store::open(options).and_then(|store| store.tuning(&key).map(|tuning| (store, tuning)));
        let mut storage = Self::unstored(problem, key, options);
        match opened {
            Ok(store) => storage.store = Some(store),
            Err(error) => storage.give_up(&error),
        }
        storage
    }

    fn give_up(&mut self, error: &dyn std::fmt::Display) {
        let note = NoteKind::Store.says(format!("this tuning is not being stored: {error}"));
        self.options.report(Event::Warning(&note));
        self.notes.push(note);
        self.store = None;
    }

    fn with<T: Default>(
        &mut self,
        action: impl FnOnce(&Store, TuningId, &TuningKey) -> store::Result<T>,
    ) -> T {
        let Some((store, tuning)) = &self.store else { return T::default() };
        action(store, *tuning, &self.key).unwrap_or_else(|error| {
            self.give_up(&error);
            T::default()
        })
    }

    fn limits(&self) -> String {
        json!([self.options.timeout, self.options.build_timeout]).to_string()
    }

    /// The stored trials that the job would launch in just the same way today.
    pub fn earlier_trials(&mut self, domain: &Domain) -> Vec<(Point, Trial)> {
        let (problem, limits) = (self.problem, self.limits());
        if self.options.fresh {
            return Vec::new();
        }
        if self.key.fingerprint.launch.is_none() {
            self.notes.push(NoteKind::Store.says("a macro or an option names a header, whose edits clpace cannot see, so no stored trial is reused"));
            return Vec::new();
        }
        let current = |stored: StoredTrial| {
            let point = locate(problem, domain, &stored.trial)?;
            let same = stored.launch == launch_digest(problem, &domain.values(&point)).as_str();
            let limit_changed = stored.trial.status == Status::Timeout && stored.limits != limits;
            if !same || limit_changed {
                return None;
            }
            Some((point, Trial { reused: true, ..stored.trial }))
        };
        self.with(|store, tuning, _| store.trials(tuning)).into_iter().filter_map(current).collect()
    }

    /// What did well for the same kernels at other sizes, on other devices, or before an edit.
    pub fn hints(&mut self, domain: &Domain) -> Vec<Point> {
        let trials = if self.options.fresh {
            Vec::new()
        } else {
            self.with(|store, _, key| store.best_elsewhere(key))
        };
        trials.iter().filter_map(|trial| locate(self.problem, domain, trial)).collect()
    }

    pub fn save(&mut self, number: usize, values: &[Value], trial: &Trial) {
        // A kill may not be this trial's fault, so the next run tries it again.
        if trial.killed_from_outside || self.store.is_none() {
            return;
        }
        let stored = StoredTrial {
            launch: launch_digest(self.problem, values).as_str().into(),
            number,
            limits: self.limits(),
            trial: trial.clone(),
        };
        self.with(|store, tuning, _| store.save_trial(tuning, &stored));
    }

    /// Stores the best, if there is one, among the winners of earlier searches of the same job.
    pub fn save_winner(
        &mut self,
        best: Option<(&Vec<Value>, &Finalist)>,
        trials: &[Trial],
        unfinished: bool,
    ) -> Result<Option<Tuned>> {
        let (job, device) = (&self.problem.job, &self.problem.device);
        let mut new = None;
        if let Some((values, best)) = best {
            let (configuration, median_ns) = (best.configuration.clone(), best.kernel.median_ns);
            let tuned =
                catalog::winner(job, values, configuration, (&device.name, &device.driver), median_ns)?;
            new = Some(Tuned { unfinished, ..tuned });
        }
        self.with(|store, tuning, _| {
            store.update_winners(tuning, |it| merge_winner(it, new.clone(), trials))
        });
        Ok(new)
    }

    /// Keeps a doubt about the default from `export`, until a search of the whole space has found none.
    pub fn save_doubts(&mut self, notes: &[Note], stop: Stop) -> Result<()> {
        let (problem, seed) = (self.problem, self.options.seed);
        let job = &problem.job;
        let is_whole =
            stop == Stop::Complete && job.filters.is_empty() && job.settings()? == job.whole_settings()?;
        let dispute = notes.iter().find(|note| note.kind == NoteKind::DisputedDefault);
        let default = problem.configuration(&problem.answer_values()?, None);
        self.with(|store, _, tuning| {
            let key = CheckKey { fingerprint: &tuning.fingerprint, device: &problem.device, seed };
            match dispute {
                Some(note) => store.save_verdict(
                    &key,
                    &tuning.kernels,
                    &default,
                    &Verdict::Failed(note.message.clone()),
                ),
                None if is_whole => store.forget_verdicts(&key),
                None => Ok(()),
            }
        });
        Ok(())
    }
}

/// An earlier winner loses its place only to a finished search that tried it too, or to a clearly faster one.
fn merge_winner(winners: &mut Vec<Tuned>, new: Option<Tuned>, trials: &[Trial]) {
    let unfinished = new.as_ref().is_some_and(|new| new.unfinished);
    winners.retain(|old| match trials.iter().find(|it| it.configuration == old.configuration) {
        Some(trial) if !trial.killed_from_outside => trial.kernel.is_some() && unfinished && !old.unfinished,
        _ => true,
    });
    let Some(new) = new else { return };
    if winners.iter().any(|old| old.configuration == new.configuration) {
        return;
    }
    let is_beaten = |old: &Tuned| {
        let lead = if old.unfinished && !new.unfinished { 1.0 / CLEAR_LEAD } else { CLEAR_LEAD };
        new.median_ns * lead < old.median_ns
    };
    winners.insert(winners.iter().position(is_beaten).unwrap_or(winners.len()), new);
}

fn locate(problem: &Problem, domain: &Domain, trial: &Trial) -> Option<Point> {
    let mut values = catalog::values_of(&problem.job, &trial.configuration)?;
    domain.locate(&values).or_else(|| {
        // A kernel's required size is launched, but the space leaves it open.
        let required = problem.steps.iter().filter(|step| step.kernel.required_local.is_some());
        required.flat_map(|step| step.step.local_slots()).for_each(|slot| values[slot] = Value::Int(0));
        domain.locate(&values)
    })
}

/// What a search's trials are stored under.
pub fn tuning_key(prepared: &PreparedJob) -> Result<TuningKey> {
    let (fingerprint, device) = (prepared.problem.job.fingerprint()?, &prepared.problem.device);
    // A length may follow the parameters' values, which the fingerprint leaves out.
    let lengths: Vec<usize> =
        prepared.in_each_precision().flat_map(PreparedJob::setups).map(|setup| setup.bytes).collect();
    let key = fingerprint.key(json!([device.identity(), prepared.seed, lengths, prepared.answer_launch]));
    Ok(TuningKey { key, fingerprint, kernels: prepared.kernel_names(), device: device.name.clone() })
}

/// Covers all that one configuration hands to the driver.
fn launch_digest(problem: &Problem, values: &[Value]) -> Digest {
    let kernels: Vec<_> = problem.steps.iter().map(|step| step.kernel.clone()).collect();
    let macros = problem.job.macros(values).map(|macros| macros.values).ok();
    Digest::of(&json!([problem.configuration(values, None), macros, problem.launches(values, &kernels).ok()]))
}

#[cfg(test)]
mod tests {
    use clpace_job::JobDraft;
    use clpace_results::stats::Timing;

    use super::*;

    /// Each search is its winner's value and time, whether it finished, and the values that it tried.
    fn winners_after(searches: &[(u64, f64, bool, &[u64])]) -> Vec<(String, bool)> {
        let draft = JobDraft::from_toml("global = 1\nlocal = 1\nparams.V = [0, 1, 2]").unwrap();
        let job = draft.with_source("V").validate().unwrap();
        let configuration = |value: u64| job.configuration(&[value.into()], Vec::new());
        let mut winners = Vec::new();
        for &(value, ns, finished, tried) in searches {
            let timed = |&value: &u64| Trial {
                kernel: Some(Timing::of(&[ns])),
                ..Trial::new(configuration(value), Status::Ok)
            };
            let new = catalog::winner(&job, &[value.into()], configuration(value), ("", ""), ns).unwrap();
            let trials: Vec<Trial> = tried.iter().map(timed).collect();
            merge_winner(&mut winners, Some(Tuned { unfinished: !finished, ..new }), &trials);
        }
        winners.into_iter().map(|it| (it.build_options, !it.unfinished)).collect()
    }

    #[test]
    fn a_narrow_or_short_search_never_replaces_a_better_winner() {
        let whole = (1, 100.0, true, &[0, 1, 2][..]);
        let (one, two) = (("-DV=1".to_owned(), true), ("-DV=2".to_owned(), true));
        assert_eq!(winners_after(&[whole, (2, 500.0, true, &[2])]), [one.clone(), two.clone()]);
        assert_eq!(winners_after(&[whole, (2, 97.0, true, &[2])]), [one.clone(), two.clone()]);
        assert_eq!(winners_after(&[whole, (2, 50.0, true, &[2])]), [two.clone(), one.clone()]);
        assert_eq!(winners_after(&[whole, (2, 120.0, true, &[1, 2])]), [two]);
        assert_eq!(winners_after(&[whole, (1, 90.0, false, &[0, 1])]), std::slice::from_ref(&one));
        assert_eq!(winners_after(&[(1, 90.0, false, &[0, 1]), whole]), [one]);
    }
}
