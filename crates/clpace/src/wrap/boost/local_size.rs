//! A better local size for a group's launches, which costs no build.

use std::time::Duration;

use clpace_device::protocol::TimeMode;
use clpace_hook::split;
use clpace_job::JobDraft;
use clpace_job::problem::is_awkward;
use clpace_results::Stop;
use clpace_results::stats::{Interval, median};
use clpace_results::units::extent;
use clpace_results::verdict::Verdict;
use clpace_source::kernel::Launch;

use super::forecast::{self, Gain};
use super::{Examined, LEAST_GAIN, sizes_of};
use crate::device_job::{DeviceJob, WorkerPool};
use crate::prepared::PreparedJob;
use crate::stress;
use crate::timer::{Clock, race};
use crate::worker::{Candidate, ManagedWorker};
use crate::wrap::capture::cannot;
use crate::{Error, Options, Result, TuneOptions};

const TRIALS: usize = 48;
const PAIRED_TIMING: Duration = Duration::from_millis(300);

pub struct Found {
    pub local: [usize; 3],
    pub gain: Gain,
}

/// Also says why the search ended.
pub fn search(examined: &Examined, pool: &WorkerPool, options: &Options) -> Result<(Option<Found>, Stop)> {
    let (mut job, best, stop) = tune(examined, pool, options)?;
    let Some(local) = best else { return Ok((None, stop)) };
    let (prepared, worker) = job.with_worker();
    let own = prepared.load(worker, &prepared.default)?;
    let change = |launch: &Launch| {
        let launches = parts(launch, local);
        (launches.len() == 1 && launches[0].local == Some(listed(local, launch)) || examined.safe.may_split)
            .then(|| Candidate { launches, ..own.clone() })
    };
    let original = Candidate {
        launches: vec![forecast::launch_of(&examined.cases[0], examined, &own.launches[0])],
        ..own.clone()
    };
    let Some(changed) = change(&original.launches[0]) else { return Ok((None, stop)) };
    let sides = [original, changed];
    if let Some(data) = difference(prepared, examined, &sides, worker)? {
        return cannot(format!("gives other bits with another local size, on {data}"));
    }
    if !is_faster(prepared, &sides, worker)? {
        return Ok((None, stop));
    }
    let gain = forecast::measure(examined, prepared, worker, change)?;
    Ok((Some(Found { local, gain }).filter(|_| gain.ratio() < 1.0 - LEAST_GAIN), stop))
}

/// Gives the best explicit local size, if it is not the program's own. A launch that has to go in parts is
/// tuned on a body that many sizes divide.
fn tune(
    examined: &Examined,
    pool: &WorkerPool,
    options: &Options,
) -> Result<(DeviceJob, Option<[usize; 3]>, Stop)> {
    let launched = &examined.cases[0].capture.launched;
    let (mut draft, global) =
        (JobDraft::new(examined.job.clone(), examined.folder.path()), launched.global());
    if examined.safe.may_split && is_awkward(&global) {
        let round = |(size, most): (&u64, u64)| size - size % (1 << (size / 4).max(1).ilog2()).min(most);
        draft = draft
            .local("NULL")
            .global(&extent(&global.iter().zip([1024, 16, 4]).map(round).collect::<Vec<_>>()));
    }
    let mut job = DeviceJob::new(pool, &draft.validate()?, options)?;
    super::require_an_answer(&job)?;
    let tuning = job.search(&TuneOptions { budget: Some(TRIALS), ..TuneOptions::default() })?.result;
    let mut trials: Vec<_> =
        tuning.trials.iter().filter_map(|it| Some((it.time_ns()?, &it.configuration))).collect();
    trials.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranked =
        tuning.finalists.iter().map(|it| &it.configuration).chain(trials.into_iter().map(|it| it.1));
    let best = ranked.find_map(|it| it.launch.local.as_deref()).map(sizes_of);
    Ok((job, best.filter(|best| *best != launched.sizes.local), tuning.search.stop))
}

fn listed(sizes: [usize; 3], launch: &Launch) -> Vec<u64> {
    sizes[..launch.global.len()].iter().map(|&size| size as u64).collect()
}

/// As the hook would send them.
fn parts(launch: &Launch, local: [usize; 3]) -> Vec<Launch> {
    let part = |(offset, size)| Launch {
        global: listed(size, launch),
        local: Some(listed(split::local_for(size, local), launch)),
        offset: listed(offset, launch),
        ..launch.clone()
    };
    split::parts(sizes_of(&launch.global), local).map(part).collect()
}

/// Names the data on which the sides give different bits, if there is any.
fn difference(
    prepared: &PreparedJob,
    examined: &Examined,
    sides: &[Candidate; 2],
    worker: &mut ManagedWorker,
) -> Result<Option<String>> {
    if worker.run(&sides[0], prepared.setups())?.memories
        != worker.run(&sides[1], prepared.setups())?.memories
    {
        return Ok(Some("the captured data".into()));
    }
    match stress::first_difference(prepared, worker, sides, examined.varied()) {
        Ok(set) => Ok(set.map(|it| format!("data with {}", it.description()))),
        Err(Error::Check(why)) => cannot(format!("could not be compared on generated data: {why}")),
        Err(error) => Err(error),
    }
}

fn is_faster(prepared: &PreparedJob, sides: &[Candidate; 2], worker: &mut ManagedWorker) -> Result<bool> {
    let mut time = |side: usize, count| worker.time(&sides[side], prepared.setups(), count, TimeMode::Warm);
    let (clock, _) =
        Clock::choose(&crate::timer::screen(|count| time(0, count), Clock::Events, None)?.samples);
    let decided = |ratio: Interval| Verdict::of(ratio, LEAST_GAIN) != Verdict::Unclear;
    let [before, after] = race::interleave(clock, PAIRED_TIMING.as_nanos() as f64, decided, time)?;
    let wall = |record: &race::Record| median(&Clock::Wall.times(&record.samples));
    // Events leave out what the further parts cost to launch.
    let pays_for_parts = sides[1].launches.len() == 1 || wall(&after) < wall(&before);
    Ok(pays_for_parts && Verdict::of(after.ratio_to(&before), LEAST_GAIN) == Verdict::Faster)
}
