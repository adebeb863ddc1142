//! A solver's main kernel as an ordinary job, so that the tuner finds its launch shape and the store keeps it.

use std::time::Duration;

use clpace_base::error::Place;
use clpace_base::files::write_atomically;
use clpace_job::description::{
    ArgumentTable, JobDescription, LaunchDescription, List, Setting, Term, Text, Values,
};
use clpace_job::{Job, JobDraft};
use clpace_results::Origin;
use clpace_results::device::{Backend, DeviceInfo};
use clpace_results::{Configuration, NoteKind, Shape};
use clpace_source::kernel::ParameterKind;
use clpace_space::expr::Value;

use super::{Plan, SolveOptions, SolverWorker};
use crate::device_job::DeviceJob;
use crate::scratch;
use crate::{Error, Options, Result, TuneOptions};

/// A shorter run would not win back the tuning's builds.
const LONG_RUN: Duration = Duration::from_secs(30);

/// The job without its arguments, which only a tuning needs.
pub fn draft(plan: &Plan, solve: &SolveOptions) -> Result<JobDraft> {
    let Plan { kernel, items, lanes, groups, .. } = plan;
    let groups: Vec<u64> = groups.iter().copied().filter(|group| items % group == 0).collect();
    let place = Place::new("<job>");
    let values = |values: &[u64]| Values::Listed(List::of(values.iter().copied(), &place));
    let description = JobDescription {
        place: place.clone(),
        options: Some(List::of([&*plan.build_options], &place)),
        launch: LaunchDescription {
            kernel: Some(Text::new(format!("clpace_{kernel}"), &place)),
            global: Some(List::of(["items * LANES"], &place)),
            local: Some(List::of(["LANES * GROUP"], &place)),
            ..Default::default()
        },
        constraints: Some(List::of(["items % GROUP == 0"], &place)),
        sizes: [("items".into(), Term::new(*items, &place))].into(),
        params: [("LANES".into(), values(lanes)), ("GROUP".into(), values(&groups))].into(),
        ..Default::default()
    };
    let mut draft = JobDraft::new(description, "").with_source(&plan.source);
    let choices = [("LANES", lanes), ("GROUP", &groups)];
    let known = choices.iter().flat_map(|(name, values)| values.iter().map(move |it| format!("{name}={it}")));
    let known: Vec<String> = known.collect();
    for set in &solve.shape {
        if !known.contains(set) {
            let error =
                Place::new("--set").error(format!("`{set}` is no launch shape for this device and problem"));
            return Err(error.fix(format!("use one of {}", known.join(", "))).into());
        }
        draft = draft.set(set)?;
    }
    Ok(draft)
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
    let mut draft = draft(&solver.plan, solve)?;
    let JobDescription { args, place, .. } = draft.description_mut();
    let given = |value: Value| Some(Setting::scalar(value, place));
    for &(name, value) in scalars {
        args.insert(name.into(), Setting::scalar(u64::from(value), place).into());
    }
    let main = format!("clpace_{}", solver.plan.kernel);
    for parameter in solver.kernels.clone().iter().filter(|it| it.name == main).flat_map(|it| &it.parameters)
    {
        let name = &parameter.name;
        let ParameterKind::Global { writable } = parameter.kind else { continue };
        let mut buffer = ArgumentTable::at(place);
        if writable {
            buffer.len = given((solver.plan.memories[solver.index(name)].len as u64).into());
            buffer.fill = given(0.into());
            // Scratch space holds what a shape happens to leave there.
            if name.starts_with("scratch") {
                buffer.check = given(Value::Bool(false));
            } else {
                (buffer.rtol, buffer.atol) = (given(0.into()), given(0.into()));
            }
        } else {
            let path = folder.path().join(format!("{name}.bin"));
            write_atomically(&path, solver.read_whole(name)?)?;
            buffer.file = given(Value::from(&*path.to_string_lossy()));
        }
        args.insert(name.clone(), buffer.into());
    }
    let job = draft.validate()?;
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
