//! The one result model, which every printer reads. `docs/results.md` describes its JSON.

pub mod clock;
pub mod device;
pub mod occupancy;
pub mod roofline;
pub mod stats;
pub mod units;
pub mod verdict;

mod bench;
mod failure;
mod fingerprint;
mod formula;
mod gallery;
mod kept;
mod note;
pub mod outputs;
mod pick;
mod probe;
mod solve;
mod study;
mod trace;
mod tune;
mod value;
mod winner;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;
pub use bench::{BenchResult, Transfer};
pub use failure::Failure;
pub use fingerprint::{Digest, Fingerprint};
pub use formula::{Formula, Operator};
pub use gallery::{GalleryResult, GalleryRow, Missing, Portability, PortableConfiguration, Speedups};
pub use kept::{Export, StoreListing, StoredTuning};
pub use note::{Note, NoteKind};
pub use outputs::{Agreement, BufferRecord, OutputComparison, Outputs};
pub use pick::{
    Basis, Crossover, Estimate, Excluded, Family, JobTime, PickResult, Ranked, Speeds, SplitDevice,
    SplitResult,
};
pub use probe::{Directions, Probe, ProbeResult, ProbedDevice, TransferRates};
pub use solve::{Ending, Foraging, Method, Milestone, MinimizeResult, Run, Shape, TspResult};
pub use study::{BreakEven, CompareResult, Measured, ScalePoint, ScaleResult, Sweep, Swept, magnitude};
pub use trace::{Boost, Builds, Idle, KernelTrace, Span, SpanKind, Times, TraceResult, TransferTrace};
pub use tune::{
    Finalist, Gain, Importance, SearchSummary, SizeTunings, SpaceCount, Status, Stop, Strategy, Trial,
    TuneResult,
};
pub use value::Value;
pub use winner::{Choice, Fallback, Origin, Tuned};

/// Rises when a key changes its meaning or goes away.
pub const FORMAT_VERSION: u32 = 1;

/// What a command prints with `--json` and saves with `--out`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Document {
    pub format_version: u32,
    pub clpace_version: String,
    /// The arguments that reproduce it.
    pub command_line: Vec<String>,
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Document {
    pub fn new(outcome: Outcome, command_line: Vec<String>) -> Self {
        let clpace_version = env!("CARGO_PKG_VERSION").into();
        Self { format_version: FORMAT_VERSION, clpace_version, command_line, outcome }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Outcome {
    Devices(DeviceList),
    Bench(Box<BenchResult>),
    Tune(Box<TuneResult>),
    TuneSizes(SizeTunings),
    Count(SpaceCount),
    Export(Box<Export>),
    Store(StoreListing),
    Probe(ProbeResult),
    Pick(PickResult),
    Split(Box<SplitResult>),
    Scale(Box<ScaleResult>),
    Gallery(Box<GalleryResult>),
    Portability(Box<Portability>),
    Minimize(Box<MinimizeResult>),
    Tsp(Box<TspResult>),
    Trace(Box<TraceResult>),
    Boost(Box<TraceResult>),
    Run(Box<TraceResult>),
    Generated { text: String },
    Copied { files: Vec<String> },
    Compare(Box<CompareResult>),
    Report { findings: Vec<String>, files: Vec<String> },
    Init { path: String, job: String },
}

impl Outcome {
    /// Of a command that ran another program.
    pub fn wrapped(&self) -> Option<&TraceResult> {
        if let Self::Trace(result) | Self::Boost(result) | Self::Run(result) = self {
            Some(result)
        } else {
            None
        }
    }

    /// What a reader of the result should know.
    pub fn notes(&self) -> Vec<&Note> {
        match self {
            Self::Bench(result) => result.notes.iter().collect(),
            Self::Tune(result) => result.notes.iter().collect(),
            Self::TuneSizes(all) => all.tunings.iter().flat_map(|result| &result.notes).collect(),
            Self::Export(export) => export.notes.iter().collect(),
            Self::Probe(result) => result.notes.iter().collect(),
            Self::Pick(result) => result.notes.iter().collect(),
            Self::Split(result) => result.notes.iter().collect(),
            Self::Scale(result) => result.notes.iter().collect(),
            Self::Compare(result) => result.notes.iter().collect(),
            Self::Gallery(result) => result.notes.iter().collect(),
            Self::Portability(result) => result.notes.iter().collect(),
            Self::Minimize(result) => result.run.notes.iter().collect(),
            Self::Tsp(result) => result.search.iter().flat_map(|it| &it.run.notes).collect(),
            _ => self.wrapped().into_iter().flat_map(|it| &it.notes).collect(),
        }
    }

    /// The check that failed, if one did.
    pub fn failure(&self) -> Option<String> {
        match self {
            Self::Bench(result) => result.wrong.as_ref().map(|fault| format!("the output is wrong: {fault}")),
            Self::Tune(result) if result.default_is_disputed() => Some(
                "there is no winner: other builds agree with each other, but none with the default".into(),
            ),
            Self::Tune(result) if result.best.is_none() => Some("no configuration worked".into()),
            Self::TuneSizes(all) if !all.failures.is_empty() => Some(all.failures.join("\n")),
            Self::TuneSizes(SizeTunings { tunings, .. }) if tunings.iter().any(|it| it.best.is_none()) => {
                Some("no configuration worked for some size".into())
            }
            Self::Compare(result) => result.failure(),
            Self::Minimize(result) if !result.feasible => Some(format!(
                "no point met the constraints; the nearest breaks them by {:e}",
                result.violation
            )),
            Self::Trace(result) => {
                result.capture_failure.as_ref().map(|why| format!("the launch was not captured: {why}"))
            }
            Self::Gallery(result) => result.results.iter().find(|it| !it.verified).map(|it| {
                format!(
                    "{} failed on {}: {}",
                    it.workload,
                    it.device,
                    it.failure.as_deref().unwrap_or_default()
                )
            }),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DeviceList {
    pub devices: Vec<DeviceInfo>,
    pub broken_drivers: Vec<BrokenDriver>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrokenDriver {
    pub driver: String,
    pub problem: String,
}

/// The job that was measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobSummary {
    pub name: String,
    pub kernels: Vec<String>,
    pub options: String,
    pub sizes: IndexMap<String, Value>,
    pub seed: u64,
    /// Some input was random.
    pub synthetic_data: bool,
    /// The source names a floating-point type.
    pub has_float_arithmetic: bool,
    pub buffers: Vec<BufferSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BufferSummary {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub len: u64,
    pub bytes: u64,
    pub guessed: bool,
    pub role: Role,
    /// `None` where it is not checked.
    pub checked_against: Option<Answer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Input,
    Output,
    /// Read and changed, so it is restored before each launch.
    InPlace,
}

/// Where the right answer came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    ExpectFile,
    ReferenceKernel,
    DefaultConfiguration,
}

/// A setting of the parameters, with the launch that it gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    pub params: IndexMap<String, Value>,
    /// Of the first step.
    #[serde(flatten)]
    pub launch: LaunchSize,
    /// For a job of several steps, each one's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<LaunchSize>,
}

impl Configuration {
    pub fn new(params: IndexMap<String, Value>, mut steps: Vec<LaunchSize>) -> Self {
        let launch = if steps.len() == 1 { steps.pop() } else { steps.first().cloned() };
        Self { params, launch: launch.unwrap_or_default(), steps }
    }

    pub fn locals(&self) -> Vec<Option<Vec<u64>>> {
        self.launches().iter().map(|launch| launch.local.clone()).collect()
    }

    pub fn launches(&self) -> &[LaunchSize] {
        if self.steps.is_empty() { std::slice::from_ref(&self.launch) } else { &self.steps }
    }
}

impl std::fmt::Display for Configuration {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut parts: Vec<String> =
            self.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let launches = self.launches().iter().filter(|launch| !launch.global.is_empty());
        let locals: Vec<String> =
            launches.map(|launch| crate::units::local_size(launch.local.as_deref())).collect();
        if !locals.is_empty() {
            parts.push(format!("local {}", locals.join(" then ")));
        }
        f.write_str(&parts.join(" "))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaunchSize {
    /// `None` leaves the choice to the driver.
    pub local: Option<Vec<u64>>,
    /// After any padding. Empty where it is not known.
    #[serde(default)]
    pub global: Vec<u64>,
}

/// Rates from the job's own counts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Rates {
    pub gflops: Option<f64>,
    pub gbps: Option<f64>,
}

impl Rates {
    pub fn new((flops, bytes): (Option<f64>, Option<f64>), ns: f64) -> Self {
        let rate = |count: Option<f64>| count.map(|count| count / ns).filter(|rate| rate.is_finite());
        Self { gflops: rate(flops), gbps: rate(bytes) }
    }
}
