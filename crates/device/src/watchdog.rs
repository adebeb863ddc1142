//! Keeping clear of a display's watchdog, which resets a GPU that stays busy.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use clpace_results::units;
use clpace_source::kernel::Launch;

use crate::protocol::{Failure, Result};

const VARIABLE: &str = "CLPACE_WATCHDOG";
/// Windows's, which is the shortest in use.
const USUAL_LIMIT: Duration = Duration::from_secs(2);
/// Windows crashes after five in a minute.
const MOST_RESETS: usize = 2;
/// A launch is foreseen from these shares of it, the smallest first.
const PART_DIVISORS: [u64; 4] = [256, 64, 16, 4];
/// The share of the limit that a forecast may reach.
const MARGIN: f64 = 0.9;

/// How long a GPU may stay busy, given whether a watchdog may guard it. The user's setting comes first.
pub fn limit_ms(may_be_active: bool) -> Option<u64> {
    let limit = match std::env::var(VARIABLE).as_deref() {
        Ok("off") => None,
        setting => {
            let seconds = setting.ok().and_then(|it| Duration::try_from_secs_f64(it.parse().ok()?).ok());
            seconds.or(may_be_active.then_some(USUAL_LIMIT))
        }
    };
    limit.map(|it| it.as_millis() as u64).filter(|&ms| ms > 0)
}

/// What a fault that the driver reports means under a watchdog.
pub(crate) fn as_reset(failure: Failure, limit: Duration) -> Failure {
    let Failure::Crashed(cause) = failure else { return failure };
    Failure::Reset(format!(
        "the GPU was reset, as a display's watchdog does when a launch takes over {} ({cause})\n  fix: make the \
         launch shorter, or use a GPU with no display; if it is short already, run it with `--device cpu` to find \
         its fault",
        units::nanoseconds(limit.as_nanos() as f64)
    ))
}

/// Refuses a launch that would not end within `limit`. `time` gives the nanoseconds that a part takes.
pub(crate) fn foresee(
    whole: &Launch,
    limit: Duration,
    mut time: impl FnMut(Launch) -> Result<f64>,
) -> Result<()> {
    let (items, allowed_ns) = (units::product(&whole.global) as f64, limit.as_nanos() as f64 * MARGIN);
    let mut forecast_ns = 0.0;
    let mut sizes: Vec<_> = PART_DIVISORS.iter().map(|&divisor| part_size(whole, divisor)).collect();
    sizes.dedup();
    for global in sizes.into_iter().filter(|it| *it != whole.global) {
        let share = units::product(&global) as f64 / items;
        // A small part leaves units idle and so foresees too much. A larger one is tried only while it is safe.
        if forecast_ns * share > allowed_ns {
            break;
        }
        forecast_ns = time(Launch { global, ..whole.clone() })? / share;
        if forecast_ns <= allowed_ns {
            break;
        }
    }
    if forecast_ns <= allowed_ns {
        return Ok(());
    }
    Err(Failure::Refused(format!(
        "a part of it shows that `{}` would take about {}, and a display's watchdog may reset this GPU after {}\n  \
         fix: make the launch shorter, or set {VARIABLE} to the watchdog's seconds or to `off`",
        whole.kernel,
        units::nanoseconds(forecast_ns),
        units::nanoseconds(limit.as_nanos() as f64)
    )))
}

/// The first whole work-groups, about one in `divisor` of them.
fn part_size(whole: &Launch, divisor: u64) -> Vec<u64> {
    let mut global = whole.global.clone();
    let mut left = divisor;
    for (axis, size) in global.iter_mut().enumerate().rev() {
        let group = whole.local.as_ref().and_then(|it| it.get(axis)).map_or(1, |&it| it.max(1));
        let groups = size.div_ceil(group).max(1);
        let kept = groups.div_ceil(left);
        left = left.div_ceil(groups / kept);
        *size = (kept * group).min(*size);
    }
    global
}

/// The resets of one GPU, over all of its workers.
#[derive(Default)]
pub struct Resets(Mutex<History>);

#[derive(Default)]
struct History {
    culprits: Vec<(u64, Failure)>,
    harmless: HashSet<u64>,
}

impl Resets {
    /// Whether only launches that have run before are still tried.
    pub fn are_too_many(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).culprits.len() >= MOST_RESETS
    }

    /// Calls `launch`, unless what `key` stands for has caused a reset, or is untried after too many. Launches
    /// take turns, so that a reset has one culprit.
    pub fn guard<T>(&self, key: u64, launch: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut history = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, reset)) = history.culprits.iter().find(|it| it.0 == key) {
            return Err(reset.clone());
        }
        if history.culprits.len() >= MOST_RESETS && !history.harmless.contains(&key) {
            return Err(Failure::TooManyResets);
        }
        let outcome = launch();
        match &outcome {
            Ok(_) => _ = history.harmless.insert(key),
            Err(reset @ Failure::Reset(_)) => history.culprits.push((key, reset.clone())),
            Err(_) => {}
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn no_launch_that_is_sent_passes_the_limit_and_no_quick_one_is_refused() {
        let mut random = StdRng::seed_from_u64(1);
        for _ in 0..500 {
            let local: Vec<u64> =
                (0..random.random_range(1..=3)).map(|_| random.random_range(1..9)).collect();
            let global: Vec<u64> = local.iter().map(|it| it * random.random_range(300..2000)).collect();
            let items = units::product(&global) as f64;
            let whole_ns = 10f64.powf(random.random_range(6.0..11.0));
            let whole = Launch { global, local: Some(local.clone()), ..Launch::default() };
            let outcome = foresee(&whole, USUAL_LIMIT, |part| {
                assert!(part.global.iter().zip(&local).all(|(size, group)| size % group == 0));
                // A hundredth of the launch fills the device.
                let ns = whole_ns * (units::product(&part.global) as f64 / items).max(0.01);
                assert!(ns < 2e9);
                Ok(ns)
            });
            assert_eq!(outcome.is_ok(), whole_ns <= 2e9 * MARGIN, "{whole_ns}");
        }
    }
}
