//! A rewritten kernel for a group's launches.

use clpace_job::JobDraft;
use clpace_source::rewrite::Assumption;

use super::forecast::{self, Gain};
use super::{Examined, sizes_of};
use crate::device_job::{DeviceJob, WorkerPool};
use crate::optimize::{Variation, fastest_rewrite, relaunched};
use crate::worker::Candidate;
use crate::wrap::winner::Substitute;
use crate::{Options, Result};

pub struct Found {
    pub substitute: Substitute,
    /// `None` keeps the program's.
    pub local: Option<[usize; 3]>,
    /// The arguments that have become constants.
    pub constants: Vec<usize>,
    pub rewrites: Vec<String>,
    pub gain: Gain,
    pub binary: Vec<u8>,
    /// What each process pays once to have it.
    pub load_ns: f64,
}

pub fn search(examined: &Examined, pool: &WorkerPool, options: &Options) -> Result<Option<Found>> {
    let parameters = &examined.rebuilt.kernel.parameters;
    let is_constant = |index: usize| {
        examined.integers[index].as_ref().is_some_and(|it| it.values.start() == it.values.end())
    };
    let variation = Variation {
        arguments: (0..parameters.len())
            .filter(|it| !is_constant(*it))
            .map(|it| parameters[it].name.clone())
            .collect(),
        largest_global: examined.group.largest_global(),
    };
    let mut job = DeviceJob::new(
        pool,
        &JobDraft::new(examined.job.clone(), examined.folder.path()).validate()?,
        options,
    )?;
    super::require_an_answer(&job)?;
    let left =
        Options { time: options.time.map(|time| time.saturating_sub(job.elapsed())), ..options.clone() };
    let Some(plan) = fastest_rewrite(&mut job, &left, &variation, examined.varied())? else {
        return Ok(None);
    };

    let (prepared, workers) = job.with_workers();
    let (program, rewritten) = (plan.program(&prepared.problem)?, &plan.changes[0].rewritten);
    let worker = workers.holding(program.key());
    let change = |launch: &_| {
        Some(Candidate { program: program.clone(), launches: vec![relaunched(launch, rewritten)] })
    };
    let gain = forecast::measure(examined, prepared, worker, change)?;
    // The very build that was checked, with all that the driver has compiled for it since.
    let text = program.macros.program(&program.source, program.prelude, "");
    let binary = worker.process()?.binary(text.clone(), &program.source.driver_options(), true)?;

    let constant = |assumption: &Assumption| match assumption {
        Assumption::Integer { name, .. } => parameters.iter().position(|it| it.name == *name),
        _ => None,
    };
    Ok(Some(Found {
        substitute: Substitute {
            source: text,
            options: program.source.options.clone(),
            arguments: parameters.len(),
            global: rewritten.has_new_launch.then(|| sizes_of(&rewritten.global)),
            sized_axes: rewritten.size_parameters.iter().map(|(_, axis)| *axis).collect(),
        },
        local: rewritten.local.as_deref().map(sizes_of),
        constants: rewritten.assumptions.iter().filter_map(constant).collect(),
        rewrites: rewritten.kinds.iter().map(|kind| kind.name().into()).collect(),
        gain,
        binary: binary.bytes,
        load_ns: binary.binary_ns,
    }))
}
