//! A device's measured ceilings.

use serde::{Deserialize, Serialize};

use super::Note;
use super::Speeds;
use crate::device::DeviceInfo;

/// The ceilings of some devices.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbeResult {
    /// One for each device that was probed.
    pub devices: Vec<ProbedDevice>,
    /// What a reader should know about it.
    pub notes: Vec<Note>,
}

/// A device with its ceilings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbedDevice {
    /// The device.
    #[serde(flatten)]
    pub device: DeviceInfo,
    /// Its ceilings.
    #[serde(flatten)]
    pub probe: Probe,
    /// It came from the store.
    pub reused: bool,
}

/// A multiply-add counts as two operations.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Probe {
    /// The peak rate in single precision.
    pub fp32_gflops: f64,
    /// `None` where the device lacks the type.
    pub fp64_gflops: Option<f64>,
    /// The peak rate in half precision, where the device has it.
    pub fp16_gflops: Option<f64>,
    /// The peak rate for 32-bit integers.
    pub int32_gops: f64,
    /// The bandwidth of global memory.
    pub global_gbps: f64,
    /// The bandwidth of local memory.
    pub local_gbps: f64,
    /// The rates of copies to and from the host.
    pub transfers: TransferRates,
    /// An empty kernel, from the enqueue until the queue has finished.
    pub launch_ns: f64,
    /// Its integer test gave the right answer.
    pub computes_correctly: bool,
}

impl Probe {
    /// The rates by which devices are ranked.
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

/// The rates of three ways to move data between the host and a device.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct TransferRates {
    /// Reads and writes from ordinary memory.
    pub pageable: Directions,
    /// The same from memory that the driver allocated.
    pub pinned: Directions,
    /// Mapping, copying, and unmapping.
    pub mapped: Directions,
}

/// A rate in each direction.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Directions {
    /// To the device.
    pub upload_gbps: f64,
    /// To the host.
    pub download_gbps: f64,
}
