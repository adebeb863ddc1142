//! Binding a job to its kernels' signatures, as the device's compiler reports them.

use clpace_job::problem::{self, Kernels, Problem};
use clpace_job::{Job, Local};
use clpace_results::device::DeviceInfo;

use super::inspect;
use crate::Result;
use crate::worker::{ManagedWorker, ProgramSource};

/// Also says whether the job's source, and the reference's, reach a work-group built-in.
pub fn bind(job: &Job, device: &DeviceInfo, worker: &mut ManagedWorker) -> Result<(Problem, bool, bool)> {
    let own = ProgramSource::of_job(job, &job.default_values()?)?;
    let open_reference = job.reference.as_ref().is_some_and(|it| matches!(it.step.local, Local::Open { .. }));
    let answer_macros = job.macros(&job.whole_settings()?[0])?;
    let separate = match job.reference.as_ref().map(|it| &it.source) {
        Some(Some(source)) => Some(ProgramSource::new(source, answer_macros)),
        Some(None) if answer_macros != own.macros => Some(ProgramSource::new(&job.source, answer_macros)),
        _ => None,
    };
    let mut build = |program, open| match open {
        true => inspect::build_and_look_for_groups(worker, program),
        false => inspect::build(worker, program).map(|built| (built, false)),
    };
    let (built, sees_group) = build(&own, job.has_open_local() || open_reference && separate.is_none())?;
    let (reference_built, reference_sees_group) = match &separate {
        Some(program) => build(program, open_reference)?,
        None => (built.clone(), sees_group),
    };

    let steps = job.steps.iter().map(|step| problem::find_kernel(step, &built.kernels).cloned());
    let reference =
        job.reference.as_ref().map(|it| problem::find_kernel(&it.step, &reference_built.kernels).cloned());
    let kernels =
        Kernels { steps: steps.collect::<std::result::Result<_, _>>()?, reference: reference.transpose()? };
    let [own_types, reference_types] = problem::type_probe(job, &kernels)?;
    let mut layouts =
        inspect::layouts(worker, separate.as_ref().unwrap_or(&own), &reference_types, &job.place)?;
    layouts.extend(inspect::layouts(worker, &own, &own_types, &job.place)?);
    let problem = Problem::bind(job.clone(), kernels, layouts, device.clone())?;
    Ok((problem, sees_group && job.has_open_local(), reference_sees_group))
}
