//! The commands that take a folder of jobs.

use std::path::{Path, PathBuf};

use clap::Args;
use clpace::{GateOptions, Options, Result, Suite};
use clpace_results::Outcome;

use crate::args::{Compare, JobFlags};

#[derive(Args)]
#[command(next_help_heading = "A folder of jobs")]
pub struct SuiteFlags {
    /// Run each job in the folder OLD beside itself at this git revision, and exit with 1 on a slowdown [by default, over 5%] or a changed output
    #[arg(long, value_name = "REVISION", conflicts_with = "new")]
    pub against: Option<String>,
    /// Also save the result as Markdown
    #[arg(long, value_name = "FILE", requires = "against", conflicts_with = "new")]
    pub markdown: Option<PathBuf>,
    /// Also save the result as JUnit XML
    #[arg(long, value_name = "FILE", requires = "against", conflicts_with = "new")]
    pub junit: Option<PathBuf>,
}

pub fn open<'a>(folder: &Path, flags: &'a JobFlags) -> Result<Suite<'a>> {
    Ok(Suite::open(folder)?.editing(|draft| flags.apply(draft)))
}

pub fn compare(args: &Compare, revision: &str, options: &Options) -> Result<Outcome> {
    let gate = GateOptions {
        fail_if_slower: args.fail_if_slower.unwrap_or(GateOptions::default().fail_if_slower),
        allow_different_outputs: args.allow_different_outputs,
    };
    let suite = open(&args.old, &args.flags)?;
    Ok(Outcome::CompareSuite(clpace::compare_against(&suite, revision, options, &gate)?.into()))
}
