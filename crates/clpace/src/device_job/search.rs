//! A search of a job's configurations on its own workers, from the first trial to the result.

use clpace_base::error::InputError;
use clpace_device::protocol::Failure;
use clpace_job::catalog;
use clpace_job::description::Edit;
use clpace_results::{NoteKind, Outcome, SearchSummary, Stop, Trial, TuneResult};
use clpace_space::expr::Value;

use super::{DeviceJob, Workers, advice, ahead, audit, contest, faults};
use crate::objectives::Meter;
use crate::prepared::PreparedJob;
use crate::timer::Clock;
use crate::trials::{self, FinalsResult, JobWorker, SharedSearch, TuneOptions, TuningStorage, finals};
use crate::{Error, Event, Options, Result, outputs};

const NOT_THE_FASTEST: &str =
    "`export` and the store serve the fastest configuration, so this winner is not kept for them";
const NOT_THE_SAME_TYPES: &str = "the winner needs buffers of other types than the default's, so it is not kept for `export` and the store";

/// What a search is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The user asked for the best configuration.
    Tuning,
    /// Another command needs a good one. That is a finished tuning only if it tries everything.
    OnTheWay,
}

/// What a search found.
pub struct Found {
    pub result: TuneResult,
    /// The winner's values, unless every configuration failed.
    pub best: Option<Vec<Value>>,
    /// Why the winner's outputs could not be written to the job's `save` files.
    pub unsaved: Option<InputError>,
}

impl Found {
    /// Makes an error of outputs that could not be saved. The error keeps the result.
    pub fn require_saved(self) -> Result<Self> {
        match self.unsaved {
            Some(cause) => Err(Error::Unsaved { cause, outcome: Outcome::Tune(self.result.into()).into() }),
            None => Ok(self),
        }
    }

    /// Why the first trial that failed did so.
    pub fn first_fault(&self) -> String {
        self.result.trials.iter().find_map(|trial| trial.message.clone()).unwrap_or_default()
    }
}

impl DeviceJob {
    /// A search for another command, which needs a good configuration.
    pub fn search(&mut self, tune: &TuneOptions) -> Result<Found> {
        self.search_for(Purpose::OnTheWay, tune)?.require_saved()
    }

    /// Resumes from the store, runs trials on all workers, holds the finals, and stores the winner.
    pub fn search_for(&mut self, purpose: Purpose, tune: &TuneOptions) -> Result<Found> {
        let Self { prepared, workers, options, started } = self;
        prepared.require_dependable()?;
        let (mut objectives, mut meter) = (None, None);
        if purpose == Purpose::Tuning {
            objectives = prepared.problem.job.objectives(&tune.objectives)?;
            if let Some(objectives) = &objectives {
                prepared.require_measurable_error(objectives)?;
                meter = Meter::open(objectives, &prepared.problem.device)?;
            }
            prepared.add_precisions(workers.lead())?;
        }
        let (prepared, problem) = (&*prepared, &prepared.problem);
        let storage = TuningStorage::open(&prepared.problem, trials::tuning_key(prepared)?, options);
        let launch_ns = prepared.reference.launch_ns;
        let shared =
            SharedSearch::new(&prepared.problem, launch_ns, storage, options, tune, *started, workers.len())?;
        let shared = SharedSearch { subject: prepared, objectives: objectives.as_ref(), ..shared };
        shared.resume()?;
        let is_for_fastest = purpose == Purpose::Tuning && objectives.is_none();
        let tried = if is_for_fastest && ahead::spares_inspector(&problem.job, &problem.device, workers.len())
        {
            ahead::run_beside_inspector(&shared, prepared, workers)
        } else {
            trials::run(&shared, &mut JobWorker::all(prepared, workers))
        };
        workers.set_limits(&options.limits());
        tried?;
        conclude(shared, prepared, workers, tune, purpose, meter)
    }

    /// Takes part in a search that another machine leads. `serve` runs the trials that it is sent, and says
    /// whether the finals are to be held here.
    pub fn follow_search(
        &mut self,
        tune: &TuneOptions,
        serve: impl FnOnce(&SharedSearch, &mut JobWorker) -> bool,
    ) -> Result<Option<Found>> {
        let Self { prepared, workers, options, started } = self;
        let storage = TuningStorage::unstored(&prepared.problem, trials::tuning_key(prepared)?, options);
        let launch_ns = prepared.reference.launch_ns;
        let shared = SharedSearch::new(&prepared.problem, launch_ns, storage, options, tune, *started, 1)?;
        if !serve(&shared, &mut JobWorker { prepared, worker: workers.lead() }) {
            return Ok(None);
        }
        conclude(shared, prepared, workers, tune, Purpose::Tuning, None).map(Some)
    }
}

fn choose_winner(
    shared: &SharedSearch,
    prepared: &PreparedJob,
    workers: &mut Workers,
    purpose: Purpose,
    meter: Option<Meter>,
) -> Result<FinalsResult> {
    if let Some(dispute) = audit::audit(shared, prepared, workers)? {
        shared.progress.lock().notes.push(dispute);
        return Ok(FinalsResult::default());
    }
    if let Some(objectives) = shared.objectives {
        return contest::hold(shared, prepared, workers, objectives, meter);
    }
    match purpose {
        Purpose::Tuning => faults::sound_winner(shared, prepared, workers),
        Purpose::OnTheWay => finals::hold(shared, &mut JobWorker::all(prepared, workers)),
    }
}

fn conclude(
    shared: SharedSearch,
    prepared: &PreparedJob,
    workers: &mut Workers,
    tune: &TuneOptions,
    purpose: Purpose,
    meter: Option<Meter>,
) -> Result<Found> {
    let (job, options): (_, &Options) = (&prepared.problem.job, shared.options);
    options.report(Event::Stage("timing the finalists"));
    let finals = choose_winner(&shared, prepared, workers, purpose, meter);
    // The search's deadline must not end what the workers do next.
    workers.set_limits(&options.limits());
    let finals = finals?;

    let stop = match shared.stop() {
        stop if stop == Stop::Interrupted || !workers.lead().device().resets.are_too_many() => stop,
        _ => Stop::Resets,
    };
    let domain = &shared.domain;
    let (mut progress, mut storage) = (shared.progress.into_inner(), shared.storage.into_inner());
    let tried = progress.entries.values().map(|it| (it.assignment.point.clone(), &it.trial));
    let importance = clpace_search::what_mattered(domain.dimensions(), tried);
    let trials: Vec<Trial> = progress.entries.into_values().map(|entry| entry.trial).collect();
    let clock = progress.clock.unwrap_or(Clock::Events);
    let mut notes = prepared.notes();
    notes.append(&mut progress.notes);
    notes.extend(advice::group_dependence(prepared, &trials));
    notes.extend(advice::answer_follows_parameter(prepared, &trials));
    let best = finals.best_values.as_ref().zip(finals.finalists.first());
    let unfinished = stop == Stop::Interrupted || purpose == Purpose::OnTheWay && stop != Stop::Complete;
    let mut tuned = None;
    if shared.objectives.is_some() {
        notes.extend(best.map(|_| NoteKind::NotServed.says(NOT_THE_FASTEST)));
    } else if best.is_some_and(|(values, _)| prepared.is_converted(values)) {
        let set = job.example(Edit::Set("NAME", "\"TYPE\""));
        notes.push(
            NoteKind::NotServed
                .says(format!("{NOT_THE_SAME_TYPES}; to ship it, tune its type alone, with {set}")),
        );
    } else {
        tuned = storage.save_winner(best, &trials, unfinished)?;
    }
    if stop == Stop::Resets {
        notes.push(NoteKind::CutShort.says(format!("the search was stopped: {}", Failure::TooManyResets)));
    }
    storage.save_doubts(&notes, stop)?;
    notes.append(&mut storage.notes);

    let (mut resources, mut unsaved) = (Vec::new(), None);
    match best {
        None if stop == Stop::Interrupted => return Err(Error::Interrupted),
        Some((values, best)) if stop != Stop::Interrupted => {
            let prepared = prepared.with_types_of(values);
            let program = prepared.program(values)?.key();
            let worker = workers.holding(program);
            notes.extend(advice::awkward_size(prepared, worker, values, best, clock));
            unsaved = prepared.save_outputs(worker, values)?;
            if unsaved.is_none() && worker.holds(program) {
                resources = prepared.resources(worker, values)?;
                notes.extend(advice::beyond_reported(&prepared.problem.device, best, &resources));
            }
        }
        _ => {}
    }
    if job.budget.is_none() {
        notes.extend(tune.default_budget_note(stop, trials.len(), &job.example(Edit::LongerSearch)));
    }
    let result = TuneResult {
        device: prepared.problem.device.clone(),
        job: prepared.summary(),
        clock,
        best: finals.finalists.first().cloned(),
        gain_over_default: finals.gain_over_default,
        gain_over_null: finals.gain_over_null,
        tuned,
        outputs: if purpose == Purpose::Tuning { Some(outputs::record(prepared)) } else { None },
        default: catalog::fallback(job).ok(),
        finalists: finals.finalists,
        objectives: finals.objectives,
        importance,
        resources,
        search: SearchSummary {
            strategy: progress.search.strategy(),
            space: domain.size().into(),
            stop,
            builds: workers.iter_mut().map(|worker| std::mem::take(&mut worker.builds)).sum(),
            workers: workers.len(),
            seconds: shared.schedule.started.elapsed().as_secs_f64(),
        },
        notes,
        trials,
    };
    Ok(Found { result, best: finals.best_values, unsaved })
}
