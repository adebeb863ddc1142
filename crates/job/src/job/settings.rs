//! Looking over a job's parameter settings before any of them runs.

use std::sync::Arc;

use rand::SeedableRng;

use super::{Job, JobDraft, Local};
use clpace_base::error::Result;
use clpace_space::expr::Value;
use clpace_space::{Domain, Effort, at_values};

/// A space with more settings is sampled.
const EXAMINED: usize = 4096;

impl Job {
    /// [`settings`](Self::settings) as they were before `--set` or `--local` narrowed any parameter. The right
    /// answer and the buffers' lengths follow these. Where the job allows none of them, they are its own.
    pub fn whole_settings(&self) -> Result<Arc<[Vec<Value>]>> {
        self.whole_settings.get_or_init(|| self.settings_before_narrowing()).clone()
    }

    /// The default among [`whole_settings`](Self::whole_settings).
    pub fn whole_default(&self) -> Result<Vec<Value>> {
        Ok(self.whole_settings()?[0].clone())
    }

    fn settings_before_narrowing(&self) -> Result<Arc<[Vec<Value>]>> {
        let local_sets_params =
            self.draft.fixed_local.is_some() && !self.has_open_local() && !self.params.is_empty();
        if self.draft.before_set.is_empty() && !local_sets_params {
            return self.settings();
        }
        let mut draft = JobDraft::clone(&self.draft);
        draft.fixed_local = None;
        for (name, values) in std::mem::take(&mut draft.before_set) {
            // Another back end's version may not have the parameter.
            if self.params.iter().any(|param| param.name == name) {
                draft.description.params.insert(name, values);
            }
        }
        draft.validate().and_then(|whole| whole.settings()).or_else(|_| self.settings())
    }

    /// The job in which the value that `--set` gave this parameter is the only one that it ever had.
    pub fn with_set_value_as_its_own(&self, param: &str) -> Result<Self> {
        let mut draft = JobDraft::clone(&self.draft);
        draft.before_set.shift_remove(param);
        draft.validate()
    }
}

pub(super) fn examine(job: &Job) -> Result<Vec<Vec<Value>>> {
    let domain = Domain::new(job.parameter_space(false), Effort::Quick)?;
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let points = match domain.exact_size() {
        Some(size) if size <= EXAMINED as u128 => domain.list(EXAMINED),
        _ => (0..EXAMINED / 4).map_while(|_| domain.sample(&mut rng)).collect(),
    };
    let settings: Vec<_> =
        [domain.first_choice()].iter().chain(&points).map(|point| domain.values(point)).collect();
    for step in &job.steps {
        let local = if let Local::Given(sizes) = &step.local { &sizes[..] } else { &[] };
        for (expr, values) in
            step.global.iter().chain(local).flat_map(|expr| settings.iter().map(move |it| (expr, it)))
        {
            // A size of 0 costs one trial: a tile larger than a small problem is no mistake in the job.
            if expr.eval(values).is_ok_and(|size| size == Value::Int(0)) && *values != settings[0] {
                continue;
            }
            expr.count(values).map_err(|error| at_values(error, expr, &job.params, values))?;
        }
    }
    Ok(settings)
}
