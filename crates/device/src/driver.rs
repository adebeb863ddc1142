//! What a back end provides. Guards, restoring, checking and timing are built on this once, for all.

use std::ops::Range;
use std::time::Duration;

use clpace_results::TransferRates;
use clpace_results::clock::Stamps;
use clpace_source::kernel::{Argument, KernelInfo, Launch, Parameter};
use clpace_source::types::Pattern;

use crate::protocol::{Binary, Failure, MemorySetup, Result};

/// A guard, the contents, and a guard.
pub type Ranges = [Range<usize>; 3];

/// Commands run in the order in which they are given.
pub trait Driver {
    type Buffer;
    /// What a kernel is given for a memory.
    type View;
    type Compiled;
    /// A launch whose arguments are set.
    type Ready;
    type Event;

    /// Its buffers are the host's own memory, so a program would transfer nothing.
    const IS_HOST: bool = false;

    fn buffer(&self, bytes: usize) -> Result<Self::Buffer>;
    /// Of the contents, which lie between the guards in `whole`.
    fn view(&self, whole: &Self::Buffer, setup: &MemorySetup) -> Result<Self::View>;
    /// Both ends of `range` are multiples of four.
    fn fill(&self, buffer: &Self::Buffer, range: Range<usize>, pattern: Pattern) -> Result<()>;
    fn write(&self, buffer: &Self::Buffer, offset: usize, data: &[u8]) -> Result<()>;
    fn read(&self, buffer: &Self::Buffer, offset: usize, data: &mut [u8]) -> Result<()>;
    fn copy(&self, from: (&Self::Buffer, usize), to: (&Self::Buffer, usize), bytes: usize) -> Result<()>;

    /// As [`Self::write`], but by the fastest means, where the time need not be a plain program's.
    fn write_quickly(&self, buffer: &Self::Buffer, offset: usize, data: &[u8]) -> Result<()> {
        self.write(buffer, offset, data)
    }

    /// The same for [`Self::read`].
    fn read_quickly(&self, buffer: &Self::Buffer, offset: usize, data: &mut [u8]) -> Result<()> {
        self.read(buffer, offset, data)
    }

    /// For a view that is a copy of the contents, as an image is: brings one up to date with the other.
    fn synchronise(&self, _: &Self::Buffer, _: &Self::View, _: &MemorySetup, _to_view: bool) -> Result<()> {
        Ok(())
    }

    fn digests(&self, buffer: &Self::Buffer, ranges: Ranges) -> Result<[u64; 3]>;

    fn evict_caches(&self) -> Result<()> {
        Err(Failure::Refused("only the OpenCL back end has a cold cache".into()))
    }

    fn probe_transfers(&self, _bytes: usize) -> Result<TransferRates> {
        Err(Failure::Refused("only the OpenCL back end can be probed".into()))
    }

    /// With `is_own`, it is built as [`Self::build`] does it, and so shares what the driver has cached of that.
    fn binary(&self, _source: &str, _options: &str, _is_own: bool) -> Result<Binary> {
        Err(Failure::Refused("only the OpenCL back end gives out binaries".into()))
    }

    /// Also gives the kernels and the log. A compiler that cannot describe kernels goes by `signature`.
    fn build(
        &self,
        source: &str,
        options: &str,
        signature: Vec<KernelInfo>,
    ) -> Result<(Self::Compiled, Vec<KernelInfo>, String)>;

    /// `step` tells apart two launches of one kernel. `views` has an item for each memory.
    fn bind(
        &mut self,
        program: &mut Self::Compiled,
        step: usize,
        kernel: &KernelInfo,
        launch: &Launch,
        views: &[&Self::View],
    ) -> Result<Self::Ready>;
    fn enqueue(&self, ready: &Self::Ready) -> Result<Self::Event>;
    /// Waits for a launch that may never end.
    fn wait_within(&self, event: &Self::Event, limit: Duration) -> Result<()>;
    fn finish(&self) -> Result<()>;
    /// Of a finished launch. Fails where the launch did.
    fn stamps(&self, event: &Self::Event) -> Result<Stamps>;
}

pub fn missing(name: &str) -> Failure {
    Failure::Refused(format!("this configuration's signature differs from the default's at `{name}`"))
}

/// Each argument's bytes, for a back end that takes a memory as its address. They are aligned for any type.
pub fn plain_arguments(kernel: &KernelInfo, launch: &Launch, addresses: &[&u64]) -> Result<Vec<Vec<u128>>> {
    let aligned = |bytes: &[u8]| {
        bytes
            .chunks(16)
            .map(|chunk| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte)))
            .collect()
    };
    let argument =
        |Parameter { name, .. }: &Parameter| match launch.args.get(name).ok_or_else(|| missing(name))? {
            Argument::Bytes(bytes) => Ok(aligned(bytes)),
            Argument::Memory(memory) => {
                Ok(aligned(&addresses.get(*memory).ok_or_else(|| missing(name))?.to_le_bytes()))
            }
            _ => Err(Failure::Refused(format!(
                "`{name}` is a sampler or a `__local` pointer, which only OpenCL takes"
            ))),
        };
    kernel.parameters.iter().map(argument).collect()
}

/// The address of the contents of a buffer at `base`.
pub fn plain_view(base: u64, setup: &MemorySetup) -> Result<u64> {
    match setup.image {
        Some(_) => Err(Failure::Refused("only OpenCL takes images".into())),
        None => Ok(base + setup.guard_bytes as u64),
    }
}

/// The options that mean the same to any C compiler: all but OpenCL's own.
pub fn common_options(options: &str) -> Vec<String> {
    let joined = options.replace("-I ", "-I").replace("-D ", "-D");
    let words = clpace_source::text::captures(r#"(-I"[^"]*"|\S+)"#, &joined).into_iter();
    let unquoted = |option: String| if option.starts_with("-I") { option.replace('"', "") } else { option };
    words.filter(|option| !option.starts_with("-cl-")).map(unquoted).collect()
}

pub fn relaxes_math(options: &str) -> bool {
    options.contains("-cl-fast-relaxed-math") || options.contains("-cl-unsafe-math-optimizations")
}
