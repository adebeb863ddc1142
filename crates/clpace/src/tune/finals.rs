//! Checking and timing the fastest trials again, together with the baselines.

mod audit;

use std::time::{Duration, Instant};

use crate::timer::Clock;
use crate::timer::race::{self, Ranking, Record};
use clpace_device::protocol::{self, Failure, TimeMode};
use clpace_results::stats::Timing;
use clpace_results::{Configuration, Finalist, Gain, Rates, Status};
use clpace_space::expr::Value;

use super::shared::{Entry, SharedSearch};
use super::trials::status_of;
use crate::Result;
use crate::prepared::PreparedJob;
use crate::worker::{Candidate, ManagedWorker};

pub const MOST_FINALISTS: usize = 8;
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

pub fn hold(
    shared: &SharedSearch,
    prepared: &PreparedJob,
    workers: &mut [ManagedWorker],
) -> Result<FinalsResult> {
    if let Some(dispute) = audit::audit(shared, prepared, workers)? {
        shared.progress.lock().notes.push(dispute);
        return Ok(FinalsResult::default());
    }
    let schedule = &shared.schedule;
    workers.iter_mut().for_each(|worker| worker.set_limits(schedule.limits.clone()));
    let (field, entrants) = loop {
        let field = select(shared, prepared);
        if let Some(entrants) = admit(shared, prepared, &field, workers)? {
            break (field, entrants);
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
            let (worker, candidate) = entrants.get(contestant)?.as_ref()?;
            again_if_killed(|| workers[*worker].time(candidate, prepared.setups(), count, TimeMode::Warm))
                .ok()
        },
    );
    let samples = records.iter().map(|record| &record.samples).max_by_key(|samples| samples.len());
    let clock = shared.clock_for(samples.map_or(&[], |samples| samples));
    standings(prepared, &field, &records, clock)
}

/// The finalists, fastest first, then the baselines that are not among them.
fn select(shared: &SharedSearch, prepared: &PreparedJob) -> Vec<FinalsEntry> {
    let progress = shared.progress.lock();
    let mut timed: Vec<(f64, &Entry)> =
        progress.entries.values().filter_map(|it| Some((it.trial.time_ns()?, it))).collect();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let Some(&(best_ns, _)) = timed.first() else { return Vec::new() };
    let close = if prepared.problem.device.is_cpu() { CLOSE_ON_CPU } else { CLOSE_ON_GPU };
    let finalists = timed.iter().take(MOST_FINALISTS).take_while(|(ns, _)| *ns <= close * best_ns).count();
    let mut ranked =
        timed.iter().enumerate().map(|(rank, (_, entry))| FinalsEntry::new(entry, rank < finalists));
    let mut field: Vec<FinalsEntry> = ranked.by_ref().take(finalists).collect();
    for other in ranked {
        let first_null =
            other.leaves_local_to_driver() && !field.iter().any(FinalsEntry::leaves_local_to_driver);
        if first_null || other.values == prepared.default {
            field.push(other);
        }
    }
    if !progress.entries.values().any(|entry| entry.assignment.values == prepared.default) {
        let configuration = prepared.problem.configuration(&prepared.default, None);
        field.push(FinalsEntry {
            values: prepared.default.clone(),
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

type Entrant<'a> = Option<(usize, Candidate<'a>)>;

/// Checks each contestant once more, where its program is still loaded if possible. Gives `None` after
/// disqualifying one, since the field then changes.
fn admit<'a>(
    shared: &SharedSearch,
    prepared: &'a PreparedJob,
    field: &[FinalsEntry],
    workers: &mut [ManagedWorker],
) -> Result<Option<Vec<Entrant<'a>>>> {
    let mut entrants = Vec::new();
    for contestant in field {
        let program = prepared.program(&contestant.values)?;
        let home =
            workers.iter().position(|it| it.is_warm(program.key(), contestant.configuration.launches()));
        let home = home
            .or(workers.iter().position(|it| it.holds(program.key())))
            .or(workers.iter().position(ManagedWorker::is_open));
        let worker = &mut workers[home.unwrap_or(0)];
        let candidate = again_if_killed(|| worker.build(&program))
            .map(|built| prepared.candidate(&contestant.values, &built));
        let verdict = match candidate {
            Ok(candidate) => candidate
                .map(|it| again_if_killed(|| prepared.check(worker, &it)).map(|fault| (it, fault)))?,
            Err(failure) => Err(failure),
        };
        let was_killed = matches!(verdict, Err(Failure::Killed(_)));
        let (status, cause) = match verdict {
            Ok((candidate, None)) => {
                entrants.push(Some((home.unwrap_or(0), candidate)));
                continue;
            }
            Ok((_, Some(fault))) => (Status::Wrong, fault),
            Err(failure) => match status_of(&failure) {
                Some(status) => (status, failure.to_string()),
                None => return Ok(Some(Vec::new())),
            },
        };
        match contestant.number {
            Some(number) => {
                return shared
                    .disqualify(number, status, format!("on a second run, {cause}"), was_killed)
                    .map(|()| None);
            }
            None => entrants.push(None),
        }
    }
    Ok(Some(entrants))
}

fn standings(
    prepared: &PreparedJob,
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
    let behind = |index: usize| timing(index).filter(|_| index != best).map_or(0.0, |it| it.median_ns);
    order.sort_by(|&a, &b| behind(a).total_cmp(&behind(b)));
    let finalist = |&index: &usize| {
        let (values, kernel) = (&field[index].values, timing(index).unwrap_or_default());
        Ok(Finalist {
            configuration: field[index].configuration.clone(),
            kernel,
            wall: raced_timing(index, Clock::Wall),
            rates: Rates::new(prepared.problem.counts(values)?, kernel.median_ns),
            tie: index != best && raced(index) && records[index].ties_with(&records[best]),
            build_options: prepared.program(values)?.macros.build_options(&prepared.problem.job.source),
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
        gain_over_default: field.iter().position(|it| it.values == prepared.default).and_then(gain),
        gain_over_null: order.iter().copied().chain(0..field.len()).find(is_null).and_then(gain),
    })
}
