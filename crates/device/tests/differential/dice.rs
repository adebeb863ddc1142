//! Seeded choices.

use std::cell::RefCell;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

/// Rolls through a shared reference, so that a roll can be an argument of its owner's methods.
pub struct Dice(RefCell<StdRng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(StdRng::seed_from_u64(seed)))
    }

    /// Both ends are included.
    pub fn between(&self, low: i128, high: i128) -> i128 {
        self.0.borrow_mut().random_range(low..=high)
    }

    pub fn below(&self, count: usize) -> usize {
        self.between(0, count as i128 - 1) as usize
    }

    pub fn percent(&self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Favours the last choices, as code uses what it has just declared.
    pub fn pick_recent<T: Clone>(&self, choices: &[T]) -> Option<T> {
        if choices.is_empty() {
            return None;
        }
        Some(choices[self.below(choices.len()).max(self.below(choices.len()))].clone())
    }

    /// Between -1 and 1, with a full mantissa, so that any change of rounding shows.
    pub fn real(&self) -> f64 {
        self.0.borrow_mut().random_range(-1.0..1.0)
    }
}
