//! The one search. It is asked for points and told their times, and measures nothing itself.

use std::collections::VecDeque;
use std::sync::Arc;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::space::{Domain, Point};

/// Trials where neither a budget nor a time is given: a minute or two of builds on a workstation.
pub const DEFAULT_BUDGET: usize = 500;
/// The most points that are listed at once. At one trial a millisecond, these take a quarter of an hour.
const MOST_LISTED: usize = 1_000_000;
/// Repeated draws in a row that show a space to be used up.
const FRUITLESS_DRAWS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    Exhaustive,
    Random,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `None` chooses one.
    pub strategy: Option<Strategy>,
    /// Distinct configurations to try, failures included.
    pub budget: Option<usize>,
    /// The caller stops the search by the clock, so it needs no default budget.
    pub timed: bool,
    pub seed: u64,
    /// Tried before anything else.
    pub first: Vec<Point>,
    /// Points that agree on these dimensions share a build, so a full sweep keeps them together.
    pub build_slots: Vec<usize>,
}

pub struct Search {
    domain: Arc<Domain>,
    strategy: Strategy,
    budget: usize,
    build_slots: Vec<usize>,
    queue: VecDeque<Point>,
    asked: FxHashSet<Point>,
    rng: Xoshiro256PlusPlus,
}

impl Search {
    pub fn new(domain: Arc<Domain>, settings: Settings) -> Self {
        let size = domain.exact_size().and_then(|size| usize::try_from(size).ok()).unwrap_or(usize::MAX);
        let unbounded = settings.timed || settings.strategy == Some(Strategy::Exhaustive);
        let budget = settings.budget.unwrap_or(if unbounded { usize::MAX } else { DEFAULT_BUDGET }).min(size);
        let covered = budget == size && size <= MOST_LISTED && !settings.timed;
        let strategy =
            settings.strategy.unwrap_or(if covered { Strategy::Exhaustive } else { Strategy::Random });
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
        let mut listed = Vec::new();
        match strategy {
            Strategy::Exhaustive => {
                listed = domain.list(budget.min(MOST_LISTED));
                listed.sort_by_cached_key(|point| pick(point, &settings.build_slots));
            }
            // Drawing would mostly repeat itself towards the end.
            Strategy::Random if size / 4 <= budget.min(MOST_LISTED / 4) => {
                listed = domain.list(size);
                listed.shuffle(&mut rng);
            }
            Strategy::Random => {}
        }
        let queue = settings.first.into_iter().chain(listed).collect();
        Self {
            domain,
            strategy,
            budget,
            build_slots: settings.build_slots,
            queue,
            asked: FxHashSet::default(),
            rng,
        }
    }

    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    /// How many points it will give, where that is bounded.
    pub fn planned(&self) -> Option<usize> {
        (self.budget < usize::MAX).then_some(self.budget)
    }

    /// The next point to try. Several may be asked for before any is told.
    pub fn ask(&mut self) -> Option<Point> {
        if self.asked.len() >= self.budget {
            return None;
        }
        let point = self.next_queued(|_| true).or_else(|| {
            let mut draws = (0..FRUITLESS_DRAWS).map_while(|_| self.domain.sample(&mut self.rng));
            draws.find(|point| !self.asked.contains(point))
        })?;
        self.asked.insert(point.clone());
        Some(point)
    }

    /// The next point, if it is already decided and shares its build with `point`.
    pub fn ask_sibling(&mut self, point: &Point) -> Option<Point> {
        if self.asked.len() >= self.budget {
            return None;
        }
        let slots = self.build_slots.clone();
        let sibling = self.next_queued(|next| pick(next, &slots) == pick(point, &slots))?;
        self.asked.insert(sibling.clone());
        Some(sibling)
    }

    /// `time` is `None` for a failure.
    pub fn tell(&mut self, _point: &Point, _time: Option<f64>) {}

    fn next_queued(&mut self, wanted: impl Fn(&Point) -> bool) -> Option<Point> {
        while self.queue.pop_front_if(|point| self.asked.contains(point)).is_some() {}
        self.queue.pop_front_if(|point| wanted(point))
    }
}

fn pick(point: &Point, slots: &[usize]) -> Vec<u32> {
    slots.iter().map(|&slot| point[slot]).collect()
}
