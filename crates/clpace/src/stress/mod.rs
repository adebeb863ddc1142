//! Comparing two ways to compute a job's outputs on generated data.
//!
//! A job's own data may be too tame to show that two builds round, overflow or convert differently.
//! [`first_difference`] compares their bits on each [`DataSet`]. A caller that allows a tolerance can run
//! its candidates on a [`Generated`] itself.

mod data;
#[cfg(test)]
mod tests;

use clpace_device::Blob;
use clpace_device::protocol::{MemorySetup, Start};
use clpace_source::kernel::{Argument, ParameterKind};
use clpace_source::types::Layout;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Result;
use crate::error::out_of_memory;
use crate::prepared::PreparedJob;
use crate::worker::{Candidate, ManagedWorker};
pub use data::DataSet;

/// What is generated. The rest keeps the job's own values, as integer arguments always do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Varied {
    /// For a kernel whose indices or loops may depend on its data.
    FloatsInMemory,
    /// Also the integers in memory, and the arguments that are floats.
    AllData,
}

/// A job's memories and arguments, with one set of generated data.
pub struct Generated<'a> {
    pub setups: Vec<MemorySetup>,
    prepared: &'a PreparedJob,
    varied: Varied,
    /// What `setups` refer to.
    _contents: Vec<Blob>,
}

impl<'a> Generated<'a> {
    pub fn new(prepared: &'a PreparedJob, set: DataSet, varied: Varied) -> Result<Self> {
        let (mut setups, mut contents) = (prepared.setups().to_vec(), Vec::new());
        for ((memory, own), setup) in
            prepared.problem.memories.iter().zip(&prepared.buffers.data).zip(&mut setups)
        {
            let Some(own) = own else { continue };
            let mut blob = Blob::new(own.len()).map_err(out_of_memory)?;
            blob.copy_from_slice(own);
            set.overwrite(&memory.layout, varied == Varied::AllData, seed(prepared, &memory.name), &mut blob);
            setup.start = Start::Data(blob.path());
            contents.push(blob);
        }
        Ok(Self { setups, prepared, varied, _contents: contents })
    }

    /// With generated floats as its arguments, where those vary. They are always ordinary numbers, since
    /// one NaN there would hide all else.
    pub fn adapt<'b>(&self, candidate: &Candidate<'b>) -> Candidate<'b> {
        let (problem, mut adapted) = (&self.prepared.problem, candidate.clone());
        if self.varied == Varied::FloatsInMemory {
            return adapted;
        }
        let parameters = problem.steps.iter().flat_map(|step| &step.kernel.parameters);
        for parameter in parameters.filter(|it| it.kind == ParameterKind::Value) {
            let known = problem.layouts.get(&parameter.type_name).cloned();
            let Some(layout) = Layout::builtin(&parameter.type_name).or(known) else { continue };
            for launch in &mut adapted.launches {
                if let Some(Argument::Bytes(bytes)) = launch.args.get_mut(&parameter.name) {
                    DataSet::FullMantissas.overwrite(
                        &layout,
                        false,
                        seed(self.prepared, &parameter.name),
                        bytes,
                    );
                }
            }
        }
        adapted
    }
}

fn seed(prepared: &PreparedJob, name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), prepared.seed)
}

/// The first set on which two candidates leave different bits in the memories of `prepared job`.
pub fn first_difference(
    prepared: &PreparedJob,
    worker: &mut ManagedWorker,
    [first, second]: &[Candidate; 2],
    varied: Varied,
) -> Result<Option<DataSet>> {
    for set in DataSet::ALL {
        let data = Generated::new(prepared, set, varied)?;
        let expected = worker.run(&data.adapt(first), &data.setups)?;
        if worker.run(&data.adapt(second), &data.setups)?.memories != expected.memories {
            return Ok(Some(set));
        }
    }
    Ok(None)
}
