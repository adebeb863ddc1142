//! The one search. It is asked for points and told their times, and measures nothing itself.
//!
//! A [`Search`] over a [`Domain`] starts from [`Settings`], and follows a [`Strategy`]. Call [`Search::ask`] and
//! [`Search::tell`] until no point is left. [`what_mattered`] then shares the variation among the dimensions.

#![deny(missing_docs)]

mod guided;
mod importance;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::Arc;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;

pub use clpace_results::Strategy;
use clpace_space::{Domain, Point};
use guided::Guided;
pub use importance::what_mattered;

/// Trials where neither a budget nor a time is given: a minute or two of builds on a workstation.
pub const DEFAULT_BUDGET: usize = 500;
/// The most points that are listed at once. A sweep that gets through them goes on in random order.
const MOST_LISTED: usize = 500_000;
/// Repeated draws in a row that show a space to be used up.
const FRUITLESS_DRAWS: usize = 100_000;

/// How a search goes, and how far.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `None` is exhaustive where the budget covers the space, and guided elsewhere.
    pub strategy: Option<Strategy>,
    /// Distinct configurations to try, failures included.
    pub budget: Option<usize>,
    /// The caller stops the search by the clock, so it needs no default budget.
    pub timed: bool,
    /// Of every random choice.
    pub seed: u64,
    /// Tried before anything else.
    pub first: Vec<Point>,
    /// Points that did well elsewhere. A guided search tries them next.
    pub hints: Vec<Point>,
    /// Points that agree on these dimensions share a build, so a full sweep keeps them together.
    pub build_slots: Vec<usize>,
}

/// A search in progress. `clpace::model::search` has an example.
pub struct Search {
    domain: Arc<Domain>,
    strategy: Strategy,
    budget: usize,
    build_slots: Vec<usize>,
    queue: VecDeque<Point>,
    /// Asked for, or told without being asked.
    taken: FxHashSet<Point>,
    guided: Option<Guided>,
    rng: Xoshiro256PlusPlus,
}

impl Search {
    /// A search that has tried nothing yet.
    pub fn new(domain: Arc<Domain>, settings: Settings) -> Self {
        let size = domain.exact_size().and_then(|size| usize::try_from(size).ok()).unwrap_or(usize::MAX);
        let unbounded = settings.timed || settings.strategy == Some(Strategy::Exhaustive);
        let budget = settings.budget.unwrap_or(if unbounded { usize::MAX } else { DEFAULT_BUDGET }).min(size);
        let covered = budget == size && !settings.timed;
        let strategy =
            settings.strategy.unwrap_or(if covered { Strategy::Exhaustive } else { Strategy::Guided });
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
        let next = match strategy {
            Strategy::Exhaustive => {
                let mut listed = domain.list(budget.min(MOST_LISTED));
                listed.sort_by(|a, b| pick(a, &settings.build_slots).cmp(pick(b, &settings.build_slots)));
                listed
            }
            Strategy::Guided => settings.hints,
            // Drawing would mostly repeat itself towards the end.
            Strategy::Random if size <= MOST_LISTED => {
                let mut listed = domain.list(size);
                listed.shuffle(&mut rng);
                listed
            }
            Strategy::Random => Vec::new(),
        };
        Self {
            guided: match strategy {
                Strategy::Guided => Some(Guided::new(domain.clone(), settings.seed)),
                _ => None,
            },
            queue: settings.first.into_iter().chain(next).collect(),
            taken: FxHashSet::default(),
            build_slots: settings.build_slots,
            domain,
            strategy,
            budget,
            rng,
        }
    }

    /// The one that the settings named, or that was chosen for them.
    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// How many points it will take, where that is bounded.
    pub fn planned(&self) -> Option<usize> {
        if self.budget == usize::MAX { None } else { Some(self.budget) }
    }

    /// The next point to try. A batch may be asked for before any is told, and is then spread out.
    pub fn ask(&mut self) -> Option<Point> {
        self.ask_where(|_| true)
    }

    /// Like `ask`, for a condition that no constraint can state. A point that is not `wanted` is passed over,
    /// and does not count towards the budget.
    pub fn ask_where(&mut self, mut wanted: impl FnMut(&Point) -> bool) -> Option<Point> {
        while self.queue.pop_front_if(|point| self.taken.contains(point) || !wanted(point)).is_some() {}
        if let Some(queued) = self.take_queued(|_| true) {
            return Some(queued);
        }
        if self.taken.len() >= self.budget {
            return None;
        }
        let point = match &mut self.guided {
            Some(guided) => guided.ask(wanted),
            None => {
                let mut draws = (0..FRUITLESS_DRAWS).map_while(|_| self.domain.sample(&mut self.rng));
                draws.find(|point| !self.taken.contains(point) && wanted(point))
            }
        }?;
        self.taken.insert(point.clone());
        Some(point)
    }

    /// The next point, if it is already decided and shares its build with `point`.
    pub fn ask_sibling(&mut self, point: &Point) -> Option<Point> {
        let slots = self.build_slots.clone();
        self.take_queued(|next| pick(next, &slots).eq(pick(point, &slots)))
    }

    /// The points of an exhaustive search that are `wanted`, out of their turn.
    pub fn ask_early(&mut self, mut wanted: impl FnMut(&Point) -> bool) -> Vec<Point> {
        if self.strategy != Strategy::Exhaustive {
            return Vec::new();
        }
        let is_taken_now = |point: &&Point| {
            self.taken.len() < self.budget && wanted(point) && self.taken.insert((*point).clone())
        };
        self.queue.iter().filter(is_taken_now).cloned().collect()
    }

    /// `time` is `None` for a failure. A point that was not asked for, such as a stored trial's, counts
    /// towards the budget too, and one outside the space is ignored.
    pub fn tell(&mut self, point: &Point, time: Option<f64>) {
        let dimensions = self.domain.dimensions();
        if point.len() != dimensions.len()
            || point.iter().zip(dimensions).any(|(&at, it)| at as usize >= it.values.len())
        {
            return;
        }
        self.taken.insert(point.clone());
        if let Some(guided) = &mut self.guided {
            guided.tell(point, time);
        }
    }

    fn take_queued(&mut self, wanted: impl Fn(&Point) -> bool) -> Option<Point> {
        while self.queue.pop_front_if(|point| self.taken.contains(point)).is_some() {}
        let point = self.queue.pop_front_if(|point| self.taken.len() < self.budget && wanted(point))?;
        self.taken.insert(point.clone());
        if let Some(guided) = &mut self.guided {
            guided.await_result(point.clone());
        }
        Some(point)
    }
}

fn pick(point: &Point, slots: &[usize]) -> impl Iterator<Item = u32> {
    slots.iter().map(|&slot| point[slot])
}
