//! A solver's main kernel as an ordinary job, so that the tuner finds its launch shape and the store keeps it.

use std::time::Duration;

use clpace_base::files::write_atomically;
use clpace_job::{Job, JobDraft};
use clpace_results::Origin;
use clpace_results::device::{Backend, DeviceInfo};
use clpace_results::{Configuration, NoteKind, Shape};
use clpace_source::kernel::ParameterKind;

use super::{Plan, SolveOptions, SolverWorker};
use crate::device_job::DeviceJob;
use crate::scratch::{self, quoted};
use crate::{Error, Options, Result, TuneOptions};

/// A shorter run would not win back the tuning's builds.
const LONG_RUN: Duration = Duration::from_secs(30);

/// `args` is TOML, which only a tuning needs.
pub fn draft(plan: &Plan, solve: &SolveOptions, args: &str) -> Result<JobDraft> {
    let Plan { kernel, items, lanes, groups, .. } = plan;
    let groups: Vec<u64> = groups.iter().copied().filter(|group| items % group == 0).collect();
    let text = format!(
        "kernel = 'clpace_{kernel}'\nglobal = 'items * LANES'\nlocal = 'LANES * GROUP'
        constraints = ['items % GROUP == 0']\nsizes = {{ items = {items} }}
        params = {{ LANES = {lanes:?}, GROUP = {groups:?} }}\n[args]\n{args}"
    );
    let draft = JobDraft::from_toml(&text)?.with_source(&plan.source).options(&plan.build_options);
    let choices = [("LANES", lanes), ("GROUP", &groups)];
    let known = choices.iter().flat_map(|(name, values)| values.iter().map(move |it| format!("{name}={it}")));
    let known: Vec<String> = known.collect();
    solve.shape.iter().try_fold(draft, |draft, set| match known.contains(set) {
        true => Ok(draft.set(set)?),
        false => Err(clpace_base::error::Place::new("--set")
            .error(format!("`{set}` is no launch shape for this device and problem"))
            .fix(format!("use one of {}", known.join(", ")))
            .into()),
    })
}

/// A store that cannot be read holds no winner.
pub fn stored_or_default(job: &Job, device: &DeviceInfo, options: &Options) -> Result<Shape> {
    let choice = crate::catalog(job, options).unwrap_or_default().choose(job, &device.name)?;
    Ok(shape_of(&choice.configuration, choice.origin != Origin::Default))
}

fn shape_of(configuration: &Configuration, tuned: bool) -> Shape {
    let value = |name| configuration.params.get(name).and_then(|it| it.as_int()).unwrap_or(1) as u64;
    Shape { lanes: value("LANES"), group: value("GROUP"), tuned }
}

pub fn is_worth_tuning(solver: &SolverWorker, options: &Options, solve: &SolveOptions) -> bool {
    let by_default = !solver.shape.tuned && options.time.is_some_and(|time| time >= LONG_RUN);
    solver.device().backend == Backend::OpenCl && solve.tune.unwrap_or(by_default)
}

/// A shape counts only if its output equals the default's, to the bit. Without a winner, the shape stays.
pub fn tune(
    solver: &mut SolverWorker,
    scalars: &[(&str, u32)],
    options: &Options,
    solve: &SolveOptions,
) -> Result<()> {
    let folder = scratch::folder()?;
    let mut args: String = scalars.iter().map(|(name, value)| format!("{name} = {value}\n")).collect();
    let main = format!("clpace_{}", solver.plan.kernel);
    for parameter in solver.kernels.clone().iter().filter(|it| it.name == main).flat_map(|it| &it.parameters)
    {
        let name = &parameter.name;
        args += &match parameter.kind {
            ParameterKind::Global { writable: false } => {
                let path = folder.path().join(format!("{name}.bin"));
                write_atomically(&path, solver.read_whole(name)?)?;
                format!("{name} = {{ file = {} }}\n", quoted(&path))
            }
            ParameterKind::Global { .. } => {
                let len = solver.plan.memories[solver.index(name)].len;
                // Scratch space holds what a shape happens to leave there.
                let check = if name.starts_with("scratch") { "check = false" } else { "rtol = 0, atol = 0" };
                format!("{name} = {{ len = {len}, fill = 0, {check} }}\n")
            }
            _ => String::new(),
        };
    }
    let job = draft(&solver.plan, solve, &args)?.validate()?;
    let briefly = Options { time: options.time.map(|time| time / 10), ..options.clone() };
    let tuning =
        DeviceJob::new(&solver.pool, &job, &briefly).and_then(|mut job| job.search(&TuneOptions::default()));
    match tuning {
        Err(Error::Interrupted) => return Err(Error::Interrupted),
        Err(error) => solver.notes.push(NoteKind::NotTuned.says(format!("the shape was not tuned: {error}"))),
        Ok(found) => {
            solver.shape = found.result.best.map_or(solver.shape, |it| shape_of(&it.configuration, true))
        }
    }
    Ok(())
}
