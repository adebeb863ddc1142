//! The facts with which a page ends a section.

use clpace_results::JobSummary;
use clpace_results::device::DeviceInfo;
use clpace_results::units;

use crate::document::Section;

pub fn hardware<'a>(section: &mut Section, devices: impl IntoIterator<Item = &'a DeviceInfo>) {
    for DeviceInfo { name, compute_units, clock_mhz, platform, driver, .. } in devices {
        let description = match compute_units {
            0 => name.clone(),
            units => format!("{name}, {units} compute units at {clock_mhz} MHz; {platform} {driver}"),
        };
        section.fact("Hardware", description);
    }
}

pub fn job_facts(section: &mut Section, job: &JobSummary) {
    section.fact("Sizes", units::sizes(&job.sizes));
    section.fact("Build options", &job.options);
}
