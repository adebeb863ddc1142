//! Timing several contestants in interleaved rounds, so that drift and noise hit all alike.

use super::{Clock, Sample, cost, fitting};
use clpace_results::stats::{Interval, Timing, median};

/// A difference below this is a tie even where it is real: it would not survive another day.
pub const TIE: f64 = 0.01;
/// The fewest rounds whose interval reaches 95%.
const LEAST_ROUNDS: usize = 6;
/// Rounds that run even when the time is spent.
const ROUNDS_OVER_BUDGET: usize = 3;
const MOST_ROUNDS: usize = 60;
/// A turn is this long, so that a short kernel is timed in its own steady state.
const TURN_NS: f64 = 1.5e6;
const LONGEST_TURN: usize = 15;
/// So far behind that no noise explains it.
const OUTCLASSED: f64 = 2.0;

/// One contestant's launches.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The median of each round.
    pub rounds_ns: Vec<f64>,
    pub samples: Vec<Sample>,
    /// A launch failed, or the race was stopped during its turn.
    pub failed: bool,
}

impl Record {
    /// How many times longer this one takes than `other`.
    pub fn ratio_to(&self, other: &Self) -> Interval {
        Interval::of_ratios(&self.rounds_ns, &other.rounds_ns)
    }

    pub fn ties_with(&self, other: &Self) -> bool {
        let ratio = self.ratio_to(other);
        (ratio.median - 1.0).abs() <= TIE || (ratio.low <= 1.0 && 1.0 <= ratio.high)
    }

    /// Takes one turn, and gives its cost.
    pub fn take_turn(&mut self, clock: Clock, launch: impl FnOnce(usize) -> Option<Vec<Sample>>) -> f64 {
        let count = if self.samples.is_empty() { 1 } else { fitting(TURN_NS, &self.samples, LONGEST_TURN) };
        // A turn's first launch finds the caches as the competitor left them.
        let warm_up = usize::from(count > 1);
        let Some(turn) = launch(warm_up + count).filter(|turn| turn.len() > warm_up) else {
            self.failed = true;
            return 0.0;
        };
        self.rounds_ns.push(median(&clock.times(&turn[warm_up..])));
        self.samples.extend_from_slice(&turn[warm_up..]);
        cost(&turn)
    }
}

/// The fastest of `among` that finished. The others are compared on the rounds that they share.
pub fn leader(records: &[Record], among: impl IntoIterator<Item = usize>) -> Option<usize> {
    let finished = among.into_iter().filter(|&it| !records[it].failed && !records[it].rounds_ns.is_empty());
    finished
        .reduce(|best, other| if records[other].ratio_to(&records[best]).median < 1.0 { other } else { best })
}

/// The records on one scale, so that their order, their times and the ratios between them agree.
///
/// Contestants leave a race at different rounds, so drift would distort their own medians. Each time is
/// therefore the winner's, multiplied by how far behind the contestant was within the rounds.
pub struct Ranking<'a> {
    records: &'a [Record],
    leader: usize,
    /// The contestant with the least time, of those that could win.
    pub winner: usize,
}

impl<'a> Ranking<'a> {
    /// `None` where none of `eligible` finished.
    pub fn new(records: &'a [Record], eligible: &[usize]) -> Option<Self> {
        let leader = leader(records, eligible.iter().copied())?;
        let mut ranking = Self { records, leader, winner: leader };
        // Ratios within rounds need not be transitive, so one that the leader never met may be ahead of it.
        for &other in eligible {
            if ranking.ratio(other).is_some_and(|ratio| ratio.median < 1.0) {
                ranking.winner = other;
            }
        }
        Some(ranking)
    }

    /// How many times longer than the winner a contestant takes, if it finished.
    pub fn ratio(&self, contestant: usize) -> Option<Interval> {
        let record = &self.records[contestant];
        if record.failed || record.rounds_ns.is_empty() {
            return None;
        }
        let pace = |record: &Record| record.ratio_to(&self.records[self.leader]).median;
        let winner = &self.records[self.winner];
        let (direct, median) = (record.ratio_to(winner), pace(record) / pace(winner));
        Some(Interval { median, low: direct.low.min(median), high: direct.high.max(median), ..direct })
    }

    /// A contestant's timing by `clock`, if it finished. `race_clock` is the one that the race was run by.
    pub fn timing(&self, contestant: usize, clock: Clock, race_clock: Clock) -> Option<Timing> {
        let own_median = |index: usize| median(&race_clock.times(&self.records[index].samples));
        let drift = own_median(self.winner) * self.ratio(contestant)?.median / own_median(contestant);
        let drift = if drift.is_finite() { drift } else { 1.0 };
        let samples = clock.times(&self.records[contestant].samples);
        Some(Timing::of(&samples.iter().map(|ns| ns * drift).collect::<Vec<_>>()))
    }
}

/// Races until each contestant is known to be behind the leader or level with it, or the time is spent.
/// `launch(contestant, count)` gives `None` for a contestant that fails.
pub fn race(
    contestants: usize,
    clock: Clock,
    budget_ns: f64,
    mut launch: impl FnMut(usize, usize) -> Option<Vec<Sample>>,
) -> Vec<Record> {
    let mut records = vec![Record::default(); contestants];
    let mut running: Vec<usize> = (0..contestants).collect();
    let mut spent = 0.0;
    for round in 1..=MOST_ROUNDS {
        for &contestant in &running {
            spent += records[contestant].take_turn(clock, |count| launch(contestant, count));
        }
        running.retain(|&contestant| !records[contestant].failed);
        let Some(best) = leader(&records, running.iter().copied()) else { break };
        let ratio = |contestant: usize| records[contestant].ratio_to(&records[best]);
        let behind_at = if round < LEAST_ROUNDS { OUTCLASSED } else { 1.0 + TIE };
        running.retain(|&contestant| round < ROUNDS_OVER_BUDGET || ratio(contestant).low <= behind_at);
        let level = |&contestant: &usize| ratio(contestant).relative_half_width() <= TIE / 2.0;
        let decided = round >= 2 * LEAST_ROUNDS && running.iter().all(level);
        if decided || round >= ROUNDS_OVER_BUDGET && spent >= budget_ns {
            break;
        }
        running.rotate_left(1);
    }
    records
}

/// Times two contestants in pairs of turns, until `decided` by the ratio of the second to the first, or the
/// time is spent. The order within a pair alternates, so that neither always follows the other.
pub fn interleave<E>(
    clock: Clock,
    budget_ns: f64,
    decided: impl Fn(Interval) -> bool,
    mut launch: impl FnMut(usize, usize) -> Result<Vec<Sample>, E>,
) -> Result<[Record; 2], E> {
    /// Looking often gives noise many chances to pass for a result, so the looks start late and grow rarer.
    const FIRST_LOOK: usize = 24;
    const MOST_PAIRS: usize = 2000;
    let (mut records, mut spent, mut next_look) = ([Record::default(), Record::default()], 0.0, FIRST_LOOK);
    for pair in 1..=MOST_PAIRS {
        for side in [pair % 2, 1 - pair % 2] {
            let mut failure = None;
            spent += records[side]
                .take_turn(clock, |count| launch(side, count).map_err(|error| failure = Some(error)).ok());
            if let Some(error) = failure {
                return Err(error);
            }
        }
        // Slow launches stop short of a full interval sooner than keep the user waiting for minutes.
        let least = if spent < 10.0 * budget_ns { LEAST_ROUNDS } else { ROUNDS_OVER_BUDGET };
        if pair >= least && spent >= budget_ns
            || pair == next_look && decided(records[1].ratio_to(&records[0]))
        {
            break;
        }
        next_look += if pair == next_look { pair / 2 } else { 0 };
    }
    Ok(records)
}
