//! One tuning over devices on other machines. The caller carries the messages, and the search and the
//! store stay here.

use std::thread;
use std::time::Instant;

use clpace_job::Job;
use clpace_job::problem::Problem;
use clpace_results::device::DeviceInfo;
use clpace_results::{NoteKind, TuneResult};
use serde::de::DeserializeOwned;

use super::cluster_worker::{Description, Entries, Request};
use super::shared::SharedSearch;
use super::storage::TuningStorage;
use super::{TuneOptions, plan_search};
use crate::{Error, Options, Result, devices};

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
    let reply = serde_json::to_string(request).ok().and_then(|request| transport(node, request));
    let reply =
        reply.and_then(|reply| serde_json::from_str::<std::result::Result<T, (bool, String)>>(&reply).ok());
    reply.ok_or_else(|| Error::NoDevice(format!("node {node} was lost")))?.map_err(|(is_input, message)| {
        match is_input {
            true => clpace_base::error::Place::default().error(message).into(),
            false => Error::Check(format!("on node {node}, {message}")),
        }
    })
}

fn on_each<T: Send>(nodes: &[usize], work: impl Fn(usize) -> Result<T> + Sync) -> Vec<(usize, Result<T>)> {
    thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = nodes.iter().map(|&node| (node, scope.spawn(move || work(node)))).collect();
        threads
            .into_iter()
            .map(|(node, it)| (node, it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
            .collect()
    })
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
    let described =
        on_each(&Vec::from_iter(0..nodes), |node| ask::<Description>(transport, node, &Request::Describe));
    let lead = described.iter().map(|it| &it.1).min_by_key(|it| it.is_err()).cloned();
    let lead = lead.unwrap_or_else(|| Err(devices::no_match("", &[])))?;
    let is_like = |it: &Result<Description>| it.as_ref().is_ok_and(|it| it.key.key == lead.key.key);
    let mut live: Vec<usize> = described.iter().filter(|it| is_like(&it.1)).map(|it| it.0).collect();

    let (started, workers) = (Instant::now(), live.len());
    let problem = Problem::bind(job.clone(), lead.kernels, lead.layouts, lead.device)?;
    let storage = TuningStorage::open(&problem, lead.key, options);
    let shared = plan_search(&problem, lead.launch_ns, storage, options, tune, started, workers)?;
    shared.resume()?;
    let mut result = loop {
        let before = live.len();
        for (node, outcome) in on_each(&live, |node| work(&shared, transport, node)) {
            match outcome {
                Err(Error::NoDevice(_)) if live.len() > 1 => live.retain(|it| *it != node),
                outcome => outcome?,
            }
        }
        if live.len() == before {
            match finals(&shared, transport, live[0]) {
                Err(Error::NoDevice(_)) if live.len() > 1 => live.remove(0),
                outcome => break outcome?,
            };
        }
    };
    result.search.stop =
        super::stop(&shared.domain, result.trials.len(), shared.progress.lock().out_of_time, options);
    (result.search.workers, result.search.seconds) = (workers, started.elapsed().as_secs_f64());
    result.search.strategy = shared.progress.lock().search.strategy();
    result.notes.retain(|note| note.kind != NoteKind::StoppedEarly);
    result.notes.extend(
        tune.default_budget_note(result.search.stop, result.trials.len()).filter(|_| job.budget.is_none()),
    );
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
