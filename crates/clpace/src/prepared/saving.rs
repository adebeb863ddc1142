//! Outputs for the user to keep, in which what a kernel leaves unwritten is zero.

use clpace_base::error::InputError;
use clpace_device::Blob;
use clpace_device::protocol::{MemorySetup, Start};
use clpace_job::check::{Contents, Pattern};
use clpace_job::problem::Memory;
use clpace_source::types::Class;
use clpace_space::expr::Value;

use super::right_answer::Evidence;
use super::{PreparedJob, buffers};
use crate::Result;
use crate::error::out_of_memory;
use crate::worker::ManagedWorker;

impl PreparedJob {
    /// What is written comes from a launch like the checked ones. The rest comes from a launch over zeros,
    /// which alone could change a result, such as a minimum. Says why a file could not be written.
    pub fn save_outputs(&self, worker: &mut ManagedWorker, values: &[Value]) -> Result<Option<InputError>> {
        let memories = self.problem.memories.iter().enumerate();
        let wanted: Vec<_> =
            memories.filter_map(|(index, it)| Some((index, it, it.save.as_ref()?))).collect();
        if wanted.is_empty() {
            return Ok(None);
        }
        let candidate = self.load(worker, values)?;
        let mut outputs = |setups: &[MemorySetup]| -> Result<Vec<Blob>> {
            worker.run(&candidate, setups)?;
            let download = |&(index, ..): &(usize, _, _)| {
                let mut bytes = Blob::new(setups[index].bytes).map_err(out_of_memory)?;
                worker.process()?.download(index, &mut bytes)?;
                Ok(bytes)
            };
            wanted.iter().map(download).collect()
        };
        let over_zeros = outputs(&self.setups_over_zeros())?;
        let checked = outputs(self.setups())?;
        let mut saved = Ok(());
        for (((index, memory, file), mut bytes), checked) in wanted.iter().zip(over_zeros).zip(checked) {
            let checked = Contents { bytes: &checked, blank: buffers::blank(&self.setups()[*index]) };
            checked.copy_written(&memory.layout, &mut bytes);
            // One file that fails does not cost the others.
            saved = saved.and(file.write(&memory.layout, memory.shape.as_deref(), &bytes));
        }
        Ok(saved.err())
    }

    /// For a caller that launches only over zeros. Both patterns are large as unsigned numbers, so a minimum
    /// into a buffer with no fill has passed the other checks.
    pub fn check_start_from_zeros(&self, worker: &mut ManagedWorker) -> Result<()> {
        let is_suspect = |(memory, setup): &(&Memory, &MemorySetup)| {
            let is_unsigned = memory.layout.fields.iter().any(|it| it.scalar.class == Class::Unsigned);
            is_unsigned && matches!(setup.start, Start::Pattern(_))
        };
        let Some((memory, _)) = self.problem.memories.iter().zip(self.setups()).find(is_suspect) else {
            return Ok(());
        };
        let (candidate, setups) = (self.load(worker, &self.default)?, &self.setups_over_zeros());
        let evidence = Evidence { ran: &worker.run(&candidate, setups)?, setups, blanked: None };
        let Some(fault) = self.reference.right_answer.verdict(worker, &self.problem.memories, &evidence)?
        else {
            return Ok(());
        };
        let error =
            memory.place.error(format!("the result depends on what an output holds at the start: {fault}"));
        Err(error.fix("give that buffer a fill").into())
    }

    fn setups_over_zeros(&self) -> Vec<MemorySetup> {
        let zeroed = |it: &MemorySetup| match it.start {
            Start::Pattern(_) => MemorySetup { start: Start::Pattern(Pattern(0)), ..it.clone() },
            Start::Data(_) => it.clone(),
        };
        self.setups().iter().map(zeroed).collect()
    }
}
