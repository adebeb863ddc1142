//! Refusing, before any work, an output that cannot be written or would destroy something that is needed.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clpace::{JobDraft, Over, Result};
use clpace_base::error::{InputError, Place};
use clpace_base::files::{Identity, check_writable};
use clpace_base::overwrites::{FileUse, Output};

use crate::args::{Cli, Command, JobFlags};

/// The outputs of a command that also makes files whose names are not known beforehand, as they were at its start.
pub struct Watched(Vec<(PathBuf, Option<Stamp>)>);

type Stamp = (Option<Identity>, SystemTime);

impl Watched {
    /// Fails if the command, or the program that it ran, has written `path` in the meantime.
    pub fn check(&self, path: &Path) -> std::result::Result<(), InputError> {
        if self.0.iter().any(|(watched, before)| watched == path && *before != stamp(path)) {
            let error =
                Place::new(path.display()).error("the run itself wrote this file, so it was not replaced");
            return Err(error.fix("choose another file"));
        }
        Ok(())
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let found = path.metadata().ok()?;
    if found.is_file() { Some((Identity::of(path), found.modified().ok()?)) } else { None }
}

pub fn check(cli: &Cli) -> Result<Watched> {
    let outputs = named_outputs(cli);
    if outputs.is_empty() {
        return Ok(Watched(Vec::new()));
    }
    outputs.iter().try_for_each(|output| check_writable(&output.path))?;
    let mut files = own_files(&cli.command);
    files.outputs.extend(outputs.clone());
    files.check()?;

    let runs_program = matches!(cli.command, Command::Trace(_) | Command::Boost(_) | Command::Run(_));
    if runs_program {
        outputs.iter().try_for_each(check_not_the_programs)?;
    }
    let copies = matches!(&cli.command, Command::Gallery(it) if it.copy.is_some());
    let watched = if runs_program || copies { &outputs[..] } else { &[] };
    Ok(Watched(watched.iter().map(|it| (it.path.clone(), stamp(&it.path))).collect()))
}

/// A program may read any file, so only an empty one or an earlier result is replaced.
fn check_not_the_programs(output: &Output) -> Result<()> {
    /// Each kind of result begins with one of these keys.
    const FIRST_KEYS: [&str; 2] = ["\"format_version\"", "\"traceEvents\""];
    const START_BYTES: u64 = 64;
    let mut start = Vec::new();
    if output.path.is_file() {
        let read = File::open(&output.path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
        read.map_err(clpace_base::files::unreadable(&output.path))?;
    }
    let start = String::from_utf8_lossy(&start);
    if start.trim().is_empty() || FIRST_KEYS.iter().any(|key| start.contains(key)) {
        return Ok(());
    }
    let path = output.path.display();
    let error =
        output.place.error(format!("{path} is no earlier result, and may be one of the program's inputs"));
    Err(error.fix("choose another file, or remove this one first").into())
}

fn named_outputs(cli: &Cli) -> Vec<Output> {
    let mut flags = match &cli.command {
        Command::Init(it) if it.force => vec![("init", Some(it.source.with_extension("toml")))],
        Command::Explain(it) => vec![("--assembly", it.assembly.clone())],
        Command::Tune(it) => vec![("--t4", it.t4.clone())],
        Command::Trace(it) => vec![("--chrome", it.chrome.clone())],
        Command::Compare(it) => {
            vec![("--markdown", it.suite.markdown.clone()), ("--junit", it.suite.junit.clone())]
        }
        Command::Gallery(it) => vec![("--save", it.save.clone())],
        Command::Minimize(it) => vec![("--chart", it.run.chart.clone())],
        Command::Tsp(it) => vec![("--chart", it.run.chart.clone()), ("--tour", it.tour.clone())],
        _ => Vec::new(),
    };
    flags.push(("--out", cli.common.out.clone()));
    flags.into_iter().filter_map(|(flag, path)| Some(Output::new(flag, path?))).collect()
}

/// What the command reads, and what it writes without a flag in `named_outputs`.
fn own_files(command: &Command) -> FileUse {
    match command {
        Command::Init(it) => {
            let mut files = of_draft(
                &it.source,
                JobDraft::open(&it.source).map_err(Into::into).and_then(|draft| it.flags.apply(draft)),
                &[],
            );
            if !it.force {
                files.outputs.push(Output::new("init", it.source.with_extension("toml")));
            }
            files
        }
        Command::Bench(it) => of_job(&it.job, &it.flags, &[]),
        Command::Explain(it) => of_job(&it.job, &it.flags, &[]),
        Command::Tune(it) => match &it.job {
            Some(job) => of_job(job, &it.flags, &sweeps(&it.over)),
            None => FileUse::reading(&it.replay),
        },
        Command::Optimize(it) => {
            let mut files = of_job(&it.job, &it.flags, &[]);
            files.outputs.extend(it.job().iter().flat_map(|job| it.options().outputs(job)));
            files
        }
        Command::Scale(it) => {
            let scale = it.options().unwrap_or_default();
            let mut files = of_job(&it.job, &it.flags, &scale.over);
            if let Some((baseline, _)) = scale.baseline_job {
                let path = it.baseline.as_ref().unwrap_or(&it.job);
                files.inputs.extend(of_draft(path, Ok(baseline), &scale.over).inputs);
            }
            files
        }
        // The two may well save to one file.
        Command::Compare(it) => FileUse::reading(
            [&it.old].into_iter().chain(&it.new).flat_map(|job| of_job(job, &it.flags, &[]).into_paths()),
        ),
        Command::Report(it) => FileUse::reading(&it.results),
        Command::Pick(it) => match &it.job {
            Some(job) => of_job(job, &it.flags, &sweeps(&it.over)),
            None => FileUse::reading(it.estimate.iter().flatten()),
        },
        Command::Split(it) => of_job(&it.job, &it.flags, &[]),
        Command::Portability(it) => of_job(&it.job, &it.flags, &[]),
        Command::Export(it) => of_job(&it.job, &it.flags, &[]),
        Command::Gallery(it) => FileUse {
            inputs: Vec::from_iter(it.picture.clone()),
            outputs: it.copy.iter().map(|folder| Output::new("--copy", folder)).collect(),
        },
        Command::Trace(it) => FileUse {
            inputs: it.program.words(),
            outputs: it.capture_folder().iter().map(|folder| Output::new("--capture", folder)).collect(),
        },
        Command::Boost(it) => FileUse::reading(it.program.words()),
        Command::Run(program) => FileUse::reading(program.words()),
        Command::Minimize(it) => FileUse::reading(it.input_paths()),
        Command::Tsp(it) => FileUse::reading(it.measure.iter().chain([&it.cities])),
        Command::Devices | Command::Probe | Command::Generate { .. } | Command::Store { .. } => {
            FileUse::default()
        }
    }
}

fn sweeps(flags: &[String]) -> Vec<Over> {
    flags.iter().flat_map(|text| Over::parse(text)).collect()
}

fn of_job(path: &Path, flags: &JobFlags, sweeps: &[Over]) -> FileUse {
    // The jobs of a folder may well save to one file.
    if let Ok(suite) = crate::suite::open(path, flags) {
        return FileUse::reading(suite.paths());
    }
    of_draft(path, JobDraft::open(path).map_err(Into::into).and_then(|draft| flags.apply(draft)), sweeps)
}

/// The file itself and, where it is a job, all that it names at any point of the sweeps. The command
/// reports the job's faults.
fn of_draft(path: &Path, draft: Result<JobDraft>, sweeps: &[Over]) -> FileUse {
    let Ok(draft) = draft else { return FileUse::reading([path]) };
    let mut files = draft.files();
    // A sweep past the limit is refused at once.
    if Over::combinations(sweeps).is_err() {
        return files;
    }
    for sweep in sweeps {
        // A number names no file.

        for value in sweep.values.iter().filter(|value| value.parse::<f64>().is_err()) {
            files
                .inputs
                .extend(sweep.apply(draft.clone(), value).into_iter().flat_map(|it| it.files().inputs));
        }
    }
    files
}
