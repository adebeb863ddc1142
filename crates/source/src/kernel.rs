//! What a driver says about a kernel, and what it needs to launch one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::repetition::Repetition;

/// PoCL's macros put this before every name that a built-in function has, such as an argument `step`.
pub const POCL_PREFIX: &str = "_cl_";

/// A kernel's signature, and the memory that it needs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelInfo {
    /// The function's name.
    pub name: String,
    /// In the order of the signature.
    pub parameters: Vec<Parameter>,
    /// From `reqd_work_group_size`.
    pub required_local: Option<[u64; 3]>,
    /// For each work-group, as the driver reports it.
    pub local_memory_bytes: u64,
    /// For each work-item, as the driver reports it.
    pub private_memory_bytes: u64,
    /// The most work-items in a work-group, where the driver reports that for this kernel.
    pub max_group_size: Option<u64>,
}

impl KernelInfo {
    /// Whether it declares local memory, or takes some as an argument.
    pub fn uses_local_memory(&self) -> bool {
        // NVIDIA reports one byte for a kernel that declares none.
        self.local_memory_bytes > 1 || self.parameters.iter().any(|it| it.kind == ParameterKind::Local)
    }
}

/// One parameter of a kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// As the source has it.
    pub name: String,
    /// For a pointer, the type that it points to.
    pub type_name: String,
    /// What it takes.
    pub kind: ParameterKind,
}

/// What a kernel's parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// A number, a vector or a struct.
    Value,
    /// A pointer to global memory.
    Global {
        /// It is not `const`.
        writable: bool,
    },
    /// A pointer to constant memory.
    Constant,
    /// A pointer to local memory.
    Local,
    /// An image.
    Image {
        /// 2 or 3.
        dimensions: usize,
        /// The kernel may read it.
        readable: bool,
        /// The kernel may write it.
        writable: bool,
    },
    /// A sampler.
    Sampler,
    /// Pipes, device queues and the rarer kinds of image.
    Unsupported,
}

impl ParameterKind {
    /// Whether it takes a buffer or an image.
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Global { .. } | Self::Constant | Self::Image { .. })
    }

    /// Whether the kernel may change the buffer or image.
    pub fn is_writable(self) -> bool {
        matches!(self, Self::Global { writable: true } | Self::Image { writable: true, .. })
    }

    /// Whether its type is made of numbers, so that it has a [`Layout`](crate::types::Layout).
    pub fn has_layout(self) -> bool {
        matches!(self, Self::Value | Self::Global { .. } | Self::Constant | Self::Local)
    }
}

/// One call of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// The kernel's name.
    pub kernel: String,
    /// Work-items along each axis.
    pub global: Vec<u64>,
    /// `None` leaves the choice to the driver.
    pub local: Option<Vec<u64>>,
    /// Empty for none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offset: Vec<u64>,
    /// By the name of the kernel's parameter.
    pub args: BTreeMap<String, Argument>,
    /// Its part in a host's loop. The sizes and arguments above are those of the first pass.
    #[serde(default, skip_serializing_if = "Repetition::is_none")]
    pub repetition: Repetition,
}

/// What a launch gives to one parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument {
    /// The nth of the problem's buffers and images.
    Memory(usize),
    /// A value, as the device lays it out.
    Bytes(Vec<u8>),
    /// Local memory.
    Local {
        /// Its size for each work-group.
        bytes: u64,
    },
    /// A sampler with these settings.
    Sampler(Sampler),
}

/// How a kernel reads an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    /// Coordinates run from 0 to 1.
    pub normalized: bool,
    /// What lies beyond the edge.
    pub address: Addressing,
    /// It blends neighbouring pixels, in place of taking the nearest.
    pub linear: bool,
}

/// What a sampler gives for a coordinate outside the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Addressing {
    /// The result is undefined.
    None,
    /// The nearest pixel of the edge.
    ClampToEdge,
    /// The border's colour.
    Clamp,
    /// The image repeats.
    Repeat,
    /// The image repeats, with every other copy flipped.
    MirroredRepeat,
}

/// An image's size, and the type of its pixels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageFormat {
    /// Width, height and, for a 3-D image, depth.
    pub shape: Vec<u64>,
    /// Numbers in a pixel.
    pub channels: usize,
    /// The type of each number.
    pub scalar: crate::types::Scalar,
    /// Integers that the kernel sees as floats from 0 (or -1) to 1.
    pub normalized: bool,
}
