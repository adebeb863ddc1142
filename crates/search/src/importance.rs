//! How much of the variation in running time each parameter accounts for.

use clpace_results::{Importance, Trial};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::guided::axis::Axis;
use super::guided::model::Model;
use clpace_space::{Dimension, Point};

/// Fits that only learn the features' weights: enough for a weight to move about a hundredfold.
const LEARNING_FITS: usize = 20;
/// Trials in each of those fits, drawn afresh, so that many cheap fits see much of the data.
const LEARNING_EXAMPLES: usize = 128;
/// Trials in the fit that is probed. Its cost is cubic in this.
const FINAL_EXAMPLES: usize = 400;
/// Predictions, divided among the dimensions, so that the cost grows slowly with their number.
const PROBES: usize = 3072;
/// Loeppky, Sacks and Welch's rule for the sample that a Gaussian process needs.
const TRIALS_PER_DIMENSION: usize = 10;

/// Whether the trials are enough for [`importance`]: every combination, or ten for each dimension that varied.
fn shows_importance(dimensions: &[Dimension], trials: &[(Point, f64)]) -> bool {
    let combinations = dimensions.iter().fold(1, |all: usize, it| all.saturating_mul(it.values.len()));
    let varied =
        |&dimension: &usize| trials.windows(2).any(|it| it[0].0.get(dimension) != it[1].0.get(dimension));
    trials.len() >= combinations.min(TRIALS_PER_DIMENSION * (0..dimensions.len()).filter(varied).count())
}

/// Each dimension's share of the variation in log time. The shares sum to 1, or are all 0 if nothing varies.
///
/// A share is the dimension's total effect: the mean squared change in the modelled log time when a trial
/// takes that one value from another trial. An interaction counts towards each dimension in it. Long lists
/// are sampled, with a fixed seed, and times that are not positive and finite are ignored.
fn importance(dimensions: &[Dimension], trials: &[(Point, f64)]) -> Vec<f64> {
    let mut examples: Vec<(&[u32], f32)> = trials
        .iter()
        .filter(|(point, time)| point.len() == dimensions.len() && time.is_finite() && *time > 0.0)
        .map(|(point, time)| (point.as_slice(), time.ln() as f32))
        .collect();
    let mut effects = vec![0.0; dimensions.len()];
    if examples.windows(2).all(|pair| pair[0].1 == pair[1].1) {
        return effects;
    }

    let rng = &mut StdRng::seed_from_u64(0);
    let mut axes = Axis::all(dimensions);
    axes.retain(|axis| {
        examples.windows(2).any(|pair| pair[0].0[axis.dimension] != pair[1].0[axis.dimension])
    });
    let mut model = Model::new(&axes);
    for _ in 0..LEARNING_FITS {
        model.fit(examples.partial_shuffle(rng, LEARNING_EXAMPLES).0);
    }
    let process = model.fit(examples.partial_shuffle(rng, FINAL_EXAMPLES).0);
    let predict = |point: &[u32]| f64::from(process.mean(&model.describe(point)));

    for _ in 0..PROBES / (axes.len() + 1) {
        let (Some(&(point, _)), Some(&(donor, _))) = (examples.choose(rng), examples.choose(rng)) else {
            break;
        };
        let before = predict(point);
        for dimension in (0..dimensions.len()).filter(|&dimension| point[dimension] != donor[dimension]) {
            let mut changed = point.to_vec();
            changed[dimension] = donor[dimension];
            effects[dimension] += (predict(&changed) - before).powi(2);
        }
    }
    let total: f64 = effects.iter().sum();
    effects.iter().map(|effect| if total > 0.0 { effect / total } else { 0.0 }).collect()
}

/// The dimensions that varied, the most important first. Empty after too few trials.
pub fn what_mattered<'a>(
    dimensions: &[Dimension],
    trials: impl Iterator<Item = (Point, &'a Trial)>,
) -> Vec<Importance> {
    let timed: Vec<(Point, f64)> =
        trials.filter_map(|(point, trial)| Some((point, trial.time_ns()?))).collect();
    if !shows_importance(dimensions, &timed) {
        return Vec::new();
    }
    let of_slot = |(slot, share): (usize, f64)| {
        let mut best_by_value = vec![f64::INFINITY; dimensions[slot].values.len()];
        for (point, ns) in &timed {
            let best = &mut best_by_value[point[slot] as usize];
            *best = best.min(*ns);
        }
        best_by_value.retain(|ns| ns.is_finite());
        let [best, .., worst] = clpace_results::stats::sorted(&best_by_value)[..] else { return None };
        Some(Importance { name: dimensions[slot].name.clone(), share, worst_slowdown: worst / best })
    };
    let mut all: Vec<Importance> =
        importance(dimensions, &timed).into_iter().enumerate().filter_map(of_slot).collect();
    all.sort_by(|a, b| b.share.total_cmp(&a.share));
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use clpace_space::expr::Value;

    fn dimensions() -> Vec<Dimension> {
        let dimension =
            |count| Dimension { name: String::new(), values: (1..=count).map(Value::Int).collect() };
        [10, 10, 10, 1].map(dimension).into()
    }

    fn grid(time: impl Fn(f64, f64) -> f64) -> Vec<(Point, f64)> {
        let points = (0..1000).map(|index| vec![index % 10, index / 10 % 10, index / 100, 0]);
        points.map(|point| (point.clone(), time(point[0].into(), point[1].into()))).collect()
    }

    fn assert_shares(trials: &[(Point, f64)], expected: [f64; 4]) {
        let shares = importance(&dimensions(), trials);
        assert!(
            shares.iter().zip(expected).all(|(share, expected)| (share - expected).abs() < 0.05),
            "{shares:?}"
        );
        assert!((shares.iter().sum::<f64>() - 1.0).abs() < 1e-9);
    }

    #[test]
    fn shares_follow_the_variance_of_log_time() {
        assert_shares(&grid(|x, y| (0.2 * x + 0.1 * y).exp()), [0.8, 0.2, 0.0, 0.0]);
    }

    #[test]
    fn a_few_trials_show_nothing_unless_they_are_all() {
        let trials: Vec<_> = grid(|x, _| x + 1.0).into_iter().step_by(31).collect();
        assert!(
            !shows_importance(&dimensions(), &trials[..29]) && shows_importance(&dimensions(), &trials[..30])
        );
        let two = Dimension { name: String::new(), values: vec![Value::Int(0), Value::Int(1)] };
        let all = [[0, 0], [0, 1], [1, 0], [1, 1]].map(|point| (point.to_vec(), 1.0));
        let small = [two.clone(), two];
        assert!(!shows_importance(&small, &all[..3]) && shows_importance(&small, &all));
    }

    #[test]
    fn an_interaction_is_shared() {
        assert_shares(&grid(|x, y| if (x < 5.0) == (y < 5.0) { 1.0 } else { 3.0 }), [0.5, 0.5, 0.0, 0.0]);
    }

    #[test]
    fn unusable_trials_are_ignored() {
        let mut trials = vec![(vec![0, 0, 0, 0], 1.0), (vec![0, 5, 0, 0], 2.0), (vec![3], 9.0)];
        trials.extend([0.0, f64::NAN, f64::INFINITY].map(|time| (vec![7, 7, 7, 0], time)));
        assert_shares(&trials, [0.0, 1.0, 0.0, 0.0]);
    }

    #[test]
    fn all_are_zero_when_nothing_varies() {
        let repeated = vec![(vec![0; 4], 1.0), (vec![0; 4], 2.0)];
        for trials in [Vec::new(), grid(|_, _| 2.0), repeated] {
            assert_eq!(importance(&dimensions(), &trials), [0.0; 4]);
        }
    }
}
