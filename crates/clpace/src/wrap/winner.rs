//! A faster way to launch a kernel, which `boost` found, with all that has to hold for `run` to use it.

use std::path::PathBuf;

use clpace_base::files::unreadable;
use clpace_hook::cache::{Headers, Origin};
use clpace_hook::format::{Record, Sizes};
use clpace_source::text::Source;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::recording::{Launched, RecordedProgram};
use crate::store::{self, Fact};
use crate::{Options, Result};

/// Rises whenever `boost` gains a check that an earlier winner might fail.
pub const CHECKS: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Winner {
    /// The `CHECKS` that it passed.
    #[serde(default)]
    pub checks: u32,
    pub program: RecordedProgram,
    pub kernel: String,
    pub axes: usize,
    /// The program's own sizes, as the hook has them. The global size may be anything from this to the largest.
    pub global: [usize; 3],
    #[serde(default)]
    pub largest_global: [usize; 3],
    pub local: [usize; 3],
    /// `None` keeps the program's.
    pub new_local: Option<[usize; 3]>,
    /// A launch that the new local size does not divide may go in parts.
    #[serde(default)]
    pub may_split: bool,
    /// The arguments that may not overlap.
    pub memories: Vec<usize>,
    #[serde(default)]
    pub bounds: Vec<Bound>,
    #[serde(default)]
    pub lookups: Vec<Lookup>,
    #[serde(default)]
    pub substitute: Option<Substitute>,
}

/// The values that an integer argument has to stay within.
#[derive(Serialize, Deserialize)]
pub struct Bound {
    pub index: usize,
    pub is_signed: bool,
    pub least: i128,
    pub greatest: i128,
}

/// A rewritten kernel, with the name of the original.
#[derive(Serialize, Deserialize)]
pub struct Substitute {
    pub source: String,
    pub options: String,
    /// How many the original has.
    pub arguments: usize,
    /// `None` keeps the program's.
    pub global: Option<[usize; 3]>,
    /// It takes the program's global size along each of these as one more `int`.
    pub sized_axes: Vec<usize>,
}

impl Substitute {
    pub fn origin(&self) -> Origin {
        Origin { source: self.source.clone().into(), options: self.options.clone().into() }
    }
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

    /// Whatever the sizes of the launch.
    pub fn is_for_kernel(&self, Launched { program, name, .. }: &Launched) -> bool {
        let own = &self.program;
        self.kernel == *name
            && (&own.device, &own.options, &own.source)
                == (&program.device, &program.options, &program.source)
    }

    pub fn is_for(&self, launched: &Launched) -> bool {
        self.is_for_kernel(launched)
            && (self.global, self.local) == (launched.sizes.global, launched.sizes.local)
    }

    pub fn order(&self) -> Record {
        let RecordedProgram { device, source, options, folder } = &self.program;
        let bound = |record: Record, it: &Bound| {
            record.field(it.index).field(it.is_signed).field(it.least).field(it.greatest)
        };
        let substitute = |record: Record, it: &Substitute| {
            let record = record.bytes(&it.source).bytes(&it.options).field(it.arguments);
            record.list(it.global, Record::triple).list(&it.sized_axes, Record::field)
        };
        let record = Record::new("winner")
            .bytes(device)
            .bytes(source)
            .bytes(options)
            .bytes(folder)
            .bytes(&self.kernel)
            .sizes(&Sizes { axes: self.axes, global: self.global, local: self.local })
            .triple(self.largest_global)
            .list(self.new_local, Record::triple)
            .field(self.may_split)
            .list(&self.memories, Record::field)
            .list(&self.bounds, bound);
        Headers(self.lookups.clone()).write(record).list(&self.substitute, substitute)
    }
}

/// With `has_many_sizes`, it is one for all global sizes.
pub fn key(Launched { program, name, sizes }: &Launched, has_many_sizes: bool) -> String {
    let text = [&program.source[..], &[0], &program.options].concat();
    let global = if has_many_sizes { [0; 3] } else { sizes.global };
    format!("{name} {global:?} {:?} {} {:032x}", sizes.local, program.device, xxh3_128(&text))
}

pub fn keep(key: &str, winner: Option<&Winner>, options: &Options) {
    store::remember_or_warn(options, Fact::Boost, key, &winner);
}

/// An outdated winner always goes, so that `run` stops asking for a `boost` that has been done.
pub fn withdraw(key: &str, even_if_current: bool, options: &Options) {
    let stored: Option<Winner> = store::recall(options, Fact::Boost, key).flatten();
    if stored.is_some_and(|it| even_if_current || !it.is_current()) {
        keep(key, None, options);
    }
}

pub fn stored(options: &Options) -> Vec<Winner> {
    if options.fresh {
        Vec::new()
    } else {
        store::recall_all::<Option<Winner>>(options, Fact::Boost).into_iter().flatten().collect()
    }
}
