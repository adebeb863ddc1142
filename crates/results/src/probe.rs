//! A device's measured ceilings.

use serde::{Deserialize, Serialize};

use super::Note;
use super::Speeds;
use crate::device::DeviceInfo;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbeResult {
    pub devices: Vec<ProbedDevice>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbedDevice {
    #[serde(flatten)]
    pub device: DeviceInfo,
    #[serde(flatten)]
    pub probe: Probe,
    /// It came from the store.
    pub reused: bool,
}

/// A multiply-add counts as two operations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Probe {
    pub fp32_gflops: f64,
    /// `None` where the device lacks the type.
    pub fp64_gflops: Option<f64>,
    pub fp16_gflops: Option<f64>,
    pub int32_gops: f64,
    pub global_gbps: f64,
    pub local_gbps: f64,
    pub transfers: TransferRates,
    /// An empty kernel, from the enqueue until the queue has finished.
    pub launch_ns: f64,
    pub computes_correctly: bool,
}

impl Probe {
    pub fn speeds(&self) -> Speeds {
        let Directions { upload_gbps, download_gbps } = self.transfers.pageable;
        let transfer = 2.0 / (1.0 / upload_gbps + 1.0 / download_gbps);
        Speeds {
            fp32: self.fp32_gflops,
            fp64: self.fp64_gflops.unwrap_or(0.0),
            bandwidth: self.global_gbps,
            transfer,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct TransferRates {
    /// Reads and writes from ordinary memory.
    pub pageable: Directions,
    /// The same from memory that the driver allocated.
    pub pinned: Directions,
    /// Mapping, copying, and unmapping.
    pub mapped: Directions,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Directions {
    pub upload_gbps: f64,
    pub download_gbps: f64,
}
