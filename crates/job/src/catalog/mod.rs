//! A job's tuned configurations, and choosing among them for a device and a size.

#[cfg(test)]
mod tests;
mod validity;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::job::{Job, Local, Step};
use clpace_base::error::{Place, Result};
use clpace_results::{Choice, Configuration, Fallback, Fingerprint, LaunchSize, Origin, Tuned};
use clpace_space::expr::{Expr, Value};
pub use validity::{Evidence, Offer};

/// A finished tuning's winner, whose slots hold `values`.
pub fn winner(
    job: &Job,
    values: &[Value],
    configuration: Configuration,
    (device, driver): (&str, &str),
    median_ns: f64,
) -> Result<Tuned> {
    let reach = job.reach(values)?;
    let conditions = reach.constraints().zip(reach.divisibility(&configuration.locals()));
    Ok(Tuned {
        fingerprint: job.fingerprint()?,
        device: device.into(),
        driver: driver.into(),
        configuration,
        build_options: job.macros(values)?.build_options(&job.source),
        median_ns,
        coverage: coverage(job, values)?,
        size_is_built_in: reach.size_is_built_in(),
        conditions: conditions.map(|(constraints, divisibility)| [constraints, divisibility].concat()),
        failed_at_other_sizes: false,
        unfinished: false,
    })
}

/// The default configuration. Fails where the default's local size does not fit the job's sizes.
pub fn fallback(job: &Job) -> Result<Fallback> {
    let default = job.default_values()?;
    let open_local = |step: &Step| match &step.local {
        Local::Open { default: Some(sizes), .. } => counts(sizes, &default).ok(),
        _ => None,
    };
    let choice = choice(job, &default, job.steps.iter().map(open_local), Origin::Default)?;
    let values = slots_of(job, &choice.configuration).unwrap_or(default);
    let reach = job.reach(&values)?;
    let conditions = match reach.constraints() {
        Some(constraints) if !reach.size_is_built_in() => constraints,
        _ if meets_constraints(job, &values) => Fallback::only_at(&job.size_vector()?),
        _ => Fallback::nowhere(),
    };
    Ok(Fallback { choice, conditions: Some(conditions) })
}

/// A job's winners, for any devices and sizes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    /// A winner for each device and size that was tuned.
    pub tuned: Vec<Tuned>,
}

impl Catalog {
    /// From what `clpace export --format json` wrote.
    pub fn from_json(text: &str) -> Result<Self> {
        serde_json::from_str(text)
            .map_err(|cause| Place::default().error(format!("not an export of clpace: {cause}")))
    }

    /// The best configuration for the job on the device of this name, without running anything: the
    /// winner for these sizes or for the nearest that divide them, else the default.
    pub fn choose(&self, job: &Job, device: &str) -> Result<Choice> {
        let offers = self.offers(job, &job.fingerprint_without_data()?, device);
        if let Some(offer) = offers.into_iter().find(|offer| offer.evidence >= Evidence::Presumed) {
            return Ok(offer.choice);
        }
        let default = fallback(job)?.choice;
        if values_of(job, &default.configuration).is_none() {
            let error = job.place.error("no winner fits, and the constraints forbid the default local size");
            return Err(error.fix("tune the job, or give a `default_local` that meets them"));
        }
        Ok(default)
    }

    /// The device's winners that may fit the job whose fingerprint is `asked`, the nearest sizes first.
    /// Equally near ones keep the catalog's order.
    pub fn offers(&self, job: &Job, asked: &Fingerprint, device: &str) -> Vec<Offer<'_>> {
        let own = self.tuned.iter().filter(|tuned| tuned.device == device);
        let mut offers: Vec<Offer> = own.filter_map(|tuned| Offer::of(tuned, job, asked)).collect();
        let away = |offer: &Offer| distance(&asked.sizes, &offer.winner.fingerprint.sizes);
        offers.sort_by(|a, b| away(a).total_cmp(&away(b)));
        offers
    }
}

/// How many doublings apart two problems are.
pub fn distance(a: &IndexMap<String, u64>, b: &IndexMap<String, u64>) -> f64 {
    let doublings = |size: Option<&u64>| size.map_or(0.0, |&size| (size as f64 + 0.5).log2());
    a.keys().chain(b.keys()).map(|name| (doublings(a.get(name)) - doublings(b.get(name))).abs()).sum::<f64>()
        / 2.0
}

fn coverage(job: &Job, values: &[Value]) -> Result<Vec<f64>> {
    let default = job.whole_default()?;
    let ratio = |size: &Expr| Ok(size.count(values)? as f64 / size.count(&default)? as f64);
    job.steps.iter().flat_map(|step| &step.global).map(ratio).collect()
}

/// The job's slots for a configuration, if the job allows it.
pub fn values_of(job: &Job, configuration: &Configuration) -> Option<Vec<Value>> {
    let values = slots_of(job, configuration)?;
    if meets_constraints(job, &values) { Some(values) } else { None }
}

fn meets_constraints(job: &Job, values: &[Value]) -> bool {
    job.constraints.iter().all(|constraint| constraint.is_true(values) == Ok(true))
}

/// `None` where the job lacks one of its parameters' values, or has other steps.
fn slots_of(job: &Job, configuration: &Configuration) -> Option<Vec<Value>> {
    let mut values = Vec::new();
    for param in &job.params {
        let value = configuration.params.get(&param.name)?;
        values.push(param.values.iter().find(|it| *it == value)?.clone());
    }
    if job.steps.len() != configuration.launches().len() {
        return None;
    }
    for (step, launch) in job.steps.iter().zip(configuration.launches()) {
        let size = |axis| launch.local.as_ref().and_then(|it| it.get(axis)).map_or(0, |it| *it);
        values.extend((0..step.local_slots().len()).map(|axis| Value::from(size(axis))));
    }
    Some(values)
}

fn counts(sizes: &[Expr], values: &[Value]) -> Result<Vec<u64>> {
    sizes.iter().map(|size| size.count(values)).collect()
}

/// `open_locals` has an item for each step, which counts where the job leaves the local size open.
pub fn choice(
    job: &Job,
    values: &[Value],
    open_locals: impl Iterator<Item = Option<Vec<u64>>>,
    origin: Origin,
) -> Result<Choice> {
    let mut launches = Vec::new();
    for (step, open) in job.steps.iter().zip(open_locals) {
        let mut global = counts(&step.global, values)?;
        let local = if let Local::Given(sizes) = &step.local { Some(counts(sizes, values)?) } else { open };
        if let Some(local) = &local {
            if local.len() != global.len() {
                return Err(step.refuse_local(local, "has other dimensions than the global size"));
            }
            step.round_up(&mut global, local)?;
        }
        launches.push(LaunchSize { global, local });
    }
    let build_options = job.macros(values)?.build_options(&job.source);
    Ok(Choice { origin, configuration: job.configuration(values, launches), build_options })
}
