//! Finding the argument that is to blame when the reference faults or strays, and saying how to mend it.

use clpace_base::error::{InputError, quoted_list};
use clpace_device::protocol::{Failure, MemorySetup, Ran, Start};
use clpace_job::check::Pattern;
use clpace_job::description::Edit;
use clpace_job::problem::Memory;
use clpace_source::kernel::Argument;

use super::buffers::PAGE;
use super::right_answer::RightAnswer;
use super::robustness::{AnswerSource, is_steady_cause, varied};
use crate::worker::ManagedWorker;
use crate::{CheckError, Error, Result};

/// Guards that are wide enough to turn most faults into accesses that can be traced to a buffer.
const WIDE_GUARD_BYTES: u64 = 128 << 20;
/// Equal outputs in a row that a race is unlikely to give.
const STEADY_RUNS: usize = 3;

impl AnswerSource<'_> {
    pub(super) fn overrun(&self, ran: &Ran) -> Option<InputError> {
        let overrun = self.problem.memories.iter().zip(&ran.memories).filter(|(_, print)| print.overran());
        self.too_short(&overrun.map(|(memory, _)| memory).collect::<Vec<_>>(), "writes outside")
    }

    pub(super) fn too_short(&self, memories: &[&Memory], access: &str) -> Option<InputError> {
        let first = memories.first()?;
        let describe = |it: &&Memory| {
            format!("`{}` ({} elements{})", it.name, it.len, if it.len_is_guessed { ", guessed" } else { "" })
        };
        let which = memories.iter().map(describe).collect::<Vec<_>>().join(" and ");
        let mut fix =
            format!("give the length that the kernel needs, as in {}", self.setting(&first.name, "len", "N"));
        if self.steps.iter().any(|step| step.step.pad) {
            fix += ", or drop `pad` if it does not check its bounds";
        }
        if self.may_need_local {
            let local = self.problem.job.example(Edit::Local);
            fix += &format!(", or give the local size that it was written for with {local}");
        }
        Some(first.place.error(format!("{} {access} {which}", self.name())).fix(fix))
    }

    pub(super) fn needs_fill(&self, memories: &[&Memory]) -> Option<InputError> {
        let (first, names) = (memories.first()?, quoted_list(memories.iter().map(|it| &it.name)));
        let error = first
            .place
            .error(format!("the result depends on what {names} holds at the start, and no fill says that"));
        if self.problem.job.positional {
            return Some(error.fix("give it data; in a T1 problem, `WriteOnly` means that it has none"));
        }
        Some(error.fix(format!(
            "give it a fill, a range or a file, as in {}",
            self.setting(&first.name, "fill", "0")
        )))
    }

    /// An overrun lands in the next `__local` buffer, and on a GPU races with its use. So the sign is a longer
    /// one that steadily gives another output, while the given one never gives that.
    pub(super) fn trace_short_local(
        &self,
        worker: &mut ManagedWorker,
        right_answer: &RightAnswer,
        setups: &[MemorySetup],
    ) -> Result<Option<InputError>> {
        let arguments = self.candidate.launches.iter().flat_map(|launch| &launch.args);
        for (name, _) in arguments.filter(|it| matches!(it.1, Argument::Local { .. })) {
            let roomy = self.with_longer_locals(|other| other == name);
            if !roomy.differs(worker, right_answer, setups, None)? {
                continue;
            }
            let mut outputs = |answer_source: &Self| -> Result<Vec<_>> {
                (0..STEADY_RUNS)
                    .map(|_| Ok(answer_source.attempt(worker, setups)?.map(|it| it.memories)))
                    .collect()
            };
            let longer = outputs(&roomy)?;
            let is_steady = longer.iter().all(|it| it.is_some() && *it == longer[0]);
            if is_steady && !outputs(self)?.contains(&longer[0]) {
                return Ok(Some(self.short_local(name)));
            }
        }
        Ok(None)
    }

    fn short_local(&self, name: &str) -> InputError {
        let guessed =
            if self.problem.guessed_local_arguments().any(|it| it == name) { "guessed " } else { "" };
        let message = format!("the {guessed}length of the `__local` argument `{name}` is too short");
        let setting = self.setting(name, "len", "\"2*local_size\"");
        self.problem.job.place.error(message).fix(format!("give what the kernel needs, as in {setting}"))
    }

    pub(super) fn setting(&self, name: &str, key: &str, value: &str) -> String {
        self.problem.job.example(Edit::Key(name, key, value))
    }

    /// Why the first launch faulted or hung.
    pub(super) fn blame(
        &self,
        worker: &mut ManagedWorker,
        setups: &[MemorySetup],
        failure: &Failure,
    ) -> Result<Error> {
        let memories = &self.problem.memories;
        let is_index_garbage = |it: &Memory| it.fill.is_none() && it.layout.has_wide_integers();
        let zeroed = |chosen: &dyn Fn(usize) -> bool| {
            let mut setups = setups.to_vec();
            let suspects =
                (0..memories.len()).filter(|&index| is_index_garbage(&memories[index]) && chosen(index));
            suspects.for_each(|index| setups[index].start = Start::Pattern(Pattern(0)));
            setups
        };
        if memories.iter().any(is_index_garbage) && self.attempt(worker, &zeroed(&|_| true))?.is_some() {
            let read = self.culprits(
                |it| is_index_garbage(it),
                |index| Ok(self.attempt(worker, &zeroed(&|other| other != index))?.is_none()),
            )?;
            if let Some(error) = self.needs_fill(&read) {
                return Ok(error.into());
            }
        }
        let guessed: Vec<&Memory> =
            memories.iter().filter(|it| it.len_is_guessed && it.image.is_none()).collect();
        if matches!(failure, Failure::Crashed(_)) {
            if let Some(error) = self.trace_with_wide_guards(worker, setups)? {
                return Ok(error.into());
            }
            if let Some(error) = self.trace_with_zero_guards(worker, setups)? {
                return Ok(error.into());
            }
            let random = |it: &&Memory| it.fill.as_ref().is_some_and(|fill| fill.is_unbounded(&it.layout));
            if let Some(indices) = memories.iter().find(random) {
                let error = indices.place.error(format!(
                    "{} faulted, and `{}` holds random integers of any size",
                    self.name(),
                    indices.name
                ));
                return Ok(error
                    .fix(format!("bound them, as in {}", self.setting(&indices.name, "range", "[0,100]")))
                    .into());
            }
            if let Some(error) = self.too_short(&guessed, "faulted, so it may reach outside") {
                return Ok(error.into());
            }
        }
        let local_size_needed = self.local_size_needed();
        let local_example =
            if local_size_needed.is_some() { Some(self.problem.job.example(Edit::Local)) } else { None };
        Ok(match local_size_needed {
            Some(error) if !matches!(failure, Failure::Timeout(_)) => error.into(),
            _ => CheckError::AnswerFailed {
                answer_source: self.name(),
                failure: failure.clone(),
                local_example,
            }
            .into(),
        })
    }

    /// An index or a count that is read just outside its buffer is huge, and faults elsewhere. A zero does not.
    fn trace_with_zero_guards(
        &self,
        worker: &mut ManagedWorker,
        setups: &[MemorySetup],
    ) -> Result<Option<InputError>> {
        let is_suspect = |it: &Memory| it.layout.has_wide_integers();
        let mut faults = |spared: Option<usize>| {
            let mut setups = setups.to_vec();
            let others = setups.iter_mut().enumerate().filter(|(index, _)| Some(*index) != spared);
            others.for_each(|(_, setup)| setup.guard = Pattern(0));
            Ok::<_, Error>(self.attempt(worker, &setups)?.is_none())
        };
        if !self.problem.memories.iter().any(is_suspect) || faults(None)? {
            return Ok(None);
        }
        Ok(self.too_short(&self.culprits(is_suspect, |index| faults(Some(index)))?, "reads outside"))
    }

    pub(super) fn trace_with_wide_guards(
        &self,
        worker: &mut ManagedWorker,
        setups: &[MemorySetup],
    ) -> Result<Option<InputError>> {
        let device = &self.problem.device;
        let wide = WIDE_GUARD_BYTES
            .min(device.max_buffer_bytes / 4)
            .min(device.global_memory_bytes / (4 * setups.len().max(1) as u64));
        let widen = |it: &MemorySetup| MemorySetup { guard_bytes: wide as usize / PAGE * PAGE, ..it.clone() };
        let setups: Vec<MemorySetup> = setups.iter().map(widen).collect();
        let Some(ran) = self.attempt(worker, &setups)? else { return Ok(None) };
        if let Some(error) = self.overrun(&ran) {
            return Ok(Some(error));
        }
        let digests = |ran: &Ran| ran.memories.iter().map(|print| print.digest).collect::<Vec<_>>();
        let mut changes = |setups: &[MemorySetup]| {
            Ok(self.attempt(worker, setups)?.is_none_or(|it| digests(&it) != digests(&ran)))
        };
        let is_read = |index| {
            let changed = varied(&setups, |other| other == index, |_| false);
            is_steady_cause(|is_changed| changes(if is_changed { &changed } else { &setups }))
        };
        Ok(self.too_short(&self.culprits(|_| true, is_read)?, "reads outside"))
    }
}
