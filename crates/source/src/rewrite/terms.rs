//! What a rewriter is told, and what it answers.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use clpace_base::error::Place;

use crate::syntax::{Function, Variable};

/// One launch of a kernel, without an offset.
#[derive(Clone, Debug, PartialEq)]
pub struct LaunchFacts {
    /// The kernel's name.
    pub kernel: String,
    /// Work-items along each dimension.
    pub global: Vec<u64>,
    /// `None` leaves the choice to the driver.
    pub local: Option<Vec<u64>>,
    /// The integer arguments that may become constants, by name.
    pub integers: BTreeMap<String, i128>,
    /// Two arguments are one buffer.
    pub aliased: bool,
    /// For each dimension whose global size differs between the launches to be served, the largest.
    pub largest_global: BTreeMap<usize, u64>,
}

/// The device that a kernel is rewritten for.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// It gains from vectors, and not from local memory.
    pub is_cpu: bool,
    /// Its compiler takes NVIDIA's options.
    pub is_nvidia: bool,
    /// The floats in one of its vectors.
    pub vector_width: u64,
    /// As it reports them.
    pub compute_units: u64,
    /// For one group.
    pub local_memory_bytes: u64,
    /// The most work-items in a group.
    pub max_group_size: u64,
}

/// One choice of a search.
#[derive(Clone, Debug)]
pub struct Knob {
    /// As a trial shows it.
    pub name: &'static str,
    /// The first leaves the kernel as it is.
    pub values: Vec<u64>,
}

/// A kernel after some rewrites, with its launch.
#[derive(Clone)]
pub struct Rewritten {
    /// Work-items along each dimension.
    pub global: Vec<u64>,
    /// `None` leaves the choice to the driver.
    pub local: Option<Vec<u64>>,
    /// Whether the launch is a new one, and not the original's with perhaps another local size.
    pub has_new_launch: bool,
    /// The `int` parameters that it has gained, each with the dimension whose original global size it takes.
    pub size_parameters: Vec<(String, usize)>,
    /// Build options to add.
    pub options: String,
    /// In the order in which they build on each other.
    pub kinds: Vec<RewriteKind>,
    /// It is right only where these hold.
    pub assumptions: Vec<Assumption>,
    pub(super) original_name: Arc<str>,
    pub(super) function: Function,
    pub(super) variables: Vec<Variable>,
    /// Each name with its text.
    pub(super) macros: Vec<(String, String)>,
}

impl Rewritten {
    /// It then stands beside the original in a program, and not in its place.
    #[must_use]
    pub fn renamed(mut self, name: &str) -> Self {
        self.function.name = name.into();
        self
    }
}

/// A rewrite, as a result names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each is described where it is displayed")]
pub enum RewriteKind {
    NoOverlap,
    Constants,
    Order,
    Interior,
    Rows,
    Vectors,
    VectorMaths,
    Merge,
    LocalSize,
    Stage,
    Unroll,
    RegisterCap,
}

impl RewriteKind {
    /// For documents.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::NoOverlap => ("no-overlap", "buffers are `restrict`, and any sums stay in registers"),
            Self::Constants => ("constants", "integer arguments are constants"),
            Self::Order => ("order", "dimensions change places"),
            Self::Interior => ("interior", "the interior runs without the tests for the edges"),
            Self::Rows => ("rows", "a row that a loop reads again and again is copied once"),
            Self::Vectors => ("vectors", "neighbouring work-items are the elements of vectors"),
            Self::VectorMaths => ("vector-maths", "functions such as `rsqrt` take whole vectors"),
            Self::Merge => ("merge", "several work-items merge into one"),
            Self::LocalSize => ("local-size", "the local size is tuned"),
            Self::Stage => ("stage", "groups load their data through local memory"),
            Self::Unroll => ("unroll", "loops are unrolled"),
            Self::RegisterCap => ("register-cap", "the registers of a work-item are capped"),
        }
    }
}

impl fmt::Display for RewriteKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.words().1)
    }
}

/// What a rewritten kernel takes for granted.
#[derive(Clone, Debug, PartialEq)]
pub enum Assumption {
    /// No two buffers share a byte.
    NoOverlap,
    /// An argument has one value.
    Integer {
        /// Of the parameter.
        name: String,
        /// What it must be given.
        value: i128,
    },
    /// It is launched so, with no offset.
    Launch {
        /// Work-items along each dimension.
        global: Vec<u64>,
        /// Work-items of a group along each dimension.
        local: Vec<u64>,
    },
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sizes = |sizes: &[u64]| Vec::from_iter(sizes.iter().map(u64::to_string)).join("x");
        match self {
            Self::NoOverlap => write!(f, "no two buffers overlap"),
            Self::Integer { name, value } => write!(f, "{name} is {value}"),
            Self::Launch { global, local } => {
                write!(
                    f,
                    "the global size is {} and the local size {}, with no offset",
                    sizes(global),
                    sizes(local)
                )
            }
        }
    }
}

/// Why a kernel, or one setting, gets no rewrite or only some.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// The source has no kernel of this name.
    NoKernel(String),
    /// Another function calls the kernel here.
    IsCalled(Place),
    /// A call here sees or waits for the work-group.
    SeesGroup(Place),
    /// The kernel has local memory.
    HasLocalMemory,
    /// A call here asks for an id in a way that cannot be followed.
    SeesLaunch(Place),
    /// It has `goto` or assembly.
    Unstructured,
    /// The kernel or its launch is past a limit.
    TooLarge,
    /// Two arguments are one buffer.
    Aliased,
    /// Some variable or statement has no vector form.
    NoVectorForm,
    /// The setting does not suit this kernel, launch or device.
    Unfit,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const KEEPS: &str = "so its work-items stay as they are";
        match self {
            Self::NoKernel(name) => write!(f, "the source defines no kernel `{name}`"),
            Self::IsCalled(place) => write!(f, "{place} calls it"),
            Self::SeesGroup(place) => write!(f, "{place} sees or waits for the work-group, {KEEPS}"),
            Self::HasLocalMemory => write!(f, "the kernel has local memory, {KEEPS}"),
            Self::SeesLaunch(place) => {
                write!(f, "{place} asks for an id in a way that clpace cannot follow, {KEEPS}")
            }
            Self::Unstructured => {
                write!(f, "the kernel has `goto` or assembly, so only its signature can change")
            }
            Self::TooLarge => write!(f, "the kernel or its launch is too large, {KEEPS}"),
            Self::Aliased => write!(f, "two arguments are one buffer, so no load can be kept or moved"),
            Self::NoVectorForm => write!(
                f,
                "the work-items cannot be vectors: the kernel has a `switch`, an assignment inside an expression or the address of a private variable, or a pointer or a private array's index differs between them"
            ),
            Self::Unfit => write!(f, "the setting does not suit the kernel"),
        }
    }
}
