//! Writing a configuration's outputs to the files that the job names.

use clpace_device::Blob;
use clpace_device::protocol::{MemorySetup, Start};
use clpace_model::check::{Contents, Pattern};
use clpace_model::expr::Value;

use super::{Rig, buffers};
use crate::Result;
use crate::error::out_of_memory;
use crate::station::Station;

impl Rig {
    /// What is written comes from a launch like the checked ones. The rest comes from a launch over zeros,
    /// which alone could change a result, such as a minimum.
    pub fn save_outputs(&self, station: &mut Station, values: &[Value]) -> Result<()> {
        let memories = self.problem.memories.iter().enumerate();
        let wanted: Vec<_> =
            memories.filter_map(|(index, it)| Some((index, it, it.save.as_ref()?))).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        let candidate = self.load(station, values)?;
        let mut outputs = |setups: &[MemorySetup]| -> Result<Vec<Blob>> {
            station.run(&candidate, setups)?;
            let download = |&(index, ..): &(usize, _, _)| {
                let mut bytes = Blob::new(setups[index].bytes).map_err(out_of_memory)?;
                station.worker()?.download(index, &mut bytes)?;
                Ok(bytes)
            };
            wanted.iter().map(download).collect()
        };
        let zeroed = |it: &MemorySetup| match it.start {
            Start::Pattern(_) => MemorySetup { start: Start::Pattern(Pattern(0)), ..it.clone() },
            Start::Data(_) => it.clone(),
        };
        let over_zeros = outputs(&self.setups().iter().map(zeroed).collect::<Vec<_>>())?;
        let checked = outputs(self.setups())?;
        for (((index, memory, file), mut bytes), checked) in wanted.iter().zip(over_zeros).zip(checked) {
            let checked = Contents { bytes: &checked, blank: buffers::blank(&self.setups()[*index]) };
            checked.copy_written(&memory.layout, &mut bytes);
            file.write(&memory.layout, memory.shape.as_deref(), &bytes)?;
        }
        Ok(())
    }
}
