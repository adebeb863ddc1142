//! The results so far, and the part of them that the model learns from.

use rand::Rng;
use rand::seq::index;

use clpace_space::Point;

/// The model's cost is cubic in its examples; this many keep a trial to a few milliseconds.
const MOST_EXAMPLES: usize = 192;
/// The best trials are always examples. The other places go to a random few, which mark the slow regions.
const BEST_EXAMPLES: usize = 96;

struct Trial {
    point: Point,
    /// Infinite for a failure.
    time: f64,
}

#[derive(Default)]
pub struct History {
    trials: Vec<Trial>,
}

impl History {
    /// A time that is not positive and finite comes from a broken timer, and counts as a failure.
    pub fn record(&mut self, point: Point, time: Option<f64>) {
        let time = match time {
            Some(time) if time > 0.0 => time,
            _ => f64::INFINITY,
        };
        self.trials.push(Trial { point, time });
    }

    /// The trials from fastest to slowest, or `None` until two differ and there is something to learn.
    pub fn ranking(&mut self) -> Option<Ranking<'_>> {
        self.trials.sort_by(|a, b| a.time.total_cmp(&b.time));
        if self.trials.first()?.time < self.trials.last()?.time { Some(Ranking(&self.trials)) } else { None }
    }
}

/// Trials from fastest to slowest, failures last.
pub struct Ranking<'a>(&'a [Trial]);

impl<'a> Ranking<'a> {
    /// The best points that ran, at most `most` of them.
    pub fn leaders(&self, most: usize) -> Vec<&'a Point> {
        self.0.iter().take(most).filter(|trial| trial.time.is_finite()).map(|trial| &trial.point).collect()
    }

    /// A bounded number of points with their scores, the best first.
    pub fn examples(&self, rng: &mut impl Rng) -> Vec<(&'a [u32], f32)> {
        let (best, rest) = self.0.split_at(self.0.len().min(BEST_EXAMPLES));
        let drawn = index::sample(rng, rest.len(), rest.len().min(MOST_EXAMPLES - best.len()));
        let chosen = best.iter().chain(drawn.iter().map(|index| &rest[index]));
        chosen.map(|trial| (trial.point.as_slice(), self.score(trial.time))).collect()
    }

    /// The logarithm of the rank, which ties share. It ignores outliers and spreads the best trials apart.
    fn score(&self, time: f64) -> f32 {
        let first = self.0.partition_point(|trial| trial.time < time) + 1;
        let last = self.0.partition_point(|trial| trial.time <= time);
        (first as f32).midpoint(last as f32).ln()
    }
}
