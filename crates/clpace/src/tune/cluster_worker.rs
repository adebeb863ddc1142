//! One device of a cluster: it runs the trials that it is sent, and perhaps the finals.

use std::sync::mpsc::{self, Receiver, Sender};

use clpace_job::Job;
use clpace_job::problem::Kernels;
use serde::Serialize;

use super::messages::{Description, Entries, RemoteError, Reply, Request, encode};
use crate::device_job::{DeviceJob, WorkerPool};
use crate::prepared::PreparedJob;
use crate::trials::{self, Assignment, SharedSearch, TrialWorker};
use crate::{Error, Options, Result, devices};

/// A request, and where its reply goes.
type Call = (Request, Sender<String>);

/// Answers the requests of [`tune_on_cluster`](crate::tune_on_cluster). Its workers end when it is dropped.
pub struct ClusterWorker(Sender<Call>);

impl ClusterWorker {
    /// Starts the device and establishes the right answer, in the background.
    pub fn new(job: Job, options: Options) -> Self {
        let (sender, calls) = mpsc::channel();
        std::thread::spawn(move || {
            // The time is kept where the search is.
            if let Err(error) = serve(&job, &Options { time: None, fresh: true, ..options }, &calls) {
                calls.iter().for_each(|(_, to)| reply::<()>(&to, Err(error.clone())));
            }
        });
        Self(sender)
    }

    /// `None` once it has held the finals, or for a request from another version.
    pub fn answer(&self, request: &str) -> Option<String> {
        let (to, answer) = mpsc::channel();
        self.0.send((serde_json::from_str(request).ok()?, to)).ok()?;
        answer.recv().ok()
    }
}

fn reply<T: Serialize>(to: &Sender<String>, outcome: Result<T>) {
    if let Some(text) = encode_reply(outcome) {
        // Nobody is waiting if the search has ended.
        let _ = to.send(text);
    }
}

/// A node whose device has gone says nothing, and so counts as lost.
pub(super) fn encode_reply<T: Serialize>(outcome: Result<T>) -> Option<String> {
    let reply: Reply<T> = match outcome {
        Ok(answer) => Ok(answer),
        Err(Error::NoDevice(_)) => return None,
        Err(error @ (Error::Input(_) | Error::Unsaved { .. })) => Err(RemoteError::Input(error.to_string())),
        Err(error) => Err(RemoteError::Other(error.to_string())),
    };
    Some(encode(&reply))
}

fn serve(job: &Job, options: &Options, calls: &Receiver<Call>) -> Result<()> {
    let pool = WorkerPool::single(&devices::choose(options)?.0, &job.folder, options);
    let mut job = DeviceJob::new(&pool, job, options)?;
    job.prepared().require_dependable()?;
    let description = describe(job.prepared())?;
    let Ok((Request::Describe(tune), to)) = calls.recv() else { return Ok(()) };
    reply(&to, Ok(&description));
    job.restart_clock();
    let mut awaits_finals = None;
    let found = job.follow_search(&tune, |shared, worker| {
        for (request, to) in calls {
            match request {
                Request::Describe(_) => reply(&to, Ok(&description)),
                Request::Try(assignments) => reply(&to, try_assignments(shared, worker, assignments)),
                Request::Finals(entries) => {
                    match replace_trials(shared, entries) {
                        Ok(()) => awaits_finals = Some(to),
                        failed => reply(&to, failed),
                    }
                    break;
                }
            }
        }
        awaits_finals.is_some()
    });
    let Some(to) = awaits_finals else { return found.map(drop) };
    let found = found.and_then(|found| found.expect("the finals were asked for").require_saved());
    reply(&to, found.map(|found| (found.result, found.best)));
    Ok(())
}

fn describe(prepared: &PreparedJob) -> Result<Description> {
    let problem = &prepared.problem;
    let steps = problem.steps.iter().map(|step| step.kernel.clone()).collect();
    Ok(Description {
        key: trials::tuning_key(prepared)?,
        kernels: Kernels { steps, reference: problem.reference.as_ref().map(|step| step.kernel.clone()) },
        layouts: problem.layouts.clone(),
        device: problem.device.clone(),
        launch_ns: prepared.reference.launch_ns,
    })
}

pub(super) fn try_assignments(
    shared: &SharedSearch,
    worker: &mut impl TrialWorker,
    assignments: Vec<Assignment>,
) -> Result<Entries> {
    shared.restrict_to(&assignments);
    trials::run_alone(shared, worker)?;
    let entries = &shared.progress.lock().entries;
    let done =
        |assignment: Assignment| entries.get(&assignment.number).map(|it| (assignment, it.trial.clone()));
    Ok(assignments.into_iter().filter_map(done).collect())
}

/// The finals are held between the trials of all nodes.
fn replace_trials(shared: &SharedSearch, entries: Entries) -> Result<()> {
    shared.progress.lock().entries.clear();
    entries.into_iter().try_for_each(|(assignment, trial)| shared.enter(assignment, trial))
}
