//! Choosing a device: by its properties, by its probe, or by running a job on it.

mod by_job;

use crate::rank::{self, PickOptions, rank_present};
use clpace_device::ReadyDevice;
use clpace_results::device::DeviceInfo;
use clpace_results::{Note, PickResult};

use crate::store::{self, Fact};
use crate::{Error, Options, Result, devices};
pub use by_job::pick_for;

/// Ranks the devices that are present.
pub fn pick(options: &Options, pick: &PickOptions) -> Result<PickResult> {
    let (devices, notes) = devices::all(options)?;
    conclude(rank_present(&devices, options, pick)?, notes, options)
}

/// Ranks devices that need not be present.
pub fn estimate(devices: &[DeviceInfo], pick: &PickOptions) -> Result<PickResult> {
    let unprobed: Vec<_> = devices.iter().map(|device| (device.clone(), None)).collect();
    some_left(rank::rank(&unprobed, &pick.requirements, pick.weights))
}

/// The best device, with a context and a queue in this process. `options.device` overrules the ranking.
///
/// ```
/// let ready = clpace::ready_device(&Default::default(), &Default::default())?;
/// assert!(!ready.queue().is_null());
/// println!("running on {}", ready.info().name);
/// # Ok::<(), clpace::Error>(())
/// ```
pub fn ready_device(options: &Options, pick: &PickOptions) -> Result<ReadyDevice> {
    let (all, notes) = devices::all(options)?;
    devices::best_of(&all, options.device.as_deref(), options)?;
    let best = conclude(rank_present(&all, options, pick)?, notes, options)?.ranking.swap_remove(0).device;
    ReadyDevice::open(&best).map_err(|failure| Error::unusable(&best, &failure))
}

/// Makes the device that `wanted` names every command's default. `None` removes the pin.
pub fn pin(options: &Options, wanted: Option<&str>) -> Result<()> {
    let choose = |wanted: &str| devices::choose(&Options { device: Some(wanted.into()), ..options.clone() });
    let pinned = wanted.map(choose).transpose()?.map(|(device, _)| device.info.place());
    Ok(store::remember(options, Fact::Pin, "", &pinned)?)
}

/// Puts the user's own choice first, if it is still in the running.
fn conclude(mut result: PickResult, notes: Vec<Note>, options: &Options) -> Result<PickResult> {
    let pinned = devices::pinned(options);
    let is_chosen = |device: &DeviceInfo| match &options.device {
        Some(wanted) => device.is_named_by(wanted),
        None => Some(device.place()) == pinned,
    };
    if let Some(position) = result.ranking.iter().position(|it| is_chosen(&it.device)) {
        result.ranking[position].pinned = true;
        result.ranking[..=position].rotate_right(1);
    }
    result.notes.extend(notes);
    some_left(result)
}

fn some_left(result: PickResult) -> Result<PickResult> {
    let reasons =
        || result.excluded.iter().map(|it| format!("\n  {}: {}", it.name, it.reason)).collect::<String>();
    if result.ranking.is_empty() {
        Err(Error::NoDevice(format!("no device is fit for it{}", reasons())))
    } else {
        Ok(result)
    }
}
