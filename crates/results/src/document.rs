//! The document that holds the result of any command.

use serde::{Deserialize, Serialize};

use crate::{
    BenchResult, CompareResult, DeviceList, ExplainResult, Export, GalleryResult, MinimizeResult, Note,
    NoteKind, OptimizeResult, PickResult, Portability, ProbeResult, ScaleResult, SizeTunings, SpaceCount,
    SplitResult, StoreListing, TraceResult, TspResult, TuneResult,
};

/// Rises when a key changes its meaning or goes away.
pub const FORMAT_VERSION: u32 = 1;

/// What a command prints with `--json` and saves with `--out`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Document {
    /// The [`FORMAT_VERSION`] of the clpace that wrote it.
    pub format_version: u32,
    /// The version of the clpace that wrote it.
    pub clpace_version: String,
    /// The arguments that reproduce it.
    pub command_line: Vec<String>,
    /// Its date and commit.
    #[serde(flatten)]
    pub stamp: crate::Stamp,
    /// The command's result.
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Document {
    /// A document of this version of clpace.
    pub fn new(outcome: Outcome, command_line: Vec<String>) -> Self {
        let clpace_version = env!("CARGO_PKG_VERSION").into();
        Self {
            format_version: FORMAT_VERSION,
            clpace_version,
            command_line,
            stamp: crate::Stamp::now(),
            outcome,
        }
    }
}

/// The result of any command.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Outcome {
    /// From `devices`.
    Devices(DeviceList),
    /// From `bench`.
    Bench(Box<BenchResult>),
    /// From `tune`.
    Tune(Box<TuneResult>),
    /// From `tune` at several sizes.
    TuneSizes(SizeTunings),
    /// From `tune --count`.
    Count(SpaceCount),
    /// From `optimize`.
    Optimize(Box<OptimizeResult>),
    /// From `explain`.
    Explain(Box<ExplainResult>),
    /// From `export`.
    Export(Box<Export>),
    /// From `store`.
    Store(StoreListing),
    /// From `probe`.
    Probe(ProbeResult),
    /// From `pick`.
    Pick(PickResult),
    /// From `split`.
    Split(Box<SplitResult>),
    /// From `scale`.
    Scale(Box<ScaleResult>),
    /// From `gallery`.
    Gallery(Box<GalleryResult>),
    /// From a job that was tuned on several devices.
    Portability(Box<Portability>),
    /// From `minimize`.
    Minimize(Box<MinimizeResult>),
    /// From `tsp`.
    Tsp(Box<TspResult>),
    /// From `trace`.
    Trace(Box<TraceResult>),
    /// From `boost`.
    Boost(Box<TraceResult>),
    /// From `run`.
    Run(Box<TraceResult>),
    /// Text for another program, such as a schema.
    Generated {
        /// The text.
        text: String,
    },
    /// A workload that was copied out of the gallery.
    Copied {
        /// The files that were written.
        files: Vec<String>,
    },
    /// From `compare`.
    Compare(Box<CompareResult>),
    /// From `bench` on a folder.
    BenchSuite(Box<crate::SuiteTimes>),
    /// From `compare --against`.
    CompareSuite(Box<crate::SuiteComparison>),
    /// From `report`.
    Report {
        /// Each section's finding.
        findings: Vec<String>,
        /// The files that were written, the page first.
        files: Vec<String>,
    },
    /// From `init`.
    Init {
        /// Where the job was written.
        path: String,
        /// The job's text.
        job: String,
    },
}

impl Outcome {
    /// Of a command that ran another program.
    pub fn wrapped(&self) -> Option<&TraceResult> {
        match self {
            Self::Trace(result) | Self::Boost(result) | Self::Run(result) => Some(result),
            _ => None,
        }
    }

    /// What a reader of the result should know.
    pub fn notes(&self) -> Vec<&Note> {
        match self {
            Self::Bench(result) => result.notes.iter().collect(),
            Self::Tune(result) => result.notes.iter().collect(),
            Self::TuneSizes(all) => all.tunings.iter().flat_map(|result| &result.notes).collect(),
            Self::Optimize(result) => result.notes.iter().collect(),
            Self::Explain(result) => result.notes.iter().collect(),
            Self::Export(export) => export.notes.iter().collect(),
            Self::Probe(result) => result.notes.iter().collect(),
            Self::Pick(result) => result.notes.iter().collect(),
            Self::Split(result) => result.notes.iter().collect(),
            Self::Scale(result) => result.notes.iter().collect(),
            Self::Compare(result) => result.notes.iter().collect(),
            Self::BenchSuite(suite) => suite.notes.iter().collect(),
            Self::CompareSuite(suite) => suite.notes.iter().collect(),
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
            Self::Explain(result) => match result.faults().next() {
                Some(first) => Some(format!("the kernel has a fault: {} at {}", first.kind.name(), first.at)),
                None => result.wrong.as_ref().map(|fault| format!("the output is wrong: {fault}")),
            },
            Self::Tune(result)
                if result.best.is_none() && result.notes.iter().any(|it| it.kind == NoteKind::Fault) =>
            {
                Some("there is no winner, because a kernel with a fault does not win".into())
            }
            Self::Tune(result) if result.default_is_disputed() => Some(
                "there is no winner: other builds agree with each other, but none with the default".into(),
            ),
            Self::Tune(result) if result.best.is_none() => Some("no configuration worked".into()),
            Self::TuneSizes(all) if !all.failures.is_empty() => Some(all.failures.join("\n")),
            Self::TuneSizes(SizeTunings { tunings, .. }) if tunings.iter().any(|it| it.best.is_none()) => {
                Some("no configuration worked for some size".into())
            }
            Self::Compare(result) => result.failure(),
            Self::BenchSuite(suite) => suite.failure(),
            Self::CompareSuite(suite) => suite.failure(),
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
