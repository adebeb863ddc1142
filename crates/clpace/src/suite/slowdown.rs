//! Deciding whether one of many jobs has become slower.
//!
//! At 95% each, twenty unchanged jobs would often raise an alarm between them. So a short first round only finds
//! suspects. A suspect is timed again in new workers, for a length that is fixed beforehand, and only that round can
//! fail it. If that round looks slower but is too noisy to tell, a longer one follows. Their intervals are widened
//! for the number of jobs and of such rounds, by Bonferroni's correction.

use std::time::Duration;

use clpace_device::protocol::TimeMode;
use clpace_results::Change;
use clpace_results::stats::Interval;
use clpace_results::verdict::Verdict;

use crate::Result;
use crate::device_job::PairedTiming;
use crate::timer::race::Record;

/// The chance that sampling alone fails any job of an unchanged suite.
const FALSE_ALARM: f64 = 0.01;
/// Each later round is this many times as long as the first may be.
pub const RETEST_LENGTHS: [u32; 2] = [4, 24];

/// The rules for one suite.
pub struct SlowdownTest {
    /// The slowdown that fails a job, as a share.
    pub limit: f64,
    /// How many jobs are tested.
    pub jobs: usize,
    /// The most that a job's first round takes.
    pub first_time: Duration,
}

/// Both versions' samples, with the new one's time over the old one's.
pub type Round = ([Record; 2], Interval);

impl SlowdownTest {
    /// Ends as soon as the job is plainly on one side of the limit.
    pub fn first_round(&self, pair: &mut PairedTiming) -> Result<Round> {
        let decided = |ratio: Interval| ratio.high <= 1.0 + self.limit || ratio.low > 1.0 + self.limit;
        let records = pair.run(TimeMode::Warm, self.first_time, decided)?;
        let ratio = records[1].ratio_to(&records[0]);
        Ok((records, ratio))
    }

    /// Suspicion costs only time, so it falls on every job that the first round has not cleared.
    pub fn suspects(&self, ratio: Interval) -> bool {
        ratio.high > 1.0 + self.limit
    }

    /// Whether a retest leaves a slowdown likely, but not shown.
    pub fn is_open(&self, ratio: Interval, verdict: Verdict) -> bool {
        self.change(ratio, verdict) == Change::Unclear && ratio.median > 1.0 + self.limit
    }

    /// `length` is one of `RETEST_LENGTHS`.
    pub fn retest(&self, pair: &mut PairedTiming, length: u32) -> Result<Round> {
        let miss = FALSE_ALARM / (self.jobs.max(1) * RETEST_LENGTHS.len()) as f64;
        // Twice the fewest pairs whose range reaches that level, so that one disturbed turn cannot hide a slowdown.
        let least_pairs = 2 * (2.0 / miss).log2().ceil() as usize;
        let mut records = [Record::default(), Record::default()];
        while records[0].rounds_ns.len() < least_pairs {
            let more = pair.run(TimeMode::Warm, self.first_time.saturating_mul(length), |_| false)?;
            for (record, more) in records.iter_mut().zip(more) {
                record.rounds_ns.extend(more.rounds_ns);
                record.samples.extend(more.samples);
            }
        }
        let [old, new] = &records;
        let ratios: Vec<f64> = new.rounds_ns.iter().zip(&old.rounds_ns).map(|(new, old)| new / old).collect();
        Ok((records, Interval::missing_at_most(miss, &ratios)))
    }

    /// By a job's last round.
    pub fn change(&self, ratio: Interval, verdict: Verdict) -> Change {
        match verdict {
            Verdict::Slower if ratio.median > 1.0 + self.limit => Change::Slower,
            Verdict::Faster => Change::Faster,
            Verdict::Same => Change::Same,
            _ if self.suspects(ratio) => Change::Unclear,
            _ => Change::Same,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_slowdown_past_the_limit_fails() {
        let test = SlowdownTest { limit: 0.05, jobs: 20, first_time: Duration::ZERO };
        for (low, median, high, change) in [
            (1.15, 1.2, 1.25, Change::Slower),
            (1.035, 1.04, 1.045, Change::Same),
            (0.95, 1.2, 1.4, Change::Unclear),
            (0.7, 0.8, 0.9, Change::Faster),
        ] {
            let ratio = Interval { median, low, high, confidence: None };
            assert_eq!(test.change(ratio, Verdict::of(ratio, 0.03)), change, "{median}");
        }
    }

    #[test]
    fn more_jobs_widen_the_interval() {
        let ratios: Vec<f64> = (0..100).map(f64::from).collect();
        let (alone, among_many) =
            (Interval::of(&ratios), Interval::missing_at_most(FALSE_ALARM / 20.0, &ratios));
        assert!(among_many.low < alone.low && alone.high < among_many.high);
        assert_eq!(among_many.confidence, Some(0.9995));
    }
}
