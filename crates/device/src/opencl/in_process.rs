//! A device that is open in the caller's own process.

use std::ffi::c_void;

use clpace_results::device::DeviceInfo;

use super::handle::DriverResult;
use super::queue::{Event, Queue};
use crate::protocol::Result;
use clpace_results::clock::Sample;
use std::time::Instant;

/// A context and an in-order profiling queue, which any OpenCL binding can take as raw handles. They are
/// released when this is dropped, so retain them to keep them longer.
///
/// The driver runs in this process: nothing isolates a crash.
pub struct ReadyDevice(Queue);

impl ReadyDevice {
    /// Loads the device's driver, and makes a context and a queue.
    pub fn open(device: &DeviceInfo) -> Result<Self> {
        Ok(Self(Queue::new(super::info::find_like(device)?, device.clone())?))
    }

    /// What the driver says of the device.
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

/// The event of a launch that the caller made.
pub struct OwnEvent(Result<Event>, *mut c_void);

impl OwnEvent {
    /// # Safety
    /// `event` is a live `cl_event`, and the caller hands over one reference to it.
    pub unsafe fn from_raw(event: *mut c_void) -> Self {
        // SAFETY: As the caller promised.
        Self(unsafe { Event::of(Ok(event), "launch the kernel") }, event)
    }

    /// Waits for it. The launch began at `started`.
    pub fn sample(self, started: Instant) -> Result<Sample> {
        let event = self.0?;
        cl3::event::wait_for_events(&[self.1]).or_faulted()?;
        let wall_ns = started.elapsed().as_nanos() as u64;
        Ok(Sample { events: vec![event.stamps()], wall_ns, cost_ns: wall_ns })
    }
}
