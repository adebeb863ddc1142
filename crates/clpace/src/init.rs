//! Writing a first job for a kernel.

use clpace_job::Job;
use clpace_job::problem::find_kernel;
use clpace_job::template::{self, Kernel};
use clpace_source::kernel::Parameter;
use clpace_source::type_probe::TypeProbe;
use clpace_source::types::Layout;

use crate::prepared::inspect;
use crate::worker::{ManagedWorker, ProgramSource};
use crate::{Options, Result, devices};

/// The text of a commented job for the kernel of `job`, which names its source as `source_path`.
pub fn init(job: &Job, source_path: &str, options: &Options) -> Result<String> {
    let (device, _) = devices::choose(options)?;
    let mut worker = ManagedWorker::new(&device, &job.folder, options.limits());
    worker.start()?;
    let program = ProgramSource::new(&job.source, job.macros(&job.default_values()?)?);
    let built = inspect::build(&mut worker, &program)?;
    let kernel = find_kernel(&job.steps[0], &built.kernels)?;

    let unknown = kernel
        .parameters
        .iter()
        .filter(|it| it.kind.has_layout() && Layout::builtin(&it.type_name).is_none());
    let probe = TypeProbe(unknown.map(|it| (it.type_name.clone(), Default::default())).collect());
    let probed = inspect::layouts(&mut worker, &program, &probe, &job.place)?;
    let layout =
        |it: &Parameter| Layout::builtin(&it.type_name).or_else(|| probed.get(&it.type_name).cloned());
    let layouts = kernel.parameters.iter().map(layout).collect();
    // Where the front end cannot read the source, the names alone decide.
    let unit = inspect::parse(&mut worker, &program)?.ok();
    Ok(template::write(source_path, job, &Kernel { info: kernel, layouts, unit: unit.as_ref() }))
}
