//! Whether staging is faster than the driver's own copy, for one device and one direction.

use std::time::Duration;

/// Pinning takes milliseconds, which fewer bytes than this would not repay.
const LEAST_BYTES_IN_ALL: usize = 32 << 20;
/// Each way is timed so often before one is chosen, and staging has to be this much faster.
const TRIES: u32 = 2;
const LEAST_GAIN: f64 = 1.1;

/// How to make the next copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// By the driver, and there is nothing left to learn from it.
    Plain,
    /// By the driver, with its time recorded.
    TimedPlain,
    /// Through pinned memory, with its time recorded.
    Staged,
}

/// What has been measured so far.
#[derive(Default)]
pub struct Choice {
    bytes_so_far: usize,
    plain: Rate,
    staged: Rate,
}

#[derive(Default)]
struct Rate {
    tries: u32,
    best: f64,
}

impl Choice {
    /// For a copy of `size` bytes.
    pub fn next(&mut self, size: usize) -> Way {
        self.bytes_so_far = self.bytes_so_far.saturating_add(size);
        if self.staged.tries < TRIES && self.bytes_so_far >= LEAST_BYTES_IN_ALL {
            Way::Staged
        } else if self.plain.tries < TRIES {
            Way::TimedPlain
        } else if self.staged.best > LEAST_GAIN * self.plain.best {
            Way::Staged
        } else {
            Way::Plain
        }
    }

    /// After a copy that succeeded.
    pub fn record(&mut self, way: Way, size: usize, time: Duration) {
        let rate = if way == Way::Staged { &mut self.staged } else { &mut self.plain };
        rate.tries = rate.tries.saturating_add(1);
        rate.best = rate.best.max(size as f64 / time.as_secs_f64());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_faster_way_is_kept_after_both_were_timed() {
        for (staged_ms, kept) in [(1, Way::Staged), (3, Way::Plain)] {
            let mut choice = Choice::default();
            let mut copy = || {
                let way = choice.next(8 << 20);
                choice.record(
                    way,
                    8 << 20,
                    Duration::from_millis(if way == Way::Staged { staged_ms } else { 3 }),
                );
                way
            };
            let ways: Vec<Way> = (0..6).map(|_| copy()).collect();
            assert_eq!(ways, [Way::TimedPlain, Way::TimedPlain, Way::Plain, Way::Staged, Way::Staged, kept]);
        }
    }
}
