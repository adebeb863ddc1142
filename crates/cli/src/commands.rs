//! From flags to library calls.

use std::path::Path;

use clpace::{BenchOptions, Compared, Error, Job, JobDraft, Options, Over, Result};
use clpace_base::error::Place;
use clpace_base::files;
use clpace_job::interchange::Recording;
use clpace_results::{self as result, Outcome};

use crate::args::{Cli, Command, Compare, Export, Format, Init, Pick, StoreAction, Tune};
use crate::suite;

pub fn run(cli: &Cli, options: &Options) -> Result<Outcome> {
    let measures_one = matches!(
        cli.command,
        Command::Bench(_)
            | Command::Tune(_)
            | Command::Scale(_)
            | Command::Compare(_)
            | Command::Minimize(_)
            | Command::Tsp(_)
    );
    if !measures_one && options.backend != Default::default() {
        return Err(Place::new("--backend")
            .error("only `bench`, `tune`, `scale`, `compare`, `minimize` and `tsp` take another back end")
            .into());
    }
    match &cli.command {
        Command::Devices => clpace::devices(options).map(Outcome::Devices),
        Command::Init(args) => init(args, options),
        Command::Bench(args) if args.job.is_dir() => {
            let (suite, bench) =
                (suite::open(&args.job, &args.flags)?, BenchOptions { cold_cache: args.cold });
            Ok(Outcome::BenchSuite(clpace::bench_suite(&suite, options, &bench)?.into()))
        }
        Command::Bench(args) => {
            let job = args.flags.apply(JobDraft::open(&args.job)?)?.validate()?;
            Ok(Outcome::Bench(clpace::bench(&job, options, &BenchOptions { cold_cache: args.cold })?.into()))
        }
        Command::Explain(args) => {
            let job = args.flags.apply(JobDraft::open(&args.job)?)?.validate()?;
            Ok(Outcome::Explain(clpace::explain(&job, options, &args.options())?.into()))
        }
        Command::Tune(args) => tune(args, options),
        Command::Optimize(args) => {
            Ok(Outcome::Optimize(clpace::optimize(&args.job()?, options, &args.options())?.into()))
        }
        Command::Scale(args) => {
            let draft = args.flags.apply(JobDraft::open(&args.job)?)?;
            Ok(Outcome::Scale(clpace::scale(&draft, options, &args.options()?)?.into()))
        }
        Command::Compare(args) => match &args.suite.against {
            Some(revision) => suite::compare(args, revision, options),
            None => compare(args, options),
        },
        Command::Report(args) => {
            let page = cli.common.out.as_deref().unwrap_or(Path::new("report.html"));
            let (charts, tables) = (args.charts.as_deref(), args.tables.as_deref());
            match clpace_report::Report::with_figure_size(&args.results, page, charts, tables, args.size)?
                .write()
            {
                (outcome, Ok(())) => Ok(outcome),
                (outcome, Err(cause)) => Err(Error::from(cause).keeping(outcome)),
            }
        }
        Command::Gallery(args) => match args.name.as_ref().zip(args.copy.as_ref()) {
            Some((name, folder)) => Ok(Outcome::Copied { files: clpace::copy_workload(name, folder)? }),
            None => Ok(Outcome::Gallery(clpace::gallery(options, &args.options())?.into())),
        },
        Command::Portability(args) => {
            let draft = args.flags.apply(JobDraft::open(&args.job)?)?;
            let job = args
                .search
                .filters
                .iter()
                .fold(draft, |draft, condition| draft.filter(condition))
                .validate()?;
            Ok(Outcome::Portability(
                clpace::portability(&job, options, &args.team.options(), &args.search.options())?.into(),
            ))
        }
        Command::Minimize(args) => args.run(options),
        Command::Tsp(args) => args.run(options, cli.common.out.as_deref()),
        Command::Trace(args) => args.run(options),
        Command::Boost(args) => args.run(options),
        Command::Run(program) => Ok(Outcome::Run(clpace::run(&program.wrapped()?, options)?.into())),
        Command::Generate { what } => {
            Ok(Outcome::Generated { text: String::from_utf8_lossy(&what.bytes()).into_owned() })
        }
        Command::Probe => clpace::probe(options).map(Outcome::Probe),
        Command::Pick(args) => pick(args, options).map(Outcome::Pick),
        Command::Split(args) => {
            let job = args.flags.apply(JobDraft::open(&args.job)?)?.validate()?;
            Ok(Outcome::Split(clpace::split(&job, options, &args.team.options())?.into()))
        }
        Command::Export(args) => export(args, options),
        Command::Store { action: Some(StoreAction::Clear { kernel }) } => {
            clpace::clear_store(options, kernel.as_deref()).map(Outcome::Store)
        }
        Command::Store { .. } => clpace::list_store(options).map(Outcome::Store),
    }
}

fn init(args: &Init, options: &Options) -> Result<Outcome> {
    let target = args.source.with_extension("toml");
    if target == args.source || target.exists() && !args.force {
        let error = Place::new(target.display()).error("the job file is already there");
        return Err(error.fix("name the kernel's source, and add `--force` to replace its job").into());
    }
    // The job that is written has a global size of its own.
    let job = args.flags.apply(JobDraft::open(&args.source)?)?.global("1").validate()?;
    let text = clpace::init(&job, &args.source.file_name().unwrap_or_default().to_string_lossy(), options)?;
    files::write_atomically(&target, text.as_bytes())?;
    Ok(Outcome::Init { path: target.display().to_string(), job: text })
}

fn tune(args: &Tune, options: &Options) -> Result<Outcome> {
    let filters = &args.search.filters;
    let search = clpace::TuneOptions { objectives: args.objectives.clone(), ..args.search.options() };
    if let Some(path) = &args.replay {
        let recording = Recording::read(path)?;
        return Ok(match args.count {
            true => Outcome::Count(clpace::recorded_space(&recording, filters)?.size().into()),
            false => Outcome::Tune(clpace::replay(&recording, filters, options, &search)?.into()),
        });
    }
    let draft = args
        .flags
        .apply(JobDraft::open(args.job.as_ref().expect("clap requires a job without --replay"))?)?;
    let draft = filters.iter().fold(draft, |draft, condition| draft.filter(condition));
    if !args.over.is_empty() {
        let jobs = jobs_over(&args.over, &draft)?;
        return Ok(Outcome::TuneSizes(clpace::tune_sizes(&jobs, options, &search)?));
    }
    let job = draft.validate()?;
    if args.count {
        clpace::count(&clpace::on_device(&job, options)?).map(Outcome::Count)
    } else {
        Ok(Outcome::Tune(clpace::tune(&job, options, &search)?.into()))
    }
}

fn pick(args: &Pick, options: &Options) -> Result<result::PickResult> {
    let pick = args.options()?;
    if args.pin.is_some() || args.unpin {
        clpace::pin(options, args.pin.as_deref())?;
    }
    match (&args.job, &args.estimate) {
        (Some(job), _) => clpace::pick_for(
            &jobs_over(&args.over, &args.flags.apply(JobDraft::open(job)?)?)?,
            options,
            &pick,
        ),
        (None, Some(Some(_)))
            if args.print.is_some_and(|form| !matches!(form, crate::device_args::Form::Name)) =>
        {
            Err(Place::new("--print").error("a device in a file has no index").fix("print its `name`").into())
        }
        (None, Some(Some(list))) => clpace::estimate(&clpace::read_devices(list)?, &pick),
        _ => clpace::pick(options, &pick),
    }
}

fn jobs_over(flags: &[String], draft: &JobDraft) -> Result<Vec<Job>> {
    let sweeps = flags.iter().map(|text| Ok(Over::parse(text)?)).collect::<Result<Vec<_>>>()?;
    Ok(Over::jobs(&sweeps, draft)?)
}

fn compare(args: &Compare, options: &Options) -> Result<Outcome> {
    let side = |path: &Path| -> Result<Compared> {
        if clpace_report::is_result_file(path) {
            return Ok(Compared::Saved(clpace_report::read_measured(path)?.into()));
        }
        Ok(Compared::Job(args.flags.apply(JobDraft::open(path)?)?.validate()?.into()))
    };
    let new = args.new.as_ref().expect("clap requires NEW without --against");
    let compared = clpace::compare(side(&args.old)?, side(new)?, options)?;
    let gated = compared.gated(args.fail_if_slower).allowing_different_outputs(args.allow_different_outputs);
    Ok(Outcome::Compare(gated.into()))
}

fn export(args: &Export, options: &Options) -> Result<Outcome> {
    let place = Place::new(args.job.display());
    let no_trials =
        || place.error("T4 holds the trials of one tuning").fix("give what `tune --out` saved for one size");
    let wants_t4 = args.format == Some(Format::T4);
    if !clpace_report::is_result_file(&args.job) {
        if wants_t4 {
            return Err(no_trials().into());
        }
        let job = args.flags.apply(JobDraft::open(&args.job)?)?.validate()?;
        return Ok(Outcome::Export(clpace::export(&job, options)?.into()));
    }
    let saved = clpace_report::read_result(&args.job)?.outcome;
    if args.flags != Default::default() {
        let error = place.error("a saved result has no job for flags such as `--set` to change");
        return Err(error.fix("export the job itself, or take another size from the header's table").into());
    }
    match saved {
        Outcome::Tune(_) if wants_t4 => Ok(saved),
        _ if wants_t4 => Err(no_trials().into()),
        _ => Ok(Outcome::Export(clpace_report::winners(&saved, &place)?.into())),
    }
}
