//! A local size that `boost` found, with the launch that it was proved for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::format::{Fields, Sizes};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ProgramKey {
    pub device: String,
    /// Empty where it was made from a binary, or linked.
    pub source: Vec<u8>,
    pub options: Vec<u8>,
    /// The working directory, where a driver looks for headers.
    pub folder: Vec<u8>,
}

pub struct Winner {
    program: ProgramKey,
    kernel: Vec<u8>,
    sizes: Sizes,
    pub local: [usize; 3],
    /// The arguments that are buffers or images.
    pub memories: Vec<usize>,
    /// The scalars on whose values its safety rests.
    pub pinned: Vec<(usize, Vec<u8>)>,
    /// Each path at which a driver may look for a header, with its contents where there was one.
    lookups: Vec<(Vec<u8>, Option<Vec<u8>>)>,
    refused: AtomicBool,
}

impl Winner {
    pub fn read(mut fields: Fields) -> Option<Self> {
        let fields = &mut fields;
        Some(Self {
            program: ProgramKey {
                device: fields.text()?,
                source: fields.bytes()?,
                options: fields.bytes()?,
                folder: fields.bytes()?,
            },
            kernel: fields.bytes()?,
            sizes: fields.sizes()?,
            local: fields.triple()?,
            memories: (0..fields.field::<usize>()?).map(|_| fields.field()).collect::<Option<_>>()?,
            pinned: (0..fields.field::<usize>()?)
                .map(|_| fields.field().zip(fields.bytes()))
                .collect::<Option<_>>()?,
            lookups: (0..fields.field::<usize>()?)
                .map(|_| {
                    let path = fields.bytes()?;
                    let is_there = fields.field()?;
                    Some((path, if is_there { Some(fields.bytes()?) } else { None }))
                })
                .collect::<Option<_>>()?,
            refused: AtomicBool::new(false),
        })
    }

    /// Apart from its headers, which are looked at when a program is built.
    pub fn is_for(&self, program: &ProgramKey, kernel: &[u8], sizes: &Sizes) -> bool {
        let own = &self.program;
        self.sizes == *sizes
            && self.kernel == kernel
            && own.device == program.device
            && own.options == program.options
            && own.source == program.source
    }

    pub fn has_headers(&self) -> bool {
        !self.lookups.is_empty()
    }

    /// Whether `source`, if it is built now and from `folder`, gets the headers that were checked.
    pub fn finds_its_headers(&self, source: &[u8], folder: &[u8]) -> bool {
        let is_unchanged = |(path, contents): &(Vec<u8>, Option<Vec<u8>>)| {
            let path = Path::new(OsStr::from_bytes(path));
            match contents {
                // Reading a pipe would take from the program what was meant for it.
                Some(contents) => path.is_file() && std::fs::read(path).is_ok_and(|now| now == *contents),
                None => !path.exists() || path.is_dir(),
            }
        };
        self.program.source == source
            && self.program.folder == folder
            && self.lookups.iter().all(is_unchanged)
    }

    pub fn has_parts(&self) -> bool {
        (0..3).any(|axis| !self.sizes.global[axis].is_multiple_of(self.local[axis]))
    }

    /// Remembers that the driver would not take this winner.
    pub fn refuse(&self, status: i32) {
        // A bad wait list is the program's own mistake, and says nothing against the winner.
        const INVALID_WAIT_LIST: i32 = -57;
        self.refused.fetch_or(status != INVALID_WAIT_LIST, Relaxed);
    }

    pub fn depends_on(&self, argument: usize) -> bool {
        self.memories.contains(&argument) || self.pinned.iter().any(|(index, _)| *index == argument)
    }

    pub fn was_refused(&self) -> bool {
        self.refused.load(Relaxed)
    }
}
