//! A winner is checked for races, bounds and barriers before it wins. Right output on one run proves none of that.

use clpace_results::device::Backend;
use clpace_results::{Finding, Note, NoteKind, Status};
use clpace_space::expr::Value;

use super::{Workers, ahead};
use crate::inspection::{self, Inspection, Target};
use crate::prepared::PreparedJob;
use crate::trials::{FinalsResult, JobWorker, SharedSearch, finals};
use crate::worker::{Candidate, ManagedWorker};
use crate::{CheckError, Error, Result};

/// After so many faulty winners, the fault is taken to be in all of them. Where the default has it too, after fewer.
pub const MOST_WINNERS: usize = 12;
const MOST_WINNERS_LIKE_DEFAULT: usize = 3;

/// The first fault of a candidate, unless the job allows faults. Adds what else there is to say.
pub fn first_fault(
    prepared: &PreparedJob,
    candidate: &Candidate,
    worker: &mut ManagedWorker,
    notes: &mut Vec<Note>,
) -> Result<Option<Finding>> {
    if prepared.problem.job.allows_faults || prepared.problem.device.backend != Backend::OpenCl {
        return Ok(None);
    }
    // A search reports only the builds of its own configurations.
    let builds = worker.builds;
    let inspection = Inspection::for_faults(
        Target { problem: &prepared.problem, setups: prepared.setups(), candidate },
        worker,
    )?;
    worker.builds = builds;
    notes.extend(inspection.notes());
    Ok(inspection.faults.into_iter().next())
}

pub fn faulty_original(prepared: &PreparedJob, fault: &Finding) -> CheckError {
    let example = prepared.problem.job.example(clpace_job::description::Edit::AllowFaults);
    CheckError::FaultyOriginal { fault: fault.to_string(), example }
}

/// Like `first_fault`, on the worker that has the least to build for it.
pub fn fault_of(
    prepared: &PreparedJob,
    values: &[Value],
    workers: &mut Workers,
    notes: &mut Vec<Note>,
) -> Result<Option<Finding>> {
    let (prepared, count) = (prepared.with_types_of(values), workers.len());
    let (problem, program) = (&prepared.problem, prepared.program(values)?.key());
    let candidate = &prepared.load(workers.holding(program), values)?;
    if ahead::spares_inspector(&problem.job, &problem.device, count) {
        let target = Target { problem, setups: prepared.setups(), candidate };
        let copies = inspection::fault_programs(target, workers.holding(program))?;
        let inspector = &mut workers[count - 1];
        if copies.first().is_some_and(|copy| inspector.holds(copy.key())) {
            return first_fault(prepared, candidate, inspector, notes);
        }
    }
    first_fault(prepared, candidate, workers.holding(program), notes)
}

/// Holds the finals until a configuration with no fault wins them.
pub fn sound_winner(
    shared: &SharedSearch,
    prepared: &PreparedJob,
    workers: &mut Workers,
) -> Result<FinalsResult> {
    let check = |values: &[Value], workers: &mut Workers, notes: &mut Vec<Note>| {
        workers.set_limits(&shared.options.limits());
        fault_of(prepared, values, workers, notes)
    };
    let mut of_default: Option<Option<Finding>> = None;
    for tried in 1..=MOST_WINNERS {
        let (result, mut notes) = (finals::hold(shared, &mut JobWorker::all(prepared, workers))?, Vec::new());
        let Some(values) = &result.best_values else { break };
        let fault = match check(values, workers, &mut notes) {
            Ok(Some(fault)) => fault,
            // An interrupted tuning is stored as unfinished.
            Ok(None) | Err(Error::Interrupted) => {
                let said = of_default
                    .flatten()
                    .map(|it| format!("the default configuration has a fault that the winner has not: {it}"));
                shared
                    .progress
                    .lock()
                    .notes
                    .extend(notes.into_iter().chain(said.map(|it| NoteKind::Fault.says(it))));
                return Ok(result);
            }
            Err(error) => return Err(error),
        };
        let number = shared
            .progress
            .lock()
            .entries
            .values()
            .find(|it| it.assignment.values == *values)
            .map(|it| it.assignment.number);
        shared.disqualify(number.unwrap_or(usize::MAX), Status::Wrong, fault.to_string(), false)?;
        if of_default.is_none() {
            of_default = Some(if *values == prepared.default {
                Some(fault)
            } else {
                check(&prepared.default, workers, &mut notes)?
            });
        }
        if matches!(of_default, Some(Some(_))) && tried >= MOST_WINNERS_LIKE_DEFAULT {
            break;
        }
    }
    let message = match of_default {
        Some(Some(fault)) => Some(faulty_original(prepared, &fault).to_string()),
        Some(None) => {
            Some("the fastest configurations all have faults; each trial's message names its own".into())
        }
        None => None,
    };
    shared.progress.lock().notes.extend(message.map(|it| NoteKind::Fault.says(it)));
    Ok(FinalsResult::default())
}
