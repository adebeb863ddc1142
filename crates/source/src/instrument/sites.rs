//! What an instrumented kernel is made of: blocks that are counted, and accesses to regions of memory.
//!
//! Each has a position, which rises in the order of the source, with helpers before their callers.

use crate::syntax::{Location, Space};

/// A buffer or a local array.
#[derive(Clone, Debug)]
pub struct Region {
    /// As the kernel has it.
    pub name: String,
    /// Global, local or constant.
    pub space: Space,
    /// Its size.
    pub bytes: u64,
    /// The size of what it holds.
    pub element_bytes: u64,
    /// A compiler may assume that no other name reaches it.
    pub is_distinct: bool,
}

/// Code that runs as often as its start does.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// In the trace.
    pub position: u32,
    /// The block that leads to it.
    pub parent: Option<usize>,
    /// The test that decides who gets here from there.
    pub branch: Option<Location>,
    /// Where it starts each pass of a loop.
    pub starts_loop: Option<LoopSpan>,
}

/// A loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopSpan {
    /// The last position in it.
    pub end: u32,
    /// A compiler knows how many passes it has, and may write them out.
    pub is_fixed: bool,
}

/// The arithmetic of one line in one block. Each element of a vector counts.
#[derive(Clone, Debug, Default)]
pub struct Operations {
    /// Its place in [`Sites::blocks`].
    pub block: usize,
    /// The line.
    pub at: Location,
    /// On `half`, `float` and `double`. A multiply-add is two.
    pub floats: [u32; 3],
    /// On integers.
    pub integers: u32,
    /// Of the doubles, those that are so only because of a literal.
    pub accidental_doubles: u32,
    /// An estimate of the simple instructions that all but the doubles take.
    pub instructions: u32,
    /// Each costly function or operator, with the instructions that it takes.
    pub costly: Vec<(String, u32)>,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// It reads.
    Load,
    /// It writes.
    Store,
    /// It reads and then writes.
    Update,
    /// It does so atomically.
    Atomic,
    /// It only reads, atomically.
    AtomicLoad,
}

impl Action {
    /// Whether it needs the old value.
    pub fn loads(self) -> bool {
        self != Self::Store
    }

    /// Whether it changes memory.
    pub fn stores(self) -> bool {
        !matches!(self, Self::Load | Self::AtomicLoad)
    }

    /// Whether it is either kind of atomic access.
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::AtomicLoad)
    }
}

/// One place in the source that touches memory.
#[derive(Clone, Debug)]
pub struct Access {
    /// In the trace.
    pub position: u32,
    /// Its place in [`Sites::blocks`].
    pub block: usize,
    /// The line.
    pub at: Location,
    /// What it does.
    pub action: Action,
    /// Global, local or constant.
    pub space: Space,
    /// How much it touches.
    pub bytes: u64,
    /// The size of the smallest number in that.
    pub grain: u64,
    /// The regions that it may be meant for. None of them is an image.
    pub regions: Vec<usize>,
    /// The innermost loop that it is in, by its first block.
    pub in_loop: Option<usize>,
}

/// A barrier, or a function that the whole group has to call.
#[derive(Clone, Debug)]
pub struct Barrier {
    /// In the trace.
    pub position: u32,
    /// The line.
    pub at: Location,
}

/// All of one kernel and its helpers.
#[derive(Clone, Debug, Default)]
pub struct Sites {
    /// The memory that it can reach.
    pub regions: Vec<Region>,
    /// In the order of their positions.
    pub blocks: Vec<Block>,
    /// Likewise.
    pub accesses: Vec<Access>,
    /// Likewise.
    pub barriers: Vec<Barrier>,
    /// For each block and line that has any.
    pub operations: Vec<Operations>,
    /// The block that each work-item starts with.
    pub entry: usize,
    /// Of each function's name, the kernel last.
    pub functions: Vec<Location>,
    /// It has a fence of its own beside atomics or `volatile`, so its groups may signal to each other.
    pub may_signal: bool,
    /// It uses sub-groups or assembly, which can order work-items without a barrier.
    pub has_hidden_order: bool,
    pub(super) positions: u32,
}

impl Sites {
    pub(super) fn next_position(&mut self) -> u32 {
        self.positions += 1;
        self.positions
    }

    /// The line of the kernel's name.
    pub fn kernel_at(&self) -> Location {
        self.functions.last().copied().unwrap_or_default()
    }

    /// The names of what an access may touch, for a message.
    pub fn names_of(&self, access: &Access) -> String {
        Vec::from_iter(access.regions.iter().map(|&it| format!("`{}`", self.regions[it].name))).join(" or ")
    }
}
