//! Samples, and whether the device's timestamps can be believed.

use serde::{Deserialize, Serialize};

use crate::stats::median;

/// Two clocks that disagree by this factor cannot both be right, however busy the machine is.
const DISAGREEMENT: f64 = 4.0;
/// No driver needs this long to start a kernel and notice its end, every single time.
const LONGEST_OVERHEAD_NS: f64 = 5e6;
/// Allows for two clocks' different ticks and rates.
const SLACK_NS: f64 = 20e3;
const SLACK_SHARE: f64 = 1.05;

/// An event's four timestamps, on the device's clock.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Stamps {
    /// When the host enqueued the command.
    pub queued: u64,
    /// When the driver sent it to the device.
    pub submitted: u64,
    /// When it began to run.
    pub started: u64,
    /// When it finished.
    pub ended: u64,
    /// The step was switched off, and has no times.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_left_out: bool,
}

impl Stamps {
    /// Of a step that was switched off.
    pub const LEFT_OUT: Self = Self { queued: 0, submitted: 0, started: 0, ended: 0, is_left_out: true };
}

/// One launch of each of a job's steps.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    /// The timestamps of each step.
    pub events: Vec<Stamps>,
    /// From before the first enqueue until the queue had finished.
    pub wall_ns: u64,
    /// From the end of the sample before, so with the work between them, such as restoring inputs.
    pub cost_ns: u64,
}

impl Sample {
    fn launched(&self) -> impl Iterator<Item = &Stamps> {
        self.events.iter().filter(|it| !it.is_left_out)
    }

    fn last_end(&self) -> Option<u64> {
        self.launched().map(|it| it.ended).max()
    }

    /// `None` where the timestamps are zero or impossible.
    fn event_ns(&self) -> Option<f64> {
        let duration =
            |event: &Stamps| event.ended.checked_sub(event.started).filter(|&ns| ns > 0 && event.started > 0);
        let total: f64 =
            self.launched().map(|event| duration(event).map(|ns| ns as f64)).sum::<Option<_>>()?;
        (total <= self.wall_ns as f64 * SLACK_SHARE + SLACK_NS).then_some(total)
    }

    /// From enqueue to submission, and from there to the start.
    pub fn waits_ns(&self) -> Option<(f64, f64)> {
        let first = self.launched().next().filter(|first| first.queued > 0)?;
        Some((
            first.submitted.checked_sub(first.queued)? as f64,
            first.started.checked_sub(first.submitted)? as f64,
        ))
    }
}

/// What a kernel is timed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    /// The device's own timestamps.
    Events,
    /// The host's clock, around the launch.
    Wall,
}

impl Clock {
    /// The clock to use, from consecutive samples, with the reason if it is the wall's.
    pub fn choose(samples: &[Sample]) -> (Self, Option<String>) {
        match fault(samples) {
            Some(reason) => (Self::Wall, Some(reason)),
            None => (Self::Events, None),
        }
    }

    /// A stray broken timestamp gives the wall time, which can make no kernel look faster than it is.
    pub fn kernel_ns(self, sample: &Sample) -> f64 {
        sample.event_ns().filter(|_| self == Self::Events).unwrap_or(sample.wall_ns.max(1) as f64)
    }

    /// The kernel's time in each sample.
    pub fn times(self, samples: &[Sample]) -> Vec<f64> {
        samples.iter().map(|sample| self.kernel_ns(sample)).collect()
    }
}

fn fault(samples: &[Sample]) -> Option<String> {
    let broken = samples.iter().filter(|sample| sample.event_ns().is_none()).count();
    if 4 * broken > samples.len() {
        return Some("are zero, end before they start, or last longer than the wall clock allows".into());
    }
    let rate = |pair: &[Sample]| {
        let elapsed = pair[1].last_end()?.checked_sub(pair[0].last_end()?)?;
        Some(elapsed as f64 / pair[1].cost_ns as f64)
    };
    let rates: Vec<f64> = samples.windows(2).filter_map(rate).collect();
    let slow_clock = rates.len() >= 3 && median(&rates) < 1.0 / DISAGREEMENT;
    let far_too_short = |sample: &Sample| {
        let (event, wall) = (Clock::Events.kernel_ns(sample), sample.wall_ns as f64);
        wall > DISAGREEMENT * DISAGREEMENT * event
            && (wall - event > LONGEST_OVERHEAD_NS || waits_too_little(sample))
    };
    let short_events = samples.len() >= 2 && samples.iter().all(far_too_short);
    (slow_clock || short_events).then(|| "are far shorter than the wall clock shows".into())
}

/// The host waited long after the kernel is said to have ended.
fn waits_too_little(sample: &Sample) -> bool {
    let span =
        sample.launched().next().zip(sample.last_end()).map(|(first, end)| end.saturating_sub(first.queued));
    span.is_some_and(|span| sample.wall_ns.saturating_sub(span) as f64 > LONGEST_OVERHEAD_NS / 5.0)
}
