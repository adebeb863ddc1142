//! A local size that `boost` found, with all that has to hold for `run` to use it.

use clpace_hook::format::{Record, Sizes};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::recording::{Launched, Program};
use crate::Options;
use crate::store::{self, Fact};

#[derive(Serialize, Deserialize)]
pub struct Winner {
    pub program: Program,
    pub kernel: String,
    pub axes: usize,
    /// The program's own sizes, as the hook has them.
    pub global: [usize; 3],
    pub local: [usize; 3],
    pub new_local: [usize; 3],
    /// The arguments that may not overlap.
    pub memories: Vec<usize>,
    /// The arguments that have to keep their values.
    pub pinned: Vec<(usize, Vec<u8>)>,
    pub headers: Vec<(String, Vec<u8>)>,
}

impl Winner {
    pub fn order(&self) -> Record {
        let Program { device, source, options, folder } = &self.program;
        let sizes = Sizes { axes: self.axes, global: self.global, local: self.local };
        let record = Record::new("winner").bytes(device).bytes(source).bytes(options).bytes(folder);
        let record = record.bytes(&self.kernel).sizes(&sizes).triple(self.new_local);
        let record = self.memories.iter().fold(record.field(self.memories.len()), Record::field);
        let record = self
            .pinned
            .iter()
            .fold(record.field(self.pinned.len()), |record, (index, bytes)| record.field(index).bytes(bytes));
        self.headers.iter().fold(record.field(self.headers.len()), |record, (path, contents)| {
            record.bytes(path).bytes(contents)
        })
    }
}

/// `None` withdraws an earlier winner.
pub fn keep(launched: &Launched, winner: Option<&Winner>, options: &Options) {
    let Launched { program, name, sizes } = launched;
    let text = [&program.source[..], &[0], &program.options].concat();
    let key =
        format!("{name} {:?} {:?} {} {:032x}", sizes.global, sizes.local, program.device, xxh3_128(&text));
    store::remember_or_warn(options, Fact::Boost, &key, &winner);
}

pub fn stored(options: &Options) -> Vec<Winner> {
    if options.fresh {
        Vec::new()
    } else {
        store::recall_all::<Option<Winner>>(options, Fact::Boost).into_iter().flatten().collect()
    }
}
