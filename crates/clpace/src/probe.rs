//! Listing the devices' measured ceilings.

use clpace_results::{NoteKind, ProbeResult, ProbedDevice};

use crate::ceilings::{stored, stored_or_measured};
use crate::{Error, Options, Result, devices};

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
