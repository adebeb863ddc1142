//! From a recording to a result.

use std::collections::BTreeSet;

use clpace_hook::format::{ROW_WORDS, header, row};
use clpace_results::stats::Timing;
use clpace_results::{
    Builds, Idle, KernelTrace, NoteKind, SkipReason, Skipped, Span, SpanKind, Times, TraceResult,
    TransferTrace, Wait,
};
use indexmap::IndexMap;

use super::recording::{Activity, Launched, Recording};
use super::{findings, wall};

const BUILD: &str = "build";
const WAITS: [&str; 2] = ["finish", "wait"];
const SKIPS: [(usize, SkipReason); 5] = [
    (row::OTHER_SCALAR, SkipReason::OtherScalar),
    (row::OVERLAPPING, SkipReason::Overlap),
    (row::OFFSET, SkipReason::Offset),
    (row::REFUSED, SkipReason::Refused),
    (row::CONTENDED, SkipReason::Contended),
];
const GAPS: usize = 5;
const UNHOOKED: &str = "nothing was hooked, because the program started no OpenCL loader that took the hook. Either it \
    did not use OpenCL, or it links a driver directly, clears its environment, is setuid, or has an ocl-icd older than \
    2.3; or it runs in a container that cannot see clpace in /proc";

/// The rows of one activity, which has one in each process.
struct Tally<'a>(Vec<&'a [u64; ROW_WORDS]>);

impl Tally<'_> {
    fn sum(&self, word: usize) -> u64 {
        self.0.iter().fold(0, |sum, row| sum.saturating_add(row[word]))
    }

    fn times(&self) -> Times {
        let kept = self.0.iter().flat_map(|it| it[row::SAMPLES..].iter().take(it[row::TIMED] as usize));
        let samples: Vec<f64> = kept.map(|&ns| ns as f64).collect();
        let timing = if samples.is_empty() { None } else { Some(Timing::of(&samples)) };
        let (count, timed) = (self.sum(row::COUNT), self.sum(row::TIMED));
        Times {
            timed,
            estimated: timed < count,
            total_ns: self.sum(row::WEIGHTED_NS) as f64
                * (count as f64 / self.sum(row::WEIGHT).max(1) as f64),
            median_ns: timing.map(|it| it.median_ns),
            spread: timing.map(|it| it.spread).filter(|it| it.is_finite()),
        }
    }
}

fn tallies(recording: &Recording) -> IndexMap<&Activity, Tally<'_>> {
    let mut tallies = IndexMap::new();
    for (row, activity) in
        recording.activities.iter().filter(|(row, _)| recording.rows[**row][row::COUNT] > 0)
    {
        tallies.entry(activity).or_insert(Tally(Vec::new())).0.push(&recording.rows[*row]);
    }
    tallies.sort_by_cached_key(|_, tally| {
        std::cmp::Reverse((tally.times().total_ns as u64, tally.sum(row::COUNT)))
    });
    tallies
}

/// In the order of a result's `kernels`.
pub fn launched(recording: &Recording) -> Vec<&Launched> {
    tallies(recording)
        .into_keys()
        .filter_map(|it| if let Activity::Kernel(it) = it { Some(it) } else { None })
        .collect()
}

/// What is known of a program without the hook.
pub fn outline(recording: &Recording) -> TraceResult {
    TraceResult {
        program: recording.command.clone(),
        exit_code: recording.exit_code,
        seconds: recording.seconds,
        hooked: recording.hooked,
        ..TraceResult::default()
    }
}

pub fn of(recording: &Recording) -> TraceResult {
    let mut result = TraceResult { timeline: timeline(recording), ..outline(recording) };
    for (activity, tally) in tallies(recording) {
        let (count, bytes, times) = (tally.sum(row::COUNT), tally.sum(row::BYTES), tally.times());
        if let (Activity::Other(call), total_ns @ 1..) = (activity, tally.sum(row::CALL_NS)) {
            result.waits.push(Wait { call: call.clone(), count, total_ns: total_ns as f64 });
        }
        match activity {
            Activity::Kernel(kernel) => result.kernels.push(KernelTrace {
                name: kernel.name.clone(),
                device: kernel.program.device.clone(),
                global: kernel.global(),
                local: kernel.local(),
                launches: count,
                changed: tally.sum(row::CHANGED),
                skipped: SKIPS
                    .into_iter()
                    .map(|(word, reason)| Skipped { reason, launches: tally.sum(word) })
                    .filter(|it| it.launches > 0)
                    .collect(),
                times,
                boost: Default::default(),
            }),
            Activity::Other(kind) if kind == BUILD => {
                result.builds = Builds { count, total_ns: times.total_ns, served: 0 }
            }
            Activity::Other(kind) if WAITS.contains(&kind.as_str()) => {}
            Activity::Other(kind) => {
                let gbps = Some(bytes as f64 / times.total_ns).filter(|rate| rate.is_normal());
                result.transfers.push(TransferTrace { kind: kind.clone(), count, bytes, gbps, times });
            }
        }
    }
    let head = &recording.rows[0];
    result.builds.served = head[header::SERVED_BUILDS];
    result.staged_bytes = head[header::STAGED_BYTES];
    let is_cut = head[header::SPANS] > recording.spans.len() as u64;
    result.idle = idle(&result, head[header::END].saturating_sub(recording.started_ns), is_cut);
    result.waits.sort_by(|a, b| b.total_ns.total_cmp(&a.total_ns));
    result.wall = wall::parts(recording, &result);
    result.findings = findings::of(&result, &launched(recording), true);
    if !recording.hooked {
        result.notes.push(NoteKind::NotHooked.says(UNHOOKED));
    }
    for driver in recording.unhooked.iter().collect::<std::collections::BTreeSet<_>>() {
        let message = format!("the hook could not enter the driver {driver}, so calls to it are not counted");
        result.notes.push(NoteKind::NotHooked.says(message));
    }
    if is_cut {
        let message = format!("the timeline has only the first {} timed commands", recording.spans.len());
        result.notes.push(NoteKind::CutShort.says(message));
    }
    let unlisted = head[header::UNLISTED];
    if unlisted > 0 {
        result
            .notes
            .push(NoteKind::CutShort.says(format!("{unlisted} commands came after the table was full")));
    }
    result
}

fn timeline(recording: &Recording) -> Vec<Span> {
    let queues: Vec<u64> =
        recording.spans.iter().map(|span| span[1]).chain([0]).collect::<BTreeSet<_>>().into_iter().collect();
    let span = |&[row, queue, start_ns, ns]: &[u64; 4]| {
        let (name, kind) = match recording.activities.get(&(row as usize))? {
            Activity::Kernel(kernel) => (&kernel.name, SpanKind::Kernel),
            Activity::Other(kind) => (kind, if kind == BUILD { SpanKind::Build } else { SpanKind::Transfer }),
        };
        let (queue, start_ns) =
            (queues.binary_search(&queue).ok()? as u64, start_ns.saturating_sub(recording.started_ns));
        Some(Span { name: name.clone(), kind, queue, start_ns, ns })
    };
    let mut spans: Vec<Span> = recording.spans.iter().filter_map(span).collect();
    spans.sort_by_key(|span| span.start_ns);
    spans
}

fn idle(result: &TraceResult, end_ns: u64, is_cut: bool) -> Option<Idle> {
    let mut commands = result.timeline.iter().filter(|span| span.kind != SpanKind::Build).peekable();
    let first_ns = commands.peek()?.start_ns;
    let (mut busy_until, mut gaps) = (first_ns, Vec::new());
    for span in commands {
        if span.start_ns > busy_until {
            gaps.push(Span { start_ns: busy_until, ns: span.start_ns - busy_until, ..span.clone() });
        }
        busy_until = busy_until.max(span.start_ns.saturating_add(span.ns));
    }
    let times = || result.kernels.iter().map(|it| it.times).chain(result.transfers.iter().map(|it| it.times));
    let estimated = is_cut || times().any(|it| it.estimated);
    let span_ns = if is_cut { end_ns } else { busy_until }.saturating_sub(first_ns) as f64;
    let idle_ns = match estimated {
        true => (span_ns - times().map(|it| it.total_ns).sum::<f64>()).max(0.0),
        false => gaps.iter().fold(0.0, |sum, gap| sum + gap.ns as f64),
    };
    gaps.sort_by_key(|gap| std::cmp::Reverse(gap.ns));
    gaps.truncate(if estimated { 0 } else { GAPS });
    Some(Idle { span_ns, idle_ns, estimated, gaps })
}
