//! Who may use the device: many untimed users at once, or one that is being timed.

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
struct State {
    sharing: usize,
    /// Those that hold the device alone, or wait to.
    timing: usize,
    held_alone: bool,
}

/// Unlike a library's lock it lets every waiting timer go first, so that one round serves them all.
#[derive(Default)]
pub struct DeviceLock {
    state: Mutex<State>,
    changed: Condvar,
}

pub struct Permit<'a> {
    device_lock: &'a DeviceLock,
    alone: bool,
}

impl DeviceLock {
    pub fn share(&self) -> Permit<'_> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.timing > 0);
        state.sharing += 1;
        Permit { device_lock: self, alone: false }
    }

    pub fn alone(&self) -> Permit<'_> {
        let mut state = self.state.lock();
        state.timing += 1;
        self.changed.wait_while(&mut state, |state| state.sharing > 0 || state.held_alone);
        state.held_alone = true;
        Permit { device_lock: self, alone: true }
    }

    pub fn is_timing(&self) -> bool {
        self.state.lock().timing > 0
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = self.device_lock.state.lock();
        if self.alone {
            (state.timing, state.held_alone) = (state.timing - 1, false);
        } else {
            state.sharing -= 1;
        }
        self.device_lock.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn nothing_shares_the_device_with_a_timed_launch() {
        let (device_lock, users) = (DeviceLock::default(), AtomicUsize::new(0));
        let use_device = |turn: usize| {
            let alone = turn.is_multiple_of(3);
            let _permit = if alone { device_lock.alone() } else { device_lock.share() };
            let others = users.fetch_add(1, SeqCst);
            std::thread::yield_now();
            let others_later = users.fetch_sub(1, SeqCst) - 1;
            assert!(!alone || others + others_later == 0);
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..500).for_each(use_device));
            }
        });
    }
}
