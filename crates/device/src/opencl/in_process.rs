//! A device that is open in the caller's own process.

use std::ffi::c_void;

use clpace_model::device::DeviceInfo;

use super::queue::Queue;
use crate::protocol::Result;

/// A context and an in-order profiling queue, which any OpenCL binding can take as raw handles. They are
/// released when this is dropped, so retain them to keep them longer.
///
/// The driver runs in this process: nothing isolates a crash.
pub struct ReadyDevice(Queue);

impl ReadyDevice {
    pub fn open(device: &DeviceInfo) -> Result<Self> {
        Ok(Self(Queue::new(super::info::find_like(device)?, device.clone())?))
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The `cl_device_id`.
    pub fn device(&self) -> *mut c_void {
        self.0.device
    }

    /// The `cl_context`.
    pub fn context(&self) -> *mut c_void {
        self.0.context.raw()
    }

    /// The `cl_command_queue`.
    pub fn queue(&self) -> *mut c_void {
        self.0.raw()
    }
}
