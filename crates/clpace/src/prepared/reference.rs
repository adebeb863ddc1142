//! Establishing the right answer, and the part that each memory plays.

use clpace_device::Blob;
use clpace_device::protocol::{Ran, Start};
use clpace_job::check::{self, Contents, Method, Pattern};
use clpace_job::problem::{BoundStep, Memory, Problem};
use clpace_results::{Answer, Role};

use super::buffers::{Buffers, blank};
use super::right_answer::{Expectation, Expected, RightAnswer};
use super::robustness::AnswerSource;
use crate::Result;
use crate::error::out_of_memory;
use crate::worker::ManagedWorker;
use crate::{BufferStart, CheckError};

pub struct Reference {
    pub right_answer: RightAnswer,
    /// Why the answer is no basis for telling right from wrong.
    pub doubt: Option<CheckError>,
    /// The first launch, and the quickest, by the wall clock.
    pub first_launch_ns: f64,
    pub launch_ns: f64,
}

/// Whether files give every checked output, so that the default configuration is one trial among others.
pub fn is_given_by_files(problem: &Problem) -> bool {
    let mut checked =
        problem.memories.iter().filter(|it| it.writable && it.rule.method != Some(Method::Skip));
    problem.memories.iter().any(|it| it.expect.is_some()) && checked.all(|it| it.expect.is_some())
}

pub fn establish(
    answer_source: &AnswerSource,
    worker: &mut ManagedWorker,
    buffers: &mut Buffers,
) -> Result<Reference> {
    let problem = answer_source.problem;
    let optional = is_given_by_files(problem) && !problem.memories.iter().any(|it| it.len_is_guessed);
    let first = match answer_source.first_run(worker, &buffers.setups, optional)? {
        Some(first) => first,
        None => return from_files_alone(answer_source, buffers),
    };
    let mut right_answer = snapshot(answer_source, worker, buffers, &first, None)?;
    let mut unchecked = vec![false; problem.memories.len()];
    let stale = answer_source.steps.iter().flat_map(|step| step.stale_after_swaps(answer_source.steps));
    for index in answer_source.intermediates(worker, &buffers.setups)?.into_iter().chain(stale) {
        unchecked[index] = problem.memories[index].rule.method.is_none();
    }
    let ignore = |right_answer: &mut RightAnswer| {
        right_answer
            .expectations
            .iter_mut()
            .zip(&unchecked)
            .filter(|it| *it.1)
            .for_each(|(it, _)| *it = Expectation::Anything);
    };
    ignore(&mut right_answer);
    // An output that varies by itself would make every later test blame something else.
    let varying = answer_source.check_order(worker, &right_answer, &buffers.setups)?;
    if varying.is_none() {
        answer_source.check_local_size(worker, &right_answer, &buffers.setups)?;
    }
    let mut ran = first.clone();
    if varying.is_none() && drop_needless_fills(answer_source, worker, buffers, &right_answer, &first)? {
        ran = worker.run(&answer_source.candidate, &buffers.setups)?;
        right_answer = snapshot(answer_source, worker, buffers, &ran, Some((right_answer, &first)))?;
        ignore(&mut right_answer);
    }
    for (index, (setup, print)) in buffers.setups.iter_mut().zip(&ran.memories).enumerate() {
        setup.role = role(
            &problem.memories[index],
            &setup.start,
            print.changed || !answer_source.takes(index) || may_change_and_return(problem, index),
        );
    }
    let (unstable, launch_ns) = match varying {
        Some(doubt) => (Some(doubt), f64::INFINITY),
        None => answer_source.check_surroundings(worker, &right_answer, &buffers.setups)?,
    };
    let right_answer = with_expected_files(answer_source, buffers, right_answer)?;
    let doubt = match unstable {
        Some(doubt) if !is_given_by_files(problem) => Some(doubt),
        _ => emptiness(answer_source, &right_answer),
    };
    Ok(Reference {
        right_answer,
        doubt,
        first_launch_ns: first.wall_ns,
        launch_ns: launch_ns.min(ran.wall_ns),
    })
}

/// A loop may leave a buffer as it found it, such as a flag, and a step that the default leaves out may change any.
fn may_change_and_return(problem: &Problem, memory: usize) -> bool {
    problem.steps.iter().any(|it| it.step.conditions().next().is_some() && it.takes(memory))
}

fn role(memory: &Memory, start: &Start, may_change: bool) -> Role {
    match start {
        Start::Pattern(_) => Role::Output,
        Start::Data(_) if memory.writable && (may_change || memory.expect.is_some()) => Role::InPlace,
        Start::Data(_) => Role::Input,
    }
}

/// Scratch space of a step that a parameter can switch on.
fn is_only_for_optional_steps(problem: &Problem, memory: &Memory, index: usize) -> bool {
    let is_optional = |step: &BoundStep| {
        step.step.conditions().any(|it| it.slots().iter().any(|&slot| slot < problem.job.params.len()))
    };
    memory.writable
        && memory.fill.is_none()
        && problem.steps.iter().any(|step| step.takes(index) && is_optional(step))
}

/// Takes what the answer source has just written as the answer. `earlier` spares the downloads that would repeat.
pub(super) fn snapshot(
    answer_source: &AnswerSource,
    worker: &mut ManagedWorker,
    buffers: &Buffers,
    ran: &Ran,
    earlier: Option<(RightAnswer, &Ran)>,
) -> Result<RightAnswer> {
    let (earlier, earlier_ran) =
        earlier.map_or((Vec::new(), ran), |(right_answer, ran)| (right_answer.expectations, ran));
    let mut earlier = earlier.into_iter();
    let mut expectations = Vec::new();
    for (index, (memory, print)) in answer_source.problem.memories.iter().zip(&ran.memories).enumerate() {
        let earlier = earlier.next();
        let shared =
            answer_source.takes(index) && answer_source.problem.steps.iter().any(|step| step.takes(index));
        let is_unused = !print.changed
            && memory.rule.method.is_none()
            && is_only_for_optional_steps(answer_source.problem, memory, index);
        expectations.push(
            if memory.rule.method == Some(Method::Skip) || memory.writable && !shared || is_unused {
                Expectation::Anything
            } else if !print.changed {
                Expectation::Unchanged
            } else {
                let bytes = match earlier {
                    Some(Expectation::Contents(it)) if earlier_ran.memories[index].digest == print.digest => {
                        it.bytes
                    }
                    _ => {
                        let mut bytes = Blob::new(memory.bytes() as usize).map_err(out_of_memory)?;
                        worker.process()?.download(index, &mut bytes)?;
                        bytes
                    }
                };
                Expectation::Contents(Expected::new(
                    bytes,
                    Some(print.digest),
                    answer_source.answer,
                    answer_source.problem,
                    &answer_source.perturbed,
                    index,
                    &buffers.setups[index],
                ))
            },
        );
    }
    with_counts_and_functions(expectations, answer_source.problem, buffers, false)
}

fn with_counts_and_functions(
    expectations: Vec<Expectation>,
    problem: &Problem,
    buffers: &Buffers,
    is_final: bool,
) -> Result<RightAnswer> {
    let mut right_answer = RightAnswer::new(expectations).map_err(out_of_memory)?;
    right_answer.apply_counts(&problem.memories, &buffers.data);
    right_answer.apply_functions(&problem.memories, is_final);
    Ok(right_answer)
}

/// A buffer that was given random contents unasked, and is only written, becomes an output. Restoring it
/// before each launch would leave the caches as no real program does.
fn drop_needless_fills(
    answer_source: &AnswerSource,
    worker: &mut ManagedWorker,
    buffers: &mut Buffers,
    right_answer: &RightAnswer,
    first: &Ran,
) -> Result<bool> {
    let mut needless = Vec::new();
    for (index, memory) in answer_source.problem.memories.iter().enumerate() {
        if !memory.fill_is_guessed || !first.memories[index].changed {
            continue;
        }
        let Some(data) = &buffers.data[index] else {
            continue;
        };
        let mut setups = buffers.setups.clone();
        setups[index].start = Start::Pattern(Pattern::usual(2 * index));
        if !answer_source.differs(worker, right_answer, &setups, Some((index, data)))? {
            needless.push((index, setups.swap_remove(index)));
        }
    }
    let any = !needless.is_empty();
    for (index, setup) in needless {
        (buffers.setups[index], buffers.data[index]) = (setup, None);
    }
    Ok(any)
}

fn from_files_alone(answer_source: &AnswerSource, buffers: &mut Buffers) -> Result<Reference> {
    let problem = answer_source.problem;
    for (memory, setup) in problem.memories.iter().zip(&mut buffers.setups) {
        setup.role = role(memory, &setup.start, true);
    }
    let expectation = |it: &Memory| if it.writable { Expectation::Anything } else { Expectation::Unchanged };
    let right_answer =
        RightAnswer::new(problem.memories.iter().map(expectation).collect()).map_err(out_of_memory)?;
    Ok(Reference {
        right_answer: with_expected_files(answer_source, buffers, right_answer)?,
        doubt: None,
        first_launch_ns: 0.0,
        launch_ns: 0.0,
    })
}

fn with_expected_files(
    answer_source: &AnswerSource,
    buffers: &Buffers,
    right_answer: RightAnswer,
) -> Result<RightAnswer> {
    let mut expectations = right_answer.expectations;
    for (index, expectation) in expectations.iter_mut().enumerate() {
        let (memory, setup) = (&answer_source.problem.memories[index], &buffers.setups[index]);
        if memory.rule.method == Some(Method::Skip) {
            continue;
        }
        let Some(file) = &memory.expect else {
            continue;
        };
        let read = |borders_of: Option<Contents>| {
            let mut bytes = Blob::new(setup.bytes).map_err(out_of_memory)?;
            let given = match (file.file(), memory.count) {
                _ if memory.rule.expects_total => memory.layout.size,
                (Some(file), Some(_)) => {
                    setup.bytes.min(file.extent(&memory.layout)?.elements as usize * memory.layout.size)
                }
                _ => setup.bytes,
            };
            file.generate(&memory.layout, 0, &mut bytes[..given])?;
            borders_of.inspect(|output| check::accept_untouched_zeros(&memory.layout, &mut bytes, *output));
            Ok::<_, crate::Error>(Expected::new(
                bytes,
                None,
                Answer::ExpectFile,
                answer_source.problem,
                &answer_source.perturbed,
                index,
                setup,
            ))
        };
        let output = match &*expectation {
            Expectation::Contents(output) => Some(Contents { bytes: &output.bytes, blank: blank(setup) }),
            _ => None,
        };
        let bordered = read(output)?;
        // Only a default that is right elsewhere can say which elements are a border.
        let is_wrong = output.is_some_and(|output| bordered.difference(output).is_some());
        *expectation = Expectation::Contents(if is_wrong { read(None)? } else { bordered });
    }
    with_counts_and_functions(expectations, answer_source.problem, buffers, true)
}

/// An answer that any kernel, or any broken one, would match.
fn emptiness(answer_source: &AnswerSource, right_answer: &RightAnswer) -> Option<CheckError> {
    let memories = answer_source.problem.memories.iter().enumerate();
    let mut outputs = memories
        .clone()
        .filter_map(|(index, memory)| Some((memory, right_answer.expected(index)?)))
        .peekable();
    let mut left_alone = memories.filter(|(index, it)| {
        it.writable && matches!(right_answer.expectations[*index], Expectation::Unchanged)
    });
    if let (None, Some((_, memory))) = (outputs.peek(), left_alone.next()) {
        let start = if memory.fill.is_none() {
            BufferStart::NoFill
        } else if memory.fill_is_guessed {
            BufferStart::GuessedFill
        } else {
            BufferStart::GivenFill
        };
        return Some(CheckError::AnswerEmpty {
            answer_source: answer_source.name(),
            buffer: memory.name.clone(),
            start,
            range_example: answer_source.setting(&memory.name, "range", "[-100,100]"),
        });
    }
    let (memory, _) = outputs
        .find(|(memory, it)| it.contents().all_written(&memory.layout, |number| !number.is_finite()))?;
    Some(CheckError::AnswerNotFinite { buffer: memory.name.clone() })
}
