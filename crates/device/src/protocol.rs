//! What passes between a caller and its worker: one line of JSON each way.

use std::path::PathBuf;
use std::time::Duration;

use clpace_results::Role;
use clpace_results::device::DeviceInfo;
use clpace_source::kernel::{ImageFormat, KernelInfo, Launch};
use clpace_source::types::Pattern;
use serde::{Deserialize, Serialize};

/// Precedes each reply, since drivers and kernels print to the same stream.
pub(crate) const REPLY_MARK: &str = "\u{1}clpace\u{1}";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Request {
    List,
    Open { info: Box<DeviceInfo>, position: Position, part: Option<Part>, folder: PathBuf },
    Build { source: String, options: String, signature: Vec<KernelInfo> },
    Binary { source: String, options: String, is_own: bool },
    Release(ProgramId),
    Prepare(Vec<MemorySetup>),
    Run { program: ProgramId, launches: Vec<Launch>, limit: Duration },
    Time { program: ProgramId, launches: Vec<Launch>, count: usize, mode: TimeMode },
    Download { memory: usize, into: BlobPath },
    TimeTransfers,
    ProbeTransfers { bytes: usize },
    WorkOn { program: ProgramId, chunk: Chunk },
}

/// What surrounds each timed launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeMode {
    /// The caches hold what the launch before left in them.
    Warm,
    /// The device's caches are emptied before each launch.
    Cold,
    /// The wall time also covers uploading the inputs and downloading the outputs.
    WithTransfers,
}

/// The nth of the sub-devices with these numbers of compute units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    /// The compute units of each sub-device.
    pub units: Vec<u64>,
    /// Which of them is meant, from 0.
    pub nth: usize,
}

/// Launches that start from what the memories hold now, with the data that goes in and comes out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chunk {
    /// Run in this order.
    pub launches: Vec<Launch>,
    /// Sent before the launches.
    pub uploads: Vec<Slice>,
    /// Fetched after them.
    pub downloads: Vec<Slice>,
}

/// The same bytes of a memory and of a blob.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slice {
    /// The memory's place among those that were prepared.
    pub memory: usize,
    /// The range that is copied.
    pub bytes: std::ops::Range<usize>,
    /// The blob.
    pub host: BlobPath,
}

/// A device's place in its loader's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// Among the loader's platforms.
    pub platform: usize,
    /// Among that platform's devices.
    pub device: usize,
}

/// A program that one worker has built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProgramId(pub(crate) usize);

/// The outcome of a build that succeeded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Built {
    /// What later calls name it by.
    pub program: ProgramId,
    /// Its kernels' signatures.
    pub kernels: Vec<KernelInfo>,
    /// What the compiler said.
    pub log: String,
    /// How long the build took.
    pub build_ns: f64,
}

/// A driver's binary of a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binary {
    /// As the driver gave it out.
    pub bytes: Vec<u8>,
    /// A build from the source, with the driver's own cache warm.
    pub source_ns: f64,
    /// A build from these bytes.
    pub binary_ns: f64,
}

/// How another process finds a [`Blob`](crate::Blob).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlobPath {
    pub(crate) path: PathBuf,
    /// Paths come round again; this does not.
    pub(crate) serial: u64,
}

/// A buffer or an image for a worker to make.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemorySetup {
    /// Its size, without the guards.
    pub bytes: usize,
    /// `None` for a buffer.
    pub image: Option<ImageFormat>,
    /// Bytes on either side that no kernel should touch. A multiple of 4096.
    pub guard_bytes: usize,
    /// What the guards are filled with.
    pub guard: Pattern,
    /// What it holds before a launch.
    pub start: Start,
    /// Whether kernels read it, write it or both.
    pub role: Role,
}

impl MemorySetup {
    /// The smallest guard, which is one page.
    pub const LEAST_GUARD_BYTES: usize = 4096;

    /// A buffer for a kernel of ours, which starts as `pattern`, guards and all.
    pub fn plain(bytes: usize, pattern: Pattern, role: Role) -> Self {
        let guard_bytes = Self::LEAST_GUARD_BYTES;
        let start = Start::Pattern(pattern);
        Self { bytes, image: None, guard_bytes, guard: pattern, start, role }
    }
}

/// What a memory holds before a launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Start {
    /// Four bytes, repeated.
    Pattern(Pattern),
    /// The contents of a blob.
    Data(BlobPath),
}

/// A memory after a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Equal contents give equal digests, in any worker of one device.
    pub digest: u64,
    /// Its contents are not those that it started with.
    pub changed: bool,
    /// The guard before it was written to.
    pub wrote_before: bool,
    /// The guard after it was written to.
    pub wrote_after: bool,
}

impl Fingerprint {
    /// Whether either guard was written to.
    pub fn overran(&self) -> bool {
        self.wrote_before || self.wrote_after
    }
}

/// The outcome of launches that were run to be checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ran {
    /// In the order in which they were prepared.
    pub memories: Vec<Fingerprint>,
    /// How long the launches took by the host's clock.
    pub wall_ns: f64,
    /// For each launch, in all passes of its loop.
    pub work_items: Vec<u64>,
}

/// Why a call to a worker gave no result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    /// With the compiler's log.
    #[error("{0}")]
    Build(String),
    /// The driver said no, and the worker is none the worse.
    #[error("{0}")]
    Refused(String),
    /// The worker died, or its device faulted.
    #[error("{0}")]
    Crashed(String),
    /// The driver reported a fault on a GPU that a watchdog may guard.
    #[error("{0}")]
    Reset(String),
    /// The launch was not tried, since it might have reset the GPU once more.
    #[error(
        "the GPU was reset twice, as a display's watchdog does after a long launch, and more resets could crash the machine"
    )]
    TooManyResets,
    /// Something outside, such as the out-of-memory killer, ended the worker.
    #[error("{0}")]
    Killed(String),
    /// A build or a launch passed this limit.
    #[error("stopped after {}", clpace_results::units::nanoseconds(.0.as_nanos() as f64))]
    Timeout(Duration),
    /// The caller's [`Cancel`](crate::Cancel) stopped the call.
    #[error("interrupted")]
    Cancelled,
    /// The deadline for the whole work came. It says nothing about this call.
    #[error("out of time")]
    OutOfTime,
}

impl Failure {
    /// Whether the work was stopped, by request or by its deadline, and did not fail.
    pub fn is_stop(&self) -> bool {
        matches!(self, Self::Cancelled | Self::OutOfTime)
    }

    /// Whether the worker is lost.
    pub fn is_fatal(&self) -> bool {
        !matches!(self, Self::Build(_) | Self::Refused(_) | Self::TooManyResets)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Refused(error.to_string())
    }
}

/// The outcome of a call to a worker.
pub type Result<T> = std::result::Result<T, Failure>;
