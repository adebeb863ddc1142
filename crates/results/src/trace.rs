//! Results of `trace`, `boost` and `run`.

use serde::{Deserialize, Serialize};

use super::Note;

/// What another program did with OpenCL.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TraceResult {
    /// Its command line.
    pub program: Vec<String>,
    /// For a signal, 128 and its number.
    pub exit_code: i32,
    /// How long it took, by the wall clock.
    pub seconds: f64,
    /// The program reached OpenCL through the hook.
    pub hooked: bool,
    /// One for each kernel and launch shape, the costliest first.
    pub kernels: Vec<KernelTrace>,
    /// One for each kind of transfer.
    pub transfers: Vec<TransferTrace>,
    /// What `run` copied through pinned memory.
    #[serde(default)]
    pub staged_bytes: u64,
    /// The programs that it built.
    pub builds: Builds,
    /// Where the wall time went, the largest part first.
    #[serde(default)]
    pub wall: Vec<WallPart>,
    /// The calls in which the program waited, the longest first.
    #[serde(default)]
    pub waits: Vec<Wait>,
    /// What `boost` expects `run` to save.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forecast: Option<Forecast>,
    /// What `boost --verify` measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verified: Option<Verified>,
    /// How long the device had nothing to do.
    pub idle: Option<Idle>,
    /// What seems to waste time, in words.
    pub findings: Vec<String>,
    /// The timed commands, by their starts.
    pub timeline: Vec<Span>,
    /// The job that was captured.
    pub capture: Option<String>,
    /// Why the launch that was asked for could not be captured.
    pub capture_failure: Option<String>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// The launches of one kernel with one shape.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelTrace {
    /// The kernel's name.
    pub name: String,
    /// Its platform, name, driver and compute units.
    pub device: String,
    /// Empty for the shapes that came after the table was full.
    pub global: Vec<u64>,
    /// `None` leaves the choice to the driver.
    pub local: Option<Vec<u64>>,
    /// How many there were.
    pub launches: u64,
    /// Launches that `run` changed.
    pub changed: u64,
    /// Launches that had a winner and still went as they were.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
    /// What they took.
    #[serde(flatten)]
    pub times: Times,
    /// What `boost` made of them.
    #[serde(flatten)]
    pub boost: Boost,
}

/// The times of some commands.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Times {
    /// How many were timed.
    pub timed: u64,
    /// Not every one was timed, so the total is from a sample.
    pub estimated: bool,
    /// Their summed time.
    pub total_ns: f64,
    /// The median time.
    pub median_ns: Option<f64>,
    /// A robust standard deviation, as a share of the median.
    pub spread: Option<f64>,
}

/// What `boost` made of a kernel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Boost {
    /// A faster local size, if one was found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_local: Option<Vec<u64>>,
    /// The names of the rewrites, if a rewritten kernel takes its place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rewrites: Vec<String>,
    /// Of a launch, as the mean over a sample of the run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before_ns: Option<f64>,
    /// Of those launches under `run`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after_ns: Option<f64>,
    /// Why it stays as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_alone: Option<String>,
}

/// The transfers of one kind.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TransferTrace {
    /// `upload`, `download`, `copy`, `fill`, `map` or `unmap`.
    pub kind: String,
    /// How many there were.
    pub count: u64,
    /// How much they moved.
    pub bytes: u64,
    /// Their rate, where any were timed.
    pub gbps: Option<f64>,
    /// What they took.
    #[serde(flatten)]
    pub times: Times,
}

/// A program's builds of OpenCL source.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Builds {
    /// How many there were.
    pub count: u64,
    /// Their summed time.
    pub total_ns: f64,
    /// Those for which `run` loaded a kept build.
    #[serde(default)]
    pub served: u64,
}

/// Some launches that `run` left as they were.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Skipped {
    /// Why.
    pub reason: SkipReason,
    /// How many.
    pub launches: u64,
}

/// Why a winner was not applied to a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    /// An integer argument had a value that the winner does not hold for.
    OtherScalar,
    /// Two arguments shared memory.
    Overlap,
    /// It had a global offset.
    Offset,
    /// The driver refused the winner.
    Refused,
    /// Another thread was using the queue or the rewritten kernel.
    Contended,
    /// The kernel has a winner only for other sizes.
    OtherSize,
}

/// A part of a program's wall time.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct WallPart {
    /// What it went to.
    pub kind: WallKind,
    /// Its length.
    pub ns: f64,
}

/// What a program's own thread was doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WallKind {
    /// Everything before its first queue, apart from builds.
    StartUp,
    /// Building, and waiting for a compile at a kernel's first launch.
    Builds,
    /// Waiting for transfers.
    Transfers,
    /// Waiting for kernels.
    Kernels,
    /// Waiting while the device ran nothing.
    Latency,
    /// Its own work.
    Host,
}

/// The calls of one kind that may block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    /// `finish`, `wait`, or a kind of transfer.
    pub call: String,
    /// How many there were.
    pub count: u64,
    /// The time spent in them.
    pub total_ns: f64,
}

/// What `run` should save of a program's time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Forecast {
    /// The launches that it should change.
    pub launches: u64,
    /// Saved in kernels.
    pub kernels_ns: f64,
    /// The builds that are kept.
    pub kept_builds: u64,
    /// Saved in those, less what loading the rewritten kernels costs.
    pub builds_ns: f64,
    /// Saved in further builds whose binaries the program asked for, unless it caches those itself.
    #[serde(default)]
    pub exported_builds_ns: f64,
}

/// The program by itself and under `run`, in turns.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Verified {
    /// The median wall time by itself.
    pub alone_seconds: f64,
    /// The median wall time under `run`.
    pub run_seconds: f64,
    /// Every run printed the same on stdout, and had the same exit code.
    pub same_output: bool,
}

/// Between the first command's start and the last one's end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Idle {
    /// That whole time.
    pub span_ns: f64,
    /// The part of it in which nothing ran.
    pub idle_ns: f64,
    /// Not every command was timed.
    pub estimated: bool,
    /// The longest first. They are known only where every command was timed.
    pub gaps: Vec<Span>,
}

/// A stretch of time in a trace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Span {
    /// A kernel, or a kind of transfer. A gap has the name of the command that ends it.
    pub name: String,
    /// What kind of command it is.
    pub kind: SpanKind,
    /// From 1; builds have 0.
    pub queue: u64,
    /// Since the program's start.
    pub start_ns: u64,
    /// Its length.
    pub ns: u64,
}

/// The kind of a traced command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SpanKind {
    /// A launch.
    Kernel,
    /// A copy, fill or mapping.
    Transfer,
    /// A build of a program.
    Build,
}
