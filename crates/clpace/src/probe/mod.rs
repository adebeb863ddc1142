//! Each device's ceilings, measured once for each driver.

mod measure;

use clpace_device::Device;
use clpace_results::device::DeviceInfo;
use clpace_results::{NoteKind, Probe, ProbeResult, ProbedDevice};

use crate::store::{self, Fact};
use crate::{Error, Event, Options, Result, devices};

/// Every device, or the one that `options` names. A stored probe is used unless `fresh` is set.
pub fn probe(options: &Options) -> Result<ProbeResult> {
    let (found, mut notes) = match options.device {
        Some(_) => devices::choose(options).map(|(device, notes)| (vec![device], notes))?,
        None => devices::all(options)?,
    };
    let mut devices = Vec::new();
    for device in found {
        let reused = stored(&device.info, options).is_some();
        match stored_or_measured(&device, options) {
            Ok(probe) => devices.push(ProbedDevice { device: device.info, probe, reused }),
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => notes.push(
                NoteKind::BrokenDriver.says(format!("{} could not be probed: {error}", device.info.name)),
            ),
        }
    }
    match notes.last() {
        Some(note) if devices.is_empty() => Err(Error::NoDevice(note.message.clone())),
        _ => Ok(ProbeResult { devices, notes }),
    }
}

pub(crate) fn stored(device: &DeviceInfo, options: &Options) -> Option<Probe> {
    store::recall(options, Fact::Probe, &device.identity()).filter(|_| !options.fresh)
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
