//! What a result records of its job.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::Value;

/// The job that was measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobSummary {
    /// The job's name.
    pub name: String,
    /// The kernel of each step.
    pub kernels: Vec<String>,
    /// A hash of its sources, their headers and its build options. Older results have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_digest: Option<crate::Digest>,
    /// Its build options.
    pub options: String,
    /// The problem's sizes, by name.
    pub sizes: IndexMap<String, Value>,
    /// The seed of the random numbers.
    pub seed: u64,
    /// Some input was random.
    pub synthetic_data: bool,
    /// The source names a floating-point type.
    pub has_float_arithmetic: bool,
    /// Its buffer arguments.
    pub buffers: Vec<BufferSummary>,
}

/// One buffer of a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BufferSummary {
    /// The argument's name.
    pub name: String,
    /// The type of its elements.
    #[serde(rename = "type")]
    pub type_name: String,
    /// How many elements it has.
    pub len: u64,
    /// Its size.
    pub bytes: u64,
    /// clpace guessed its length.
    pub guessed: bool,
    /// Whether it is read, written or both.
    pub role: Role,
    /// `None` where it is not checked.
    pub checked_against: Option<Answer>,
}

/// What a kernel does with a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// It is only read.
    Input,
    /// It is only written.
    Output,
    /// Read and changed, so it is restored before each launch.
    InPlace,
}

/// Where the right answer came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    /// The buffer's `expect`.
    ExpectFile,
    /// The job's reference kernel.
    ReferenceKernel,
    /// What the default configuration wrote.
    DefaultConfiguration,
}
