//! Checking and timing the fastest trials again, together with the baselines.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use crate::timer::Clock;
use crate::timer::race::{self, Ranking, Record};
use clpace_device::protocol::{self, Failure};
use clpace_results::stats::Timing;
use clpace_results::{Configuration, Finalist, Gain, Rates, Status, Tradeoffs};
use clpace_space::expr::Value;

use super::shared::{Entry, MOST_FINALISTS, SharedSearch};
use super::worker::{TrialWorker, status_of};
use crate::Result;
use crate::worker::{Candidate, ProgramSource};

/// A trial this close to the best might be ahead of it after all. A CPU's times are noisier.
const CLOSE_ON_GPU: f64 = 1.1;
const CLOSE_ON_CPU: f64 = 1.3;
const RACE_TIME: Duration = Duration::from_millis(800);

#[derive(Default)]
pub struct FinalsResult {
    /// The best first.
    pub finalists: Vec<Finalist>,
    pub best_values: Option<Vec<Value>>,
    pub gain_over_default: Option<Gain>,
    pub gain_over_null: Option<Gain>,
    /// Where the search was not for time alone.
    pub objectives: Option<Tradeoffs>,
}

struct FinalsEntry {
    values: Vec<Value>,
    configuration: Configuration,
    /// Its trial's number. A default that the search was kept from has none, and cannot win.
    number: Option<usize>,
    /// From its trial, for when the finals are cut short.
    screened: Option<Timing>,
    is_finalist: bool,
}

impl FinalsEntry {
    fn new(entry: &Entry, is_finalist: bool) -> Self {
        let (values, configuration) = (entry.assignment.values.clone(), entry.trial.configuration.clone());
        Self {
            values,
            configuration,
            number: Some(entry.assignment.number),
            screened: entry.trial.kernel,
            is_finalist,
        }
    }

    fn leaves_local_to_driver(&self) -> bool {
        self.configuration.launches().iter().all(|launch| launch.local.is_none())
    }
}

/// A configuration that fails its second check is disqualified, and the next fastest takes its place.
pub fn hold(shared: &SharedSearch, workers: &mut [impl TrialWorker]) -> Result<FinalsResult> {
    let schedule = &shared.schedule;
    workers.iter_mut().for_each(|worker| worker.set_limits(schedule.limits.clone()));
    let (field, admitted) = loop {
        let field = select(shared);
        match admit(shared, &field, workers)? {
            Admission::Checked(admitted) => break (field, admitted),
            Admission::Stopped => break (field, Vec::new()),
            Admission::Disqualified => {}
        }
    };
    let time = schedule
        .deadline
        .map_or(RACE_TIME, |end| (end.saturating_duration_since(Instant::now()) / 2).min(RACE_TIME));
    let clock = shared.progress.lock().clock;
    let records = race::race(
        field.len(),
        clock.unwrap_or(Clock::Events),
        time.as_nanos() as f64,
        |contestant, count| {
            let Admitted { worker, candidate } = admitted.get(contestant)?.as_ref()?;
            again_if_killed(|| workers[*worker].time(candidate, count)).ok()
        },
    );
    let samples = records.iter().map(|record| &record.samples).max_by_key(|samples| samples.len());
    let clock = shared.clock_for(samples.map_or(&[], |samples| samples));
    rank(shared, &field, &records, clock)
}

/// The finalists, fastest first, then the baselines that are not among them.
fn select(shared: &SharedSearch) -> Vec<FinalsEntry> {
    let progress = shared.progress.lock();
    let mut timed: Vec<(f64, &Entry)> =
        progress.entries.values().filter_map(|it| Some((it.trial.time_ns()?, it))).collect();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let Some(&(best_ns, _)) = timed.first() else { return Vec::new() };
    let close = if shared.problem.device.is_cpu() { CLOSE_ON_CPU } else { CLOSE_ON_GPU };
    let finalists = timed.iter().take(MOST_FINALISTS).take_while(|(ns, _)| *ns <= close * best_ns).count();
    let mut ranked =
        timed.iter().enumerate().map(|(rank, (_, entry))| FinalsEntry::new(entry, rank < finalists));
    let mut field: Vec<FinalsEntry> = ranked.by_ref().take(finalists).collect();
    for other in ranked {
        let first_null =
            other.leaves_local_to_driver() && !field.iter().any(FinalsEntry::leaves_local_to_driver);
        if first_null || other.values == shared.default {
            field.push(other);
        }
    }
    if !progress.entries.values().any(|entry| entry.assignment.values == shared.default) {
        let configuration = shared.problem.configuration(&shared.default, None);
        field.push(FinalsEntry {
            values: shared.default.clone(),
            configuration,
            number: None,
            screened: None,
            is_finalist: false,
        });
    }
    field
}

/// A kill from outside says nothing about a contestant, so it gets a new worker and another turn.
fn again_if_killed<T>(mut action: impl FnMut() -> protocol::Result<T>) -> protocol::Result<T> {
    match action() {
        Err(Failure::Killed(_)) => action(),
        outcome => outcome,
    }
}

/// A configuration that passed its second check, and the worker that holds it.
struct Admitted<'a> {
    worker: usize,
    candidate: Candidate<'a>,
}

enum Admission<'a> {
    /// For each of the field. `None` is a default that failed, and has no trial to disqualify.
    Checked(Vec<Option<Admitted<'a>>>),
    /// One failed, so the field has changed.
    Disqualified,
    /// The time is up or the user asked to stop, so the trials' own times must do.
    Stopped,
}

/// Checks each of the field once more, in the worker that has the least to do for it.
fn admit<'a>(
    shared: &SharedSearch<'a>,
    field: &[FinalsEntry],
    workers: &mut [impl TrialWorker],
) -> Result<Admission<'a>> {
    let mut admitted = Vec::new();
    for entry in field {
        let program = ProgramSource::of(shared.problem, &entry.values)?;
        let readiness =
            |&index: &usize| Reverse(workers[index].readiness(program.key(), entry.configuration.launches()));
        let home = (0..workers.len()).min_by_key(readiness).expect("a search has at least one worker");
        let worker = &mut workers[home];
        let verdict = match again_if_killed(|| worker.build(&program)) {
            Ok((built, _)) => {
                let candidate =
                    Candidate { program, launches: shared.subject.launches(&entry.values, &built.kernels)? };
                again_if_killed(|| worker.check(&candidate)).map(|fault| (candidate, fault))
            }
            Err(failure) => Err(failure),
        };
        let was_killed = matches!(verdict, Err(Failure::Killed(_)));
        let (status, cause) = match verdict {
            Ok((candidate, None)) => {
                admitted.push(Some(Admitted { worker: home, candidate }));
                continue;
            }
            Ok((_, Some(fault))) => (Status::Wrong, fault),
            Err(failure) => match status_of(&failure) {
                Some(status) => (status, failure.to_string()),
                None => return Ok(Admission::Stopped),
            },
        };
        let Some(number) = entry.number else {
            admitted.push(None);
            continue;
        };
        shared.disqualify(number, status, format!("on a second run, {cause}"), was_killed)?;
        return Ok(Admission::Disqualified);
    }
    Ok(Admission::Checked(admitted))
}

fn rank(
    shared: &SharedSearch,
    field: &[FinalsEntry],
    records: &[Record],
    clock: Clock,
) -> Result<FinalsResult> {
    let eligible = || (0..field.len()).filter(|&index| field[index].number.is_some());
    let ranking = Ranking::new(records, &eligible().collect::<Vec<_>>());
    let ranking = ranking.as_ref();
    let Some(best) = ranking.map(|it| it.winner).or(eligible().next()) else {
        return Ok(FinalsResult::default());
    };
    let raced_ratio = |index: usize| ranking?.ratio(index);
    let raced = |index: usize| raced_ratio(index).is_some();
    let raced_timing = |index: usize, by: Clock| ranking?.timing(index, by, clock);
    let timing = |index: usize| raced_timing(index, clock).or(field[index].screened);

    let mut order: Vec<usize> =
        eligible().filter(|&it| it == best || field[it].is_finalist && raced(it) == raced(best)).collect();
    let behind = |index: usize| match timing(index) {
        Some(timing) if index != best => timing.median_ns,
        _ => 0.0,
    };
    order.sort_by(|&a, &b| behind(a).total_cmp(&behind(b)));
    let finalist = |&index: &usize| {
        let (values, kernel) =
            (&field[index].values, timing(index).expect("only timed trials reach the finals"));
        Ok(Finalist {
            configuration: field[index].configuration.clone(),
            kernel,
            wall: raced_timing(index, Clock::Wall),
            rates: Rates::new(shared.problem.counts(values)?, kernel.median_ns),
            tie: index != best && raced(index) && records[index].ties_with(&records[best]),
            build_options: ProgramSource::of(shared.problem, values)?
                .macros
                .build_options(&shared.problem.job.source),
        })
    };
    let gain = |index: usize| {
        let (baseline, winner) = (timing(index)?, timing(best)?);
        let (ratio, tie) = match raced_ratio(index) {
            Some(ratio) => (ratio, records[index].ties_with(&records[best])),
            None => {
                let ratio = baseline.interval().over(&winner.interval());
                (ratio, ratio.low <= 1.0)
            }
        };
        let (baseline_ns, baseline) = (baseline.median_ns, field[index].configuration.clone());
        Some(Gain {
            baseline,
            baseline_ns,
            speedup: ratio.median,
            ci_low: ratio.low,
            ci_high: ratio.high,
            confidence: ratio.confidence,
            tie,
        })
    };
    let is_null = |&index: &usize| field[index].leaves_local_to_driver();
    Ok(FinalsResult {
        finalists: order.iter().map(finalist).collect::<Result<_>>()?,
        best_values: Some(field[best].values.clone()),
        gain_over_default: field.iter().position(|it| it.values == shared.default).and_then(gain),
        gain_over_null: order.iter().copied().chain(0..field.len()).find(is_null).and_then(gain),
        objectives: None,
    })
}
