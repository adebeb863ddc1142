//! A local size that `boost` found, with all that has to hold for `run` to use it.

use std::path::PathBuf;

use clpace_base::files::unreadable;
use clpace_hook::format::{Record, Sizes};
use clpace_source::text::Source;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::recording::{Launched, RecordedProgram};
use crate::store::{self, Fact};
use crate::{Options, Result};

/// Rises whenever `boost` gains a check that an earlier winner might fail.
pub const CHECKS: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Winner {
    /// The `CHECKS` that it passed.
    #[serde(default)]
    pub checks: u32,
    pub program: RecordedProgram,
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
    #[serde(default)]
    pub lookups: Vec<Lookup>,
}

/// A path at which a driver may look for a header, with its contents where there was one.
pub type Lookup = (String, Option<Vec<u8>>);

pub fn lookups(source: &Source) -> Result<Vec<Lookup>> {
    let look = |path: &PathBuf| {
        let contents =
            if path.is_file() { Some(std::fs::read(path).map_err(unreadable(path))?) } else { None };
        Ok((path.display().to_string(), contents))
    };
    source.header_paths.iter().map(look).collect()
}

impl Winner {
    pub fn is_current(&self) -> bool {
        self.checks == CHECKS
    }

    /// As far as a recording without sources can tell.
    pub fn may_be_for(&self, Launched { program, name, sizes }: &Launched) -> bool {
        (&self.kernel, self.global, self.local) == (name, sizes.global, sizes.local)
            && (&self.program.device, &self.program.options) == (&program.device, &program.options)
    }

    pub fn order(&self) -> Record {
        let RecordedProgram { device, source, options, folder } = &self.program;
        let sizes = Sizes { axes: self.axes, global: self.global, local: self.local };
        let record = Record::new("winner").bytes(device).bytes(source).bytes(options).bytes(folder);
        let record = record.bytes(&self.kernel).sizes(&sizes).triple(self.new_local);
        let record = self.memories.iter().fold(record.field(self.memories.len()), Record::field);
        let record = self
            .pinned
            .iter()
            .fold(record.field(self.pinned.len()), |record, (index, bytes)| record.field(index).bytes(bytes));
        self.lookups.iter().fold(record.field(self.lookups.len()), |record, (path, contents)| {
            contents.iter().fold(record.bytes(path).field(contents.is_some()), Record::bytes)
        })
    }
}

fn key(Launched { program, name, sizes }: &Launched) -> String {
    let text = [&program.source[..], &[0], &program.options].concat();
    format!("{name} {:?} {:?} {} {:032x}", sizes.global, sizes.local, program.device, xxh3_128(&text))
}

/// `None` withdraws an earlier winner.
pub fn keep(launched: &Launched, winner: Option<&Winner>, options: &Options) {
    store::remember_or_warn(options, Fact::Boost, &key(launched), &winner);
}

/// So that `run` stops asking for a `boost` that has been done.
pub fn withdraw_if_outdated(launched: &Launched, options: &Options) {
    let stored: Option<Winner> = store::recall(options, Fact::Boost, &key(launched)).flatten();
    if stored.is_some_and(|it| !it.is_current()) {
        keep(launched, None, options);
    }
}

pub fn stored(options: &Options) -> Vec<Winner> {
    if options.fresh {
        Vec::new()
    } else {
        store::recall_all::<Option<Winner>>(options, Fact::Boost).into_iter().flatten().collect()
    }
}
