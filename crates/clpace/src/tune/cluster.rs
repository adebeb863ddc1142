//! One tuning over devices on other machines. The caller carries the messages, and the search and the
//! store stay here.

use std::time::Instant;

use clpace_job::Job;
use clpace_job::description::Edit;
use clpace_job::problem::Problem;
use clpace_results::device::DeviceInfo;
use clpace_results::{NoteKind, TuneResult};
use serde::de::DeserializeOwned;

use super::messages::{Description, Entries, RemoteError, Reply, Request, encode};
use crate::trials::{SharedSearch, TuningStorage, in_parallel};
use crate::{CheckError, Error, Options, Result, TuneOptions, devices};

/// Takes a request to the [`ClusterWorker`](super::ClusterWorker) of this number, and gives its reply, or `None` if it is lost.
pub type Transport<'a> = &'a (dyn Fn(usize, String) -> Option<String> + Sync);

/// Of each machine's devices, the machines and indices of all that are like the strongest that `wanted` names.
pub fn like_devices(machines: &[Vec<DeviceInfo>], wanted: Option<&str>) -> Result<Vec<(usize, usize)>> {
    let all =
        || (0..).zip(machines).flat_map(|(machine, devices)| devices.iter().map(move |it| (machine, it)));
    let named: Vec<DeviceInfo> = all()
        .map(|it| it.1.clone())
        .filter(|it| wanted.is_none_or(|wanted| it.is_named_by(wanted)))
        .collect();
    let best = crate::estimate(&named, &Default::default())?.ranking.swap_remove(0).device.identity();
    Ok(all().filter(|it| it.1.identity() == best).map(|(machine, device)| (machine, device.index)).collect())
}

fn ask<T: DeserializeOwned>(transport: Transport, node: usize, request: &Request) -> Result<T> {
    let lost = || Error::NoDevice(format!("node {node} was lost"));
    let reply = transport(node, encode(request)).ok_or_else(lost)?;
    match serde_json::from_str::<Reply<T>>(&reply).map_err(|_| lost())? {
        Ok(answer) => Ok(answer),
        Err(RemoteError::Input(message)) => Err(clpace_base::error::Place::default().error(message).into()),
        Err(RemoteError::Other(message)) => Err(CheckError::OnNode { node, message }.into()),
    }
}

/// A node that is lost costs the trials that it had in hand, which the others then run.
pub fn tune_on_cluster(
    job: &Job,
    options: &Options,
    tune: &TuneOptions,
    nodes: usize,
    transport: Transport,
) -> Result<TuneResult> {
    job.check_runnable()?;
    if let Some(objectives) = job.objectives(&tune.objectives)? {
        let error = objectives.exprs[0].error("a cluster tunes for time alone");
        return Err(error.fix("tune for this objective on one machine").into());
    }
    let described =
        in_parallel(0..nodes, |node| ask::<Description>(transport, node, &Request::Describe(tune.clone())));
    let lead = match described.iter().find(|it| it.is_ok()).or(described.first()) {
        Some(description) => description.clone()?,
        None => return Err(devices::no_match("", &[])),
    };
    let is_like = |&node: &usize| described[node].as_ref().is_ok_and(|it| it.key.key == lead.key.key);
    let mut live: Vec<usize> = (0..nodes).filter(is_like).collect();

    let (started, workers) = (Instant::now(), live.len());
    let problem = Problem::bind(job.clone(), lead.kernels, lead.layouts, lead.device)?;
    let storage = TuningStorage::open(&problem, lead.key, options);
    let shared = SharedSearch::new(&problem, lead.launch_ns, storage, options, tune, started, workers)?;
    shared.resume()?;
    let mut result = loop {
        run_trials(&shared, transport, &mut live)?;
        match finals(&shared, transport, live[0]) {
            Err(Error::NoDevice(_)) if live.len() > 1 => live.remove(0),
            outcome => break outcome?,
        };
    };
    result.search.stop = shared.stop();
    (result.search.workers, result.search.seconds) = (workers, started.elapsed().as_secs_f64());
    result.search.strategy = shared.progress.lock().search.strategy();
    result.notes.retain(|note| note.kind != NoteKind::StoppedEarly);
    if job.budget.is_none() {
        let longer = job.example(Edit::LongerSearch);
        result.notes.extend(tune.default_budget_note(result.search.stop, result.trials.len(), &longer));
    }
    shared.storage.lock().save_doubts(&result.notes, result.search.stop)?;
    result.notes.append(&mut shared.storage.lock().notes);
    let unused = [
        (nodes - workers, "could not start, or had another device or other data"),
        (workers - live.len(), "were lost"),
    ];
    let unused = unused.into_iter().filter(|it| it.0 > 0);
    result
        .notes
        .extend(unused.map(|(count, why)| NoteKind::Unlike.says(format!("{count} of {nodes} nodes {why}"))));
    Ok(result)
}

/// Runs trials until the search is over, and takes the nodes that are lost out of `live`.
fn run_trials(shared: &SharedSearch, transport: Transport, live: &mut Vec<usize>) -> Result<()> {
    loop {
        let before = live.len();
        for (node, outcome) in in_parallel(live.clone(), |node| (node, work(shared, transport, node))) {
            match outcome {
                Err(Error::NoDevice(_)) if live.len() > 1 => live.retain(|it| *it != node),
                outcome => outcome?,
            }
        }
        // A lost node may have given its assignments back after the others had ended.
        if live.len() == before {
            return Ok(());
        }
    }
}

fn work(shared: &SharedSearch, transport: Transport, node: usize) -> Result<()> {
    loop {
        let assignments = shared.next_assignments();
        if assignments.first().is_none_or(|assignment| shared.is_over(assignment)) {
            return Ok(());
        }
        match ask::<Entries>(transport, node, &Request::Try(assignments.clone())) {
            Ok(entries) => {
                entries.into_iter().try_for_each(|(assignment, trial)| shared.record(assignment, trial))?
            }
            Err(error) => {
                shared.give_back(assignments);
                return Err(error);
            }
        }
    }
}

fn finals(shared: &SharedSearch, transport: Transport, node: usize) -> Result<TuneResult> {
    let entries: Entries =
        shared.progress.lock().entries.values().map(|it| (it.assignment.clone(), it.trial.clone())).collect();
    let (result, best): (TuneResult, Option<Vec<_>>) =
        ask(transport, node, &Request::Finals(entries.clone()))?;
    for ((assignment, _), trial) in
        entries.into_iter().zip(&result.trials).filter(|((_, before), now)| before.status != now.status)
    {
        shared.record(assignment, trial.clone())?;
    }
    let (best, interrupted) = (best.as_ref().zip(result.best.as_ref()), shared.options.cancel.is_requested());
    let tuned = shared.storage.lock().save_winner(best, &result.trials, interrupted)?;
    Ok(TuneResult { tuned, ..result })
}

#[cfg(test)]
mod tests;
