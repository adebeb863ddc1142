//! The flags.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use clpace::{ExplainOptions, JobDraft, OptimizeOptions, Options, Strategy, TuneOptions};
use clpace_job::description::Caller;
use clpace_results::device::Backend;

pub use crate::device_args::{Pick, Portability, Split};
use crate::solve::{Minimize, Tsp};
pub use crate::study_args::{Compare, Gallery, Report, Scale};
use crate::wrap::{Boost, ProgramArgs, Trace};

/// Times and tunes OpenCL kernels.
#[derive(Parser)]
#[command(
    name = "clpace",
    version,
    after_help = "Exit codes: 0 success, 1 a check failed, 2 bad input, 3 no usable device."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// List every platform's devices
    Devices,
    /// Write a commented job from a kernel's signature
    Init(Init),
    /// Time a job's default configuration
    Bench(Bench),
    /// Say why a kernel is slow, line by line, and whether it is right
    Explain(Explain),
    /// Find the fastest work-group size and parameters
    Tune(Tune),
    /// Rewrite a kernel so that it gives the same bits in less time
    Optimize(Optimize),
    /// Sweep a job, and give its speed-up over a named baseline
    Scale(Scale),
    /// Say whether one job or saved result is faster than another, or guard a folder of jobs
    Compare(Compare),
    /// Turn saved results into one HTML page
    Report(Report),
    /// Measure each device's ceilings
    Probe,
    /// Rank the devices, by estimate, by probe, or by running a job
    Pick(Pick),
    /// Run one job on several devices at once
    Split(Split),
    /// Tune a job on each device, and run each winner on the others
    Portability(Portability),
    /// Measure what OpenCL gains over a plain loop, OpenMP and CUDA
    Gallery(Gallery),
    /// Show where an OpenCL program's device time goes
    Trace(Trace),
    /// Run a program once, and find faster ways to run its kernels and builds
    Boost(Boost),
    /// Run a program with what `boost` found
    Run(ProgramArgs),
    /// Find the least value of an OpenCL C function
    Minimize(Minimize),
    /// Find a short tour through cities
    Tsp(Tsp),
    /// Write a job's stored winners as a C header, JSON or build options
    Export(Export),
    /// Print shell completions, the man page, or a schema for job files
    Generate {
        #[command(subcommand)]
        what: crate::generate::Generated,
    },
    /// List or clear the stored tunings
    Store {
        #[command(subcommand)]
        action: Option<StoreAction>,
    },
}

#[derive(Subcommand)]
pub enum StoreAction {
    /// List what is stored
    List,
    /// Remove one kernel's tunings, or everything
    Clear { kernel: Option<String> },
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Common {
    /// Print one JSON document, and nothing else, on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// Save the JSON document
    #[arg(long, global = true, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// An index, `gpu`, `cpu` or part of a name [default: the strongest]
    #[arg(long, global = true, env = "CLPACE_DEVICE")]
    device: Option<String>,
    /// For bench, tune, scale, compare, minimize and tsp: opencl, openmp or cuda
    #[arg(long, global = true, default_value = "opencl", value_parser = backend)]
    pub backend: Backend,
    /// OpenMP's threads; 1 is the serial baseline [default: every core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=4096))]
    threads: Option<u64>,
    /// For the data and the search
    #[arg(long, global = true, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// Bound one launch [default: 30; for a trial, 20 times the default configuration's time, or 3]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Bound one build [default: 60]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    build_timeout: Option<Duration>,
    /// Bound the work after the device has started
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<Duration>,
    /// Ignore what is stored
    #[arg(long, global = true)]
    fresh: bool,
}

impl Common {
    pub fn options(&self) -> Options {
        let usual = Options::default();
        Options {
            device: self.device.clone(),
            backend: self.backend,
            threads: self.threads,
            seed: self.seed,
            timeout: self.timeout,
            build_timeout: self.build_timeout.unwrap_or(usual.build_timeout),
            time: self.time,
            fresh: self.fresh,
            ..usual
        }
    }
}

pub fn backend(text: &str) -> Result<Backend, &'static str> {
    Backend::ALL
        .into_iter()
        .find(|it| it.name().eq_ignore_ascii_case(text))
        .ok_or("expected opencl, openmp or cuda")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

/// The flags that decide what is built.
#[derive(Args, Default, PartialEq)]
pub struct SourceFlags {
    /// The kernel, where the source has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Build options
    #[arg(long, allow_hyphen_values = true)]
    options: Option<String>,
    /// A macro to tune; its first value is the default
    #[arg(long = "param", value_name = "NAME=V1,V2")]
    params: Vec<String>,
}

impl SourceFlags {
    pub fn apply(&self, draft: JobDraft) -> clpace::Result<JobDraft> {
        let mut draft = draft.called_from(Caller::CommandLine);
        if let Some(name) = &self.kernel {
            draft = draft.kernel(name);
        }
        if let Some(options) = &self.options {
            draft = draft.options(options);
        }
        Ok(self.params.iter().try_fold(draft, |draft, param| draft.param(param))?)
    }
}

/// The flags that make a job of a `.cl` file, or change a job file.
#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "The job")]
pub struct JobFlags {
    /// Work-items along each dimension, as in 4096x4096
    #[arg(long, value_name = "SIZE")]
    global: Option<String>,
    /// The local size; for `tune`, the one whose output is right
    #[arg(long, value_name = "SIZE")]
    local: Option<String>,
    /// The kernel checks its bounds, so the global size may be rounded up
    #[arg(long)]
    pad: bool,
    /// Let a kernel win although it has a race, an access out of bounds or a divergent barrier
    #[arg(long)]
    allow_faults: bool,
    /// An argument, or one key of a buffer: n=64, src.len=4096, src.file=in.npy, dst.save=out.png
    #[arg(long = "arg", value_name = "NAME=VALUE")]
    args: Vec<String>,
    /// Give a size or a parameter this one value
    #[arg(long = "set", value_name = "NAME=VALUE")]
    sets: Vec<String>,
    #[command(flatten)]
    source: SourceFlags,
}

impl JobFlags {
    pub fn apply(&self, draft: JobDraft) -> clpace::Result<JobDraft> {
        let mut draft = self.source.apply(if self.pad { draft.pad() } else { draft })?;
        if self.allow_faults {
            draft = draft.allow_faults();
        }
        if let Some(size) = &self.global {
            draft = draft.global(size);
        }
        if let Some(size) = &self.local {
            draft = draft.local(size);
        }
        draft = self.args.iter().try_fold(draft, |draft, arg| draft.arg(arg))?;
        Ok(self.sets.iter().try_fold(draft, |draft, set| draft.set(set))?)
    }
}

#[derive(Args)]
pub struct Init {
    /// A file of OpenCL C. The job is written beside it, as .toml
    pub source: PathBuf,
    /// Replace a job that is already there
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub flags: SourceFlags,
}

#[derive(Args)]
pub struct Bench {
    /// A .toml job, a file of OpenCL C, or a folder of jobs
    pub job: PathBuf,
    /// Empty the device's caches before each launch
    #[arg(long, alias = "cold-cache")]
    pub cold: bool,
    #[command(flatten)]
    pub flags: JobFlags,
}

#[derive(Args)]
pub struct Explain {
    /// A .toml job, or a file of OpenCL C
    pub job: PathBuf,
    /// The lanes of a warp; on a CPU, this shows a GPU's view [default: the device's own]
    #[arg(long, value_name = "N")]
    warp: Option<u32>,
    /// Do not try the rewrites that address the findings
    #[arg(long)]
    no_rewrites: bool,
    /// Save the driver's assembly, where it gives that out
    #[arg(long, value_name = "FILE")]
    pub assembly: Option<PathBuf>,
    #[command(flatten)]
    pub flags: JobFlags,
}

impl Explain {
    pub fn options(&self) -> ExplainOptions {
        ExplainOptions { warp: self.warp, skip_rewrites: self.no_rewrites, assembly: self.assembly.clone() }
    }
}

#[derive(Args)]
pub struct Tune {
    /// A .toml job, a file of OpenCL C, or a .json T1 problem
    #[arg(required_unless_present = "replay")]
    pub job: Option<PathBuf>,
    /// Search a recorded space, with no device: a Kernel Tuner cache, T4 results, or a saved tuning
    #[arg(long, value_name = "FILE", conflicts_with_all = ["job", "over", "global", "local", "pad", "args", "sets", "kernel", "options", "params"])]
    pub replay: Option<PathBuf>,
    /// Tune at each of these sizes; `width,height=256,512` moves two together
    #[arg(long, value_name = "NAME=V1,V2", conflicts_with_all = ["count", "t4"])]
    pub over: Vec<String>,
    /// Minimise this expression over time, energy, power, error and parameters; twice gives a Pareto front [default: time]
    #[arg(long = "objective", value_name = "EXPR", allow_hyphen_values = true, conflicts_with = "count")]
    pub objectives: Vec<String>,
    /// Also save the trials as T4 results
    #[arg(long, value_name = "FILE", conflicts_with = "count")]
    pub t4: Option<PathBuf>,
    /// Only count the configurations; needs no device
    #[arg(long)]
    pub count: bool,
    #[command(flatten)]
    pub search: SearchFlags,
    #[command(flatten)]
    pub flags: JobFlags,
}

#[derive(Args)]
pub struct Optimize {
    /// A .toml job, or a file of OpenCL C
    pub job: PathBuf,
    /// The folder for the new job and its source [default: NAME-optimized]
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    /// Worker processes [default: one for each core]
    #[arg(long, short = 'j', value_name = "N")]
    workers: Option<NonZeroUsize>,
    #[command(flatten)]
    pub flags: JobFlags,
}

impl Optimize {
    pub fn job(&self) -> clpace::Result<clpace::Job> {
        Ok(self.flags.apply(JobDraft::open(&self.job)?)?.validate()?)
    }

    pub fn options(&self) -> OptimizeOptions {
        OptimizeOptions { into: self.into.clone(), workers: self.workers }
    }
}

#[derive(Args)]
#[command(next_help_heading = "The search")]
pub struct SearchFlags {
    /// Configurations to try, failures included [default: 500]
    #[arg(long, value_name = "N")]
    budget: Option<NonZeroUsize>,
    /// Try only the configurations that meet this condition
    #[arg(long = "where", value_name = "EXPR")]
    pub filters: Vec<String>,
    /// [default: exhaustive where the budget covers the space, else guided]
    #[arg(long)]
    strategy: Option<StrategyName>,
    /// Worker processes [default: one for each core]
    #[arg(long, short = 'j', value_name = "N")]
    workers: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum StrategyName {
    Exhaustive,
    Guided,
    Random,
}

impl SearchFlags {
    pub fn options(&self) -> TuneOptions {
        let strategy = self.strategy.map(|name| match name {
            StrategyName::Exhaustive => Strategy::Exhaustive,
            StrategyName::Guided => Strategy::Guided,
            StrategyName::Random => Strategy::Random,
        });
        let (budget, workers) = (self.budget.map(Into::into), self.workers.map(Into::into));
        TuneOptions { strategy, budget, workers, ..TuneOptions::default() }
    }
}

#[derive(Args)]
pub struct Export {
    /// A job that was tuned, or the result that `tune --out` saved
    pub job: PathBuf,
    /// Also what `--out` saves [default: by the extension of `--out`, else header]
    #[arg(long)]
    pub format: Option<Format>,
    #[command(flatten)]
    pub flags: JobFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[value(alias = "c", alias = "h")]
    Header,
    Json,
    Options,
    /// A saved result's trials
    T4,
}
