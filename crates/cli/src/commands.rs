//! From flags to library calls.

use clpace::model::error::Place;
use clpace::model::files;
use clpace::model::result::Outcome;
use clpace::{BenchOptions, JobDraft, Options, Result};

use crate::args::{Command, Init, Tune};

pub fn run(command: &Command, options: &Options) -> Result<Outcome> {
    match command {
        Command::Devices => clpace::devices(options).map(Outcome::Devices),
        Command::Init(args) => init(args, options),
        Command::Bench(args) => {
            let job = args.flags.apply(JobDraft::open(&args.job)?)?.validate()?;
            Ok(Outcome::Bench(clpace::bench(&job, options, &BenchOptions { cold_cache: args.cold })?.into()))
        }
        Command::Tune(args) => tune(args, options),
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
    let draft = args.flags.apply(JobDraft::open(&args.job)?)?;
    let job =
        args.search.filters.iter().fold(draft, |draft, condition| draft.filter(condition)).validate()?;
    if args.count {
        return clpace::count(&job).map(Outcome::Count);
    }
    Ok(Outcome::Tune(clpace::tune(&job, options, &args.search.options())?.into()))
}
