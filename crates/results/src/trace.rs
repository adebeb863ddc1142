//! Results of `trace`, `boost` and `run`.

use serde::{Deserialize, Serialize};

use super::Note;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TraceResult {
    pub program: Vec<String>,
    /// For a signal, 128 and its number.
    pub exit_code: i32,
    pub seconds: f64,
    /// The program reached OpenCL through the hook.
    pub hooked: bool,
    /// One for each kernel and launch shape, the costliest first.
    pub kernels: Vec<KernelTrace>,
    pub transfers: Vec<TransferTrace>,
    pub builds: Builds,
    pub idle: Option<Idle>,
    pub findings: Vec<String>,
    /// The timed commands, by their starts.
    pub timeline: Vec<Span>,
    /// The job that was captured.
    pub capture: Option<String>,
    /// Why the launch that was asked for could not be captured.
    pub capture_failure: Option<String>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct KernelTrace {
    pub name: String,
    /// Its platform, name, driver and compute units.
    pub device: String,
    /// Empty for the shapes that came after the table was full.
    pub global: Vec<u64>,
    /// `None` leaves the choice to the driver.
    pub local: Option<Vec<u64>>,
    pub launches: u64,
    /// Launches that `run` gave another local size.
    pub changed: u64,
    #[serde(flatten)]
    pub times: Times,
    #[serde(flatten)]
    pub boost: Boost,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Times {
    pub timed: u64,
    /// Not every one was timed, so the total is from a sample.
    pub estimated: bool,
    pub total_ns: f64,
    pub median_ns: Option<f64>,
    pub spread: Option<f64>,
}

/// What `boost` made of a kernel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Boost {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_local: Option<Vec<u64>>,
    /// Of the captured launch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before_ns: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after_ns: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_alone: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TransferTrace {
    /// `upload`, `download`, `copy`, `fill`, `map` or `unmap`.
    pub kind: String,
    pub count: u64,
    pub bytes: u64,
    pub gbps: Option<f64>,
    #[serde(flatten)]
    pub times: Times,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Builds {
    pub count: u64,
    pub total_ns: f64,
}

/// Between the first command's start and the last one's end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Idle {
    pub span_ns: f64,
    pub idle_ns: f64,
    pub estimated: bool,
    /// The longest first. They are known only where every command was timed.
    pub gaps: Vec<Span>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Span {
    /// A kernel, or a kind of transfer. A gap has the name of the command that ends it.
    pub name: String,
    pub kind: SpanKind,
    /// From 1; builds have 0.
    pub queue: u64,
    /// Since the program's start.
    pub start_ns: u64,
    pub ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SpanKind {
    Kernel,
    Transfer,
    Build,
}
