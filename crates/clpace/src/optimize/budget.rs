//! How the time of one `optimize` is divided.

use std::time::{Duration, Instant};

use clpace_results::device::DeviceInfo;

/// The original runs once on each set of generated data, and a few times in the race.
const CLOSING_LAUNCHES: u32 = 7;
/// Of a job's buffers, which move to and from the device for each of those sets.
const CHECKED_BYTES_PER_SECOND: f64 = 200e6;
/// Of the whole time, what the search gets however slow the original is.
const LEAST_SEARCH_SHARE: f64 = 0.25;
/// Of a short time, the most that the fixed parts of the closing get.
const MOST_CLOSING_SHARE: f64 = 0.35;

/// Of a short time, the most that the trials in hand get when a search ends.
const MOST_GRACE_SHARE: f64 = 0.15;

/// What a kind of device needs.
struct Pace {
    /// From the start of the command, where the caller gives no time.
    whole: Duration,
    /// For the finals, the generated data and the ladder, apart from the original's launches.
    closing: Duration,
    /// For the trials in hand when a search ends.
    grace: Duration,
}

const GPU: Pace = Pace {
    whole: Duration::from_millis(10_000),
    closing: Duration::from_millis(2500),
    grace: Duration::from_millis(1000),
};
const CPU: Pace =
    Pace { whole: Duration::from_secs(30), closing: Duration::from_secs(7), grace: Duration::from_secs(4) };

/// When one search starts no more trials, and when it ends those in hand.
#[derive(Clone, Copy)]
pub struct Span {
    pub last_start: Instant,
    pub deadline: Instant,
}

pub struct Budget {
    end: Instant,
    /// When the last search is over.
    searches_end: Instant,
    grace: Duration,
}

impl Budget {
    /// `given` is what remains of the caller's time, `launch` is how long the original takes, and `bytes` is
    /// the size of its buffers.
    pub fn new(
        device: &DeviceInfo,
        began: Instant,
        given: Option<Duration>,
        launch: Duration,
        bytes: u64,
    ) -> Self {
        const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
        let (pace, now) = (if device.is_cpu() { CPU } else { GPU }, Instant::now());
        let left =
            given.unwrap_or(pace.whole.saturating_sub(began.elapsed()).max(pace.whole / 3)).min(LONGEST);
        let closing = pace.closing.min(left.mul_f64(MOST_CLOSING_SHARE))
            + launch * CLOSING_LAUNCHES
            + Duration::from_secs_f64(bytes as f64 / CHECKED_BYTES_PER_SECOND);
        let searching = left.saturating_sub(closing).max(left.mul_f64(LEAST_SEARCH_SHARE));
        Self {
            end: now + left,
            searches_end: now + searching,
            grace: pace.grace.min(left.mul_f64(MOST_GRACE_SHARE)),
        }
    }

    /// For a search that gets this share of the searching that is left.
    pub fn search(&self, share: f64) -> Span {
        let now = Instant::now();
        let last_start = now + self.searches_end.saturating_duration_since(now).mul_f64(share);
        Span { last_start, deadline: last_start + self.grace }
    }

    /// For the ladder, which gets a round of builds even when the time is spent.
    pub fn rest(&self) -> Span {
        let last_start = self.end.max(Instant::now() + self.grace);
        Span { last_start, deadline: last_start + self.grace }
    }

    pub fn is_spent(&self) -> bool {
        Instant::now() > self.end
    }
}
