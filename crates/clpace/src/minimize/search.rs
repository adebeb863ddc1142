//! Driving the islands: rounds from fresh populations, until a limit is met.
//!
//! Every decision is made at a checkpoint, which is a fixed generation. So the answer does not depend on
//! how fast the device happened to be.

use std::ops::Range;
use std::time::{Duration, Instant};

use clpace_device::protocol::{self, Failure};
use clpace_results::{Ending, MinimizeResult, NoteKind, Precision};
use clpace_solvers::minimize::{Checked, Method, Score, Scored, polish};

use super::tolerance::Tolerance;
use super::{EPOCH, ISLAND, MinimizeOptions};
use crate::solver::{Pace, ProgressTracker, SolverWorker, seed_for};
use crate::{CheckError, Options, Result};

/// For a run with no limits, in generations.
const STAGNATION: u64 = 30_000;
/// The board's entries that an island looks at, in successive rounds. Many spread a good point fast, and
/// none leaves each island a search of its own, which a deceptive function needs.
const REACHES: [u32; 4] = [8, 0, 1, 0];
/// A smaller relative gain does not keep a round going.
const HEADWAY: f64 = 1e-4;
/// The polish at the end has one part in so many of the time and the evaluations.
const POLISH_PARTS: u32 = 20;
/// Reading this much costs less than a second trip for the leader alone.
const SMALL_BOARD_BYTES: usize = 128 << 10;
/// The kernel counts generations in 32 bits.
const LONGEST_ROUND: u64 = 1 << 30;

/// The life of one population.
#[derive(Default)]
pub struct Round {
    number: u64,
    generations: u64,
    /// The length of an annealing schedule.
    horizon: u64,
    from_start: bool,
    best: Option<Scored>,
    /// The score at the last checkpoint that made headway, and that checkpoint.
    headway: Option<(Score, u64)>,
    polished: Option<Score>,
}

impl Round {
    pub fn scalars(&self, islands: u64, seed: u64, generations: Range<u64>) -> Vec<(&'static str, u32)> {
        vec![
            ("islands", islands as u32),
            ("seed", seed_for(seed, self.number)),
            ("first", generations.start as u32),
            ("count", (generations.end - generations.start) as u32),
            ("horizon", self.horizon as u32),
            ("reach", REACHES[self.number as usize % REACHES.len()]),
            ("has_start", self.from_start.into()),
        ]
    }

    /// At a checkpoint: whether there has been no headway for `patience` generations, or for a third of the round.
    fn has_stalled(&mut self, patience: u64) -> bool {
        let Some(now) = self.best.as_ref().map(|best| best.score) else { return true };
        let ahead = |now: f64, then: f64| now < then && then - now >= HEADWAY * now.abs();
        match self.headway {
            Some((then, at)) if !ahead(now.violation, then.violation) && !ahead(now.value, then.value) => {
                self.generations - at >= patience.max(at / 2)
            }
            _ => {
                self.headway = Some((now, self.generations));
                false
            }
        }
    }
}

struct Search<'a> {
    solver: &'a mut SolverWorker,
    problem: &'a Checked,
    settings: &'a MinimizeOptions,
    islands: u64,
    seed: u64,
    tracker: ProgressTracker<'a>,
    pace: Pace,
    round: Round,
    best: Option<Scored>,
    /// Where the program scores vectors of points, and the spare has to confirm them.
    tolerance: Option<Tolerance>,
}

pub fn run(
    solver: &mut SolverWorker,
    problem: &Checked,
    islands: u64,
    tolerance: Option<Tolerance>,
    options: &Options,
    settings: &MinimizeOptions,
) -> Result<MinimizeResult> {
    // Drivers compile or load a kernel at its first launch, which is start-up and no guide to the pace.
    let mut idle = vec![solver.main_launch(&Round::default().scalars(islands, 0, 0..0))];
    if !settings.skip_polish {
        idle.push(probe_launch(solver, 0));
    }
    solver.trip(&[], idle, &[]).map_err(|failure| solver.explain(failure))?;

    let tracker = ProgressTracker::start(solver, options, &settings.solve, STAGNATION);
    let (seed, pace, round) = (options.seed, Pace::default(), Round::default());
    let mut search =
        Search { solver, problem, settings, islands, seed, tracker, pace, round, best: None, tolerance };
    let mut ending = search.rounds();
    if matches!(ending, Err(Halt::Misled)) {
        let message =
            "the driver's vector mathematics gave a wrong value, so the search began again without it";
        search.solver.notes.push(NoteKind::BrokenDriver.says(message));
        search.solver.swap();
        search.tracker.forget();
        search = Search { best: None, tolerance: None, pace: Pace::default(), ..search };
        ending = search.rounds();
    }
    let Search { solver, tracker, round, best, .. } = search;
    let ending = ending.map_err(|halt| match halt {
        Halt::Device(failure) => failure,
        Halt::Misled => unreachable!("only a search with a tolerance is misled"),
    });
    let stop = tracker.ending(ending, solver)?;
    let best = best.ok_or_else(|| tracker.no_answer())?;
    if !best.score.value.is_finite() {
        return Err(
            CheckError::NoFiniteValue { problem: problem.place.clone().into(), tried: tracker.work }.into()
        );
    }
    Ok(MinimizeResult {
        objective: problem.place.to_string(),
        method: settings.method,
        precision: if problem.real.size == size_of::<f32>() { Precision::Fp32 } else { Precision::Fp64 },
        best_value: best.score.value,
        best_point: problem.reported(&best.point),
        violation: best.score.violation,
        feasible: best.score.violation == 0.0,
        evaluations: tracker.work,
        generations: tracker.steps,
        population: islands * ISLAND,
        restarts: round.number,
        run: tracker.finish(solver, stop),
    })
}

fn probe_launch(solver: &SolverWorker, probes: usize) -> clpace_source::kernel::Launch {
    solver.launch("evaluate", probes.max(1) as u64, solver.shape.lanes, &[("count", probes as u32)])
}

pub fn evaluate(
    solver: &mut SolverWorker,
    problem: &Checked,
    points: &[Vec<f64>],
) -> protocol::Result<Vec<Score>> {
    let bytes = problem.encode(&points.concat());
    solver.host("probes")[..bytes.len()].copy_from_slice(&bytes);
    let (launch, answer) = (probe_launch(solver, points.len()), points.len() * 2 * problem.real.size);
    solver.trip(&[("probes", 0..bytes.len())], vec![launch], &[("probe_scores", 0..answer)])?;
    Ok(problem.scores(&solver.host("probe_scores")[..answer]))
}

impl Search<'_> {
    fn rounds(&mut self) -> Halting<Ending> {
        let dim = self.problem.bounds.len() as u64;
        for number in 0.. {
            // Each schedule is twice as long as the last, since the right length is not known.
            let horizon =
                ((256 + 64 * dim) << number.min(20)).min(self.generations_left()).min(LONGEST_ROUND);
            let from_start = number == 0 && self.problem.start.is_some();
            self.round = Round { number, horizon, from_start, ..Round::default() };
            let ending = self.live(512 + 8 * dim)?;
            if !matches!(ending, Some(Ending::Target | Ending::Interrupted)) {
                self.polish()?;
            }
            if let Some(ending) = self.tracker.conclusion().or(ending).or(self.exhaustion()) {
                return Ok(ending);
            }
        }
        Ok(Ending::Stagnation)
    }

    /// Runs one round. Gives the end of the whole search, if that came first.
    fn live(&mut self, patience: u64) -> Halting<Option<Ending>> {
        let longest = if self.settings.method == Method::Sa { self.round.horizon } else { LONGEST_ROUND };
        let mut polished_at = 0;
        loop {
            // Early ones are close together, for easy problems and for the chart.
            let done = self.round.generations;
            let checkpoint = (8 * done).clamp(EPOCH / 8, done + 8 * EPOCH).min(longest);
            while self.round.generations < checkpoint {
                // With a budget of evaluations, the target may count only at a checkpoint.
                let early = self.tracker.limits.work.is_none() && self.tracker.has_reached_target();
                let ending = if early { Some(Ending::Target) } else { self.exhaustion() };
                if ending.is_some() && self.best.is_some() {
                    return Ok(ending);
                }
                self.advance(checkpoint)?;
            }
            // A smooth problem is often solved as soon as the right valley is found.
            if checkpoint >= 8 * polished_at && self.round.number == 0 {
                polished_at = checkpoint;
                self.polish()?;
            }
            if let Some(ending) = self.tracker.conclusion() {
                return Ok(Some(ending));
            }
            if checkpoint == longest || self.settings.method != Method::Sa && self.round.has_stalled(patience)
            {
                return Ok(None);
            }
        }
    }

    /// Whether all is used up but the polish's share.
    fn exhaustion(&self) -> Option<Ending> {
        if let Some(ending) = self.tracker.interruption() {
            Some(ending)
        } else if self.time_left().is_zero() {
            Some(Ending::Time)
        } else if self.generations_left() == 0 {
            Some(Ending::Budget)
        } else {
            None
        }
    }

    fn time_left(&self) -> Duration {
        let reserved = match self.tracker.time {
            Some(time) if !self.settings.skip_polish => time / POLISH_PARTS,
            _ => Duration::ZERO,
        };
        self.tracker.time_left().saturating_sub(reserved)
    }

    fn generations_left(&self) -> u64 {
        let budget = match self.tracker.limits.work {
            Some(work) if !self.settings.skip_polish => work,
            _ => 0,
        };
        let left = self.tracker.work_left().saturating_sub(budget / u64::from(POLISH_PARTS));
        (left / (self.islands * ISLAND)).max((self.tracker.work == 0).into())
    }

    /// One trip towards a checkpoint.
    fn advance(&mut self, checkpoint: u64) -> Halting<()> {
        let first = self.round.generations;
        let end =
            checkpoint.min(first + self.pace.steps_in_trip(self.time_left()).min(self.generations_left()));
        let (mut launches, mut next) = (Vec::new(), first);
        while next < end {
            let stop = end.min((next + 1).next_multiple_of(EPOCH)).min(next + self.pace.steps_in_launch());
            launches.push(self.solver.main_launch(&self.round.scalars(self.islands, self.seed, next..stop)));
            next = stop;
        }
        let (islands, real) = (self.islands as usize, self.problem.real.size);
        let board = ((end - 1) / EPOCH % 2) as usize * islands;
        let part = |name, numbers: usize, entries: Range<usize>| {
            (name, entries.start * numbers * real..entries.end * numbers * real)
        };
        let points = |entries| part("board_points", self.problem.bounds.len(), entries);
        let whole = [part("board_scores", 2, board..board + islands), points(board..board + islands)];
        let (is_small, started) = (whole[1].1.len() <= SMALL_BOARD_BYTES, Instant::now());
        self.solver.trip(&[], launches, &whole[..1 + usize::from(is_small)])?;
        let scores = self.problem.scores(&self.solver.host("board_scores")[whole[0].1.clone()]);
        self.pace.record(end - first, started.elapsed());
        self.round.generations = end;
        self.tracker.steps += end - first;
        self.tracker.work += (end - first) * self.islands * ISLAND;

        // A tie replaces the point too: which of them a trip happened to see must not matter.
        let leader = (board..).zip(scores).min_by(|a, b| a.1.rank(&b.1));
        if let Some((entry, score)) = leader {
            let (name, bytes) = points(entry..entry + 1);
            if !is_small {
                self.solver.trip(&[], Vec::new(), &[(name, bytes.clone())])?;
            }
            let point = self.problem.decode(&self.solver.host(name)[bytes]);
            self.round.best = Some(Scored { point, score });
            self.offer(self.round.best.clone())?;
        }
        Ok(())
    }

    fn offer(&mut self, found: Option<Scored>) -> Halting<()> {
        let is_new = |found: &Scored| {
            self.best
                .as_ref()
                .is_none_or(|best| found.score.rank(&best.score).is_le() && found.point != best.point)
        };
        if let Some(found) = found.filter(is_new) {
            if let Some(tolerance) = &self.tolerance {
                self.solver.swap();
                let scalar = evaluate(self.solver, self.problem, std::slice::from_ref(&found.point));
                self.solver.swap();
                if !scalar?.iter().all(|score| tolerance.allows(score, &found.score)) {
                    return Err(Halt::Misled);
                }
            }
            if found.score.violation == 0.0 {
                self.tracker.record(found.score.value);
            }
            self.best = Some(found);
        }
        self.tracker.report();
        Ok(())
    }

    /// Descends from the round's best point. The population never hears of it.
    fn polish(&mut self) -> Halting<()> {
        let from = self.round.best.clone().filter(|best| Some(best.score) != self.round.polished);
        let Some(from) = from.filter(|from| !self.settings.skip_polish && from.score.value.is_finite())
        else {
            return Ok(());
        };
        self.round.polished = Some(from.score);
        // It may cost as much as the round did, which keeps a slow descent from starving the search.
        // However few its points, a batch takes a good part of a generation's time.
        let mut allowed = self.round.generations * self.islands * ISLAND;
        let (problem, mut failure) = (self.problem, None::<Halt>);
        polish(problem, from, &mut |points| {
            let count = points.len() as u64;
            let ended = self.tracker.interruption().is_some() || self.tracker.has_reached_target();
            if ended || count > self.tracker.work_left() {
                return None;
            }
            allowed = allowed.checked_sub(count.max(self.islands * ISLAND / 8))?;
            self.evaluate(points).map_err(|cause| failure = Some(cause)).ok()
        });
        match failure {
            Some(halt) => Err(halt),
            None => Ok(()),
        }
    }

    fn evaluate(&mut self, points: &[Vec<f64>]) -> Halting<Vec<Score>> {
        let scores = evaluate(self.solver, self.problem, points)?;
        self.tracker.work += points.len() as u64;
        let best = points.iter().zip(&scores).min_by(|a, b| a.1.rank(b.1));
        self.offer(best.map(|(point, &score)| Scored { point: point.clone(), score }))?;
        Ok(scores)
    }
}

/// Points from all over the box, the same for every seed.
pub fn sample_points(problem: &Checked) -> Vec<Vec<f64>> {
    let coordinate = |nth: usize, (d, (low, high)): (usize, &(f64, f64))| {
        low + (high - low) * f64::from(seed_for(nth as u64, d as u64)) / f64::from(u32::MAX)
    };
    (0..32).map(|nth| problem.bounds.iter().enumerate().map(|it| coordinate(nth, it)).collect()).collect()
}

/// Why a search ends in the middle of a round.
enum Halt {
    Device(Failure),
    /// The vector form of the objective gave a value that the scalar form does not.
    Misled,
}

type Halting<T> = std::result::Result<T, Halt>;

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Device(failure)
    }
}
