//! The caller's side of one open device.

use std::time::Duration;

use clpace_results::clock::Sample;
use clpace_results::device::Backend;
use clpace_results::{Transfer, TransferRates};
use clpace_source::kernel::{KernelInfo, Launch};
use serde::de::DeserializeOwned;

use crate::process::Process;
use crate::protocol::{
    Binary, Built, Chunk, Failure, MemorySetup, ProgramId, Ran, Request, Result, TimeMode,
};
use crate::{Blob, Cancel};

/// For starting a driver and moving buffers, which take seconds at worst.
pub(crate) const HOUSEKEEPING: Duration = Duration::from_secs(120);

/// For putting buffers back as they started.
const RESTORING: Duration = Duration::from_secs(5);

/// How long a worker may take before it is killed.
#[derive(Clone, Debug)]
pub struct Limits {
    /// For one build.
    pub build: Duration,
    /// For one launch.
    pub launch: Duration,
    /// Ends any call early.
    pub cancel: Cancel,
}

/// After a [fatal](Failure::is_fatal) failure it is dead, and the device must be opened again.
pub struct Worker {
    pub(crate) process: Process,
    /// They apply from the next call.
    pub limits: Limits,
    /// The kernels that a back end other than OpenCL should expect in a source.
    pub signature: Vec<KernelInfo>,
    pub(crate) backend: Backend,
}

impl Worker {
    /// Whether it can still take calls.
    pub fn is_alive(&self) -> bool {
        self.process.is_alive()
    }

    /// Ends its process at once.
    pub fn kill(&mut self) {
        self.process.stop();
    }

    fn call<T: DeserializeOwned>(&mut self, request: &Request, limit: Duration) -> Result<T> {
        self.process.call(request, limit, &self.limits.cancel)
    }

    /// Compiles a program, which the worker keeps until it is released.
    pub fn build(&mut self, source: String, options: &str) -> Result<Built> {
        self.call(
            &Request::Build { source, options: options.into(), signature: self.signature.clone() },
            self.limits.build,
        )
    }

    /// Starts a build without waiting for it. Each needs its [`Self::finish_build`] before any other call.
    pub fn begin_build(&mut self, source: String, options: &str) -> Result<()> {
        self.process.begin(&Request::Build {
            source,
            options: options.into(),
            signature: self.signature.clone(),
        })
    }

    /// Whether the oldest build that was begun has ended.
    pub fn has_built(&mut self) -> bool {
        self.process.has_reply()
    }

    /// Waits for the oldest build that was begun.
    pub fn finish_build(&mut self) -> Result<Built> {
        self.process.finish(self.limits.build, &self.limits.cancel)
    }

    /// The binary of a program. With `is_own` it is the one that [`Self::build`] makes, and otherwise the
    /// driver gets these options alone.
    pub fn binary(&mut self, source: String, options: &str, is_own: bool) -> Result<Binary> {
        self.call(&Request::Binary { source, options: options.into(), is_own }, self.limits.build)
    }

    /// Frees a program.
    pub fn release(&mut self, program: ProgramId) -> Result<()> {
        self.call(&Request::Release(program), HOUSEKEEPING)
    }

    /// Makes these the memories that launches refer to. Only what differs from before is redone.
    pub fn prepare(&mut self, memories: &[MemorySetup]) -> Result<()> {
        self.call(&Request::Prepare(memories.to_vec()), HOUSEKEEPING)
    }

    /// Launches once from the memories' starting contents, and says what became of them.
    pub fn run(&mut self, program: ProgramId, launches: &[Launch]) -> Result<Ran> {
        let Limits { build, launch, .. } = self.limits;
        // The worker watches the launch itself; this also covers a driver that compiles at first use.
        let spare = if self.backend == Backend::OpenMp { RESTORING } else { build };
        let backstop = spare.saturating_add(launch).saturating_mul(launches.len().max(1) as u32);
        self.call(&Request::Run { program, launches: launches.to_vec(), limit: launch }, backstop)
    }

    /// Times `count` launches, with changed inputs restored before each. They have been `run` before.
    pub fn time(
        &mut self,
        program: ProgramId,
        launches: &[Launch],
        count: usize,
        mode: TimeMode,
    ) -> Result<Vec<Sample>> {
        let launch = self.limits.launch;
        // A batch of several was sized to take milliseconds, so one launch's limit covers it.
        let limit = launch.saturating_mul(2 * launches.len() as u32).saturating_add(RESTORING);
        self.call(&Request::Time { program, launches: launches.to_vec(), count, mode }, limit).map_err(
            |failure| if let Failure::Timeout(_) = failure { Failure::Timeout(launch) } else { failure },
        )
    }

    /// Fills the start of `into` with a memory's contents.
    pub fn download(&mut self, memory: usize, into: &mut Blob) -> Result<()> {
        self.call(&Request::Download { memory, into: into.path() }, HOUSEKEEPING)
    }

    /// Measures how fast `bytes` go to and from the device.
    pub fn probe_transfers(&mut self, bytes: usize) -> Result<TransferRates> {
        self.call(&Request::ProbeTransfers { bytes }, HOUSEKEEPING)
    }

    /// Uploads, launches and downloads one chunk. The caller must leave its slices alone meanwhile.
    pub fn work_on(&mut self, program: ProgramId, chunk: Chunk) -> Result<()> {
        // A CPU driver may compile at the launch.
        let limit = self.limits.launch.saturating_add(self.limits.build / 4);
        self.call(&Request::WorkOn { program, chunk }, limit)
    }

    /// The upload of the inputs, and the download of the outputs.
    pub fn time_transfers(&mut self) -> Result<(Transfer, Transfer)> {
        self.call(&Request::TimeTransfers, HOUSEKEEPING)
    }
}
