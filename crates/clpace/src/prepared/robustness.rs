//! Running the reference under changed surroundings, to catch a job whose defaults would mislead.

use std::ops::Range;
use std::sync::Arc;

use clpace_base::error::InputError;
use clpace_device::protocol::{Failure, MemorySetup, Ran, Start};
use clpace_job::check::Pattern;
use clpace_job::description::Edit;
use clpace_job::problem::{BoundStep, Memory, Problem};
use clpace_job::{Job, Local};
use clpace_results::Answer;
use clpace_source::kernel::Argument;
use clpace_source::repetition;

use super::perturbed::PerturbedRuns;
use super::right_answer::{Evidence, RightAnswer};
use crate::worker::{Candidate, ManagedWorker};
use crate::{CheckError, Error, Result};

/// How much longer a `__local` buffer is made, to see whether that matters.
const LOCAL_SLACK: u64 = 4;
/// Local memory that a driver may need for itself.
const LOCAL_RESERVE: u64 = 1024;
/// Pairs of launches that a race is unlikely to get through.
const CONFIRMATIONS: usize = 6;

/// What gives the right answer: the reference kernel, or else the default configuration.
#[derive(Clone)]
pub struct AnswerSource<'a> {
    pub problem: &'a Problem,
    pub steps: &'a [BoundStep],
    pub candidate: Candidate<'a>,
    pub answer: Answer,
    /// Its output is the answer, and it may depend on a local size that the job leaves to the driver.
    pub may_need_local: bool,
    pub perturbed: Arc<PerturbedRuns>,
}

pub(super) enum Change {
    Failed(Failure),
    Output(String),
}

impl AnswerSource<'_> {
    pub fn name(&self) -> &'static str {
        if self.answer == Answer::ReferenceKernel {
            "the reference kernel"
        } else {
            "the default configuration"
        }
    }

    pub fn takes(&self, memory: usize) -> bool {
        self.steps.iter().any(|step| step.takes(memory))
    }

    /// Gives `None` where an `optional` answer source fails, and otherwise finds out what is to blame.
    pub fn first_run(
        &self,
        worker: &mut ManagedWorker,
        setups: &[MemorySetup],
        optional: bool,
    ) -> Result<Option<Ran>> {
        let job = &self.problem.job.place;
        worker.prepare(setups).map_err(|failure| match failure {
            failure if failure.is_stop() => Error::Interrupted,
            failure => job
                .error(format!("the buffers do not fit the device: {failure}"))
                .fix(match setups.iter().any(|it| it.image.is_some()) {
                    true => "give the images another `format` or `channels`, or make the problem smaller",
                    false => "make the problem smaller",
                })
                .into(),
        })?;
        let outcome = worker.run(&self.candidate, setups);
        let overrun = outcome.as_ref().ok().and_then(|ran| self.overrun(ran));
        match (outcome, overrun) {
            (Ok(ran), None) => Ok(Some(ran)),
            (Err(failure), _) if failure.is_stop() => Err(Error::Interrupted),
            (Err(failure @ Failure::TooManyResets), _) => Err(failure.into()),
            _ if optional => Ok(None),
            // To look for a buffer to blame would take more launches like this one.
            (Err(failure @ Failure::Reset(_)), _) => {
                Err(CheckError::AnswerFailed { answer_source: self.name(), failure, local_example: None }
                    .into())
            }
            (Err(Failure::Refused(why)), _) => {
                Err(job.error(format!("{} cannot be launched: {why}", self.name())).into())
            }
            (Err(failure), _) => Err(self.blame(worker, setups, &failure)?),
            (_, Some(overrun)) => Err(overrun.into()),
        }
    }

    /// The outcome of a launch, or `None` where it failed.
    pub(super) fn attempt(&self, worker: &mut ManagedWorker, setups: &[MemorySetup]) -> Result<Option<Ran>> {
        match worker.run(&self.candidate, setups) {
            Err(failure) if failure.is_stop() => Err(Error::Interrupted),
            outcome => Ok(outcome.ok()),
        }
    }

    pub(super) fn culprits(
        &self,
        suspect: impl Fn(&Memory) -> bool,
        mut guilty: impl FnMut(usize) -> Result<bool>,
    ) -> Result<Vec<&Memory>> {
        let mut found = Vec::new();
        for (index, memory) in self.problem.memories.iter().enumerate() {
            if suspect(memory) && guilty(index)? {
                found.push(memory);
            }
        }
        Ok(found)
    }

    /// Whether a launch from `setups` fails, or gives another answer.
    pub fn differs(
        &self,
        worker: &mut ManagedWorker,
        right_answer: &RightAnswer,
        setups: &[MemorySetup],
        blanked: Option<(usize, &[u8])>,
    ) -> Result<bool> {
        Ok(self.outcome(worker, right_answer, setups, blanked)?.is_err())
    }

    /// The launch's wall time, or how it differed.
    pub(super) fn outcome(
        &self,
        worker: &mut ManagedWorker,
        right_answer: &RightAnswer,
        setups: &[MemorySetup],
        blanked: Option<(usize, &[u8])>,
    ) -> Result<std::result::Result<f64, Change>> {
        let ran = match worker.run(&self.candidate, setups) {
            Err(failure) if failure.is_stop() => return Err(Error::Interrupted),
            Err(failure) => return Ok(Err(Change::Failed(failure))),
            Ok(ran) => ran,
        };
        let verdict =
            right_answer.verdict(worker, &self.problem.memories, &Evidence { ran: &ran, setups, blanked })?;
        Ok(match verdict {
            Some(how) => Err(Change::Output(how)),
            None => Ok(ran.wall_ns),
        })
    }

    /// Launches once more with other bytes around and in the buffers. Gives how the output changes between
    /// equal runs, if it does, and the launch's wall time.
    pub fn check_surroundings(
        &self,
        worker: &mut ManagedWorker,
        right_answer: &RightAnswer,
        setups: &[MemorySetup],
    ) -> Result<(Option<CheckError>, f64)> {
        let roomy = self.with_longer_locals(|_| true);
        let change = match roomy.outcome(worker, right_answer, &varied(setups, |_| true, |_| true), None)? {
            Ok(wall_ns) => return Ok((None, wall_ns)),
            Err(change) => change,
        };
        // A long overrun reads a neighbouring buffer, which would look like that one's fault, or like a race.
        if let Some(error) = self.trace_with_wide_guards(worker, setups)? {
            return Err(error.into());
        }
        if let Some(error) = self.trace_short_local(worker, right_answer, setups)? {
            return Err(error.into());
        }
        let mut differs = |answer_source: &AnswerSource, setups: &[MemorySetup]| {
            answer_source.differs(worker, right_answer, setups, None)
        };
        if !differs(self, setups)? {
            let mut is_cause = |changed: &[MemorySetup]| {
                is_steady_cause(|is_changed| differs(self, if is_changed { changed } else { setups }))
            };
            let read = self
                .culprits(|_| true, |index| is_cause(&varied(setups, |other| other == index, |_| false)))?;
            let blank = |index: usize| matches!(setups[index].start, Start::Pattern(_));
            let unfilled = self.culprits(
                |_| true,
                |index| Ok(blank(index) && is_cause(&varied(setups, |_| false, |other| other == index))?),
            )?;
            let error = self.too_short(&read, "reads outside").or(self.needs_fill(&unfilled));
            if let Some(error) = error {
                return Err(error.into());
            }
        }
        let answer_source = self.name();
        match change {
            Change::Failed(failure) => Err(CheckError::AnswerFailedLater { answer_source, failure }.into()),
            Change::Output(fault) => {
                Ok((Some(CheckError::AnswerVaries { answer_source, fault }), f64::INFINITY))
            }
        }
    }

    pub(super) fn with_longer_locals(&self, chosen: impl Fn(&str) -> bool) -> Self {
        let mut roomy = self.clone();
        for (launch, step) in roomy.candidate.launches.iter_mut().zip(self.steps) {
            let bytes = |it: &Argument| if let Argument::Local { bytes, .. } = it { *bytes } else { 0 };
            let used = step.kernel.local_memory_bytes + launch.args.values().map(bytes).sum::<u64>();
            let slack = (self.problem.device.local_memory_bytes.saturating_sub(LOCAL_RESERVE) / used.max(1))
                .clamp(1, LOCAL_SLACK);
            for (_, argument) in launch.args.iter_mut().filter(|it| chosen(it.0)) {
                if let Argument::Local { bytes, .. } = argument {
                    *bytes *= slack;
                }
            }
        }
        roomy
    }

    /// Reaching a work-group built-in is harmless where the result does not depend on it, so this tries.
    pub fn check_local_size(
        &self,
        worker: &mut ManagedWorker,
        right_answer: &RightAnswer,
        setups: &[MemorySetup],
    ) -> Result<()> {
        let Some(error) = self.local_size_needed() else { return Ok(()) };
        let mut single = self.clone();
        for launch in &mut single.candidate.launches {
            launch.local.get_or_insert_with(|| vec![1; launch.global.len()]);
        }
        let matters = single.differs(worker, right_answer, setups, None)?
            && !self.differs(worker, right_answer, setups, None)?;
        if matters { Err(error.into()) } else { Ok(()) }
    }

    pub(super) fn local_size_needed(&self) -> Option<InputError> {
        let step = self.steps.iter().find(|step| self.may_need_local && is_left_to_driver(step))?;
        Some(local_size_needed(&self.problem.job, step))
    }

    /// Memories that one step leaves for a later one, which does not change them.
    pub fn intermediates(&self, worker: &mut ManagedWorker, setups: &[MemorySetup]) -> Result<Vec<usize>> {
        // A loop counts as one step.
        let steps = repetition::loops(&self.candidate.launches);
        if steps.len() < 2 {
            return Ok(Vec::new());
        }
        let takes = |steps: Range<usize>, memory: usize| self.steps[steps].iter().any(|it| it.takes(memory));
        let mut last_writer: Vec<Option<(usize, u64)>> = vec![None; setups.len()];
        for step in steps {
            let prefix = Candidate {
                launches: self.candidate.launches[..step.end].to_vec(),
                ..self.candidate.clone()
            };
            let prints = worker.run(&prefix, setups)?.memories.into_iter().enumerate();
            for (index, print) in prints.filter(|(index, print)| print.changed && takes(step.clone(), *index))
            {
                if last_writer[index].is_none_or(|(_, digest)| digest != print.digest) {
                    last_writer[index] = Some((step.end, print.digest));
                }
            }
        }
        let is_launched =
            |step: &usize| self.candidate.launches[*step].runs_in(0) || self.steps[*step].step.is_repeated();
        let read_later = |&index: &usize| {
            last_writer[index].is_some_and(|(end, _)| {
                (end..self.steps.len()).filter(is_launched).any(|step| self.steps[step].takes(index))
            })
        };
        Ok((0..setups.len()).filter(read_later).collect())
    }
}

/// Whether the output differs each time that something is changed, and never otherwise. A race can do either
/// once, and so make an innocent buffer look guilty. `differs` is told whether to make the change.
pub(super) fn is_steady_cause(mut differs: impl FnMut(bool) -> Result<bool>) -> Result<bool> {
    for _ in 0..CONFIRMATIONS {
        if !differs(true)? || differs(false)? {
            return Ok(false);
        }
    }
    Ok(true)
}

pub fn is_left_to_driver(step: &BoundStep) -> bool {
    matches!(step.step.local, Local::Open { default: None, .. }) && step.kernel.required_local.is_none()
}

pub fn local_size_needed(job: &Job, step: &BoundStep) -> InputError {
    let message =
        format!("`{}` sees its work-group, so its result may depend on the local size", step.kernel.name);
    step.step.place.error(message).fix(format!(
        "give the size that it was written for, with {}; if it writes one partial sum for \
         each group, also set `check = \"sum\"` on that buffer so that other sizes can pass",
        job.example(Edit::Local)
    ))
}

/// `setups` with the other pattern in the chosen guards, and in the chosen memories that have no fill.
pub(super) fn varied(
    setups: &[MemorySetup],
    guards: impl Fn(usize) -> bool,
    starts: impl Fn(usize) -> bool,
) -> Vec<MemorySetup> {
    let mut setups = setups.to_vec();
    for (index, setup) in setups.iter_mut().enumerate() {
        if guards(index) {
            setup.guard = Pattern::other(2 * index + 1);
        }
        if starts(index) && matches!(setup.start, Start::Pattern(_)) {
            setup.start = Start::Pattern(Pattern::other(2 * index));
        }
    }
    setups
}
