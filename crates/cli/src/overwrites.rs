//! Refusing, before any work, an output that cannot be written or would destroy something that is needed.

use std::path::{Path, PathBuf};

use clpace::model::error::Place;
use clpace::model::files::{check_writable, is_same_file};
use clpace::model::minimize::Data;
use clpace::{JobDraft, Result};

use crate::args::{Cli, Command, JobFlags};

pub fn check(cli: &Cli) -> Result<()> {
    let outputs = outputs(cli);
    let inputs = if outputs.iter().any(|it| it.1.is_file()) { inputs(&cli.command) } else { Vec::new() };
    for (nth, (flag, path)) in outputs.iter().enumerate() {
        check_writable(path)?;
        let refuse = |why: String| Err(Place::new(flag).error(why).fix("choose another file").into());
        if inputs.iter().any(|input| is_same_file(input, path)) {
            return refuse(format!(
                "{} is one of the command's inputs, and would be overwritten",
                path.display()
            ));
        }
        if let Some((other, _)) = outputs[..nth].iter().find(|it| is_same_file(it.1, path)) {
            return refuse(format!("`{other}` writes {} too", path.display()));
        }
    }
    Ok(())
}

fn outputs(cli: &Cli) -> Vec<(&'static str, &Path)> {
    let mut flags = match &cli.command {
        Command::Tune(it) => vec![("--t4", &it.t4)],
        Command::Trace(it) => vec![("--chrome", &it.chrome)],
        Command::Gallery(it) => vec![("--save", &it.save)],
        Command::Minimize(it) => vec![("--chart", &it.run.chart)],
        Command::Tsp(it) => vec![("--chart", &it.run.chart), ("--tour", &it.tour)],
        _ => Vec::new(),
    };
    flags.push(("--out", &cli.common.out));
    flags.into_iter().filter_map(|(flag, path)| Some((flag, path.as_deref()?))).collect()
}

fn inputs(command: &Command) -> Vec<PathBuf> {
    match command {
        Command::Init(it) => vec![it.source.clone()],
        Command::Bench(it) => of_jobs([&it.job], &it.flags),
        Command::Tune(it) => [of_jobs(&it.job, &it.flags), Vec::from_iter(it.replay.clone())].concat(),
        Command::Scale(it) => of_jobs(it.baseline.iter().chain([&it.job]), &it.flags),
        Command::Compare(it) => of_jobs([&it.old, &it.new], &it.flags),
        Command::Report(it) => it.results.clone(),
        Command::Pick(it) => of_jobs(it.job.iter().chain(it.estimate.iter().flatten()), &it.flags),
        Command::Split(it) => of_jobs([&it.job], &it.flags),
        Command::Portability(it) => of_jobs([&it.job], &it.flags),
        Command::Export(it) => of_jobs([&it.job], &it.flags),
        Command::Gallery(it) => Vec::from_iter(it.picture.clone()),
        Command::Trace(it) => it.program.words(),
        Command::Boost(it) => it.program.words(),
        Command::Run(program) => program.words(),
        Command::Minimize(it) => {
            let data = it.data.iter().filter_map(|text| Some(Data::parse(text).path()?.to_owned()));
            data.chain([it.objective.clone()]).collect()
        }
        Command::Tsp(it) => it.measure.iter().chain([&it.cities]).cloned().collect(),
        Command::Devices | Command::Probe | Command::Generate { .. } | Command::Store { .. } => Vec::new(),
    }
}

/// The files themselves and, where they are jobs, all that they read. The command reports their faults.
fn of_jobs<'a>(paths: impl IntoIterator<Item = &'a PathBuf>, flags: &JobFlags) -> Vec<PathBuf> {
    let read_by = |path| -> Result<_> { Ok(flags.apply(JobDraft::open(path)?)?.validate()?.input_paths()) };
    paths
        .into_iter()
        .flat_map(|path| read_by(path).unwrap_or_default().into_iter().chain([path.clone()]))
        .collect()
}
