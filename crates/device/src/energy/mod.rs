//! Counters of the energy that a device has used. They are only read: no clock or limit is ever set.

mod nvidia;
mod rapl;

use clpace_results::device::DeviceInfo;

use nvidia::NvidiaCounter;
use rapl::RaplCounter;

/// A running total of a device's energy.
pub struct EnergyCounter(Source);

enum Source {
    Nvidia(Box<NvidiaCounter>),
    Rapl(RaplCounter),
}

impl EnergyCounter {
    /// The error says why the device's energy cannot be read.
    pub fn open(device: &DeviceInfo) -> Result<Self, String> {
        let source = if device.is_cpu() {
            Source::Rapl(RaplCounter::open()?)
        } else if device.vendor.contains("NVIDIA") {
            Source::Nvidia(NvidiaCounter::open(device)?.into())
        } else {
            return Err("clpace reads only NVML, for NVIDIA's GPUs, and RAPL, for CPUs".into());
        };
        let mut counter = Self(source);
        counter.joules()?;
        Ok(counter)
    }

    /// The interface that it is read through.
    pub fn name(&self) -> &'static str {
        match self.0 {
            Source::Nvidia(_) => "NVML",
            Source::Rapl(_) => "RAPL",
        }
    }

    /// The energy since some moment in the past. It rises in steps.
    pub fn joules(&mut self) -> Result<f64, String> {
        match &mut self.0 {
            Source::Nvidia(counter) => counter.joules(),
            Source::Rapl(counter) => counter.joules(),
        }
    }
}
