//! A device's power during a kernel, from a counter that may change only ten times a second.

use std::thread;
use std::time::{Duration, Instant};

use clpace_base::error::{InputError, Place};
use clpace_device::EnergyCounter;
use clpace_job::Objectives;
use clpace_results::device::DeviceInfo;
use clpace_results::stats::median;

use crate::Result;

const POLL: Duration = Duration::from_millis(1);
/// The power has risen to the kernel's own by then.
const SETTLING: Duration = Duration::from_millis(30);
/// Just under NVML's period, so that each of its steps is used, and a quicker counter is read alike.
const LEAST_STEP: Duration = Duration::from_millis(70);
const STUCK: Duration = Duration::from_secs(3);

pub struct Meter {
    counter: EnergyCounter,
    /// Of the objective that needs it.
    place: Place,
    device: String,
}

fn unreadable(place: &Place, device: &str, cause: &str) -> InputError {
    let error = place.error(format!("the energy of {device} cannot be read: {cause}"));
    error.fix("choose a device whose counter can be read, or an objective without `energy` and `power`")
}

impl Meter {
    /// `None` where no objective needs one.
    pub fn open(objectives: &Objectives, device: &DeviceInfo) -> Result<Option<Self>> {
        let Some(place) = objectives.needing_power().map(|expr| expr.place().clone()) else {
            return Ok(None);
        };
        let counter =
            EnergyCounter::open(device).map_err(|cause| unreadable(&place, &device.name, &cause))?;
        Ok(Some(Self { counter, place, device: device.name.clone() }))
    }

    pub fn name(&self) -> &'static str {
        self.counter.name()
    }

    /// Calls `launch` again and again, for this many steps of the counter.
    pub fn watts(&mut self, steps: usize, mut launch: impl FnMut() -> Result<()>) -> Result<f64> {
        let counter = &mut self.counter;
        let readings = thread::scope(|scope| -> Result<_> {
            let reader = scope.spawn(|| read_steps(counter, steps));
            launch()?;
            while !reader.is_finished() {
                launch()?;
            }
            Ok(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        Ok(slope(&readings.map_err(|cause| unreadable(&self.place, &self.device, &cause))?))
    }
}

/// Seconds and joules, each at a moment when the counter had just changed. Between those it is out of date.
fn read_steps(counter: &mut EnergyCounter, steps: usize) -> std::result::Result<Vec<(f64, f64)>, String> {
    thread::sleep(SETTLING);
    let (started, mut last) = (Instant::now(), counter.joules()?);
    let (mut readings, mut due) = (Vec::new(), Duration::ZERO);
    while readings.len() <= steps {
        thread::sleep(POLL);
        let (joules, now) = (counter.joules()?, started.elapsed());
        if joules < last {
            return Err(format!("{}'s counter went backwards", counter.name()));
        } else if joules > last && now >= due {
            readings.push((now.as_secs_f64(), joules));
            due = now + LEAST_STEP;
        } else if now > due + STUCK {
            return Err(format!("{}'s counter does not move", counter.name()));
        }
        last = joules;
    }
    Ok(readings)
}

/// The median over all pairs of readings, which a change that was seen late does not move.
fn slope(readings: &[(f64, f64)]) -> f64 {
    let mut slopes = Vec::new();
    for (nth, (end, joules_at_end)) in readings.iter().enumerate() {
        slopes.extend(readings[..nth].iter().map(|(start, joules)| (joules_at_end - joules) / (end - start)));
    }
    median(&slopes)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_step_that_is_seen_late_does_not_change_the_power() {
        let readings = [(0.0, 0.0), (1.0, 300.0), (2.0, 600.0), (3.0, 900.0), (4.3, 1200.0)];
        assert_eq!(super::slope(&readings), 300.0);
    }
}
