//! The results of clpace's commands, with their statistics and units. It depends on no other part of clpace.
//!
//! A [`Document`] is what a command prints with `--json` and saves with `--out`; `docs/results.md` describes
//! that JSON. Its [`Outcome`] holds one command's result, such as a [`BenchResult`] or a [`TuneResult`].
//! Most results name a [`device::DeviceInfo`], a [`JobSummary`] and a [`Configuration`], give their times
//! as a [`stats::Timing`], and carry [`Note`]s for the reader.
//!
//! [`Tuned`] is a winner as the store keeps it, and a [`Fingerprint`] says which job it holds for.
//!
//! Saved results must keep opening, so a new field needs a serde default.

#![deny(missing_docs)]

pub mod clock;
pub mod device;
pub mod occupancy;
pub mod outputs;
pub mod roofline;
pub mod stats;
pub mod units;
pub mod verdict;

mod bench;
mod compare;
mod configuration;
mod device_list;
mod document;
mod explain;
mod export;
mod failure;
mod fingerprint;
mod formula;
mod from_saved;
mod gallery;
mod history;
mod job;
mod note;
mod objectives;
mod optimize;
mod pick;
mod probe;
mod rates;
mod scale;
mod solve;
mod speeds;
mod split;
mod store;
mod suite;
mod trace;
mod tune;
mod value;
mod winner;

pub use bench::{BenchResult, Transfer};
pub use compare::{CompareResult, Measured};
pub use configuration::{Configuration, LaunchSize};
pub use device_list::{BrokenDriver, DeviceList};
pub use document::{Document, FORMAT_VERSION, Outcome};
pub use explain::{
    Bottleneck, ByteCounts, Coverage, Excerpt, ExplainResult, Finding, FindingKind, LineCost,
    OperationCounts, SourceLine,
};
pub use export::Export;
pub use failure::Failure;
pub use fingerprint::{Digest, Fingerprint};
pub use formula::{Formula, Operator};
pub use gallery::{GalleryResult, GalleryRow, Missing, Portability, PortableConfiguration, Speedups};
pub use history::Stamp;
pub use job::{Answer, BufferSummary, JobSummary, Role};
pub use note::{Note, NoteKind};
pub use objectives::{Contender, Measures, Tradeoffs};
pub use optimize::{OptimizeResult, Rewrite};
pub use outputs::{Agreement, BufferRecord, OutputComparison, Outputs};
pub use pick::{Basis, Crossover, Excluded, JobTime, PickResult, Ranked};
pub use probe::{Directions, Probe, ProbeResult, ProbedDevice, TransferRates};
pub use rates::Rates;
pub use scale::{BreakEven, ScalePoint, ScaleResult, Sweep, Swept, magnitude};
pub use solve::{AntSearch, Ending, Method, Milestone, MinimizeResult, Precision, Run, Shape, TspResult};
pub use speeds::{Estimate, Family, Speeds};
pub use split::{SplitDevice, SplitResult};
pub use store::{StoreListing, StoredTuning};
pub use suite::{BrokenJob, Change, JobChange, SuiteComparison, SuiteTimes};
pub use trace::{
    Boost, Builds, Forecast, Idle, KernelTrace, SkipReason, Skipped, Span, SpanKind, Times, TraceResult,
    TransferTrace, Verified, Wait, WallKind, WallPart,
};
pub use tune::{
    Finalist, Gain, Importance, SearchSummary, SizeTunings, SpaceCount, Status, Stop, Strategy, Trial,
    TuneResult,
};
pub use value::Value;
pub use winner::{Choice, Fallback, Origin, Tuned};
