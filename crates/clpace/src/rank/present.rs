//! Ranking the devices that are here, with what their probes say.

use clpace_device::Device;
use clpace_results::{Excluded, PickResult};

use super::{Requirements, Weights, rank};
use crate::{Error, Options, Result, ceilings};

/// How much is measured before devices are ranked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Depth {
    /// From properties alone.
    Estimate,
    /// A stored probe where there is one, and an estimate elsewhere.
    #[default]
    Known,
    /// Probes the devices that have no stored probe.
    Probe,
}

/// What a device is picked for.
#[derive(Clone, Debug, Default)]
pub struct PickOptions {
    /// Devices that miss one of these are left out.
    pub requirements: Requirements,
    /// How much arithmetic, memory and transfers each count.
    pub weights: Weights,
    /// Whether probes are used or made.
    pub depth: Depth,
    /// For a job: its data stays on the device, so transfers do not count.
    pub resident: bool,
}

pub(crate) fn rank_present(devices: &[Device], options: &Options, pick: &PickOptions) -> Result<PickResult> {
    let (mut known, mut unusable) = (Vec::new(), Vec::new());
    for device in devices {
        let probe = match pick.depth {
            Depth::Probe if pick.requirements.unmet_by(&device.info).is_none() => {
                ceilings::stored_or_measured(device, options).map(Some)
            }
            Depth::Known => Ok(ceilings::stored(&device.info, options)),
            _ => Ok(None),
        };
        match probe {
            Ok(probe) => known.push((device.info.clone(), probe)),
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => unusable.push(Excluded::new(&device.info, error.to_string())),
        }
    }
    let mut result = rank(&known, &pick.requirements, pick.weights);
    result.excluded.append(&mut unusable);
    Ok(result)
}
