//! Choosing a group's winner: a better local size, or a rewritten kernel where that pays for loading it.

use std::time::{Duration, Instant};

use clpace_hook::cache::KeptBuild;
use clpace_job::problem::is_awkward;
use clpace_results::Stop;

use super::forecast::Gain;
use super::{Examined, LEAST_GAIN, local_size, rewrite};
use crate::device_job::WorkerPool;
use crate::wrap::capture::cannot;
use crate::wrap::programs;
use crate::wrap::winner::{self, Bound, Winner};
use crate::{Error, Event, Options, Result};

/// Of a group's time, and at most so long, goes to its local size.
const LOCAL_SIZE_SHARE: f64 = 0.3;
const LOCAL_SIZE_TIME: Duration = Duration::from_secs(10);
/// More than `optimize` takes by default buys little.
const REWRITING_TIME: Duration = Duration::from_secs(30);
/// No driver loads a program in less, so a group with less time left needs no search for a rewrite.
const LEAST_LOAD_NS: f64 = 5e6;

pub struct Improved {
    pub winner: Winner,
    pub gain: Gain,
    pub rewrites: Vec<String>,
    /// For all processes.
    pub load_ns: f64,
}

/// `time` is this group's share.
pub fn improve(
    examined: &Examined,
    pool: &WorkerPool,
    time: Duration,
    options: &Options,
) -> Result<Improved> {
    let (group, started, is_given) = (examined.group, Instant::now(), options.time.is_some());
    // So short a search is no tuning of the job, so its trials go to a store that is removed with the folder.
    let within = |time| Options {
        time: Some(time),
        home: Some(examined.folder.path().join("store")),
        ..options.clone()
    };
    let (mut best, mut stop) = (None, Stop::Complete);
    if !examined.safe.sees_group {
        options.report(Event::Stage(&format!("tuning {}", group.name())));
        let found;
        (found, stop) =
            local_size::search(examined, pool, &within(time.mul_f64(LOCAL_SIZE_SHARE).min(LOCAL_SIZE_TIME)))?;
        best = found.map(|found| Improved {
            winner: winner_for(examined, Some(found.local), &[]),
            gain: found.gain,
            rewrites: Vec::new(),
            load_ns: 0.0,
        });
    }
    if stop == Stop::Interrupted {
        return Err(Error::Interrupted);
    }

    let left_ns = group.total_ns * best.as_ref().map_or(1.0, |it| it.gain.ratio());
    let processes = group.processes() as f64;
    let is_worth_rewriting = left_ns > 2.0 * processes * LEAST_LOAD_NS;
    let mut is_too_brief = !is_worth_rewriting;
    if is_worth_rewriting {
        let left = time.saturating_sub(started.elapsed());
        let found = rewrite::search(
            examined,
            pool,
            &within(if is_given { left.min(4 * REWRITING_TIME) } else { left.min(REWRITING_TIME) }),
        )?;
        if let Some(found) = found {
            let load_ns = processes * found.load_ns;
            is_too_brief = group.total_ns * found.gain.ratio() < (1.0 - LEAST_GAIN) * left_ns;
            if group.total_ns * found.gain.ratio() + load_ns < (1.0 - LEAST_GAIN) * left_ns {
                let program = &group.shapes[0].program;
                let build = KeptBuild { binary: found.binary, ..KeptBuild::default() };
                programs::keep(options, &program.device, &found.substitute.origin(), &build)?;
                let winner = Winner {
                    substitute: Some(found.substitute),
                    may_split: false,
                    ..winner_for(examined, found.local, &found.constants)
                };
                best = Some(Improved { winner, gain: found.gain, rewrites: found.rewrites, load_ns });
            }
        }
    }
    examined.rebuilt.source.check_headers_unchanged()?;
    let cannot_split = is_awkward(&group.shapes[0].global()) && !examined.safe.may_split;
    match best {
        Some(best) => Ok(best),
        None if is_too_brief && cannot_split => {
            cannot("reads its global size or offset, so it cannot be launched in parts")
        }
        None if is_too_brief => {
            cannot("runs too briefly to repay loading a rewritten kernel, and no local size is faster")
        }
        None if is_given && stop == Stop::Time => {
            cannot("showed no gain before its time was up; allow more `--time`")
        }
        None => cannot("is no faster with another local size or a rewrite, beyond the noise"),
    }
}

/// `constants` are the arguments that a rewrite has fixed.
fn winner_for(examined: &Examined, new_local: Option<[usize; 3]>, constants: &[usize]) -> Winner {
    let (launched, global) = (examined.group.shapes[0], examined.group.global());
    let bound = |index: usize| {
        let integer = examined.integers[index].as_ref()?;
        let is_needed = examined.safe.pinned.contains(&index) || constants.contains(&index);
        is_needed.then(|| Bound {
            index,
            is_signed: integer.is_signed,
            least: *integer.values.start(),
            greatest: *integer.values.end(),
        })
    };
    let parameters = examined.rebuilt.kernel.parameters.iter().enumerate();
    Winner {
        checks: winner::CHECKS,
        program: (*launched.program).clone(),
        kernel: launched.name.clone(),
        axes: launched.sizes.axes,
        global: global.clone().map(|it| *it.start()),
        largest_global: global.map(|it| *it.end()),
        local: launched.sizes.local,
        new_local,
        may_split: examined.safe.may_split,
        memories: parameters.filter(|(_, it)| it.kind.is_memory()).map(|(index, _)| index).collect(),
        bounds: (0..examined.integers.len()).filter_map(bound).collect(),
        lookups: examined.lookups.clone(),
        substitute: None,
    }
}
