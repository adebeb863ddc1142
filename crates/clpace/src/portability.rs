//! How well one device's best configuration does on the others.

use std::collections::HashMap;
use std::time::Duration;

use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_job::catalog::values_of;
use clpace_results::{Portability, PortableConfiguration, TuneResult};
use clpace_space::expr::Value;

use crate::device_job::{DeviceJob, Purpose, WorkerPool};
use crate::split::chosen_devices;
use crate::{CheckError, Error, Event, Options, Result, SplitOptions, TuneOptions};

/// Beside the winners, this many configurations that did well everywhere are timed again.
const COMPROMISES: usize = 3;
const TIMING: Duration = Duration::from_millis(200);

/// Tunes on each of the devices that `which` names.
pub fn portability(
    job: &Job,
    options: &Options,
    which: &SplitOptions,
    tune: &TuneOptions,
) -> Result<Portability> {
    job.check_runnable()?;
    job.check_set_sizes_are_used(None)?;
    let (devices, notes) = chosen_devices(options, which)?;
    let each = options.with_time_divided(devices.len());
    let (mut hosts, mut tunings, mut winners) = (Vec::new(), Vec::new(), Vec::new());
    for device in &devices {
        options.report(Event::Using(&device.info));
        let mut host = DeviceJob::new(&WorkerPool::for_search(device, job, &each, tune), job, &each)?;
        let found = host.search_for(Purpose::Tuning, tune)?.require_saved()?;
        winners
            .push(found.best.ok_or_else(|| CheckError::NoWinner { device: Some(device.info.name.clone()) })?);
        host.end_spare_workers();
        hosts.push(host);
        tunings.push(found.result);
    }
    let mut field: Vec<Vec<Value>> = Vec::new();
    for values in winners.iter().cloned().chain(compromises(job, &tunings)) {
        if !field.contains(&values) {
            field.push(values);
        }
    }
    let times: Vec<Vec<Option<f64>>> = field
        .iter()
        .map(|values| hosts.iter_mut().map(|host| time_if_right(host, values)).collect())
        .collect();
    if options.cancel.is_requested() {
        return Err(Error::Interrupted);
    }
    let best_on = |device: usize| times.iter().filter_map(|row| row[device]).fold(f64::INFINITY, f64::min);
    let first = hosts.first().ok_or_else(|| Error::NoDevice("no device is fit for it".into()))?.prepared();
    let row = |(values, times_ns): (&Vec<Value>, &Vec<Option<f64>>)| {
        let efficiencies: Vec<f64> = times_ns
            .iter()
            .enumerate()
            .map(|(device, ns)| ns.map_or(0.0, |ns| best_on(device) / ns))
            .collect();
        PortableConfiguration {
            configuration: first.problem.configuration(values, None),
            won_on: (0..winners.len()).filter(|&device| winners[device] == *values).collect(),
            times_ns: times_ns.clone(),
            score: Portability::score(&efficiencies),
            efficiencies,
        }
    };
    let mut configurations: Vec<_> = field.iter().zip(&times).map(row).collect();
    configurations.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(Portability {
        job: first.summary(),
        devices: devices.into_iter().map(|it| it.info).collect(),
        configurations,
        notes,
    })
}

/// The best by their trials' times, among those that were tried on every device.
fn compromises(job: &Job, tunings: &[TuneResult]) -> Vec<Vec<Value>> {
    let mut efficiencies: HashMap<String, (Vec<Value>, Vec<f64>)> = HashMap::new();
    for tuning in tunings {
        let timed = || tuning.trials.iter().filter_map(|it| Some((it.time_ns()?, &it.configuration)));
        let best_ns = timed().map(|(ns, _)| ns).fold(f64::INFINITY, f64::min);
        for (ns, configuration) in timed() {
            let Some(values) = values_of(job, configuration) else { continue };
            efficiencies
                .entry(configuration.to_string())
                .or_insert((values, Vec::new()))
                .1
                .push(best_ns / ns);
        }
    }
    let mut everywhere: Vec<_> =
        efficiencies.into_values().filter(|(_, all)| all.len() == tunings.len()).collect();
    everywhere.sort_by(|a, b| Portability::score(&b.1).total_cmp(&Portability::score(&a.1)));
    everywhere.into_iter().take(COMPROMISES).map(|(values, _)| values).collect()
}

fn time_if_right(host: &mut DeviceJob, values: &[Value]) -> Option<f64> {
    let Ok(None) = host.check(values) else { return None };
    Some(host.time(values, TimeMode::Warm, TIMING).ok()?.kernel.median_ns)
}
