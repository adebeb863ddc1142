//! Statistics that a few wild samples cannot move.

use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

/// The chance that a true median lies outside its interval.
const MISS: f64 = 0.05;
/// Makes the median absolute deviation estimate a normal distribution's standard deviation.
const MAD_TO_SIGMA: f64 = 1.4826;
/// Iglewicz and Hoaglin's bound on the modified z-score.
const OUTLIER_SIGMAS: f64 = 3.5;

/// The chance, up to 95%, that an interval from this many samples holds their true median.
fn confidence(samples: usize) -> f64 {
    confidence_of_range(samples).min(1.0 - MISS)
}

/// The whole range misses the median only where every sample falls on one side.
fn confidence_of_range(samples: usize) -> f64 {
    (1.0 - 2.0 * 0.5f64.powf(samples as f64)).max(0.0)
}

/// A median with its 95% confidence interval. Below six samples there is none, and the ends are their range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The middle value.
    pub median: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
    /// The chance that the ends hold the true median: 0.95, or less. Older results do not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
}

impl Interval {
    /// From independent samples.
    pub fn of(samples: &[f64]) -> Self {
        Self::missing_at_most(MISS, samples)
    }

    /// With the chance `miss`, in place of 5%, that the true median lies outside it.
    pub fn missing_at_most(miss: f64, samples: &[f64]) -> Self {
        let sorted = sorted(samples);
        let Some(last) = sorted.len().checked_sub(1) else { return Self::default() };
        // The number of samples below the median is binomial, whatever their distribution.
        let outside = Binomial::new(0.5, sorted.len() as u64).map_or(0, |below| {
            let ranks: Vec<u64> = (1..=last as u64 / 2).collect();
            ranks.partition_point(|&rank| below.cdf(rank) <= miss / 2.0)
        });
        Self {
            median: middle(&sorted),
            low: sorted[outside],
            high: sorted[last - outside],
            confidence: Some(confidence_of_range(sorted.len()).min(1.0 - miss)),
        }
    }

    /// The ends of the 95% interval, where there were enough samples to give one.
    pub fn bounds(&self) -> Option<(f64, f64)> {
        match self.confidence {
            Some(confidence) if confidence < 1.0 - MISS => None,
            _ => Some((self.low, self.high)),
        }
    }

    /// Of `a` over `b`, from samples that were taken in pairs.
    pub fn of_ratios(a: &[f64], b: &[f64]) -> Self {
        Self::of(&a.iter().zip(b).map(|(a, b)| a / b).collect::<Vec<_>>())
    }

    /// Of this over `other`, from independent samples: the widest that the two intervals allow.
    pub fn over(&self, other: &Self) -> Self {
        let confidence = self.confidence.into_iter().chain(other.confidence).reduce(f64::min);
        Self {
            median: self.median / other.median,
            low: self.low / other.high,
            high: self.high / other.low,
            confidence,
        }
    }

    /// With every value multiplied by `factor`.
    #[must_use]
    pub fn times(&self, factor: f64) -> Self {
        Self { median: self.median * factor, low: self.low * factor, high: self.high * factor, ..*self }
    }

    /// Half its width, as a share of the median.
    pub fn relative_half_width(&self) -> f64 {
        (self.high - self.low) / 2.0 / self.median
    }
}

/// A summary of timed samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The median time.
    pub median_ns: f64,
    /// The 95% confidence interval of the median or, below six samples, their range.
    pub ci_low_ns: f64,
    /// The upper end of that interval.
    pub ci_high_ns: f64,
    /// As in [`Interval`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// The mean time.
    pub mean_ns: f64,
    /// The shortest sample.
    pub min_ns: f64,
    /// The longest sample.
    pub max_ns: f64,
    /// A robust standard deviation, as a share of the median.
    pub spread: f64,
    /// How many samples lie far from the median.
    pub outliers: usize,
    /// How many samples there are.
    pub samples: usize,
}

impl Timing {
    /// Summarises these samples.
    pub fn of(samples_ns: &[f64]) -> Self {
        if samples_ns.is_empty() {
            return Self::default();
        }
        let interval = Interval::of(samples_ns);
        let deviations: Vec<f64> = samples_ns.iter().map(|sample| (sample - interval.median).abs()).collect();
        let sigma = MAD_TO_SIGMA * median(&deviations);
        // A coarse clock gives many equal samples, and then its every tick would be an outlier.
        let bound = (OUTLIER_SIGMAS * sigma).max(0.01 * interval.median);
        Self {
            median_ns: interval.median,
            ci_low_ns: interval.low,
            ci_high_ns: interval.high,
            confidence: interval.confidence,
            mean_ns: samples_ns.iter().sum::<f64>() / samples_ns.len() as f64,
            min_ns: samples_ns.iter().copied().fold(f64::INFINITY, f64::min),
            max_ns: samples_ns.iter().copied().fold(0.0, f64::max),
            spread: if sigma > 0.0 { sigma / interval.median.max(1.0) } else { 0.0 },
            outliers: deviations.iter().filter(|&&deviation| deviation > bound).count(),
            samples: samples_ns.len(),
        }
    }

    /// The median with its interval.
    pub fn interval(&self) -> Interval {
        let confidence = Some(confidence(self.samples));
        Interval { median: self.median_ns, low: self.ci_low_ns, high: self.ci_high_ns, confidence }
    }
}

/// Zero where there are no samples.
pub fn median(samples: &[f64]) -> f64 {
    middle(&sorted(samples))
}

/// How far from one ratio to the next the value 1 lies, on a log scale; `None` where it is not between them.
pub fn crossing(before: f64, after: f64) -> Option<f64> {
    if (before < 1.0) == (after < 1.0) {
        return None;
    }
    let along = before.ln() / (before / after).ln();
    if along.is_finite() { Some(along) } else { None }
}

/// The value this far from `low` to `high`, on a log scale where both allow it.
pub fn between(low: f64, high: f64, along: f64) -> f64 {
    if low > 0.0 && high > 0.0 { low * (high / low).powf(along) } else { low + (high - low) * along }
}

/// A copy, in ascending order.
pub fn sorted(samples: &[f64]) -> Vec<f64> {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

fn middle(sorted: &[f64]) -> f64 {
    if sorted.is_empty() {
        0.0
    } else {
        f64::midpoint(sorted[(sorted.len() - 1) / 2], sorted[sorted.len() / 2])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn the_interval_takes_the_tabulated_ranks() {
        for (count, low, high) in
            [(5, 1.0, 5.0), (6, 1.0, 6.0), (9, 2.0, 8.0), (20, 6.0, 15.0), (100, 40.0, 61.0)]
        {
            let interval = Interval::of(&(1..=count).map(f64::from).collect::<Vec<_>>());
            assert_eq!((interval.low, interval.high), (low, high), "{count} samples");
        }
    }

    #[test]
    fn fewer_than_six_samples_give_no_95_percent_interval() {
        let of = |count| Timing::of(&(1..=count).map(f64::from).collect::<Vec<_>>());
        assert_eq!(
            [1, 3, 5, 6, 50].map(|count| of(count).confidence.unwrap()),
            [0.0, 0.75, 0.9375, 0.95, 0.95]
        );
        assert_eq!((of(5).interval().bounds(), of(6).interval().bounds()), (None, Some((1.0, 6.0))));
        assert_eq!(of(50).interval().over(&of(5).interval()).times(2.0).bounds(), None);
    }

    #[test]
    fn the_interval_covers_the_median_of_skewed_data() {
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let mut covers = || {
            let interval = Interval::of(&(0..30).map(|_| -rng.random::<f64>().ln()).collect::<Vec<_>>());
            (interval.low..=interval.high).contains(&std::f64::consts::LN_2)
        };
        assert!((940..=980).contains(&(0..1000).filter(|_| covers()).count()));
    }

    #[test]
    fn a_wild_sample_is_an_outlier_and_moves_nothing_else() {
        let timing = Timing::of(&[100.0, 101.0, 99.0, 100.0, 9000.0]);
        assert_eq!((timing.median_ns, timing.outliers), (100.0, 1));
        assert!(timing.spread < 0.02);
    }

    proptest! {
        #![proptest_config(clpace_testing::seeded())]

        #[test]
        fn a_summary_is_ordered(samples in prop::collection::vec(0.0..1e12, 1..60)) {
            let it = Timing::of(&samples);
            prop_assert!([it.min_ns, it.ci_low_ns, it.median_ns, it.ci_high_ns, it.max_ns].is_sorted());
            prop_assert!(it.spread.is_finite() && it.outliers <= samples.len() / 2);
        }
    }
}
