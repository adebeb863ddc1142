//! What a change gains over a whole run: it is checked and timed on launches from all through that run.

use clpace_device::protocol::TimeMode;
use clpace_results::stats::median;
use clpace_source::kernel::{Argument as Bound, Launch};

use super::Examined;
use super::group::Case;
use crate::Result;
use crate::prepared::PreparedJob;
use crate::timer::{self, Clock};
use crate::worker::{Candidate, ManagedWorker};
use crate::wrap::capture::cannot;
use crate::wrap::recording::Argument;

/// A launch's mean time over the cases.
#[derive(Clone, Copy, Default)]
pub struct Gain {
    pub before_ns: f64,
    pub after_ns: f64,
    /// Of the launches, those that `run` would change.
    pub changed_share: f64,
}

impl Gain {
    /// What is left of the time.
    pub fn ratio(&self) -> f64 {
        self.after_ns / self.before_ns
    }
}

/// The program's launch of a case, on the job's buffers.
pub fn launch_of(case: &Case, examined: &Examined, own: &Launch) -> Launch {
    let launched = &case.capture.launched;
    let mut launch = Launch { global: launched.global(), local: launched.local(), ..own.clone() };
    for (parameter, argument) in examined.rebuilt.kernel.parameters.iter().zip(&case.capture.arguments) {
        if let (Argument::Value(given), Some(Bound::Bytes(bytes))) =
            (argument, launch.args.get_mut(&parameter.name))
        {
            bytes.clone_from(given);
        }
    }
    launch
}

/// `change` gives what `run` would send in the place of a launch, if anything.
pub fn measure<'a>(
    examined: &Examined,
    prepared: &'a PreparedJob,
    worker: &mut ManagedWorker,
    change: impl Fn(&Launch) -> Option<Candidate<'a>>,
) -> Result<Gain> {
    let (own, mut gain) = (prepared.load(worker, &prepared.default)?, Gain::default());
    for case in &examined.cases {
        let original =
            Candidate { launches: vec![launch_of(case, examined, &own.launches[0])], ..own.clone() };
        let before = Timed::of(&original, prepared, worker)?;
        let mut after_ns = before.ns;
        // Among many sizes, the hook changes none that a driver might refuse.
        let is_served = examined.group.shapes.len() == 1 || case.capture.launched.has_whole_groups();
        if is_served && let Some(changed) = change(&original.launches[0]) {
            let after = Timed::of(&changed, prepared, worker)?;
            if after.memories != before.memories {
                return cannot("gives other bits with its winner, on a later launch of the run");
            }
            let plain = examined.group.plain_share();
            after_ns = plain * after.ns + (1.0 - plain) * before.ns;
            gain.changed_share += plain * case.share;
        }
        gain.before_ns += case.share * before.ns;
        gain.after_ns += case.share * after_ns;
    }
    Ok(gain)
}

struct Timed {
    ns: f64,
    memories: Vec<clpace_device::protocol::Fingerprint>,
}

impl Timed {
    fn of(candidate: &Candidate, prepared: &PreparedJob, worker: &mut ManagedWorker) -> Result<Self> {
        let memories = worker.run(candidate, prepared.setups())?.memories;
        let launch = |count| worker.time(candidate, prepared.setups(), count, TimeMode::Warm);
        let samples = timer::screen(launch, Clock::Events, None)?.samples;
        Ok(Self { ns: median(&Clock::choose(&samples).0.times(&samples)), memories })
    }
}
