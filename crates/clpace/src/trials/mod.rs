//! The inside of a search: handing configurations to workers, and deciding between the fastest.
//!
//! [`SharedSearch`] holds the search and its trials. [`run`] gives each worker a thread, which builds,
//! checks and times. [`finals`] checks and times the fastest again. All of it reaches a device only through
//! [`TrialWorker`], so the tests script times and failures.

mod device_lock;
pub mod finals;
mod options;
mod schedule;
#[cfg(test)]
pub mod scripted;
mod shared;
mod storage;
mod subject;
#[cfg(test)]
mod tests;
mod trial_loop;
mod worker;

use std::thread;

use crate::Result;
pub use finals::FinalsResult;
pub use options::TuneOptions;
pub use schedule::{Schedule, fitting_workers, most_workers, useful_workers};
pub use shared::{Assignment, SharedSearch, stop};
pub use storage::{TuningStorage, tuning_key};
pub use subject::Subject;
use trial_loop::{LoopEnd, TrialLoop};
pub use worker::{JobWorker, Readiness, TrialWorker};

/// Runs trials on all workers until the search is over. It fails only if it loses every worker.
pub fn run(shared: &SharedSearch, workers: &mut [impl TrialWorker]) -> Result<()> {
    let (mut survivor, mut first_loss) = (None, None);
    let mut hands = vec![Vec::new(); workers.len()];
    if workers.iter().any(|worker| !worker.built_ahead().is_empty()) {
        // The default stays the first trial, and goes to the worker that has built it.
        hands[0] = shared.next_assignments();
        for (hand, worker) in hands.iter_mut().zip(&*workers) {
            hand.extend(shared.assignments_for(&worker.built_ahead()));
        }
    }
    let ends = in_parallel(workers.iter_mut().zip(hands), |(it, hand)| TrialLoop::run(shared, it, hand));
    for (index, end) in ends.into_iter().enumerate() {
        match end? {
            LoopEnd::Done => survivor = survivor.or(Some(index)),
            LoopEnd::WorkerLost(error) => first_loss = first_loss.or(Some(error)),
        }
    }
    match (first_loss, survivor) {
        (None, _) => Ok(()),
        (Some(error), None) => Err(error),
        // The lost worker may have given its assignments back after the others had ended.
        (Some(_), Some(survivor)) => run_alone(shared, &mut workers[survivor]),
    }
}

/// Runs trials on one worker, in this thread. To lose it is an error.
pub fn run_alone(shared: &SharedSearch, worker: &mut impl TrialWorker) -> Result<()> {
    match TrialLoop::run(shared, worker, Vec::new())? {
        LoopEnd::Done => Ok(()),
        LoopEnd::WorkerLost(error) => Err(error),
    }
}

/// Gives each item a thread, and the outcomes in the items' order.
pub fn in_parallel<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
