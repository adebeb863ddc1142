//! Each device's ceilings, measured once for each driver.

mod measure;

use clpace_device::Device;
use clpace_results::Probe;
use clpace_results::device::DeviceInfo;

use crate::store::{self, Fact};
use crate::{Event, Options, Result};

pub(crate) fn stored(device: &DeviceInfo, options: &Options) -> Option<Probe> {
    if options.fresh { None } else { store::recall(options, Fact::Probe, &device.identity()) }
}

pub(crate) fn stored_or_measured(device: &Device, options: &Options) -> Result<Probe> {
    if let Some(probe) = stored(&device.info, options) {
        return Ok(probe);
    }
    options.report(Event::Stage(&format!("probing {}", device.info.name)));
    let probe = measure::measure(device, options)?;
    store::remember_or_warn(options, Fact::Probe, &device.info.identity(), &probe);
    Ok(probe)
}
