//! The result of `explain`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;
use crate::occupancy::Resources;
use crate::stats::Timing;
use crate::{Configuration, JobSummary, Note, Rewrite};

/// Why a job's default configuration is as slow as it is, and whether it is right.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExplainResult {
    /// The device that it ran on.
    pub device: DeviceInfo,
    /// The job.
    pub job: JobSummary,
    /// The parameters and the launch.
    #[serde(flatten)]
    pub configuration: Configuration,
    /// The lanes of a warp in the figures. `None` is a CPU's view.
    pub warp: Option<u32>,
    /// The kernels' time. A job with a fault is not timed.
    pub kernel: Option<Timing>,
    /// The counted operations on floats.
    pub flops: Option<f64>,
    /// The counted bytes of loads and stores in global and constant memory.
    pub bytes: Option<f64>,
    /// What limits it.
    pub bound: Option<Bottleneck>,
    /// The least time that the device's ceilings allow for its work.
    pub least_ns: Option<f64>,
    /// Faults first, and then by the time that each may cost.
    pub findings: Vec<Finding>,
    /// Each line that does any work, in the order of the source.
    pub lines: Vec<LineCost>,
    /// The text around those lines.
    pub source: Vec<Excerpt>,
    /// How much of each step the figures cover. A step that could not be instrumented has none.
    pub coverage: Vec<Coverage>,
    /// For each step.
    pub resources: Vec<Resources>,
    /// What a short `optimize` gained, where one was tried.
    pub rewrite_gain: Option<f64>,
    /// The rewrites behind that gain.
    pub rewrites: Vec<Rewrite>,
    /// How the output differs from an `expect` or a reference, if it does.
    pub wrong: Option<String>,
    /// What a reader should know.
    pub notes: Vec<Note>,
}

impl ExplainResult {
    /// The findings that make a kernel wrong.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|it| it.kind.is_fault())
    }

    /// The least time over the measured one.
    pub fn share_of_limit(&self) -> Option<f64> {
        Some(self.least_ns? / self.kernel?.median_ns)
    }
}

/// What limits a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bottleneck {
    /// Moving data, from memory or through the caches.
    Memory,
    /// Arithmetic.
    Compute,
    /// Waiting, with neither of those busy.
    Latency,
    /// Part of the device has no work.
    TooFewGroups,
    /// Launching takes longer than the kernel.
    Launch,
}

/// A line of the user's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine {
    /// Its file.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// What it says.
    pub text: String,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A fault, or a reason for slowness.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Programs decide by this.
    pub kind: FindingKind,
    /// Where it is.
    #[serde(flatten)]
    pub at: SourceLine,
    /// What was seen, with its figure.
    pub message: String,
    /// What to change.
    pub advice: String,
    /// The other line of a race.
    pub other: Option<SourceLine>,
    /// The global ids of the work-items of a fault.
    pub work_items: Vec<Vec<u64>>,
    /// The share of the job's time that it may cost, by a model.
    pub share: Option<f64>,
    /// What the rewrites that address it gained, measured.
    pub gain: Option<f64>,
}

impl Finding {
    /// With no figures yet.
    pub fn new(kind: FindingKind, at: SourceLine, message: String, advice: impl Into<String>) -> Self {
        Self {
            kind,
            at,
            message,
            advice: advice.into(),
            other: None,
            work_items: Vec::new(),
            share: None,
            gain: None,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}: {}", self.at, self.kind.name(), self.message)
    }
}

/// What a [`Finding`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FindingKind {
    /// A barrier that only some of a group reach.
    BarrierDivergence,
    /// An access outside its buffer or local array.
    OutOfBounds,
    /// Two accesses to one place that nothing orders, of which one stores.
    Race,
    /// Scattered addresses.
    Uncoalesced,
    /// Lanes that need different words of one bank of local memory.
    BankConflict,
    /// Lanes that wait while others work.
    Divergence,
    /// One address, loaded or stored again and again.
    RepeatedAccess,
    /// Single numbers where vectors would take fewer loads.
    NarrowAccess,
    /// A group that waits for its loads with nothing else to do.
    ExposedLatency,
    /// `double` that only a literal asks for.
    Fp64,
    /// A function or an operator that takes many instructions.
    CostlyBuiltin,
    /// Many atomics on few addresses.
    AtomicContention,
    /// Private data that does not fit in registers.
    Spill,
    /// Compute units with nothing to do.
    TooFewGroups,
    /// Groups with too few work-items.
    SmallGroups,
}

impl FindingKind {
    /// Whether it makes a kernel wrong.
    pub fn is_fault(self) -> bool {
        matches!(self, Self::BarrierDivergence | Self::OutOfBounds | Self::Race)
    }

    /// As JSON has it.
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().into()
    }
}

/// The work of one line, for all work-items.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LineCost {
    /// The line.
    #[serde(flatten)]
    pub at: SourceLine,
    /// Of the job's time, by a model.
    pub share: f64,
    /// The operations on floats of any width.
    pub flops: f64,
    /// By their type.
    pub operations: OperationCounts,
    /// Of its loads and stores.
    pub bytes: ByteCounts,
    /// In global memory, for each request of a warp.
    pub sectors_per_request: Option<f64>,
    /// What the same bytes would take side by side.
    pub fewest_sectors: Option<f64>,
    /// The further turns that each request to local memory needs.
    pub bank_conflicts: Option<f64>,
    /// The share of a warp's lanes that run it.
    pub active_lanes: Option<f64>,
    /// The share of its loads and stores whose address the group had used before.
    pub repeated: Option<f64>,
    /// On a CPU: the new cache lines for each access.
    pub cache_lines_per_access: Option<f64>,
    /// The usual bytes between one address and the next, for the line's widest stride.
    pub stride: Option<i64>,
    /// The warps' requests to global memory.
    pub global_requests: Option<f64>,
    /// The warps' requests to local memory.
    pub local_requests: Option<f64>,
    /// An estimate of the instructions that warps issue for it.
    pub instructions: f64,
}

/// Operations by their type. A multiply-add is two, and each element of a vector counts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the type of its name")]
pub struct OperationCounts {
    pub half: f64,
    pub float: f64,
    pub double: f64,
    pub integer: f64,
    /// Of those, the divisions and the functions that take many instructions.
    pub costly: f64,
}

/// Bytes by their address space.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the address space of its name")]
pub struct ByteCounts {
    pub global: f64,
    pub local: f64,
    pub constant: f64,
}

/// Lines that follow each other in a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    /// The file.
    pub file: String,
    /// The number of the first.
    pub first_line: u32,
    /// Their text.
    pub lines: Vec<String>,
}

/// How much of one launch was seen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Coverage {
    /// The kernel's name.
    pub kernel: String,
    /// All of the launch's.
    pub work_items: u64,
    /// The share of them that was counted and checked.
    pub share_run: f64,
    /// The share of the global memory that they store to in which a race would show.
    pub share_watched: f64,
    /// Those whose addresses were traced.
    pub traced_items: u64,
}
