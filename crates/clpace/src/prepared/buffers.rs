//! The starting state of a problem's memories, held once on the host for all workers.

use clpace_device::Blob;
use clpace_device::protocol::{MemorySetup, Ran, Start};
use clpace_job::check::{Blank, Pattern};
use clpace_job::problem::{Memory, Problem};
use clpace_results::Role;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Result;
use crate::error::out_of_memory;

/// Guards hold a few rows of a large picture, and cost little to check after each trial.
const GUARD_BYTES: std::ops::RangeInclusive<usize> = 64 << 10..=1 << 20;
/// A multiple of every device's alignment for sub-buffers.
pub const PAGE: usize = 4096;

pub struct Buffers {
    pub setups: Vec<MemorySetup>,
    /// What each memory that has a fill starts with.
    pub data: Vec<Option<Blob>>,
}

impl Buffers {
    pub fn generate(problem: &Problem, seed: u64) -> Result<Self> {
        let data =
            problem.memories.iter().map(|memory| contents(memory, seed)).collect::<Result<Vec<_>>>()?;
        let setup = |(index, (memory, data)): (usize, (&Memory, &Option<Blob>))| {
            let bytes = memory.bytes() as usize;
            let room = (problem.device.max_buffer_bytes as usize).saturating_sub(bytes + 64) / 2;
            MemorySetup {
                bytes,
                image: memory.image.clone(),
                guard_bytes: bytes.clamp(*GUARD_BYTES.start(), *GUARD_BYTES.end()).min(room) / PAGE * PAGE,
                guard: Pattern::usual(2 * index + 1),
                start: data
                    .as_ref()
                    .map_or(Start::Pattern(Pattern::usual(2 * index)), |blob| Start::Data(blob.path())),
                role: Role::Input,
            }
        };
        Ok(Self { setups: problem.memories.iter().zip(&data).enumerate().map(setup).collect(), data })
    }

    /// From what a launch changed, where no right answer tells.
    pub fn learn_roles(&mut self, ran: &Ran) {
        for (setup, print) in self.setups.iter_mut().zip(&ran.memories) {
            setup.role = match setup.start {
                Start::Pattern(_) => Role::Output,
                Start::Data(_) if print.changed => Role::InPlace,
                Start::Data(_) => Role::Input,
            };
        }
    }

    /// What one worker allocates on the device.
    pub fn device_bytes(&self) -> u64 {
        let copies = |setup: &MemorySetup| {
            1 + usize::from(setup.role == Role::InPlace) + usize::from(setup.image.is_some())
        };
        self.setups.iter().map(|setup| (copies(setup) * setup.bytes + 2 * setup.guard_bytes) as u64).sum()
    }
}

/// What an element that no kernel wrote holds, as far as a check cares.
pub fn blank(setup: &MemorySetup) -> Blank<'static> {
    if let Start::Pattern(pattern) = setup.start { Blank::Pattern(pattern) } else { Blank::Nothing }
}

fn contents(memory: &Memory, seed: u64) -> Result<Option<Blob>> {
    let Some(fill) = &memory.fill else { return Ok(None) };
    let mut blob = Blob::new(memory.bytes() as usize).map_err(out_of_memory)?;
    fill.generate(&memory.layout, xxh3_64_with_seed(memory.name.as_bytes(), seed), &mut blob)?;
    Ok(Some(blob))
}
