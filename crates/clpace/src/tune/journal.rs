//! One tuning's place in the store. Trouble with the store is reported, and the tuning goes on without it.

use std::fmt::Write;

use clpace_model::catalog::{self, Tuned};
use clpace_model::expr::Value;
use clpace_model::problem::Problem;
use clpace_model::result::{Finalist, Note, NoteKind, Status, Trial};
use clpace_model::space::{Domain, Point};
use xxhash_rust::xxh3::xxh3_128;

use crate::rig::Rig;
use crate::store::{self, Store, StoredTrial, TuningId, TuningKey};
use crate::{Event, Options, Result};

pub struct Journal<'a> {
    problem: &'a Problem,
    options: &'a Options,
    key: TuningKey,
    store: Option<(Store, TuningId)>,
    pub notes: Vec<Note>,
}

impl<'a> Journal<'a> {
    pub fn unstored(problem: &'a Problem, key: TuningKey, options: &'a Options) -> Self {
        Self { problem, options, key, store: None, notes: Vec::new() }
    }

    pub fn open(problem: &'a Problem, key: TuningKey, options: &'a Options) -> Self {
        let opened = Store::open(options).and_then(|store| store.tuning(&key).map(|tuning| (store, tuning)));
        let mut journal = Self::unstored(problem, key, options);
        journal.store = opened.map_err(|error| journal.give_up(&error)).ok();
        journal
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
        let outcome = self.store.as_ref().map(|(store, tuning)| action(store, *tuning, &self.key));
        outcome.and_then(|outcome| outcome.map_err(|error| self.give_up(&error)).ok()).unwrap_or_default()
    }

    fn limits(&self) -> String {
        format!("{:?} {:?}", self.options.timeout, self.options.build_timeout)
    }

    /// The stored trials that the job would launch in just the same way today.
    pub fn earlier_trials(&mut self, domain: &Domain) -> Vec<(Point, Trial)> {
        let (problem, limits) = (self.problem, self.limits());
        if self.options.fresh {
            return Vec::new();
        }
        if problem.job.source.has_unknown_headers || problem.reference_source().has_unknown_headers {
            self.notes.push(NoteKind::Store.says("a macro or an option names a header, whose edits clpace cannot see, so no stored trial is reused"));
            return Vec::new();
        }
        let current = |stored: StoredTrial| {
            let point = locate(problem, domain, &stored.trial)?;
            let same = stored.launch == digest(&describe_launch(problem, &domain.values(&point)));
            (same && (stored.trial.status != Status::Timeout || stored.limits == limits))
                .then_some((point, Trial { reused: true, ..stored.trial }))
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
        let stored = StoredTrial {
            launch: digest(&describe_launch(self.problem, values)),
            number,
            limits: self.limits(),
            trial: trial.clone(),
        };
        self.with(|store, tuning, _| store.save_trial(tuning, &stored));
    }

    /// A faster winner of an earlier, wider search stands, unless this one tried it again.
    pub fn save_winner(
        &mut self,
        best: Option<(&Vec<Value>, &Finalist)>,
        trials: &[Trial],
    ) -> Result<Option<Tuned>> {
        let (job, device) = (&self.problem.job, &self.problem.device);
        let tuned = |(values, best): (&Vec<Value>, &Finalist)| -> Result<Tuned> {
            Ok(Tuned {
                program: job.program_id(),
                device: device.name.clone(),
                driver: device.driver.clone(),
                sizes: job.size_vector()?,
                configuration: best.configuration.clone(),
                build_options: best.build_options.clone(),
                median_ns: best.kernel.median_ns,
                coverage: catalog::coverage(job, values)?,
                size_is_built_in: catalog::depends_on_size(job, &best.configuration),
                failed_at_other_sizes: false,
                interrupted: self.options.cancel.is_requested(),
                tolerances: Some(job.tolerances()),
            })
        };
        let new = best.map(tuned).transpose()?;
        self.with(|store, tuning, _| {
            let stands = |old: &Tuned| {
                let is_confirmed = |new: &Tuned| {
                    new.interrupted && !old.interrupted && new.configuration == old.configuration
                };
                new.as_ref().is_some_and(is_confirmed)
                    || new.as_ref().is_none_or(|new| old.median_ns < new.median_ns)
                        && trials.iter().all(|it| it.configuration != old.configuration)
            };
            if store.winner(tuning)?.is_some_and(|old| stands(&old)) {
                Ok(())
            } else {
                store.save_winner(tuning, new.as_ref())
            }
        });
        Ok(new)
    }
}

fn digest(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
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

impl Rig {
    pub(super) fn tuning_key(&self) -> Result<TuningKey> {
        let (job, device) = (&self.problem.job, &self.problem.device);
        let kernels: Vec<&str> = self.problem.steps.iter().map(|step| step.kernel.name.as_str()).collect();
        let (program, sizes, inputs) =
            (job.program_id(), job.size_vector()?, digest(&self.describe_inputs()));
        let key =
            digest(&format!("{program} {inputs} {} {sizes:?} {}", device.identity(), self.answer_launch));
        Ok(TuningKey { key, program, inputs, kernels: kernels.join(","), device: device.name.clone(), sizes })
    }

    /// The data, the right answer and the rules of the check. Stored keys depend on this text.
    fn describe_inputs(&self) -> String {
        let mut text = format!(
            "{:?} {:x}",
            self.problem.reference.as_ref().map(|it| &it.kernel.name),
            self.problem.reference_source().digest
        );
        for (index, (memory, setup)) in self.problem.memories.iter().zip(self.setups()).enumerate() {
            let start = self.buffers.data[index].as_deref().map(xxh3_128);
            let expected = memory
                .expect
                .as_ref()
                .and(self.reference.oracle.expected(index))
                .map(|it| xxh3_128(&it.bytes));
            let (rule, image) = (memory.rule, serde_json::json!(setup.image));
            let _ = write!(
                text,
                " {} {} {image} {start:?} {expected:?} {:?} {:?} {:?}",
                memory.name, setup.bytes, rule.method, rule.rtol, rule.atol
            );
        }
        text
    }
}

/// All that one configuration hands to the driver.
fn describe_launch(problem: &Problem, values: &[Value]) -> String {
    let kernels: Vec<_> = problem.steps.iter().map(|step| step.kernel.clone()).collect();
    let macros = problem.job.macros(values).map(|macros| macros.values).ok();
    serde_json::json!([problem.configuration(values, None), macros, problem.launches(values, &kernels).ok()])
        .to_string()
}
