//! What a driver says about a kernel, and what it needs to launch one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// PoCL's macros put this before every name that a built-in function has, such as an argument `step`.
pub const POCL_PREFIX: &str = "_cl_";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelInfo {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// From `reqd_work_group_size`.
    pub required_local: Option<[u64; 3]>,
    pub local_memory_bytes: u64,
    pub private_memory_bytes: u64,
}

impl KernelInfo {
    pub fn uses_local_memory(&self) -> bool {
        // NVIDIA reports one byte for a kernel that declares none.
        self.local_memory_bytes > 1 || self.parameters.iter().any(|it| it.kind == ParameterKind::Local)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// For a pointer, the type that it points to.
    pub type_name: String,
    pub kind: ParameterKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    Value,
    Global {
        writable: bool,
    },
    Constant,
    Local,
    Image {
        dimensions: usize,
        readable: bool,
        writable: bool,
    },
    Sampler,
    /// Pipes, device queues and the rarer kinds of image.
    Unsupported,
}

impl ParameterKind {
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Global { .. } | Self::Constant | Self::Image { .. })
    }

    pub fn is_writable(self) -> bool {
        matches!(self, Self::Global { writable: true } | Self::Image { writable: true, .. })
    }

    pub fn has_layout(self) -> bool {
        matches!(self, Self::Value | Self::Global { .. } | Self::Constant | Self::Local)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub kernel: String,
    pub global: Vec<u64>,
    /// `None` leaves the choice to the driver.
    pub local: Option<Vec<u64>>,
    /// Empty for none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offset: Vec<u64>,
    /// By the name of the kernel's parameter.
    pub args: BTreeMap<String, Argument>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument {
    /// The nth of the problem's buffers and images.
    Memory(usize),
    Bytes(Vec<u8>),
    Local {
        bytes: u64,
    },
    Sampler(Sampler),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    pub normalized: bool,
    pub address: Addressing,
    pub linear: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Addressing {
    None,
    ClampToEdge,
    Clamp,
    Repeat,
    MirroredRepeat,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageFormat {
    /// Width, height and, for a 3-D image, depth.
    pub shape: Vec<u64>,
    pub channels: usize,
    pub scalar: crate::types::Scalar,
    /// Integers that the kernel sees as floats from 0 (or -1) to 1.
    pub normalized: bool,
}
