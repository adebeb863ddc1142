//! Listing devices, and choosing the one that a command runs on.

use clpace_base::error::Place;
use clpace_device::{Device, INSTALL_ADVICE, discover};
use clpace_results::device::Backend;
use clpace_results::{BrokenDriver, DeviceList, Note, NoteKind};

use crate::rank::{PickOptions, rank_present};
use crate::store::{self, Fact};
use crate::{Error, Event, Options, Result};
use clpace_job::Job;

/// A device, and a note for each broken driver.
pub(crate) type Chosen = (Device, Vec<Note>);

/// Every platform's devices, and the drivers that crashed or hung.
pub fn devices(options: &Options) -> Result<DeviceList> {
    let (devices, broken_drivers) = usable(options)?;
    Ok(DeviceList { devices: devices.into_iter().map(|it| it.info).collect(), broken_drivers })
}

/// Every device, and a note for each broken driver.
pub(crate) fn all(options: &Options) -> Result<(Vec<Device>, Vec<Note>)> {
    usable(options).map(|(devices, broken)| (devices, broken.iter().map(left_out).collect()))
}

/// The best of the devices that `options` asks for. Where it asks for none, the pinned one or the best.
pub(crate) fn choose(options: &Options) -> Result<Chosen> {
    let (all, notes) = all(options)?;
    let chosen =
        best_of(&all, options.device.as_deref(), options).map_err(|error| with_notes(error, &notes))?;
    let chosen = through(&chosen, options.backend, options.threads)?;
    options.report(Event::Using(&chosen.info));
    Ok((chosen, notes))
}

pub(crate) fn through(device: &Device, backend: Backend, threads: Option<u64>) -> Result<Device> {
    device.through(backend, threads).map_err(|failure| Error::NoDevice(failure.to_string()))
}

/// The place of the device that the user has made the default.
pub(crate) fn pinned(options: &Options) -> Option<String> {
    store::recall(options, Fact::Pin, "").flatten()
}

pub(crate) fn best_of(all: &[Device], wanted: Option<&str>, options: &Options) -> Result<Device> {
    let pinned = pinned(options);
    if wanted.is_none()
        && let Some(absent) = &pinned
        && all.iter().all(|it| it.info.place() != *absent)
    {
        let message =
            format!("the pinned device {absent} is not here; `clpace pick --unpin` removes the pin");
        options.report(Event::Warning(&NoteKind::PinAbsent.says(message)));
    }
    let mut fitting: Vec<Device> =
        all.iter().filter(|it| wanted.is_none_or(|wanted| it.info.is_named_by(wanted))).cloned().collect();
    let best = match fitting.iter().find(|device| Some(device.info.place()) == pinned) {
        Some(pinned) => Some(pinned.info.index),
        None if fitting.len() > 1 => {
            let stored = Options { fresh: false, ..options.clone() };
            rank_present(&fitting, &stored, &PickOptions::default())?
                .ranking
                .first()
                .map(|it| it.device.index)
        }
        None => None,
    };
    fitting.retain(|device| best.is_none_or(|best| device.info.index == best));
    fitting.into_iter().next().ok_or_else(|| no_match(wanted.unwrap_or_default(), all))
}

pub(crate) fn no_match(wanted: &str, all: &[Device]) -> Error {
    let known: Vec<String> = all.iter().map(|it| format!("{} ({})", it.info.index, it.info.name)).collect();
    Error::NoDevice(format!("no device matches `{wanted}`\n  fix: use one of {}", known.join(", ")))
}

/// Sub-devices with these numbers of compute units.
pub(crate) fn partition(device: &Device, units: &[u64]) -> Result<Vec<Device>> {
    let info = &device.info;
    let refuse = |why: String| {
        Err(Place::default().error(format!("{} cannot be divided so: {why}", info.name)).into())
    };
    match units.iter().fold(0, |all: u64, &units| all.saturating_add(units)) {
        _ if info.backend == Backend::OpenMp => units
            .iter()
            .map(|&threads| {
                through(device.opencl.as_deref().unwrap_or(device), Backend::OpenMp, Some(threads))
            })
            .collect(),
        _ if info.max_sub_devices < 2 => refuse("it has no sub-devices".into()),
        all if all > info.compute_units || units.contains(&0) => {
            refuse(format!("its {} compute units must give each part at least one", info.compute_units))
        }
        _ => Ok((0..units.len()).map(|part| device.part(units, part)).collect()),
    }
}

fn usable(options: &Options) -> Result<(Vec<Device>, Vec<BrokenDriver>)> {
    match discover(&options.cancel) {
        _ if options.cancel.is_requested() => Err(Error::Interrupted),
        found if found.devices.is_empty() => {
            let none = Error::NoDevice(format!("no OpenCL device was found\n  fix: {INSTALL_ADVICE}"));
            Err(with_notes(none, &found.broken.iter().map(left_out).collect::<Vec<_>>()))
        }
        found => Ok((found.devices, found.broken)),
    }
}

fn left_out(broken: &BrokenDriver) -> Note {
    NoteKind::BrokenDriver.says(format!("{} was left out: {}", broken.driver, broken.problem))
}

fn with_notes(error: Error, notes: &[Note]) -> Error {
    match error {
        Error::NoDevice(message) => {
            Error::NoDevice(notes.iter().fold(message, |text, note| text + "\n  " + &note.message))
        }
        other => other,
    }
}

/// The job with the chosen device's properties in its expressions. It looks for a device only if one is named.
pub fn on_device(job: &Job, options: &Options) -> Result<Job> {
    if !job.names_the_device() {
        return Ok(job.clone());
    }
    let quiet = Options { observer: None, backend: Default::default(), ..options.clone() };
    Ok(job.on_device(&choose(&quiet)?.0.info)?)
}
