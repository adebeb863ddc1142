//! Listing devices, and choosing the one that a command runs on.

use clpace_device::{Device, Discovery, INSTALL_ADVICE, discover};
use clpace_model::device::{DeviceInfo, select};
use clpace_model::result::{DeviceList, Note, NoteKind};

use crate::{Error, Event, Options, Result};

/// Every platform's devices, and the drivers that crashed or hung.
pub fn devices(options: &Options) -> Result<DeviceList> {
    let found = usable(options)?;
    Ok(DeviceList {
        devices: found.devices.into_iter().map(|it| it.info).collect(),
        broken_drivers: found.broken,
    })
}

/// The device that `options` asks for, and a note for each broken driver.
pub(crate) fn choose(options: &Options) -> Result<(Device, Vec<Note>)> {
    let mut found = usable(options)?;
    let infos: Vec<DeviceInfo> = found.devices.iter().map(|device| device.info.clone()).collect();
    let chosen =
        select(&infos, options.device.as_deref()).map_err(|error| no_device(&error.to_string(), &found))?;
    options.report(Event::Using(chosen));
    Ok((found.devices.swap_remove(chosen.index), broken_drivers(&found).collect()))
}

fn usable(options: &Options) -> Result<Discovery> {
    match discover(&options.cancel) {
        _ if options.cancel.is_requested() => Err(Error::Interrupted),
        found if found.devices.is_empty() => {
            Err(no_device(&format!("no OpenCL device was found\n  fix: {INSTALL_ADVICE}"), &found))
        }
        found => Ok(found),
    }
}

fn broken_drivers(found: &Discovery) -> impl Iterator<Item = Note> {
    found
        .broken
        .iter()
        .map(|it| NoteKind::BrokenDriver.says(format!("{} was left out: {}", it.driver, it.problem)))
}

fn no_device(message: &str, found: &Discovery) -> Error {
    Error::NoDevice(
        broken_drivers(found).fold(message.to_owned(), |text, note| text + "\n  " + &note.message),
    )
}
