//! Stopping work from another thread, or at a deadline.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// Clones share one request to stop.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    requested: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Cancel {
    /// Asks all the work that has a clone to stop.
    pub fn request(&self) {
        self.requested.store(true, Ordering::Relaxed);
    }

    /// Whether a stop was asked for, whatever the deadline.
    pub fn is_requested(&self) -> bool {
        self.requested.load(Ordering::Relaxed)
    }

    /// A clone that is also due at `deadline`, where that is the earlier one.
    #[must_use]
    pub fn until(&self, deadline: Option<Instant>) -> Self {
        Self { requested: self.requested.clone(), deadline: deadline.into_iter().chain(self.deadline).min() }
    }

    /// When the work has to end, if there is such a time.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Whether a stop was asked for, or the deadline has passed.
    pub fn is_due(&self) -> bool {
        self.is_requested() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
