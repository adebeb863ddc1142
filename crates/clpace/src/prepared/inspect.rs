//! Asking the driver's compiler about a source: its kernels, its types, and why it does not build.

use std::collections::BTreeMap;
use std::sync::Arc;

use clpace_base::error::{InputError, Place, quoted_list};
use clpace_base::limits::STRUCT_FIELDS;
use clpace_device::Blob;
use clpace_device::protocol::{Built, Failure, MemorySetup};
use clpace_job::check::Pattern;
use clpace_results::Role;
use clpace_source::kernel::{Argument, Launch};
use clpace_source::syntax::{self, Unit};
use clpace_source::text::{captures, has_word};
use clpace_source::type_probe::{self, TypeProbe};
use clpace_source::types::Layout;

use crate::error::out_of_memory;
use crate::worker::{ManagedWorker, ProgramSource};
use crate::{Error, Result};

/// The built-ins through which a kernel's result can depend on its local size.
const GROUP_BUILTINS: &str = "get_local_id get_local_size get_enqueued_local_size get_local_linear_id get_group_id \
    get_num_groups get_sub_group_id get_sub_group_local_id get_num_sub_groups barrier work_group_barrier \
    work_group_all work_group_any work_group_broadcast work_group_reduce_add work_group_reduce_min \
    work_group_reduce_max work_group_scan_inclusive_add work_group_scan_exclusive_add sub_group_reduce_add \
    sub_group_broadcast sub_group_scan_inclusive_add sub_group_scan_exclusive_add";

/// Lines of a compiler's log that are shown. The first errors are the ones that matter.
const LOG_LINES: usize = 40;

/// Builds a program that has to build.
pub fn build(worker: &mut ManagedWorker, program: &ProgramSource) -> Result<Arc<Built>> {
    worker.build(program).map_err(|failure| explain(worker, program, failure))
}

/// Also says whether any kernel reaches a work-group built-in. The first attempt has them poisoned, so
/// where none does, the answer costs no second build.
pub fn build_and_look_for_groups(
    worker: &mut ManagedWorker,
    program: &ProgramSource,
) -> Result<(Arc<Built>, bool)> {
    let poison = |name| format!("#undef {name}\n#define {name} (clpace_poisoned)\n");
    match worker.build_as(program, &GROUP_BUILTINS.split_whitespace().map(poison).collect::<String>()) {
        Ok(built) => Ok((built, false)),
        Err(Failure::Build(_)) => Ok((build(worker, program)?, true)),
        Err(failure) => Err(explain(worker, program, failure)),
    }
}

fn explain(worker: &mut ManagedWorker, program: &ProgramSource, failure: Failure) -> Error {
    let file = program.source.files.first().map_or(Place::default(), |file| Place::new(file.path.display()));
    let log = match failure {
        Failure::Cancelled | Failure::OutOfTime => return Error::Interrupted,
        Failure::Build(log) => log,
        Failure::Timeout(_) => {
            return file
                .error(format!("the build was {failure}"))
                .fix("allow longer with `--build-timeout`")
                .into();
        }
        failure => return file.error(format!("the compiler failed: {failure}")).into(),
    };
    let error = file.error(format!("the kernel does not build:\n{}", shortened(&log)));
    match colliding_macros(worker, program, &log) {
        names if names.is_empty() => error.into(),
        names => error
            .fix(format!(
                "the parameter {} is a macro, and collides with a variable of the same name; rename one, or make it \
                 a size or an argument",
                quoted_list(names)
            ))
            .into(),
    }
}

pub fn shortened(log: &str) -> String {
    log.lines().take(LOG_LINES).collect::<Vec<_>>().join("\n")
}

/// A macro that expands to a name can be declared, where one that expands to a number cannot. So if the
/// source builds once the macros on the failing lines are names, they were the cause.
fn colliding_macros(worker: &mut ManagedWorker, program: &ProgramSource, log: &str) -> Vec<String> {
    let errors = log.lines().filter(|line| line.contains("error"));
    let numbers: Vec<usize> =
        errors.flat_map(|line| captures(r":(\d+):\d+", line)).flat_map(|it| it.parse()).collect();
    let lines = program.source.all_files().flat_map(|file| (1..).zip(file.text.lines()));
    let failing: Vec<&str> =
        lines.filter(|(number, _)| numbers.contains(number)).map(|(_, line)| line).collect();
    let on_failing_line = |(name, _): &&(String, String)| failing.iter().any(|line| has_word(line, name));
    let mut suspects: Vec<&String> =
        program.macros.values.iter().filter(on_failing_line).map(|(name, _)| name).collect();
    let mut builds = |renamed: &[&String]| {
        let rename = |name: &&String| {
            format!(
                "enum {{ clpace_{name} = (int)({name}) }};\n#undef {name}\n#define {name} clpace_{name}\n"
            )
        };
        let text = program
            .source
            .between(&(program.macros.definitions() + &renamed.iter().map(rename).collect::<String>()), "");
        worker.process().and_then(|worker| worker.build(text, &program.source.driver_options())).is_ok()
    };
    if suspects.is_empty() || !builds(&suspects) {
        return Vec::new();
    }
    for index in (0..suspects.len()).rev() {
        let suspect = suspects.remove(index);
        if suspects.is_empty() || !builds(&suspects) {
            suspects.insert(index, suspect);
        }
    }
    suspects.into_iter().cloned().collect()
}

/// The front end's tree of a program, with the driver's macros that it tests. The inner error says why there is none.
pub fn parse(
    worker: &mut ManagedWorker,
    program: &ProgramSource,
) -> Result<std::result::Result<Unit, InputError>> {
    let mut macros = program.macros.values.clone();
    let names = syntax::driver_macros_used(&program.source, &macros);
    if !names.is_empty() {
        let built = worker.process()?.build(syntax::macro_probe(&names), &program.source.driver_options())?;
        let kernels: Vec<String> = built.kernels.into_iter().map(|kernel| kernel.name).collect();
        macros.extend(syntax::read_macro_probe(&names, &kernels));
    }
    Ok(syntax::parse(&program.source, &macros))
}

pub fn layouts(
    worker: &mut ManagedWorker,
    program: &ProgramSource,
    probe: &TypeProbe,
    job: &Place,
) -> Result<BTreeMap<String, Layout>> {
    if probe.0.is_empty() {
        return Ok(BTreeMap::new());
    }
    let text = program.macros.program(&program.source, "", &probe.source());
    let built =
        worker.process()?.build(text, &(program.source.driver_options() + " -w")).map_err(|failure| {
            match failure {
                Failure::Build(log) => {
                    let first = log.lines().find(|line| line.contains("error")).unwrap_or_default();
                    let cause = first.rsplit_once(": ").map_or(first, |(_, cause)| cause);
                    let error = job.error(format!("cannot lay out {}: {cause}", quoted_list(probe.0.keys())));
                    error
                    .fix("check the members' names; a struct may hold numbers, vectors, arrays and structs")
                    .into()
                }
                failure => Error::from(failure),
            }
        })?;
    let args = [(type_probe::OUTPUT.into(), Argument::Memory(0))].into();
    let output = read_out(worker, &built, type_probe::KERNEL, args, probe.output_bytes())?;
    let too_large =
        |name| job.error(format!("`{name}` has no numbers, or more than the limit of {STRUCT_FIELDS}"));
    Ok(probe.read(&output).map_err(too_large)?)
}

/// Runs one work-item of a kernel of ours, and gives what it wrote to memory 0, which starts as zeros.
pub fn read_out(
    worker: &mut ManagedWorker,
    built: &Built,
    kernel: &str,
    args: BTreeMap<String, Argument>,
    bytes: usize,
) -> Result<Blob> {
    worker.prepare(&[MemorySetup::plain(bytes, Pattern(0), Role::Output)])?;
    let launch =
        Launch { kernel: kernel.into(), global: vec![1], local: Some(vec![1]), args, ..Launch::default() };
    let mut output = Blob::new(bytes).map_err(out_of_memory)?;
    let worker = worker.process()?;
    worker.run(built.program, &[launch])?;
    worker.download(0, &mut output)?;
    Ok(output)
}
