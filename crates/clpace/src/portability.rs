//! How well one device's best configuration does on the others.

use std::collections::HashMap;
use std::time::Duration;

use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_job::catalog::values_of;
use clpace_results::{Portability, PortableConfiguration, TuneResult};
use clpace_space::expr::Value;

use crate::prepared::PreparedJob;
use crate::split::chosen_devices;
use crate::tune::{self, Purpose, WorkerPool};
use crate::{Error, Event, Options, Result, SplitOptions, TuneOptions};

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
    let each =
        Options { time: options.time.map(|time| time / devices.len().max(1) as u32), ..options.clone() };
    let (mut hosts, mut tunings, mut winners) = (Vec::new(), Vec::new(), Vec::new());
    for device in &devices {
        options.report(Event::Using(&device.info));
        let mut pool = WorkerPool::new(device, job, &each, tune);
        let (prepared, started) = pool.make_ready(job, &each)?;
        let (tuning, best) = tune::search_for(Purpose::Tuning, &prepared, &each, tune, started, &mut pool)?;
        winners.push(
            best.ok_or_else(|| Error::Check(format!("no configuration worked on {}", device.info.name)))?,
        );
        pool.workers.truncate(1);
        hosts.push((prepared, pool));
        tunings.push(tuning);
    }
    let mut field: Vec<Vec<Value>> = Vec::new();
    for values in winners.iter().cloned().chain(compromises(job, &tunings)) {
        field.extend((!field.contains(&values)).then_some(values));
    }
    let times: Vec<Vec<Option<f64>>> = field
        .iter()
        .map(|values| {
            hosts.iter_mut().map(|(prepared, pool)| time_if_right(prepared, pool, values)).collect()
        })
        .collect();
    if options.cancel.is_requested() {
        return Err(Error::Interrupted);
    }
    let best_on = |device: usize| times.iter().filter_map(|row| row[device]).fold(f64::INFINITY, f64::min);
    let first = &hosts.first().ok_or_else(|| Error::NoDevice("no device is fit for it".into()))?.0;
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

fn time_if_right(prepared: &PreparedJob, pool: &mut WorkerPool, values: &[Value]) -> Option<f64> {
    prepared.fault_of(&mut pool.workers[0], values).ok()?.is_none().then_some(())?;
    Some(pool.time_job(prepared, values, TimeMode::Warm, TIMING).ok()?.kernel.median_ns)
}
