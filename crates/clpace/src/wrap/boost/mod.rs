//! Finding faster ways to run a program's kernels and builds, where that cannot change its results.
//!
//! The launches of the run are divided into each `group` that one winner can serve. `examine` proves that a
//! group's work-items are independent. `improve` then chooses between a `local_size` and a `rewrite`, each with
//! its `forecast` for the whole run.

mod builds;
mod examine;
mod forecast;
mod group;
mod improve;
mod local_size;
mod proof;
mod rewrite;
mod verify;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::{Duration, Instant};

use clpace_device::Device;
use clpace_hook::format::Record;
use clpace_results::{Boost, Forecast, TraceResult};

use super::capture::{self, cannot};
use super::findings::{self, NOTABLE};
use super::recording::Recording;
use super::session::{Session, Streams};
use super::{CAPTURE_LIMIT, Wrapped, programs, summary, winner};
use crate::device_job::{DeviceJob, WorkerPool};
use crate::{Error, Event, Options, Result, devices};
use examine::Examined;
use group::Group;
use improve::Improved;

const OUT_OF_TIME: &str = "was not reached before the time was up; allow more `--time`";
const MOST_GROUPS: usize = 24;
/// Where the caller gives no time: for each group and for the builds, and for all of them.
const TIME_FOR_EACH: Duration = Duration::from_secs(25);
const TIME_FOR_EACH_ON_GPU: Duration = Duration::from_secs(12);
const MOST_TIME: Duration = Duration::from_secs(240);
/// A search needs so long. A lighter group whose share is less leaves it to the largest.
const LEAST_TIME: Duration = Duration::from_secs(2);
/// A smaller gain on a captured launch may not hold in the program.
const LEAST_GAIN: f64 = 0.05;

/// What a caller may set for [`boost`].
#[derive(Clone, Debug)]
pub struct BoostOptions {
    /// The most data that is captured, for all launches together.
    pub most_bytes: u64,
    /// Runs the program six more times, to measure the gain.
    pub verify: bool,
}

impl Default for BoostOptions {
    fn default() -> Self {
        Self { most_bytes: CAPTURE_LIMIT, verify: false }
    }
}

/// Runs the program once, and stores the winners for `run`. Cancelling keeps those so far.
pub fn boost(program: &Wrapped, options: &Options, settings: &BoostOptions) -> Result<TraceResult> {
    let own = [Record::new("time").field(false), Record::new("capture").field(settings.most_bytes)];
    let session = Session::new(own.into_iter().chain(programs::setting(options)).collect())?;
    let recording = session.run(program, &Streams::Inherited)?;
    let mut result = summary::of(&recording);
    result.findings = findings::of(&result, &summary::launched(&recording), false);
    let groups = group::groups(&recording, &result);
    let mut booster = Booster {
        recording: &recording,
        options,
        pools: Pools { options, devices: None, by_identity: HashMap::new() },
        forecast: Forecast::default(),
        result,
    };
    booster.improve_all(&groups)?;
    let Booster { result, forecast, pools, .. } = booster;
    drop(pools);
    let verified = if settings.verify && !options.cancel.is_requested() {
        Some(verify::verify(program, options)?)
    } else {
        None
    };
    Ok(TraceResult { forecast: Some(forecast), verified, ..result })
}

struct Booster<'a> {
    recording: &'a Recording,
    options: &'a Options,
    pools: Pools<'a>,
    result: TraceResult,
    forecast: Forecast,
}

impl Booster<'_> {
    fn improve_all(&mut self, groups: &[Group]) -> Result<()> {
        let (started, whole_ns) = (Instant::now(), groups.iter().map(|it| it.total_ns).sum::<f64>());
        let mut examined = Vec::new();
        for (nth, group) in groups.iter().enumerate() {
            let is_late =
                self.options.time.is_some_and(|time| started.elapsed() > time / 2) && !examined.is_empty();
            let outcome = match nth {
                _ if group.total_ns < NOTABLE * whole_ns => cannot("takes under 1% of the kernels' time"),
                MOST_GROUPS.. => cannot(format!("is not among the {MOST_GROUPS} slowest")),
                _ if is_late => cannot(OUT_OF_TIME),
                _ => self.examine(group),
            };
            match outcome {
                Ok(it) => examined.push(it),
                Err(error) => self.record(group, Err(error)),
            }
        }

        // The root leaves a light part enough for its first guesses.
        let has_builds = !builds::keepable(self.recording).is_empty();
        let builds_weight = if has_builds { self.result.builds.total_ns.sqrt() } else { 0.0 };
        let mut weight: f64 = builds_weight + examined.iter().map(|it| it.group.total_ns.sqrt()).sum::<f64>();
        let each = if self.pools.has_cpu() { TIME_FOR_EACH } else { TIME_FOR_EACH_ON_GPU };
        let usual =
            (each * (examined.len() as u32 + u32::from(has_builds))).min(MOST_TIME) + started.elapsed();
        let time = self.options.time.unwrap_or(usual);
        let mut share = |own: f64| {
            let share = time.saturating_sub(started.elapsed()).mul_f64((own / weight.max(1.0)).min(1.0));
            weight -= own;
            share
        };
        let deadline = Instant::now() + share(builds_weight).min(MOST_TIME);
        match builds::keep(self.recording, &mut self.pools, deadline, self.options, &mut self.forecast) {
            Err(Error::Interrupted) => {}
            kept => kept?,
        }
        // The largest comes last, and gets the time that the others have left.
        for (nth, it) in examined.iter().enumerate().rev() {
            let (time, options) = (share(it.group.total_ns.sqrt()), self.options);
            if nth > 0 && time < LEAST_TIME {
                self.record(it.group, cannot(OUT_OF_TIME));
                continue;
            }
            let pool = self.pools.of(&it.group.shapes[0].program.device)?;
            let outcome = improve::improve(it, pool, time, options);
            self.record(it.group, outcome);
        }
        Ok(())
    }

    fn examine<'g>(&mut self, group: &'g Group) -> Result<Examined<'g>> {
        self.options.report(Event::Stage(&format!("examining {}", group.name())));
        let pool = self.pools.of(&group.shapes[0].program.device)?;
        Examined::new(group, self.recording, pool.take().lead())
    }

    fn record(&mut self, group: &Group, outcome: Result<Improved>) {
        let key = winner::key(group.shapes[0], group.shapes.len() > 1);
        let said = match outcome {
            Ok(Improved { winner, gain, rewrites, load_ns }) => {
                winner::keep(&key, Some(&winner), self.options);
                self.forecast.launches += (gain.changed_share * group.launches as f64).round() as u64;
                self.forecast.kernels_ns += group.total_ns * (1.0 - gain.ratio());
                self.forecast.builds_ns -= load_ns;
                let axes = winner.substitute.as_ref().and_then(|it| it.global).map_or(winner.axes, |_| 3);
                let new_local =
                    winner.new_local.map(|local| local[..axes].iter().map(|&it| it as u64).collect());
                let (before_ns, after_ns) = (Some(gain.before_ns), Some(gain.after_ns));
                Boost { new_local, rewrites, before_ns, after_ns, left_alone: None }
            }
            Err(Error::Interrupted) => {
                Boost { left_alone: Some("`boost` was interrupted".into()), ..Boost::default() }
            }
            Err(error) => {
                // With the user's own limit, too little may have been tried to overrule an earlier winner.
                winner::withdraw(&key, self.options.time.is_none(), self.options);
                Boost { left_alone: error.to_string().lines().next().map(Into::into), ..Boost::default() }
            }
        };
        for &index in &group.kernels {
            self.result.kernels[index].boost = said.clone();
        }
    }
}

/// The workers of each device that the program used.
struct Pools<'a> {
    options: &'a Options,
    devices: Option<Vec<Device>>,
    by_identity: HashMap<String, WorkerPool>,
}

impl Pools<'_> {
    fn of(&mut self, identity: &str) -> Result<&WorkerPool> {
        match self.by_identity.entry(identity.into()) {
            Entry::Occupied(known) => Ok(known.into_mut()),
            Entry::Vacant(free) => {
                let all =
                    self.devices.take().map_or_else(|| devices::all(self.options).map(|it| it.0), Ok)?;
                let device = capture::device_of(identity, self.devices.insert(all))?;
                Ok(free.insert(WorkerPool::for_builds(&device, ".".as_ref(), self.options, None)))
            }
        }
    }

    fn has_cpu(&self) -> bool {
        self.by_identity.values().any(|pool| pool.device.info.is_cpu())
    }
}

fn require_an_answer(job: &DeviceJob) -> Result<()> {
    if job.prepared().reference.doubt.is_some() {
        return cannot(
            "gave nothing to compare in the captured launch: no new values, only NaN, or values that vary",
        );
    }
    Ok(())
}

/// With 1 for each axis that is not used.
fn sizes_of(sizes: &[u64]) -> [usize; 3] {
    [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&it| it as usize))
}
