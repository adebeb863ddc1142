//! Model-guided search: Bayesian optimisation over the valid configurations.
//!
//! After a few random trials, each ask fits a Gaussian process to the log rank of the results, and
//! returns the candidate with the greatest expected improvement. Candidates are random points and
//! neighbours of the best trials.

pub(super) mod axis;
mod features;
mod history;
mod improvement;
mod linear;
pub(super) mod model;
mod neighbours;
mod process;
#[cfg(test)]
mod tests;
mod untried;
mod weights;

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::StdRng;
use rustc_hash::FxHashSet;

use self::axis::Axis;
use self::history::History;
use self::improvement::expected_improvement;
use self::model::Model;
use self::neighbours::Neighbours;
use self::untried::Untried;
use clpace_space::{Domain, Point};

/// Points taken before the model leads: with fewer, it has nothing to compare.
const RANDOM_START: usize = 8;
/// Uniform draws for each ask, which let the search leave its best region.
const RANDOM_DRAWS: usize = 150;
/// Neighbours drawn for each ask: enough to cover most single changes of the best trial.
const NEIGHBOUR_DRAWS: usize = 600;
/// Trials whose neighbours are drawn: several, since the best may sit on a lesser peak.
const LEADERS: usize = 16;
/// Improvement counts only beyond this much log rank, so that near copies of the best trial do not
/// crowd out other regions.
const MARGIN: f32 = 0.2;
/// Only the latest unanswered points steer the model, which bounds the cost if tells never come.
const MOST_PENDING: usize = 64;
/// Unwanted points in a row that show the wanted ones to be used up.
const MOST_UNWANTED: usize = 5000;

/// An ask-and-tell search. The same seed and the same calls give the same answers.
pub struct Guided {
    rng: StdRng,
    model: Model,
    neighbours: Neighbours,
    untried: Untried,
    history: History,
    pending: Vec<Point>,
}

impl Guided {
    pub fn new(domain: Arc<Domain>, seed: u64) -> Self {
        let axes = Axis::all(domain.dimensions());
        Self {
            rng: StdRng::seed_from_u64(seed),
            model: Model::new(&axes),
            neighbours: Neighbours::new(axes),
            untried: Untried::new(domain),
            history: History::default(),
            pending: Vec::new(),
        }
    }

    /// A valid point not yet asked or told, or `None` once there is none. Many may await their results.
    /// Points that are not `wanted` are passed over for good.
    pub fn ask(&mut self, mut wanted: impl FnMut(&Point) -> bool) -> Option<Point> {
        let mut promising = self.by_promise().unwrap_or_default();
        for _ in 0..MOST_UNWANTED {
            let point = promising.pop().or_else(|| self.untried.any(&mut self.rng))?;
            if wanted(&point) {
                self.await_result(point.clone());
                return Some(point);
            }
            self.untried.take(point);
        }
        None
    }

    /// For a point that is being tried, whoever chose it.
    pub fn await_result(&mut self, point: Point) {
        self.untried.take(point.clone());
        if self.pending.len() == MOST_PENDING {
            self.pending.remove(0);
        }
        self.pending.push(point);
    }

    /// Records a time, or `None` for a failure. The point need not have been asked.
    pub fn tell(&mut self, point: &Point, time: Option<f64>) {
        self.pending.retain(|pending| pending != point);
        self.untried.take(point.clone());
        self.history.record(point.clone(), time);
    }

    /// Candidates, with the most promising last.
    fn by_promise(&mut self) -> Option<Vec<Point>> {
        let Self { rng, model, neighbours, untried, history, pending } = self;
        if untried.taken_count() < RANDOM_START {
            return None;
        }
        let ranking = history.ranking()?;
        let examples = ranking.examples(rng);
        let mut process = model.fit(&examples);
        let mut best = examples.first()?.1;
        // Believing the forecasts of pending points leaves little to gain near them.
        for row in pending.iter().map(|point| model.describe(point)) {
            best = best.min(process.mean(&row));
            process.assume_known(&row);
        }

        let leaders = ranking.leaders(LEADERS);
        let mut candidates: Vec<Point> = untried.sample(RANDOM_DRAWS, rng).collect();
        let nearby = (0..NEIGHBOUR_DRAWS).filter_map(|_| neighbours.draw(&leaders, rng));
        candidates.extend(nearby.filter(|point| untried.contains(point)));

        let promise =
            |point: &Point| expected_improvement(&process.forecast(&model.describe(point)), best - MARGIN);
        let mut scored = FxHashSet::default();
        let distinct = candidates.iter().filter(|&point| scored.insert(point));
        let mut ranked: Vec<_> = distinct.map(|point| (promise(point), point)).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        Some(ranked.into_iter().map(|(_, point)| point.clone()).collect())
    }
}
