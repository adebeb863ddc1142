//! The flags of the commands that compare and present.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use clpace::{GalleryOptions, JobDraft, Over, Result, ScaleOptions, TuneOptions};

use crate::args::JobFlags;
use crate::device_args::TeamFlags;

#[derive(Args)]
pub struct Scale {
    /// A .toml job, or a file of OpenCL C
    pub job: PathBuf,
    /// A size, a parameter, global, local, local_x, options, units or devices; twice for a heat map
    #[arg(long, value_name = "NAME=V1,V2", required = true)]
    over: Vec<String>,
    /// Compare with another job. A file of OpenCL C takes this job's flags
    #[arg(long, value_name = "JOB")]
    pub baseline: Option<PathBuf>,
    /// Compare with another device
    #[arg(long, value_name = "DEVICE")]
    baseline_device: Option<String>,
    /// Compare with another back end
    #[arg(long, value_name = "BACKEND", value_parser = crate::args::backend)]
    baseline_backend: Option<clpace_results::device::Backend>,
    /// Compare with another kernel of the source
    #[arg(long, value_name = "NAME")]
    baseline_kernel: Option<String>,
    /// Compare with another configuration: a parameter's value, local=16x16 or options=...
    #[arg(long, value_name = "NAME=VALUE")]
    baseline_set: Vec<String>,
    /// Tune again at each point
    #[arg(long)]
    tune: bool,
    /// Trials at each point
    #[arg(long, value_name = "N", requires = "tune")]
    budget: Option<NonZeroUsize>,
    /// Weak scaling: this size grows in step with the units or devices
    #[arg(long, value_name = "SIZE")]
    weak: Option<String>,
    #[command(flatten)]
    team: TeamFlags,
    #[command(flatten)]
    pub flags: JobFlags,
}

impl Scale {
    pub fn options(&self) -> Result<ScaleOptions> {
        Ok(ScaleOptions {
            over: self.over.iter().map(|text| Ok(Over::parse(text)?)).collect::<Result<_>>()?,
            baseline_job: self.baseline_job()?,
            baseline_device: self.baseline_device.clone(),
            tune: if self.tune {
                Some(TuneOptions { budget: self.budget.map(Into::into), ..TuneOptions::default() })
            } else {
                None
            },
            baseline_backend: self.baseline_backend,
            weak: self.weak.clone(),
            devices: self.team.options(),
        })
    }

    fn baseline_job(&self) -> Result<Option<(JobDraft, String)>> {
        let file = self.baseline.iter().map(|path| path.display().to_string());
        let words: Vec<String> = file
            .chain(self.baseline_kernel.iter().map(|name| format!("the kernel {name}")))
            .chain(self.baseline_set.clone())
            .collect();
        if words.is_empty() {
            return Ok(None);
        }
        let path: &Path = self.baseline.as_ref().unwrap_or(&self.job);
        let mut draft = self.flags.apply(JobDraft::open(path)?)?;
        if let Some(name) = &self.baseline_kernel {
            draft = draft.kernel(name);
        }
        let set = |draft: JobDraft, setting: &String| match setting.split_once('=') {
            Some((name, value)) => draft.vary(name, value),
            None => draft.set(setting),
        };
        Ok(Some((self.baseline_set.iter().try_fold(draft, set)?, words.join(" "))))
    }
}

#[derive(Args)]
pub struct Compare {
    /// A job, or a saved result of `bench` or `tune`. With --against, a folder of jobs
    pub old: PathBuf,
    /// Likewise. The job's flags apply to both
    #[arg(required_unless_present = "against")]
    pub new: Option<PathBuf>,
    /// Exit with 1 if NEW is clearly slower, and by more than this, as in 5%, or if the outputs differ
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_if_slower: Option<f64>,
    /// Let outputs that differ pass --fail-if-slower, for a change that is meant
    #[arg(long)]
    pub allow_different_outputs: bool,
    #[command(flatten)]
    pub suite: crate::suite::SuiteFlags,
    #[command(flatten)]
    pub flags: JobFlags,
}

/// The sign is required, since `0.05` could mean either.
fn percent(text: &str) -> std::result::Result<f64, &'static str> {
    let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    number
        .filter(|number| (0.0..1e6).contains(number))
        .map(|number| number / 100.0)
        .ok_or("expected a percentage, such as 5%")
}

#[derive(Args)]
pub struct Report {
    /// Results that `--out` saved. Here `--out` names the page [default: report.html]
    #[arg(required = true)]
    pub results: Vec<PathBuf>,
    /// Also save each chart in this folder, as SVG, PNG and PDF
    #[arg(long, value_name = "FOLDER")]
    pub charts: Option<PathBuf>,
    /// The size of each PDF, in mm, cm, in or pt, as in 85x60mm
    #[arg(long, value_name = "WIDTHxHEIGHT", requires = "charts")]
    pub size: Option<clpace_report::FigureSize>,
    /// Also save each table in this folder, as CSV and Markdown
    #[arg(long, value_name = "FOLDER")]
    pub tables: Option<PathBuf>,
}

#[derive(Args)]
pub struct Gallery {
    /// One workload [default: all]
    pub name: Option<String>,
    /// Copy the workload's files into this folder, to start from, instead of running it
    #[arg(long, value_name = "FOLDER", requires = "name")]
    pub copy: Option<PathBuf>,
    /// Run `blur` or `sobel` on this picture
    #[arg(long, value_name = "FILE", requires = "name")]
    pub picture: Option<PathBuf>,
    /// Save the filtered picture
    #[arg(long, value_name = "FILE", requires = "picture")]
    pub save: Option<PathBuf>,
    /// Change one of the workload's sizes
    #[arg(long = "set", value_name = "NAME=VALUE", requires = "name", conflicts_with = "picture")]
    sets: Vec<String>,
    /// Add what `optimize` makes of each OpenCL row that loses to C on all cores
    #[arg(long)]
    optimize: bool,
}

impl Gallery {
    pub fn options(&self) -> GalleryOptions {
        GalleryOptions {
            workload: self.name.clone(),
            picture: self.picture.clone(),
            save: self.save.clone(),
            sets: self.sets.clone(),
            optimize: self.optimize,
        }
    }
}
