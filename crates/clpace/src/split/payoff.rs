//! Whether splitting pays: timing the devices alone and together.

use std::time::{Duration, Instant};

use clpace_results::stats::{Interval, Timing, median};
use clpace_results::{Note, NoteKind, SplitDevice, SplitResult};

use super::together::{self, Member, Work, alive};
use crate::Result;
use crate::timer::race::TIE;

const ROUNDS: std::ops::RangeInclusive<usize> = 3..=200;
/// A device this many times slower than the best is not timed on the whole job.
const FAR_SLOWER: f64 = 8.0;

/// Also gives the members that later runs should use.
pub fn measure(
    work: &Work,
    members: &mut [Member],
    time: Duration,
    mut notes: Vec<Note>,
) -> Result<(SplitResult, Vec<usize>)> {
    let predicted: Vec<Option<f64>> =
        members.iter().map(|it| it.pace.map(|pace| pace.time_for(work.division.units))).collect();
    let least_ns = predicted.iter().flatten().copied().fold(f64::INFINITY, f64::min);
    let (mut alone, mut together, mut done) =
        (vec![Vec::new(); members.len()], Vec::new(), vec![0; members.len()]);
    let started = Instant::now();
    while together.len() < *ROUNDS.start() || together.len() < *ROUNDS.end() && started.elapsed() < time {
        for index in
            alive(members).into_iter().filter(|&index| predicted[index] <= Some(FAR_SLOWER * least_ns))
        {
            alone[index].extend(together::run(work, members, &[index]).ok());
        }
        together.push(together::run(work, members, &alive(members))?);
        alive(members).into_iter().for_each(|index| done[index] += members[index].units_done);
    }
    let working = alive(members);
    let alone_ns = |index: usize| {
        if !working.contains(&index) {
            return None;
        }
        if alone[index].is_empty() { predicted[index] } else { Some(median(&alone[index])) }
    };
    let best = working
        .iter()
        .copied()
        .min_by(|&a, &b| alone_ns(a).partial_cmp(&alone_ns(b)).unwrap_or(std::cmp::Ordering::Equal));
    let best = best.ok_or_else(|| together::all_failed(members))?;
    let single = if alone[best].is_empty() || working.len() == 1 { &together } else { &alone[best] };
    let speedup = Interval::of_ratios(single, &together);
    let used_split = speedup.median > 1.0 + TIE && speedup.low > 1.0;
    let total = done.iter().sum::<u64>().max(1) as f64;
    let device = |(index, member): (usize, &Member)| SplitDevice {
        device: member.device.info.clone(),
        alone_ns: alone_ns(index),
        share: done[index] as f64 / total,
        failure: member.failure.as_ref().map(ToString::to_string),
    };
    let failed = members
        .iter()
        .filter_map(|it| Some(format!("{} dropped out: {}", it.device.info.name, it.failure.as_ref()?)));
    notes.extend(failed.map(|message| NoteKind::BrokenDriver.says(message)));
    let result = SplitResult {
        job: work.prepared.summary(),
        configuration: work
            .prepared
            .problem
            .configuration(&work.prepared.default, Some(std::slice::from_ref(&work.division.launch))),
        axis: work.division.axis,
        devices: members.iter().enumerate().map(device).collect(),
        used_split,
        time: Timing::of(if used_split { &together } else { single }),
        together: if working.len() > 1 { Some(Timing::of(&together)) } else { None },
        speedup,
        efficiency: 1.0
            / median(&together)
            / working.iter().filter_map(|&index| alone_ns(index)).map(f64::recip).sum::<f64>(),
        notes,
    };
    Ok((result, if used_split { working } else { vec![best] }))
}
