//! The properties of a device that expressions can name.

use clpace_base::error::Result;
use clpace_results::device::DeviceInfo;
use clpace_space::expr::Scope;

use super::Job;
use crate::draft::JobDraft;

/// Each name, a middling GPU's value for checking a job before it has a device, and a device's own.
type Property = (&'static str, u64, fn(&DeviceInfo) -> u64);

const PROPERTIES: [Property; 7] = [
    ("compute_units", 64, |it| it.compute_units),
    ("max_group_size", 1024, |it| it.max_group_size),
    ("local_memory_bytes", 48 << 10, |it| it.local_memory_bytes),
    ("global_memory_bytes", 8 << 30, |it| it.global_memory_bytes),
    ("cache_bytes", 4 << 20, |it| it.cache_bytes),
    ("float_vector_width", 1, |it| it.float_vector_width),
    ("is_cpu", 0, |it| it.is_cpu().into()),
];

/// The job's own names are defined later, and take their places.
pub(super) fn scope(draft: &JobDraft) -> Scope {
    let mut scope = Scope::default();
    for (name, usual, own) in PROPERTIES {
        scope.constant(name, draft.device.as_deref().map_or(usual, own).into());
    }
    scope
}

impl Job {
    /// Whether an expression names a property of the device.
    pub fn names_the_device(&self) -> bool {
        let (job, filters) = (&self.draft.description, &self.draft.filters);
        let is_own = |name: &str| job.params.contains_key(name) || job.sizes.contains_key(name);
        let is_named = |name: &str| job.mentions(name) || filters.iter().any(|it| it.mentions(name));
        PROPERTIES.iter().any(|(name, ..)| !is_own(name) && is_named(name))
    }

    /// The job with this device's properties in its expressions.
    pub fn on_device(&self, device: &DeviceInfo) -> Result<Self> {
        if !self.names_the_device() || self.draft.device.as_deref() == Some(device) {
            return Ok(self.clone());
        }
        let mut draft = JobDraft::clone(&self.draft);
        draft.device = Some(device.clone().into());
        draft.validate()
    }
}
