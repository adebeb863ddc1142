//! A faster way to launch a kernel, which `boost` found, with the launches that it was proved for.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::cache::{Headers, Origin};
use crate::format::{Fields, Sizes, integer};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ProgramKey {
    pub device: String,
    /// Its source is empty where it was linked, or made from a binary that is not known.
    pub origin: Origin,
    /// The working directory, where a driver looks for headers.
    pub folder: Vec<u8>,
}

pub struct Winner {
    program: ProgramKey,
    pub kernel: Vec<u8>,
    /// The program's launch with the smallest global size.
    sizes: Sizes,
    largest_global: [usize; 3],
    /// `None` keeps the program's.
    pub local: Option<[usize; 3]>,
    may_split: bool,
    /// The arguments that are buffers or images.
    pub memories: Vec<usize>,
    pub bounds: Vec<Bound>,
    headers: Headers,
    pub substitute: Option<Substitute>,
    refused: AtomicBool,
}

/// The values that an integer argument may have.
pub struct Bound {
    pub index: usize,
    is_signed: bool,
    values: RangeInclusive<i128>,
}

impl Bound {
    pub fn allows(&self, bytes: &[u8]) -> bool {
        integer(bytes, self.is_signed).is_some_and(|value| self.values.contains(&value))
    }
}

/// A rewritten kernel, with the name of the original.
pub struct Substitute {
    pub origin: Origin,
    /// How many the original has.
    pub arguments: usize,
    /// `None` keeps the program's.
    pub global: Option<[usize; 3]>,
    /// It takes the program's global size along each of these as one more `int`.
    pub sized_axes: Vec<usize>,
}

fn origin(fields: &mut Fields) -> Option<Origin> {
    Some(Origin { source: fields.bytes()?, options: fields.bytes()? })
}

impl Winner {
    pub fn read(mut fields: Fields) -> Option<Self> {
        let fields = &mut fields;
        let bound = |it: &mut Fields| {
            Some(Bound { index: it.field()?, is_signed: it.field()?, values: it.field()?..=it.field()? })
        };
        let substitute = |it: &mut Fields| {
            Some(Substitute {
                origin: origin(it)?,
                arguments: it.field()?,
                global: it.list(Fields::triple)?.pop(),
                sized_axes: it.list(Fields::field)?,
            })
        };
        Some(Self {
            program: ProgramKey { device: fields.text()?, origin: origin(fields)?, folder: fields.bytes()? },
            kernel: fields.bytes()?,
            sizes: fields.sizes()?,
            largest_global: fields.triple()?,
            local: fields.list(Fields::triple)?.pop(),
            may_split: fields.field()?,
            memories: fields.list(Fields::field)?,
            bounds: fields.list(bound)?,
            headers: Headers::read(fields)?,
            substitute: fields.list(substitute)?.pop(),
            refused: AtomicBool::new(false),
        })
    }

    /// Apart from its headers, which are looked at when a program is built.
    pub fn is_for(&self, program: &ProgramKey, kernel: &[u8], sizes: &Sizes) -> bool {
        let is_within =
            |axis: usize| (self.sizes.global[axis]..=self.largest_global[axis]).contains(&sizes.global[axis]);
        // A launch that the driver would refuse has to reach it.
        let is_valid =
            |axis: usize| sizes.local[axis] == 0 || sizes.global[axis].is_multiple_of(sizes.local[axis]);
        (self.sizes.axes, self.sizes.local) == (sizes.axes, sizes.local)
            && (0..3).all(is_within)
            && ((0..3).all(is_valid) || self.sizes.global == self.largest_global)
            && (self.may_split || !self.has_parts(sizes))
            && self.kernel == kernel
            && self.program.device == program.device
            && self.program.origin == program.origin
    }

    pub fn has_headers(&self) -> bool {
        !self.headers.0.is_empty()
    }

    /// Whether `source`, if it is built now and from `folder`, gets the headers that were checked.
    pub fn finds_its_headers(&self, source: &[u8], folder: &[u8]) -> bool {
        self.program.origin.source == source && self.program.folder == folder && self.headers.are_unchanged()
    }

    /// Whether its local size does not divide this launch.
    pub fn has_parts(&self, sizes: &Sizes) -> bool {
        let has_own_global = self.substitute.as_ref().is_some_and(|it| it.global.is_some());
        !has_own_global
            && self
                .local
                .is_some_and(|local| (0..3).any(|axis| !sizes.global[axis].is_multiple_of(local[axis])))
    }

    pub fn may_have_parts(&self) -> bool {
        self.may_split && (self.has_parts(&self.sizes) || self.sizes.global != self.largest_global)
    }

    /// Remembers that the driver would not take this winner.
    pub fn refuse(&self, status: i32) {
        // A bad wait list is the program's own mistake, and says nothing against the winner.
        const INVALID_WAIT_LIST: i32 = -57;
        self.refused.fetch_or(status != INVALID_WAIT_LIST, Relaxed);
    }

    pub fn depends_on(&self, argument: usize) -> bool {
        self.memories.contains(&argument) || self.bounds.iter().any(|it| it.index == argument)
    }

    pub fn was_refused(&self) -> bool {
        self.refused.load(Relaxed)
    }
}
