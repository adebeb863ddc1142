//! Finds valid points that have not been asked or told yet.

use std::sync::Arc;

use rand::Rng;
use rand::seq::SliceRandom;
use rustc_hash::FxHashSet;

use clpace_space::{Domain, Point};

/// After this many repeats in a row, so little of the space is left that listing it is cheaper.
const MOST_REPEATS: usize = 64;

pub struct Untried {
    domain: Arc<Domain>,
    taken: FxHashSet<Point>,
    /// Points that were untried when the domain was last listed.
    listed: Vec<Point>,
}

impl Untried {
    pub fn new(domain: Arc<Domain>) -> Self {
        Self { domain, taken: FxHashSet::default(), listed: Vec::new() }
    }

    pub fn take(&mut self, point: Point) {
        self.taken.insert(point);
    }

    pub fn taken_count(&self) -> usize {
        self.taken.len()
    }

    pub fn contains(&self, point: &[u32]) -> bool {
        !self.taken.contains(point) && self.domain.contains(point)
    }

    /// The untried points among `draws` uniform ones.
    pub fn sample(&self, draws: usize, rng: &mut impl Rng) -> impl Iterator<Item = Point> {
        (0..draws).map_while(|_| self.domain.sample(rng)).filter(|point| !self.taken.contains(point))
    }

    /// A random untried point, or `None` if the space is exhausted.
    pub fn any(&mut self, rng: &mut impl Rng) -> Option<Point> {
        let sampled = self.sample(MOST_REPEATS, rng).next();
        sampled.or_else(|| self.next_listed()).or_else(|| {
            // Twice the number taken, so that listings grow rarer as they grow longer.
            self.listed = self.domain.list(2 * self.taken.len() + 1);
            self.listed.shuffle(rng);
            self.next_listed()
        })
    }

    fn next_listed(&mut self) -> Option<Point> {
        std::iter::from_fn(|| self.listed.pop()).find(|point| !self.taken.contains(point))
    }
}
