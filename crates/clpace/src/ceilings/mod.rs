//! Each device's ceilings, measured once for each driver.

mod measure;

use std::path::Path;

use clpace_device::Device;
use clpace_results::Probe;
use clpace_results::device::DeviceInfo;

use crate::store::{self, Fact};
use crate::worker::ManagedWorker;
use crate::{Event, Options, Result};

pub(crate) fn stored(device: &DeviceInfo, options: &Options) -> Option<Probe> {
    if options.fresh { None } else { store::recall(options, Fact::Probe, &device.identity()) }
}

pub(crate) fn stored_or_measured(device: &Device, options: &Options) -> Result<Probe> {
    stored_or_measured_by(&mut ManagedWorker::new(device, Path::new(""), options.limits()), options)
}

/// On a worker that may be running already, which spares a GPU's slow start.
pub(crate) fn stored_or_measured_by(worker: &mut ManagedWorker, options: &Options) -> Result<Probe> {
    let device = worker.device().info.clone();
    if let Some(probe) = stored(&device, options) {
        return Ok(probe);
    }
    options.report(Event::Stage(&format!("probing {}", device.name)));
    let probe = measure::measure(&device, worker)?;
    store::remember_or_warn(options, Fact::Probe, &device.identity(), &probe);
    Ok(probe)
}
