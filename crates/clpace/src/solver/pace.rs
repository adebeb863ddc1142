//! How many steps to ask for at once. It changes when things happen, and never what happens.

use std::time::Duration;

/// Far below a desktop's watchdog, and hardly a stutter on its display.
const LAUNCH: Duration = Duration::from_millis(20);
/// Between two looks at the clock.
const TRIP: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Pace {
    /// `None` until a step has been timed.
    step: Option<Duration>,
}

impl Pace {
    pub fn record(&mut self, steps: u64, took: Duration) {
        self.step = Some(took.div_f64(steps.max(1) as f64));
    }

    pub fn steps_in_launch(&self) -> u64 {
        self.steps_in(LAUNCH)
    }

    /// `left` is the time that the run still has.
    pub fn steps_in_trip(&self, left: Duration) -> u64 {
        self.steps_in(TRIP.min(left))
    }

    fn steps_in(&self, time: Duration) -> u64 {
        self.step.map_or(1, |step| (time.div_duration_f64(step) as u64).clamp(1, u32::MAX.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launches_stay_short_and_always_advance() {
        let mut pace = Pace::default();
        assert_eq!(pace.steps_in_launch(), 1);
        pace.record(100, Duration::from_millis(300));
        assert_eq!(pace.steps_in_launch(), 6);
        assert_eq!([1000, 10, 0].map(|ms| pace.steps_in_trip(Duration::from_millis(ms))), [16, 3, 1]);
    }
}
