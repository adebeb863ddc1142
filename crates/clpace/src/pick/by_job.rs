//! Ranking devices by running a job on each.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use clpace_device::Device;
use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_results::Digest;
use clpace_results::units::{nanoseconds, significant};
use clpace_results::{Basis, Crossover, Excluded, JobTime, PickResult, Ranked};
use serde_json::json;

use super::{PickOptions, conclude, rank_present};
use crate::prepared::PreparedJob;
use crate::store::{self, Fact};
use crate::tune::{self, WorkerPool};
use crate::{Error, Event, Options, Result, TuneOptions, devices};

/// Trials for a good configuration. A CPU driver compiles for each, and a GPU's does not.
const CPU_TRIALS: usize = 24;
const GPU_TRIALS: usize = 96;
/// For timing a device's best configuration.
const TIMING: Duration = Duration::from_millis(400);
/// No tuning makes up for being this many times slower than the leader.
const HOPELESS: f64 = 30.0;
const LEAST_PATIENCE: Duration = Duration::from_secs(1);

/// Picks for each job, which are one job at several sizes, and says where the lead changes.
pub fn pick_for(jobs: &[Job], options: &Options, pick: &PickOptions) -> Result<PickResult> {
    jobs.iter().try_for_each(Job::check_runnable)?;
    let (devices, notes) = devices::all(options)?;
    let identities: Vec<String> = devices.iter().map(|device| device.info.identity()).collect();
    let mut ranking = JobRanking {
        devices,
        pools: HashMap::new(),
        options,
        pick,
        time: options.time.map(|time| time / jobs.len().max(1) as u32),
    };
    let mut points = Vec::new();
    for job in jobs {
        let key = job.search_key(json!([identities, pick.requirements, pick.resident, options.seed]))?;
        let key = key.as_ref().map(Digest::as_str);
        let remembered =
            key.filter(|_| !options.fresh).and_then(|key| store::recall(options, Fact::Pick, key));
        points.push(match remembered {
            Some(result) => PickResult { reused: true, ..result },
            None => {
                let result = ranking.hold(job)?;
                // A device that failed may work next time.
                let conclusive = result.ranking.len() + result.excluded.len() > 0
                    && !result.excluded.iter().any(|it| it.reason.starts_with(FAILED));
                key.iter()
                    .filter(|_| conclusive)
                    .for_each(|key| store::remember_or_warn(options, Fact::Pick, key, &result));
                result
            }
        });
    }
    let crossovers = points.windows(2).filter_map(|pair| Crossover::between(&pair[0], &pair[1])).collect();
    let last = points.last().cloned().unwrap_or_default();
    conclude(if points.len() > 1 { PickResult { points, crossovers, ..last } } else { last }, notes, options)
}

const FAILED: &str = "it failed";

struct JobRanking<'a> {
    devices: Vec<Device>,
    pools: HashMap<usize, WorkerPool>,
    options: &'a Options,
    pick: &'a PickOptions,
    time: Option<Duration>,
}

struct Entry {
    prepared: PreparedJob,
    time: JobTime,
    tuned: bool,
}

impl JobRanking<'_> {
    fn hold(&mut self, job: &Job) -> Result<PickResult> {
        let expected = rank_present(&self.devices, self.options, self.pick)?;
        let order: Vec<usize> = expected
            .ranking
            .iter()
            .flat_map(|it| [it.device.index].into_iter().chain(it.also_as.clone()))
            .collect();
        let mut result =
            PickResult { excluded: expected.excluded, sizes: job.size_vector()?, ..PickResult::default() };
        let (mut entries, mut errors): (Vec<Entry>, _) = (Vec::new(), Vec::new());
        for &index in &order {
            let leader_ns = entries.iter().map(|it| it.time.total.median_ns).reduce(f64::min);
            match self.enter(job, index, leader_ns, order.len()) {
                Ok(entry) => entries.push(entry),
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Err(error) => {
                    let cause = error.to_string();
                    let late = leader_ns.is_some()
                        && self.options.timeout.is_none()
                        && cause.contains("a launch was stopped");
                    let reason = if late {
                        "it was dropped, as hopelessly slow".into()
                    } else {
                        format!("{FAILED}: {cause}")
                    };
                    result.excluded.push(Excluded::new(&self.devices[index].info, reason));
                    errors.push(error);
                }
            }
        }
        if let Some(error) = errors.into_iter().next().filter(|_| entries.is_empty()) {
            return Err(error);
        }
        // Without an outside answer, the output that most devices give is right; between equals, a CPU's.
        let supporters = |entry: &Entry| {
            entries
                .iter()
                .filter(|other| {
                    entry
                        .prepared
                        .disagreement_with(&other.prepared)
                        .or(other.prepared.disagreement_with(&entry.prepared))
                        .is_none()
                })
                .count()
        };
        let trusted = entries
            .iter()
            .rev()
            .max_by_key(|entry| (supporters(entry), entry.prepared.problem.device.is_cpu()));
        for entry in &entries {
            let device = &entry.prepared.problem.device;
            match trusted.and_then(|trusted| {
                Some((
                    trusted.prepared.disagreement_with(&entry.prepared)?,
                    &trusted.prepared.problem.device.name,
                ))
            }) {
                Some((how, name)) => result
                    .excluded
                    .push(Excluded::new(device, format!("its output is not that of {name}: {how}"))),
                None => result.ranking.push(self.ranked(entry)),
            }
        }
        Ok(result.settle())
    }

    fn enter(&mut self, job: &Job, index: usize, leader_ns: Option<f64>, devices: usize) -> Result<Entry> {
        let device = &self.devices[index];
        self.options.report(Event::Stage(&format!("running on {}", device.info.name)));
        let patience = leader_ns.map(|ns| Duration::from_secs_f64(HOPELESS * ns / 1e9).max(LEAST_PATIENCE));
        let time = self.time.map(|time| time / devices as u32);
        let options = Options { timeout: self.options.timeout.or(patience), time, ..self.options.clone() };
        let search = TuneOptions {
            budget: Some(if device.info.is_cpu() { CPU_TRIALS } else { GPU_TRIALS }),
            ..TuneOptions::default()
        };
        let pool = self.pools.entry(index).or_insert_with(|| WorkerPool::new(device, job, &options, &search));
        let (prepared, _) = pool.make_ready(job, &options)?;
        let mode = if self.pick.resident { TimeMode::Warm } else { TimeMode::WithTransfers };

        if let Some(leader_ns) = leader_ns.filter(|_| !prepared.has_outside_answer()) {
            let time = pool.time_job(&prepared, &prepared.default, mode, TIMING / 8)?;
            let floor_ns = time.total.min_ns - time.kernel.median_ns * (1.0 - 1.0 / HOPELESS);
            if floor_ns > 2.0 * leader_ns {
                return Ok(Entry { prepared, time, tuned: false });
            }
        }
        let (tuning, best) = tune::search(&prepared, &options, &search, Instant::now(), pool)?;
        let fault = || tuning.trials.iter().find_map(|trial| trial.message.clone()).unwrap_or_default();
        let best =
            best.ok_or_else(|| Error::Check(format!("no configuration is right there: {}", fault())))?;
        Ok(Entry { time: pool.time_job(&prepared, &best, mode, TIMING)?, prepared, tuned: true })
    }

    fn ranked(&self, Entry { prepared, time, tuned }: &Entry) -> Ranked {
        let why = format!(
            "{} {}, {}% of it in the kernel; {}{}",
            nanoseconds(time.total.median_ns),
            if self.pick.resident { "a launch" } else { "with transfers" },
            significant(100.0 * time.kernel.median_ns / time.total.median_ns),
            time.configuration,
            if *tuned { "" } else { "; too far behind to tune" },
        );
        Ranked {
            job: Some(time.clone()),
            ..Ranked::new(&prepared.problem.device, Basis::Job, 1.0 / time.total.median_ns, why)
        }
    }
}
