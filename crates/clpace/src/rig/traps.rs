//! Running the reference under changed surroundings, to catch a job whose defaults would mislead.

use clpace_device::protocol::{Failure, MemorySetup, Ran, Start};
use clpace_model::check::Pattern;
use clpace_model::error::{InputError, quoted_list};
use clpace_model::job::Local;
use clpace_model::kernel::Argument;
use clpace_model::problem::{BoundStep, Memory, Problem};
use clpace_model::result::Answer;

use super::buffers::PAGE;
use super::oracle::{Evidence, Oracle};
use crate::station::{Candidate, Station};
use crate::{Error, Result};

/// Guards that are wide enough to turn most faults into accesses that can be traced to a buffer.
const WIDE_GUARD_BYTES: u64 = 128 << 20;
/// How much longer a guessed `__local` buffer is made, to see whether that matters.
const LOCAL_SLACK: u64 = 4;

/// What gives the right answer: the reference kernel, or else the default configuration.
#[derive(Clone)]
pub struct Subject<'a> {
    pub problem: &'a Problem,
    pub steps: &'a [BoundStep],
    pub candidate: Candidate<'a>,
    pub answer: Answer,
    /// Its output is the answer, and it may depend on a local size that the job leaves to the driver.
    pub may_need_local: bool,
}

enum Change {
    Failed(Failure),
    Output(String),
}

impl Subject<'_> {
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

    /// Gives `None` where an `optional` subject fails, and otherwise finds out what is to blame.
    pub fn first_run(
        &self,
        station: &mut Station,
        setups: &[MemorySetup],
        optional: bool,
    ) -> Result<Option<Ran>> {
        let job = &self.problem.job.place;
        station.prepare(setups).map_err(|failure| match failure {
            Failure::Cancelled => Error::Interrupted,
            failure => job
                .error(format!("the buffers do not fit the device: {failure}"))
                .fix("make the problem smaller")
                .into(),
        })?;
        let outcome = station.run(&self.candidate, setups);
        let overrun = outcome.as_ref().ok().and_then(|ran| self.overrun(ran));
        match (outcome, overrun) {
            (Ok(ran), None) => Ok(Some(ran)),
            (Err(Failure::Cancelled), _) => Err(Error::Interrupted),
            _ if optional => Ok(None),
            (Err(Failure::Refused(why)), _) => {
                Err(job.error(format!("{} cannot be launched: {why}", self.name())).into())
            }
            (Err(failure), _) => Err(self.blame(station, setups, &failure)?),
            (_, Some(overrun)) => Err(overrun.into()),
        }
    }

    fn overrun(&self, ran: &Ran) -> Option<InputError> {
        let overrun = self.problem.memories.iter().zip(&ran.memories).filter(|(_, print)| print.overran());
        self.too_short(&overrun.map(|(memory, _)| memory).collect::<Vec<_>>(), "writes outside")
    }

    fn too_short(&self, memories: &[&Memory], access: &str) -> Option<InputError> {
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
            fix += ", or give the local size that it was written for with `--local`";
        }
        Some(first.place.error(format!("{} {access} {which}", self.name())).fix(fix))
    }

    fn needs_fill(&self, memories: &[&Memory]) -> Option<InputError> {
        let (first, names) = (memories.first()?, quoted_list(memories.iter().map(|it| &it.name)));
        let error = first
            .place
            .error(format!("the result depends on what {names} holds at the start, and no fill says that"));
        Some(error.fix(format!(
            "give it a fill, a range or a file, as in {}",
            self.setting(&first.name, "fill", "0")
        )))
    }

    fn setting(&self, name: &str, key: &str, value: &str) -> String {
        match self.problem.job.short_form {
            true => format!("`--arg {name}.{key}={value}`"),
            false => format!("`{name} = {{ {key} = {value} }}`"),
        }
    }

    /// Why the first launch faulted or hung.
    fn blame(&self, station: &mut Station, setups: &[MemorySetup], failure: &Failure) -> Result<Error> {
        let memories = &self.problem.memories;
        let is_index_garbage = |it: &Memory| it.fill.is_none() && it.layout.has_wide_integers();
        let zeroed = |chosen: &dyn Fn(usize) -> bool| {
            let mut setups = setups.to_vec();
            let suspects =
                (0..memories.len()).filter(|&index| is_index_garbage(&memories[index]) && chosen(index));
            suspects.for_each(|index| setups[index].start = Start::Pattern(Pattern(0)));
            setups
        };
        if memories.iter().any(is_index_garbage) && self.attempt(station, &zeroed(&|_| true))?.is_some() {
            let read = self.culprits(
                |it| is_index_garbage(it),
                |index| Ok(self.attempt(station, &zeroed(&|other| other != index))?.is_none()),
            )?;
            if let Some(error) = self.needs_fill(&read) {
                return Ok(error.into());
            }
        }
        let guessed: Vec<&Memory> =
            memories.iter().filter(|it| it.len_is_guessed && it.image.is_none()).collect();
        if matches!(failure, Failure::Crashed(_)) {
            if let Some(error) = self.trace_with_wide_guards(station, setups)? {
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
        Ok(match (self.local_size_needed(), Error::from(failure.clone())) {
            (Some(error), _) => error.into(),
            (None, error) => Error::Check(format!("{} failed: {error}", self.name())),
        })
    }

    fn trace_with_wide_guards(
        &self,
        station: &mut Station,
        setups: &[MemorySetup],
    ) -> Result<Option<InputError>> {
        let device = &self.problem.device;
        let wide = WIDE_GUARD_BYTES
            .min(device.max_buffer_bytes / 4)
            .min(device.global_memory_bytes / (4 * setups.len().max(1) as u64));
        let widen = |it: &MemorySetup| MemorySetup { guard_bytes: wide as usize / PAGE * PAGE, ..it.clone() };
        let setups: Vec<MemorySetup> = setups.iter().map(widen).collect();
        let Some(ran) = self.attempt(station, &setups)? else { return Ok(None) };
        if let Some(error) = self.overrun(&ran) {
            return Ok(Some(error));
        }
        let digests = |ran: &Ran| ran.memories.iter().map(|print| print.digest).collect::<Vec<_>>();
        let mut changes = |setups: &[MemorySetup]| {
            Ok(self.attempt(station, setups)?.is_none_or(|it| digests(&it) != digests(&ran)))
        };
        let read =
            self.culprits(|_| true, |index| changes(&varied(&setups, |other| other == index, |_| false)))?;
        // A race changes the output whatever the guards hold.
        Ok(if changes(&setups)? || changes(&setups)? { None } else { self.too_short(&read, "reads outside") })
    }

    /// The outcome of a launch, or `None` where it failed.
    fn attempt(&self, station: &mut Station, setups: &[MemorySetup]) -> Result<Option<Ran>> {
        let outcome = station.run(&self.candidate, setups);
        if matches!(outcome, Err(Failure::Cancelled)) { Err(Error::Interrupted) } else { Ok(outcome.ok()) }
    }

    fn culprits(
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
        station: &mut Station,
        oracle: &Oracle,
        setups: &[MemorySetup],
        blanked: Option<(usize, &[u8])>,
    ) -> Result<bool> {
        Ok(self.outcome(station, oracle, setups, blanked)?.is_err())
    }

    /// The launch's wall time, or how it differed.
    fn outcome(
        &self,
        station: &mut Station,
        oracle: &Oracle,
        setups: &[MemorySetup],
        blanked: Option<(usize, &[u8])>,
    ) -> Result<std::result::Result<f64, Change>> {
        let ran = match station.run(&self.candidate, setups) {
            Err(Failure::Cancelled) => return Err(Error::Interrupted),
            Err(failure) => return Ok(Err(Change::Failed(failure))),
            Ok(ran) => ran,
        };
        let verdict =
            oracle.verdict(station, &self.problem.memories, &Evidence { ran: &ran, setups, blanked })?;
        Ok(verdict.map_or(Ok(ran.wall_ns), |how| Err(Change::Output(how))))
    }

    /// Launches once more with other bytes around and in the buffers. Gives how the output changes between
    /// equal runs, if it does, and the launch's wall time.
    pub fn check_surroundings(
        &self,
        station: &mut Station,
        oracle: &Oracle,
        setups: &[MemorySetup],
    ) -> Result<(Option<String>, f64)> {
        let roomy = self.with_longer_guessed_locals();
        let change = match roomy.outcome(station, oracle, &varied(setups, |_| true, |_| true), None)? {
            Ok(wall_ns) => return Ok((None, wall_ns)),
            Err(change) => change,
        };
        // A long overrun reads a neighbouring buffer, which would look like that one's fault, or like a race.
        if let Some(error) = self.trace_with_wide_guards(station, setups)? {
            return Err(error.into());
        }
        let mut differs =
            |subject: &Subject, setups: &[MemorySetup]| subject.differs(station, oracle, setups, None);
        if !differs(self, setups)? {
            let read = self.culprits(
                |_| true,
                |index| differs(self, &varied(setups, |other| other == index, |_| false)),
            )?;
            let blank = |index: usize| matches!(setups[index].start, Start::Pattern(_));
            let unfilled =
                self.culprits(
                    |_| true,
                    |index| {
                        Ok(blank(index) && differs(self, &varied(setups, |_| false, |other| other == index))?)
                    },
                )?;
            let local = self.problem.guessed_local_arguments().next();
            let short_local = local.is_some() && differs(&roomy, setups)?;
            let short_local = local.filter(|_| short_local).map(|name| {
                let error = self
                    .problem
                    .job
                    .place
                    .error(format!("the guessed length of the `__local` argument `{name}` is too short"));
                error.fix(format!("give it, as in {}", self.setting(name, "len", "\"2*local_size\"")))
            });
            let error = self.too_short(&read, "reads outside").or(self.needs_fill(&unfilled)).or(short_local);
            // A race can agree with itself once, and so make an innocent buffer look guilty.
            if let Some(error) = error
                && !differs(self, setups)?
            {
                return Err(error.into());
            }
        }
        let change = match change {
            Change::Failed(failure) => {
                return Err(Error::Check(format!(
                    "{} failed on a second run: {}",
                    self.name(),
                    Error::from(failure)
                )));
            }
            Change::Output(change) => change,
        };
        let doubt = format!(
            "the output of {} changes between runs: {change}\n  fix: look for a race or a buffer that is too short; \
             if only the order of sums varies, raise `rtol`, or set `check = \"sum\"` or `false` on the buffer",
            self.name()
        );
        Ok((Some(doubt), f64::INFINITY))
    }

    fn with_longer_guessed_locals(&self) -> Self {
        let mut roomy = self.clone();
        for (launch, step) in roomy.candidate.launches.iter_mut().zip(self.steps) {
            let bytes = |it: &Argument| if let Argument::Local { bytes, .. } = it { *bytes } else { 0 };
            let used = step.kernel.local_memory_bytes + launch.args.values().map(bytes).sum::<u64>();
            let slack = (self.problem.device.local_memory_bytes / used.max(1)).clamp(1, LOCAL_SLACK);
            for argument in launch.args.values_mut() {
                if let Argument::Local { bytes, guessed: true } = argument {
                    *bytes *= slack;
                }
            }
        }
        roomy
    }

    /// Reaching a work-group built-in is harmless where the result does not depend on it, so this tries.
    pub fn check_local_size(
        &self,
        station: &mut Station,
        oracle: &Oracle,
        setups: &[MemorySetup],
    ) -> Result<()> {
        let Some(error) = self.local_size_needed() else { return Ok(()) };
        let mut single = self.clone();
        for launch in &mut single.candidate.launches {
            launch.local.get_or_insert_with(|| vec![1; launch.global.len()]);
        }
        let matters =
            single.differs(station, oracle, setups, None)? && !self.differs(station, oracle, setups, None)?;
        if matters { Err(error.into()) } else { Ok(()) }
    }

    fn local_size_needed(&self) -> Option<InputError> {
        self.steps.iter().find(|step| self.may_need_local && is_left_to_driver(step)).map(local_size_needed)
    }

    /// Memories that one step leaves for a later one, which does not change them.
    pub fn intermediates(&self, station: &mut Station, setups: &[MemorySetup]) -> Result<Vec<usize>> {
        if self.steps.len() < 2 {
            return Ok(Vec::new());
        }
        let mut last_writer: Vec<Option<(usize, u64)>> = vec![None; setups.len()];
        for step in 0..self.steps.len() {
            let prefix =
                Candidate { launches: self.candidate.launches[..=step].to_vec(), ..self.candidate.clone() };
            let prints = station.run(&prefix, setups)?.memories.into_iter().enumerate();
            for (index, print) in
                prints.filter(|(index, print)| print.changed && self.steps[step].takes(*index))
            {
                if last_writer[index].is_none_or(|(_, digest)| digest != print.digest) {
                    last_writer[index] = Some((step, print.digest));
                }
            }
        }
        let read_later = |&index: &usize| {
            last_writer[index]
                .is_some_and(|(step, _)| self.steps[step + 1..].iter().any(|it| it.takes(index)))
        };
        Ok((0..setups.len()).filter(read_later).collect())
    }
}

pub fn is_left_to_driver(step: &BoundStep) -> bool {
    matches!(step.step.local, Local::Open { default: None, .. }) && step.kernel.required_local.is_none()
}

pub fn local_size_needed(step: &BoundStep) -> InputError {
    let message =
        format!("`{}` sees its work-group, so its result may depend on the local size", step.kernel.name);
    step.step.place.error(message).fix(
        "give the size that it was written for, with `--local` or `default_local`; if it writes one partial sum for \
         each group, also set `check = \"sum\"` on that buffer so that other sizes can pass",
    )
}

/// `setups` with the other pattern in the chosen guards, and in the chosen memories that have no fill.
fn varied(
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
