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
    Release(ProgramId),
    Prepare(Vec<MemorySetup>),
    Run { program: ProgramId, launches: Vec<Launch>, limit: Duration },
    Time { program: ProgramId, launches: Vec<Launch>, count: usize, mode: TimeMode },
    Download { memory: usize, into: BlobPath },
    TimeTransfers,
    ProbeTransfers { bytes: usize },
    WorkOn { program: ProgramId, chunk: Chunk },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TimeMode {
    Warm,
    /// The device's caches are emptied before each launch.
    Cold,
    /// The wall time also covers uploading the inputs and downloading the outputs.
    WithTransfers,
}

/// The nth of the sub-devices with these numbers of compute units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub units: Vec<u64>,
    pub nth: usize,
}

/// Launches that start from what the memories hold now, with the data that goes in and comes out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chunk {
    pub launches: Vec<Launch>,
    pub uploads: Vec<Slice>,
    pub downloads: Vec<Slice>,
}

/// The same bytes of a memory and of a blob.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Slice {
    pub memory: usize,
    pub bytes: std::ops::Range<usize>,
    pub host: BlobPath,
}

/// A device's place in its loader's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub platform: usize,
    pub device: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProgramId(pub(crate) usize);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Built {
    pub program: ProgramId,
    pub kernels: Vec<KernelInfo>,
    pub log: String,
    pub build_ns: f64,
}

/// How another process finds a [`Blob`](crate::Blob).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlobPath {
    pub(crate) path: PathBuf,
    /// Paths come round again; this does not.
    pub(crate) serial: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemorySetup {
    pub bytes: usize,
    pub image: Option<ImageFormat>,
    /// Bytes on either side that no kernel should touch. A multiple of 4096.
    pub guard_bytes: usize,
    pub guard: Pattern,
    pub start: Start,
    pub role: Role,
}

impl MemorySetup {
    pub const LEAST_GUARD_BYTES: usize = 4096;

    /// A buffer for a kernel of ours, which starts as `pattern`, guards and all.
    pub fn plain(bytes: usize, pattern: Pattern, role: Role) -> Self {
        let (guard_bytes, start) = (Self::LEAST_GUARD_BYTES, Start::Pattern(pattern));
        Self { bytes, image: None, guard_bytes, guard: pattern, start, role }
    }
}

/// What a memory holds before a launch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Start {
    Pattern(Pattern),
    Data(BlobPath),
}

/// A memory after a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Equal contents give equal digests, in any worker of one device.
    pub digest: u64,
    pub changed: bool,
    pub wrote_before: bool,
    pub wrote_after: bool,
}

impl Fingerprint {
    pub fn overran(&self) -> bool {
        self.wrote_before || self.wrote_after
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ran {
    pub memories: Vec<Fingerprint>,
    pub wall_ns: f64,
}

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
    /// Something outside, such as the out-of-memory killer, ended the worker.
    #[error("{0}")]
    Killed(String),
    #[error("stopped after {}", clpace_results::units::nanoseconds(.0.as_nanos() as f64))]
    Timeout(Duration),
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
        !matches!(self, Self::Build(_) | Self::Refused(_))
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Refused(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, Failure>;
