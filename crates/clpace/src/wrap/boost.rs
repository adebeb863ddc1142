//! Finding better local sizes for a program's kernels, where that cannot change its results.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::time::Duration;

use clpace_device::Device;
use clpace_device::protocol::TimeMode;
use clpace_hook::format::Record;
use clpace_hook::split;

use crate::timer::{Clock, race};
use clpace_job::JobDraft;
use clpace_job::description::JobDescription;
use clpace_job::problem::is_awkward;
use clpace_results::stats::{Interval, median};
use clpace_results::units::extent;
use clpace_results::verdict::Verdict;
use clpace_results::{Boost, Stop, TraceResult};
use clpace_source::kernel::Launch;
use clpace_source::safety::Safe;

use super::capture::{self, NotKept, RebuiltKernel, cannot};
use super::findings::NOTABLE;
use super::proof::prove;
use super::recording::{Argument, Launched, Recording};
use super::session::Session;
use super::winner::{self, Winner};
use super::{CAPTURE_LIMIT, Wrapped, summary};

use crate::device_job::{DeviceJob, WorkerPool};
use crate::prepared::PreparedJob;
use crate::stress::{self, Varied};
use crate::worker::{Candidate, ManagedWorker};
use crate::{Error, Event, Options, Result, TuneOptions, devices, scratch};

const MOST_KERNELS: usize = 24;
/// For one kernel's search, where the caller gives no time.
const TUNING: Duration = Duration::from_secs(10);
const TRIALS: usize = 48;
const PAIRED_TIMING: Duration = Duration::from_secs(1);
/// A smaller gain on one captured launch may not hold in the program.
const LEAST_GAIN: f64 = 0.05;

/// The limits of [`boost`].
#[derive(Clone, Debug)]
pub struct BoostOptions {
    /// The most data that is captured, for all launches together.
    pub most_bytes: u64,
}

impl Default for BoostOptions {
    fn default() -> Self {
        Self { most_bytes: CAPTURE_LIMIT }
    }
}

/// Runs the program once, and stores the winners for `run`. Cancelling keeps those so far.
pub fn boost(program: &Wrapped, options: &Options, settings: &BoostOptions) -> Result<TraceResult> {
    let session = Session::new(vec![
        Record::new("time").field(false),
        Record::new("capture").field(settings.most_bytes),
    ])?;
    let recording = session.run(program)?;
    let mut result = summary::of(&recording);
    let total_ns: f64 = result.kernels.iter().map(|it| it.times.total_ns).sum();
    let notable =
        result.kernels.iter().take(MOST_KERNELS).filter(|it| it.times.total_ns >= NOTABLE * total_ns).count();
    let each = Options {
        time: Some(options.time.map_or(TUNING, |time| time / notable.max(1) as u32)),
        ..options.clone()
    };
    let mut booster = Booster { recording: &recording, options: each, devices: None, pools: HashMap::new() };
    for (nth, (kernel, launched)) in result.kernels.iter_mut().zip(summary::launched(&recording)).enumerate()
    {
        let outcome = if nth < notable {
            booster.improve(launched, &mut kernel.boost)
        } else {
            cannot("takes too little of the time")
        };
        if !matches!(outcome, Err(Error::Interrupted)) {
            winner::withdraw_if_outdated(launched, options);
        }
        kernel.boost.left_alone = outcome.err().map(|error| match error {
            Error::Interrupted => "`boost` was interrupted".into(),
            error => error.to_string().lines().next().unwrap_or_default().into(),
        });
    }
    Ok(result)
}

struct Booster<'a> {
    recording: &'a Recording,
    options: Options,
    devices: Option<Vec<Device>>,
    /// By the device's identity.
    pools: HashMap<String, WorkerPool>,
}

impl Booster<'_> {
    fn improve(&mut self, launched: &Launched, said: &mut Boost) -> Result<()> {
        let (recording, options) = (self.recording, &self.options);
        let Some(capture) = recording
            .captures
            .iter()
            .filter(|it| it.launched == *launched)
            .min_by_key(|it| it.obstacle != "none")
        else {
            return cannot("was not captured: it is a task, or this shape was launched too few times");
        };
        if capture.aliased {
            return cannot("has arguments that alias each other");
        }
        capture::check_written(recording, capture).or_else(left_alone)?;
        options.report(Event::Stage(&format!("examining {}", launched.name)));
        let pool = match self.pools.entry(launched.program.device.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(free) => {
                let all = self.devices.take().map_or_else(|| devices::all(options).map(|it| it.0), Ok)?;
                let device = capture::device_of(launched, self.devices.insert(all))?;
                free.insert(WorkerPool::single(&device, ".".as_ref(), options))
            }
        };
        let rebuilt = RebuiltKernel::of(launched, pool.take().lead())?;
        let lookups = winner::lookups(&rebuilt.source)?;
        let safe = prove(&rebuilt, capture, pool.take().lead())?;
        let folder = scratch::folder()?;
        let captured =
            rebuilt.save_inputs(recording, capture, pool.take().lead(), folder.path()).or_else(left_alone)?;
        let (mut job, found, stop) = search(launched, &safe, captured, folder.path(), pool, options)?;
        let mut faster = None;
        if let Some(local) = found {
            let (prepared, worker) = job.with_worker();
            let sides = sides(prepared, launched, local, worker)?;
            if let Some(data) = difference(prepared, &safe, &sides, worker)? {
                winner::keep(launched, None, options);
                return cannot(format!("gives other bits with another local size, on {data}"));
            }
            if is_faster(prepared, &sides, worker, said)? {
                faster = Some(local);
            }
        }
        let Some(new_local) = faster else {
            match stop {
                Stop::Interrupted => return Err(Error::Interrupted),
                // Too little was tried to overrule an earlier winner.
                Stop::Time => return cannot("showed no gain before its time was up; allow more `--time`"),
                Stop::Complete | Stop::Budget => winner::keep(launched, None, options),
            }
            return cannot(match is_awkward(&launched.global()) && !safe.may_split {
                true => "reads its global size or offset, so it cannot be launched in parts",
                false => "is no faster with another local size, beyond the noise",
            });
        };
        let value = |index: usize| {
            if let Some(Argument::Value(bytes)) = capture.arguments.get(index) {
                bytes.clone()
            } else {
                Vec::new()
            }
        };
        let winner = Winner {
            checks: winner::CHECKS,
            program: (*launched.program).clone(),
            kernel: launched.name.clone(),
            axes: launched.sizes.axes,
            global: launched.sizes.global,
            local: launched.sizes.local,
            new_local,
            memories: (0..)
                .zip(&rebuilt.kernel.parameters)
                .filter(|it| it.1.kind.is_memory())
                .map(|it| it.0)
                .collect(),
            pinned: safe.pinned.iter().map(|&index| (index, value(index))).collect(),
            lookups,
        };
        rebuilt.source.check_headers_unchanged()?;
        winner::keep(launched, Some(&winner), options);
        said.new_local = Some(listed(new_local, launched));
        Ok(())
    }
}

fn left_alone<T>(why: NotKept) -> Result<T> {
    match why {
        NotKept::Unwritten(why) => cannot(format!("was not captured: {why}")),
        NotKept::Failed(error) => Err(error),
    }
}

fn listed(sizes: [usize; 3], launched: &Launched) -> Vec<u64> {
    sizes[..launched.sizes.axes].iter().map(|&size| size as u64).collect()
}

/// Gives the best explicit local size, if it is not the program's own, and why the search ended.
/// A launch that has to go in parts is tuned on a body that many sizes divide.
fn search(
    launched: &Launched,
    safe: &Safe,
    captured: JobDescription,
    folder: &Path,
    pool: &WorkerPool,
    options: &Options,
) -> Result<(DeviceJob, Option<[usize; 3]>, Stop)> {
    let (mut draft, global) = (JobDraft::new(captured, folder), launched.global());
    if safe.may_split && is_awkward(&global) {
        let round = |(size, most): (&u64, u64)| size - size % (1 << (size / 4).max(1).ilog2()).min(most);
        draft = draft
            .local("NULL")
            .global(&extent(&global.iter().zip([1024, 16, 4]).map(round).collect::<Vec<_>>()));
    }
    options.report(Event::Stage(&format!("tuning {}", launched.name)));
    // So short a search is no tuning of the job, so its trials go to a store that is removed with the folder.
    let options = Options { home: Some(folder.join("store")), ..options.clone() };
    let mut job = DeviceJob::new(pool, &draft.validate()?, &options)?;
    if job.prepared().reference.doubt.is_some() {
        return cannot(
            "gave nothing to compare in the captured launch: no new values, only NaN, or values that vary",
        );
    }
    let tuning = job.search(&TuneOptions { budget: Some(TRIALS), ..TuneOptions::default() })?.result;
    let mut trials: Vec<_> =
        tuning.trials.iter().filter_map(|it| Some((it.time_ns()?, &it.configuration))).collect();
    trials.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranked =
        tuning.finalists.iter().map(|it| &it.configuration).chain(trials.into_iter().map(|it| it.1));
    let best = ranked
        .find_map(|it| it.launch.local.as_ref())
        .map(|local| [0, 1, 2].map(|axis| local.get(axis).map_or(1, |&it| it as usize)));
    Ok((job, best.filter(|best| *best != launched.sizes.local), tuning.search.stop))
}

/// The program's own launch, and the one that the hook would make.
fn sides<'a>(
    prepared: &'a PreparedJob,
    launched: &Launched,
    local: [usize; 3],
    worker: &mut ManagedWorker,
) -> Result<[Candidate<'a>; 2]> {
    let Candidate { program, launches } = prepared.load(worker, &prepared.default)?;
    let original = Launch { global: launched.global(), local: launched.local(), ..launches[0].clone() };
    let part = |(offset, size)| Launch {
        global: listed(size, launched),
        local: Some(listed(split::local_for(size, local), launched)),
        offset: listed(offset, launched),
        ..original.clone()
    };
    let parts: Vec<Launch> = split::parts(launched.sizes.global, local).map(part).collect();
    Ok([vec![original], parts].map(|launches| Candidate { program: program.clone(), launches }))
}

/// Names the data on which the sides give different bits, if there is any.
fn difference(
    prepared: &PreparedJob,
    safe: &Safe,
    sides: &[Candidate; 2],
    worker: &mut ManagedWorker,
) -> Result<Option<String>> {
    if worker.run(&sides[0], prepared.setups())?.memories
        != worker.run(&sides[1], prepared.setups())?.memories
    {
        return Ok(Some("the captured data".into()));
    }
    let varied = if safe.is_steered_by_data { Varied::FloatsInMemory } else { Varied::AllData };
    match stress::first_difference(prepared, worker, sides, varied) {
        Ok(set) => Ok(set.map(|it| format!("data with {}", it.description()))),
        Err(Error::Check(why)) => cannot(format!("could not be compared on generated data: {why}")),
        Err(error) => Err(error),
    }
}

fn is_faster(
    prepared: &PreparedJob,
    sides: &[Candidate; 2],
    worker: &mut ManagedWorker,
    said: &mut Boost,
) -> Result<bool> {
    let mut time = |side: usize, count| worker.time(&sides[side], prepared.setups(), count, TimeMode::Warm);
    let (clock, _) =
        Clock::choose(&crate::timer::screen(|count| time(0, count), Clock::Events, None)?.samples);
    let decided = |ratio: Interval| Verdict::of(ratio, LEAST_GAIN) != Verdict::Unclear;
    let [before, after] = race::interleave(clock, PAIRED_TIMING.as_nanos() as f64, decided, time)?;
    let wall = |record: &race::Record| median(&Clock::Wall.times(&record.samples));
    // Events leave out what the further parts cost to launch.
    let pays_for_parts = sides[1].launches.len() == 1 || wall(&after) < wall(&before);
    let is_faster = pays_for_parts && Verdict::of(after.ratio_to(&before), LEAST_GAIN) == Verdict::Faster;
    (said.before_ns, said.after_ns) =
        (Some(median(&before.rounds_ns)), if is_faster { Some(median(&after.rounds_ns)) } else { None });
    Ok(is_faster)
}
