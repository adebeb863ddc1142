//! Where a winner may be used.

use indexmap::IndexMap;

use super::{Catalog, Tuned, choice, values_of};
use crate::expr::Value;
use crate::job::Job;
use crate::result::{Configuration, Status, Trial};

/// Multiples of a size that a winner is tried at: the next one, and a large prime one.
const FACTORS: [u64; 2] = [2, 65_537];

/// A configuration whose output was wrong, or that crashed.
pub struct Failure {
    pub device: String,
    pub sizes: IndexMap<String, u64>,
    configuration: Configuration,
}

impl Failure {
    pub fn of(trial: &Trial, device: &str, sizes: &IndexMap<String, u64>) -> Option<Self> {
        matches!(trial.status, Status::Wrong | Status::Crashed).then(|| Self {
            device: device.into(),
            sizes: sizes.clone(),
            configuration: trial.configuration.clone(),
        })
    }

    /// Whatever the global sizes are.
    pub fn is_of(&self, configuration: &Configuration, device: &str) -> bool {
        self.device == device
            && self.configuration.params == configuration.params
            && self.configuration.locals() == configuration.locals()
    }
}

impl Catalog {
    /// Drops a winner that failed at its own sizes, and confines to them one that failed at others.
    pub fn heed(&mut self, failures: &[Failure]) {
        self.tuned.retain_mut(|tuned| {
            let mut own =
                failures.iter().filter(|it| it.is_of(&tuned.configuration, &tuned.device)).peekable();
            tuned.failed_at_other_sizes = own.peek().is_some();
            own.all(|it| it.sizes != tuned.sizes)
        });
    }
}

/// Nothing says how the parameters divide a size that only the kernel sees, such as a loop's length. What
/// divides the tuned size divides its multiples.
pub(super) fn tiles_fit(job: &Job, sizes: &IndexMap<String, u64>, tuned: &Tuned) -> bool {
    let is_multiple = |name, size: &u64| tuned.sizes.get(name).is_some_and(|own| size.is_multiple_of(*own));
    sizes.iter().all(|(name, size)| is_multiple(name, size) || job.launch_follows(name))
}

/// Whether the build options, the local size or a constraint would change at a multiple of one of the sizes.
pub fn depends_on_size(job: &Job, winner: &Configuration) -> bool {
    let launch = |job: &Job| {
        let values: Vec<Value> = values_of(job, winner)?;
        let chosen = choice(job, &values, winner.locals().into_iter(), super::Origin::Tuned).ok()?;
        Some((chosen.build_options, chosen.configuration.locals()))
    };
    let (own, sizes) = (launch(job), job.size_vector().unwrap_or_default());
    let changes = |(name, size): (&String, &u64)| {
        let resized = |factor: &u64| job.with_size(name, size.saturating_mul(*factor)).ok();
        FACTORS.iter().any(|factor| resized(factor).as_ref().and_then(launch) != own)
    };
    job.has_computed_macros() || sizes.iter().any(changes)
}
