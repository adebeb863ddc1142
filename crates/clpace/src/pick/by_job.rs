//! Ranking devices by running a job on each.

use std::collections::HashMap;
use std::time::Duration;

use clpace_device::Device;
use clpace_device::protocol::TimeMode;
use clpace_job::Job;
use clpace_results::Digest;
use clpace_results::units::{nanoseconds, significant};
use clpace_results::{Basis, Crossover, Excluded, JobTime, PickResult, Ranked};
use serde_json::json;

use super::conclude;
use crate::device_job::{DeviceJob, WorkerPool};
use crate::prepared::PreparedJob;
use crate::rank::{PickOptions, rank_present};
use crate::store::{self, Fact};
use crate::{CheckError, Error, Event, Options, Result, TuneOptions, devices};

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
        if !options.fresh
            && let Some(key) = key
            && let Some(result) = store::recall(options, Fact::Pick, key)
        {
            points.push(PickResult { reused: true, ..result });
            continue;
        }
        let (result, is_conclusive) = ranking.rank(job)?;
        if is_conclusive && let Some(key) = key {
            store::remember_or_warn(options, Fact::Pick, key, &result);
        }
        points.push(result);
    }
    let crossovers = points.windows(2).filter_map(|pair| Crossover::between(&pair[0], &pair[1])).collect();
    let last = points.last().cloned().unwrap_or_default();
    conclude(if points.len() > 1 { PickResult { points, crossovers, ..last } } else { last }, notes, options)
}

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
    /// Also says whether the result is worth remembering. A device that failed may work next time.
    fn rank(&mut self, job: &Job) -> Result<(PickResult, bool)> {
        let expected = rank_present(&self.devices, self.options, self.pick)?;
        let order: Vec<usize> = expected
            .ranking
            .iter()
            .flat_map(|it| [it.device.index].into_iter().chain(it.also_as.clone()))
            .collect();
        let mut result =
            PickResult { excluded: expected.excluded, sizes: job.size_vector()?, ..PickResult::default() };
        let (mut entries, mut errors): (Vec<Entry>, _) = (Vec::new(), Vec::new());
        let mut any_failed = false;
        for &index in &order {
            let leader_ns = entries.iter().map(|it| it.time.total.median_ns).reduce(f64::min);
            match self.enter(job, index, leader_ns, order.len()) {
                Ok(entry) => entries.push(entry),
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Err(error) => {
                    let ran_out_of_patience = leader_ns.is_some()
                        && self.options.timeout.is_none()
                        && matches!(&error, Error::Check(check) if check.is_timeout());
                    let reason = if ran_out_of_patience {
                        "it was dropped, as hopelessly slow".into()
                    } else {
                        any_failed = true;
                        format!("it failed: {error}")
                    };
                    result.excluded.push(Excluded::new(&self.devices[index].info, reason));
                    errors.push(error);
                }
            }
        }
        if entries.is_empty()
            && let Some(error) = errors.into_iter().next()
        {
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
        let is_conclusive = !any_failed && result.ranking.len() + result.excluded.len() > 0;
        Ok((result.settle(), is_conclusive))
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
        let pool =
            self.pools.entry(index).or_insert_with(|| WorkerPool::for_search(device, job, &options, &search));
        let mut job = DeviceJob::new(pool, job, &options)?;
        let mode = if self.pick.resident { TimeMode::Warm } else { TimeMode::WithTransfers };

        if let Some(leader_ns) = leader_ns
            && !job.prepared().has_outside_answer()
        {
            let time = job.time(&job.default_values(), mode, TIMING / 8)?;
            let floor_ns = time.total.min_ns - time.kernel.median_ns * (1.0 - 1.0 / HOPELESS);
            if floor_ns > 2.0 * leader_ns {
                return Ok(Entry { prepared: job.into_prepared(), time, tuned: false });
            }
        }
        job.restart_clock();
        let found = job.search(&search)?;
        let Some(best) = &found.best else {
            return Err(CheckError::NoWinnerThere { fault: found.first_fault() }.into());
        };
        Ok(Entry { time: job.time(best, mode, TIMING)?, prepared: job.into_prepared(), tuned: true })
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
