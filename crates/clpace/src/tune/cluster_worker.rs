//! One device of a cluster: it runs the trials that it is sent, and perhaps the finals.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use clpace_job::Job;
use clpace_job::problem::Kernels;
use clpace_results::Trial;
use clpace_results::device::DeviceInfo;
use clpace_source::types::Layout;
use serde::{Deserialize, Serialize};

use super::shared::Assignment;
use super::storage::TuningStorage;
use super::trials::TrialLoop;
use super::{Purpose, TuneOptions, WorkerPool, conclude, plan_search};
use crate::store::TuningKey;
use crate::{Error, Options, Result, devices};

pub type Entries = Vec<(Assignment, Trial)>;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Describe,
    Try(Vec<Assignment>),
    Finals(Entries),
}

/// What a machine with no such device needs, to search the space and to store the trials.
#[derive(Clone, Serialize, Deserialize)]
pub struct Description {
    pub key: TuningKey,
    pub kernels: Kernels,
    pub layouts: BTreeMap<String, Layout>,
    pub device: DeviceInfo,
    pub launch_ns: f64,
}

type Letter = (Request, Sender<String>);

/// Answers the requests of [`tune_on_cluster`](crate::tune_on_cluster). Its workers end when it is dropped.
pub struct ClusterWorker(Sender<Letter>);

impl ClusterWorker {
    pub fn new(job: Job, options: Options) -> Self {
        let (post, letters) = mpsc::channel();
        std::thread::spawn(move || {
            // The time is kept where the search is.
            if let Err(error) = serve(&job, &Options { time: None, fresh: true, ..options }, &letters) {
                letters.iter().for_each(|(_, to)| reply::<()>(&to, Err(error.clone())));
            }
        });
        Self(post)
    }

    /// `None` once it has held the finals, or for a request from another version.
    pub fn answer(&self, request: &str) -> Option<String> {
        let (to, answer) = mpsc::channel();
        self.0.send((serde_json::from_str(request).ok()?, to)).ok()?;
        answer.recv().ok()
    }
}

fn reply<T: Serialize>(to: &Sender<String>, outcome: Result<T>) {
    // A node whose device has gone says nothing, and so counts as lost.
    if !matches!(outcome, Err(Error::NoDevice(_))) {
        let outcome = outcome
            .map_err(|error| (matches!(error, Error::Input(_) | Error::Unsaved { .. }), error.to_string()));
        let _ = serde_json::to_string(&outcome).map(|text| to.send(text));
    }
}

fn serve(job: &Job, options: &Options, letters: &Receiver<Letter>) -> Result<()> {
    let tune = TuneOptions { workers: Some(1), ..TuneOptions::default() };
    let mut pool = WorkerPool::new(&devices::choose(options)?.0, job, options, &tune);
    let (prepared, _) = pool.make_ready(job, options)?;
    prepared.reference.doubt.clone().map_or(Ok(()), |doubt| Err(Error::Check(doubt)))?;
    let (problem, key, launch_ns) = (&prepared.problem, prepared.tuning_key()?, prepared.reference.launch_ns);
    let shared = plan_search(
        problem,
        launch_ns,
        TuningStorage::unstored(problem, key.clone(), options),
        options,
        &tune,
        Instant::now(),
        1,
    )?;
    shared.progress.lock().asks = false;
    for (request, to) in letters {
        match request {
            Request::Describe => {
                let steps = problem.steps.iter().map(|step| step.kernel.clone()).collect();
                let kernels =
                    Kernels { steps, reference: problem.reference.as_ref().map(|step| step.kernel.clone()) };
                let (layouts, device) = (problem.layouts.clone(), problem.device.clone());
                reply(&to, Ok(Description { key: key.clone(), kernels, layouts, device, launch_ns }));
            }
            Request::Try(assignments) => {
                shared.give_back(assignments.iter().rev().cloned());
                let outcome = TrialLoop::run(&shared, &prepared, &mut pool.workers[0])
                    .and_then(|lost| lost.map_or(Ok(()), Err));
                let entries = &shared.progress.lock().entries;
                let done = |assignment: Assignment| {
                    entries.get(&assignment.number).map(|it| (assignment, it.trial.clone()))
                };
                reply::<Entries>(&to, outcome.map(|()| assignments.into_iter().filter_map(done).collect()));
            }
            Request::Finals(entries) => {
                shared.progress.lock().entries.clear();
                let entered =
                    entries.into_iter().try_for_each(|(assignment, trial)| shared.enter(assignment, trial));
                reply(
                    &to,
                    entered.and_then(|()| {
                        conclude(shared, &prepared, &tune, Purpose::Tuning, &mut pool.workers)
                    }),
                );
                break;
            }
        }
    }
    Ok(())
}
