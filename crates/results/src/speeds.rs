//! The rates by which devices are ranked without a job.

use serde::{Deserialize, Serialize};

/// In GFLOP/s and GB/s.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Speeds {
    /// Single-precision arithmetic.
    pub fp32: f64,
    /// Double-precision arithmetic, or 0.
    pub fp64: f64,
    /// Global memory.
    pub bandwidth: f64,
    /// Copies between the host and the device.
    pub transfer: f64,
}

/// A device's speed, as its properties suggest it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Estimate {
    /// The design that the estimate assumes.
    pub family: Family,
    /// Its theoretical fp32 rate.
    pub peak_gflops: f64,
    /// It shares the host's memory.
    pub integrated: bool,
    /// The range that the fp32 rate should lie in.
    pub low_gflops: f64,
    /// The upper end of that range.
    pub high_gflops: f64,
}

/// Devices that are built alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    /// NVIDIA's GPUs.
    Nvidia,
    /// AMD's GPUs.
    Amd,
    /// Intel's GPUs.
    IntelGpu,
    /// Apple's, Arm's, Qualcomm's and unknown ones.
    OtherGpu,
    /// Processors other than Arm's.
    Cpu,
    /// Arm processors.
    ArmCpu,
}
