//! The result of listing a machine's devices.

use serde::{Deserialize, Serialize};

use crate::device::DeviceInfo;

/// A machine's devices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DeviceList {
    /// In the order of their indices.
    pub devices: Vec<DeviceInfo>,
    /// The drivers whose devices could not be listed.
    pub broken_drivers: Vec<BrokenDriver>,
}

/// A driver that is installed, but does not work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BrokenDriver {
    /// Which driver it is.
    pub driver: String,
    /// What went wrong.
    pub problem: String,
}
