//! A sweep over the number of devices. Its times include the transfers, which a split cannot do without.

use clpace_base::error::Place;
use clpace_results::stats::Timing;
use clpace_results::{NoteKind, ScalePoint};

use super::plan::Plan;
use super::point::add_efficiency;
use super::{Findings, ScaleOptions};
use crate::split::chosen_devices;
use crate::{CheckError, Options, Result, Splitter};

#[derive(Default)]
pub struct DeviceCountMeter {
    first: Option<Timing>,
}

impl DeviceCountMeter {
    pub(super) fn measure(
        &mut self,
        plan: &Plan,
        values: &[String],
        options: &Options,
        scale: &ScaleOptions,
        findings: &mut Findings,
    ) -> Result<ScalePoint> {
        let (count, first) = plan.processors(values)?.unwrap_or((1, 1));
        let (mut devices, _) = chosen_devices(options, &scale.devices)?;
        if count as usize > devices.len() {
            let error = Place::new("--over").error(format!("there are only {} device(s)", devices.len()));
            return Err(error.fix("make sub-devices with `--partition`").into());
        }
        devices.truncate(count as usize);
        if devices.iter().any(|it| {
            (&it.info.name, it.info.compute_units) != (&devices[0].info.name, devices[0].info.compute_units)
        }) {
            let message = "the devices are unequal, so efficiency by their number understates or overstates it; `split` gives it by their throughput";
            findings.notes.push(NoteKind::Unlike.says(message));
        }
        let split = Splitter::on(&plan.measured_run(values)?.job, devices, Vec::new(), options)?.result;
        if let Some(failure) = split.devices.iter().find_map(|it| it.failure.clone()) {
            return Err(CheckError::DeviceDroppedOut { failure }.into());
        }
        plan.note_working(values);
        findings.job.get_or_insert(split.job);
        let total = split.together.unwrap_or(split.time);
        if count == first {
            self.first.get_or_insert(total);
        }
        let speedup_with_transfers = self.first.map(|first| first.interval().over(&total.interval()));
        let mut point = ScalePoint {
            configuration: Some(split.configuration),
            total: Some(total),
            baseline_total: self.first,
            speedup_with_transfers,
            ..ScalePoint::default()
        };
        add_efficiency(&mut point, (count, first), scale.weak.is_some());
        Ok(point)
    }
}
