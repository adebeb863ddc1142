//! Parameters that change an argument's type. Only another precision can be converted to, in `precisions`.

use std::collections::BTreeSet;

use clpace_base::error::InputError;
use clpace_job::Job;
use clpace_job::description::Edit;
use clpace_job::problem::{self, ArgumentTypes as Types, Kernels};
use clpace_source::types::Layout;
use clpace_space::expr::Value;

use super::{PreparedJob, inspect};
use crate::worker::{ManagedWorker, ProgramSource};
use crate::{Error, Result};

/// `None` where the configuration does not build.
pub(super) fn types_at(job: &Job, values: &[Value], worker: &mut ManagedWorker) -> Result<Option<Types>> {
    let mut find = || -> Result<Types> {
        let program = ProgramSource::of_job(job, values)?;
        let built = worker.build(&program)?;
        let steps = job.steps.iter().map(|step| problem::find_kernel(step, &built.kernels).cloned());
        let kernels = Kernels { steps: steps.collect::<std::result::Result<_, _>>()?, reference: None };
        let [probe, _] = problem::type_probe(job, &kernels)?;
        let layouts = inspect::layouts(worker, &program, &probe, &job.place)?;
        let mut types = Types::new();
        for (step, kernel) in kernels.steps.iter().enumerate() {
            for parameter in &kernel.parameters {
                let name = &parameter.type_name;
                if let Some(layout) = Layout::builtin(name).or_else(|| layouts.get(name).cloned()) {
                    types.insert((step, parameter.name.clone()), layout);
                }
            }
        }
        Ok(types)
    };
    match find() {
        Err(Error::Interrupted) => Err(Error::Interrupted),
        found => Ok(found.ok()),
    }
}

/// The first argument that holds other kinds of numbers, and its two types. A vector's width is no such change.
fn changed_type<'a>(before: &'a Types, after: &'a Types) -> Option<(&'a str, [&'a Layout; 2])> {
    let kinds = |layout: &Layout| -> BTreeSet<_> {
        layout.fields.iter().map(|field| (field.scalar.is_float(), field.scalar.size)).collect()
    };
    let pairs = before.iter().filter_map(|(key, old)| Some((key.1.as_str(), [old, after.get(key)?])));
    pairs.into_iter().find(|(_, [old, new])| kinds(old) != kinds(new))
}

/// Where `--set` gives an argument another type, the whole job's answer cannot apply. That value then becomes
/// the parameter's only one, and the other parameters are checked as ever.
pub fn with_set_types(job: &Job, worker: &mut ManagedWorker) -> Result<Job> {
    let (own, whole) = (job.default_values()?, job.whole_settings()?[0].clone());
    let mut job = job.clone();
    if job.macros(&own)? == job.macros(&whole)? {
        return Ok(job);
    }
    let Some(before) = types_at(&job, &whole, worker)? else { return Ok(job) };
    let is_changed_by = |job: &Job, values: &[Value], worker: &mut ManagedWorker| -> Result<bool> {
        Ok(types_at(job, values, worker)?.is_some_and(|after| changed_type(&before, &after).is_some()))
    };
    if !is_changed_by(&job, &own, worker)? {
        return Ok(job);
    }
    for slot in (0..own.len()).filter(|&slot| own[slot] != whole[slot]) {
        let mut values = whole.clone();
        values[slot] = own[slot].clone();
        if is_changed_by(&job, &values, worker)? {
            job = job.with_set_value_as_its_own(&job.params[slot].name)?;
        }
    }
    Ok(job)
}

impl PreparedJob {
    /// Why `values` cannot be tuned beside the default, where it is for an argument's type.
    pub fn type_conflict(&self, worker: &mut ManagedWorker, values: &[Value]) -> Result<Option<InputError>> {
        let job = &self.problem.job;
        let Some(before) = types_at(job, &self.answer_values, worker)? else { return Ok(None) };
        let Some(after) = types_at(job, values, worker)? else { return Ok(None) };
        let Some((argument, [old, new])) = changed_type(&before, &after) else { return Ok(None) };
        let changed =
            job.params.iter().enumerate().filter(|(slot, _)| values[*slot] != self.answer_values[*slot]);
        let changed: Vec<String> =
            changed.map(|(slot, param)| format!("{}={}", param.name, values[slot])).collect();
        let message = format!(
            "with {}, the type of `{argument}` is `{}`, not `{}`; only `tune`, on one machine, converts \
             buffers, and only between `half`, `float` and `double`",
            changed.join(" "),
            new.name,
            old.name
        );
        let fix = format!("tune each type by itself, with {}", job.example(Edit::Set("NAME", "\"TYPE\"")));
        Ok(Some(job.place.error(message).fix(fix)))
    }
}
