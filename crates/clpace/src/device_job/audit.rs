//! Looking over a finished search's failures for signs that the job is at fault, not the configurations.
//! It launches what it needs, so trials from the store count like new ones.

use std::collections::HashSet;

use clpace_results::device::Backend;
use clpace_results::{Note, NoteKind, Status, Trial};
use clpace_space::expr::Value;

use super::pool::Workers;
use crate::prepared::PreparedJob;
use crate::trials::SharedSearch;
use crate::worker::ManagedWorker;
use crate::{CheckError, Result};

/// Failed builds that are examined. Each may have to be built again.
const MOST_EXAMINED: usize = 8;

type Tried = (Vec<Value>, Trial);

/// Fails where a parameter changes a type, or the right answer varies. Gives a note where the default's
/// output is in doubt, so that there must be no winner.
pub fn audit(shared: &SharedSearch, prepared: &PreparedJob, workers: &mut Workers) -> Result<Option<Note>> {
    let tried: Vec<Tried> = shared
        .progress
        .lock()
        .entries
        .values()
        .map(|it| (it.assignment.values.clone(), it.trial.clone()))
        .collect();
    if prepared.problem.device.backend != Backend::OpenCl || tried.iter().all(|(_, it)| it.kernel.is_some()) {
        return Ok(None);
    }
    // The search's deadline must not let a doubtful winner through.
    workers.set_limits(&shared.options.limits());
    if !shared.options.cancel.is_requested() {
        refuse_changed_types(prepared, workers, &tried)?;
    }
    if !prepared.answer_is_the_defaults() {
        return Ok(None);
    }
    let own = tried
        .iter()
        .find(|(values, trial)| *values == prepared.answer_values && trial.status == Status::Wrong);
    if let Some((_, trial)) = own {
        let fault = trial.message.clone().unwrap_or_default();
        return Err(CheckError::AnswerVaries { answer_source: "the default configuration", fault }.into());
    }
    dispute(prepared, workers.lead(), &tried)
}

/// Only a value that never gave the right answer can be one that changes a type.
fn refuse_changed_types(prepared: &PreparedJob, workers: &mut Workers, tried: &[Tried]) -> Result<()> {
    let slots = prepared.problem.job.build_slots();
    let choices =
        |values: &[Value]| slots.iter().map(|&slot| (slot, values[slot].to_c())).collect::<Vec<_>>();
    let right = tried.iter().filter(|(_, trial)| trial.kernel.is_some()).map(|(values, _)| values);
    let mut cleared: HashSet<_> =
        right.chain([&prepared.answer_values]).flat_map(|values| choices(values)).collect();
    let mut examined = 0;
    for (values, trial) in tried {
        let was_launched = matches!(trial.status, Status::Wrong | Status::Crashed | Status::LaunchFailed)
            && prepared.problem.check_sizes(values).is_ok()
            && prepared.program(values).is_ok();
        if !was_launched || examined == MOST_EXAMINED || choices(values).iter().all(|it| cleared.contains(it))
        {
            continue;
        }
        let program = prepared.program(values)?.key();
        if let Some(error) = prepared.with_types_of(values).type_conflict(workers.holding(program), values)? {
            return Err(error.into());
        }
        cleared.extend(choices(values));
        examined += 1;
    }
    Ok(())
}

/// Where no other build agrees with the default, and several agree with each other.
fn dispute(prepared: &PreparedJob, worker: &mut ManagedWorker, tried: &[Tried]) -> Result<Option<Note>> {
    let (problem, params) = (&prepared.problem, prepared.problem.job.params.len());
    // A parameter that is passed as an argument changes the computation as a macro does.
    let mut slots = problem.job.build_slots();
    slots.extend(problem.steps.iter().flat_map(|step| step.argument_slots()).filter(|&slot| slot < params));
    let build = |values: &[Value]| slots.iter().map(|&slot| values[slot].to_c()).collect::<Vec<_>>();
    let own = build(&prepared.answer_values);
    if tried.iter().any(|(values, trial)| trial.kernel.is_some() && build(values) != own) {
        return Ok(None);
    }
    let mut seen = HashSet::from([own]);
    let alike = tried.iter().filter(|(values, _)| !prepared.is_converted(values));
    let wrong = alike.filter(|(values, trial)| trial.status == Status::Wrong && seen.insert(build(values)));
    let wrong: Vec<&Tried> = wrong.take(MOST_EXAMINED).collect();
    if wrong.len() < 2 {
        return Ok(None);
    }
    // A trial may have been wrong for its local size alone.
    let at_default_local = |(values, _): &&Tried| {
        let moved = [&values[..params], &prepared.answer_values[params..]].concat();
        if problem.check_sizes(&moved).is_ok() { moved } else { values.clone() }
    };
    let others: Vec<Vec<Value>> = wrong.iter().map(at_default_local).collect();
    let group = prepared.largest_agreeing_group(worker, &others)?;
    let [first, _, ..] = group[..] else { return Ok(None) };
    let line = |values: &[Value]| format!("\n    {}", problem.configuration(values, None));
    Ok(Some(NoteKind::DisputedDefault.says(format!(
        "the default configuration may be the wrong one\n  no other build agrees with \
         the default:{}\n  these agree with each other:{}\n  against the default: {}\n  fix: name the right answer \
         with a `[reference]` kernel or an `expect` file, or list the right values first among the parameters' and \
         remove the wrong ones",
        line(&prepared.answer_values),
        group.iter().map(|&index| line(&others[index])).collect::<String>(),
        wrong[first].1.message.as_deref().unwrap_or_default(),
    ))))
}
