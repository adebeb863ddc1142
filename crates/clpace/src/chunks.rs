//! Handing a range of work out to devices, in chunks that shrink so that all finish together.

use std::collections::VecDeque;
use std::ops::Range;

/// A device takes this much of its fair share, and leaves the rest to be handed out with later knowledge.
const BITE: f64 = 0.7;
/// A share is taken whole once it is this small beside the whole run, or beside a chunk's fixed cost.
const LAST_BITE: f64 = 0.06;
const FIXED_COSTS_IN_A_BITE: f64 = 8.0;
/// What a chunk's time counts for beside each later chunk's.
const MEMORY: f64 = 0.7;

/// What is known of one device's speed.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    units: f64,
    ns: f64,
    /// Of any chunk, however small.
    fixed_ns: f64,
}

impl Pace {
    pub fn new(units: u64, ns: f64, fixed_ns: f64) -> Self {
        Self { units: units as f64, ns: (ns - fixed_ns).max(ns / 4.0), fixed_ns }
    }

    /// Units in a nanosecond.
    pub fn rate(&self) -> f64 {
        self.units / self.ns.max(1.0)
    }

    pub fn time_for(&self, units: u64) -> f64 {
        self.fixed_ns + units as f64 / self.rate()
    }

    fn observe(&mut self, units: u64, ns: f64) {
        let now = Self::new(units, ns, self.fixed_ns);
        (self.units, self.ns) = (MEMORY * self.units + now.units, MEMORY * self.ns + now.ns);
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Turn {
    Take(Range<u64>),
    /// Others will do what is left sooner, or are still busy and might fail.
    Wait,
    Done,
}

pub struct ChunkScheduler {
    /// `None` for a device that has failed, or takes no part.
    pub paces: Vec<Option<Pace>>,
    /// When each device's chunk should end.
    busy_until: Vec<Option<f64>>,
    left: VecDeque<Range<u64>>,
    expected_ns: f64,
}

impl ChunkScheduler {
    pub fn new(units: u64, paces: Vec<Option<Pace>>) -> Self {
        let expected_ns = units as f64 / paces.iter().flatten().map(Pace::rate).sum::<f64>();
        Self {
            busy_until: vec![None; paces.len()],
            paces,
            left: std::iter::once(0..units).collect(),
            expected_ns,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.left.is_empty() && self.busy_until.iter().all(Option::is_none)
    }

    pub fn next(&mut self, device: usize, now_ns: f64) -> Turn {
        if self.is_finished() {
            return Turn::Done;
        }
        let Some(pace) = self.paces[device] else { return Turn::Done };
        let left: u64 = self.left.iter().map(|range| range.end - range.start).sum();
        let working = self.paces.iter().zip(&self.busy_until).filter_map(|(pace, busy)| {
            // A device that is overdue may be as late again.
            let free = busy.map_or(now_ns, |until| now_ns + (until - now_ns).abs());
            pace.map(|pace| (free + pace.fixed_ns, pace.rate()))
        });
        let mut starts: Vec<(f64, f64)> = working.collect();
        starts.sort_by(|a, b| a.0.total_cmp(&b.0));
        let share_ns = finish_time(&starts, left as f64) - now_ns - pace.fixed_ns;
        let whole = starts.len() == 1
            || share_ns < (LAST_BITE * self.expected_ns).max(FIXED_COSTS_IN_A_BITE * pace.fixed_ns);
        let soonest = starts
            .iter()
            .all(|(start, rate)| now_ns + pace.time_for(1) <= (start + 1.0 / rate) * (1.0 + 1e-9));
        let units =
            ((share_ns * pace.rate() * if whole { 1.0 } else { BITE }).round() as u64).max(soonest.into());
        if units == 0 {
            return Turn::Wait;
        }
        let Some(range) = self.left.front_mut() else { return Turn::Wait };
        let chunk = range.start..range.end.min(range.start.saturating_add(units));
        range.start = chunk.end;
        self.left.pop_front_if(|range| range.is_empty());
        self.busy_until[device] = Some(now_ns + pace.time_for(chunk.end - chunk.start));
        Turn::Take(chunk)
    }

    pub fn finished(&mut self, device: usize, chunk: Range<u64>, ns: f64) {
        self.busy_until[device] = None;
        self.paces[device].iter_mut().for_each(|pace| pace.observe(chunk.end - chunk.start, ns));
    }

    /// The device takes no further part, and its chunk is handed out again.
    pub fn failed(&mut self, device: usize, chunk: Range<u64>) {
        (self.busy_until[device], self.paces[device]) = (None, None);
        self.left.push_front(chunk);
    }
}

/// When `units` are done by devices that join at these times, in rising order, with these rates.
fn finish_time(starts: &[(f64, f64)], units: f64) -> f64 {
    let (mut rate, mut work, mut finish) = (0.0, units, f64::INFINITY);
    for &(start, own_rate) in starts {
        if start < finish {
            (rate, work) = (rate + own_rate, work + start * own_rate);
            finish = work / rate;
        }
    }
    finish
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Devices that are believed to take `believed` ns a unit and take `real`. Gives the end, and each unit's count.
    fn simulate(units: u64, believed: &[f64], real: &[f64], mut doomed: Option<usize>) -> (f64, Vec<u32>) {
        const FIXED_NS: f64 = 50.0;
        let mut scheduler = ChunkScheduler::new(
            units,
            believed.iter().map(|ns| Some(Pace::new(1000, 1000.0 * ns + FIXED_NS, FIXED_NS))).collect(),
        );
        let (mut now, mut done, mut running) =
            (0.0, vec![0; units as usize], Vec::<(f64, f64, usize, Range<u64>)>::new());
        loop {
            for (device, ns) in real.iter().enumerate() {
                if running.iter().all(|it| it.2 != device)
                    && let Turn::Take(chunk) = scheduler.next(device, now)
                {
                    let ns = FIXED_NS + ns * (chunk.end - chunk.start) as f64;
                    running.push((now + ns, ns, device, chunk));
                }
            }
            running.sort_by(|a, b| b.0.total_cmp(&a.0));
            let Some((end, ns, device, chunk)) = running.pop() else { return (now, done) };
            now = end;
            if doomed.take_if(|doomed| *doomed == device).is_some() {
                scheduler.failed(device, chunk);
            } else {
                chunk.clone().for_each(|unit| done[unit as usize] += 1);
                scheduler.finished(device, chunk, ns);
            }
        }
    }

    #[test]
    fn unequal_devices_finish_together_even_when_one_is_slower_than_believed() {
        for real in [[100.0, 300.0], [100.0, 420.0], [140.0, 300.0]] {
            let ideal = 10_000.0 / (1.0 / real[0] + 1.0 / real[1]);
            assert!(simulate(10_000, &[100.0, 300.0], &real, None).0 < 1.02 * ideal, "{real:?}");
        }
    }

    #[test]
    fn a_hopeless_device_gets_nothing() {
        assert!(simulate(100, &[1e6, 10.0], &[1e6, 10.0], None).0 < 1200.0);
    }

    proptest! {
        #![proptest_config(clpace_testing::seeded())]

        #[test]
        fn each_unit_is_done_once(units in 1u64..300, paces in prop::collection::vec((1.0..1e4, 1.0..1e4), 2..5), doomed in 0usize..6) {
            let (believed, real): (Vec<f64>, Vec<f64>) = paces.into_iter().unzip();
            prop_assert_eq!(simulate(units, &believed, &real, Some(doomed)).1, vec![1; units as usize]);
        }
    }
}
