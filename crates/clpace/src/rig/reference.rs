//! Establishing the right answer, and the part that each memory plays.

use clpace_device::Blob;
use clpace_device::protocol::{Ran, Start};
use clpace_job::check::{self, Contents, Method, Pattern};
use clpace_job::problem::{Memory, Problem};
use clpace_results::{Answer, Role};

use super::buffers::{Buffers, blank};
use super::oracle::{Expectation, Expected, Oracle};
use super::traps::Subject;
use crate::Result;
use crate::error::out_of_memory;
use crate::station::Station;

pub struct Reference {
    pub oracle: Oracle,
    /// Why the answer is no basis for telling right from wrong.
    pub doubt: Option<String>,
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

pub fn establish(subject: &Subject, station: &mut Station, buffers: &mut Buffers) -> Result<Reference> {
    let problem = subject.problem;
    let optional = is_given_by_files(problem) && !problem.memories.iter().any(|it| it.len_is_guessed);
    let first = match subject.first_run(station, &buffers.setups, optional)? {
        Some(first) => first,
        None => return from_files_alone(subject, buffers),
    };
    let mut oracle = snapshot(subject, station, buffers, &first, None)?;
    let mut unchecked = vec![false; problem.memories.len()];
    for index in subject.intermediates(station, &buffers.setups)? {
        unchecked[index] = problem.memories[index].rule.method.is_none();
    }
    let ignore = |oracle: &mut Oracle| {
        oracle
            .expectations
            .iter_mut()
            .zip(&unchecked)
            .filter(|it| *it.1)
            .for_each(|(it, _)| *it = Expectation::Anything);
    };
    ignore(&mut oracle);
    // An output that varies by itself would make every later test blame something else.
    let varying = subject.check_order(station, &oracle, &buffers.setups)?;
    if varying.is_none() {
        subject.check_local_size(station, &oracle, &buffers.setups)?;
    }
    let mut ran = first.clone();
    if varying.is_none() && drop_needless_fills(subject, station, buffers, &oracle, &first)? {
        ran = station.run(&subject.candidate, &buffers.setups)?;
        oracle = snapshot(subject, station, buffers, &ran, Some((oracle, &first)))?;
        ignore(&mut oracle);
    }
    for (index, (setup, print)) in buffers.setups.iter_mut().zip(&ran.memories).enumerate() {
        setup.role = role(&problem.memories[index], &setup.start, print.changed || !subject.takes(index));
    }
    let (unstable, launch_ns) = match varying {
        Some(doubt) => (Some(doubt), f64::INFINITY),
        None => subject.check_surroundings(station, &oracle, &buffers.setups)?,
    };
    let oracle = with_expected_files(subject, buffers, oracle)?;
    let doubt = unstable.filter(|_| !is_given_by_files(problem)).or_else(|| emptiness(subject, &oracle));
    Ok(Reference { oracle, doubt, first_launch_ns: first.wall_ns, launch_ns: launch_ns.min(ran.wall_ns) })
}

fn role(memory: &Memory, start: &Start, may_change: bool) -> Role {
    match start {
        Start::Pattern(_) => Role::Output,
        Start::Data(_) if memory.writable && (may_change || memory.expect.is_some()) => Role::InPlace,
        Start::Data(_) => Role::Input,
    }
}

/// Takes what the subject has just written as the answer. `earlier` spares the downloads that would repeat.
pub(super) fn snapshot(
    subject: &Subject,
    station: &mut Station,
    buffers: &Buffers,
    ran: &Ran,
    earlier: Option<(Oracle, &Ran)>,
) -> Result<Oracle> {
    let (earlier, earlier_ran) =
        earlier.map_or((Vec::new(), ran), |(oracle, ran)| (oracle.expectations, ran));
    let mut earlier = earlier.into_iter();
    let mut expectations = Vec::new();
    for (index, (memory, print)) in subject.problem.memories.iter().zip(&ran.memories).enumerate() {
        let earlier = earlier.next();
        let shared = subject.takes(index) && subject.problem.steps.iter().any(|step| step.takes(index));
        expectations.push(if memory.rule.method == Some(Method::Skip) || memory.writable && !shared {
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
                    station.worker()?.download(index, &mut bytes)?;
                    bytes
                }
            };
            Expectation::Contents(Expected::new(
                bytes,
                Some(print.digest),
                subject.answer,
                subject,
                index,
                &buffers.setups[index],
            ))
        });
    }
    Oracle::new(expectations).map_err(out_of_memory)
}

/// A buffer that was given random contents unasked, and is only written, becomes an output. Restoring it
/// before each launch would leave the caches as no real program does.
fn drop_needless_fills(
    subject: &Subject,
    station: &mut Station,
    buffers: &mut Buffers,
    oracle: &Oracle,
    first: &Ran,
) -> Result<bool> {
    let mut needless = Vec::new();
    for (index, memory) in subject.problem.memories.iter().enumerate() {
        let Some(data) =
            buffers.data[index].as_ref().filter(|_| memory.fill_is_guessed && first.memories[index].changed)
        else {
            continue;
        };
        let mut setups = buffers.setups.clone();
        setups[index].start = Start::Pattern(Pattern::usual(2 * index));
        if !subject.differs(station, oracle, &setups, Some((index, data)))? {
            needless.push((index, setups.swap_remove(index)));
        }
    }
    let any = !needless.is_empty();
    for (index, setup) in needless {
        (buffers.setups[index], buffers.data[index]) = (setup, None);
    }
    Ok(any)
}

fn from_files_alone(subject: &Subject, buffers: &mut Buffers) -> Result<Reference> {
    let problem = subject.problem;
    for (memory, setup) in problem.memories.iter().zip(&mut buffers.setups) {
        setup.role = role(memory, &setup.start, true);
    }
    let expectation = |it: &Memory| if it.writable { Expectation::Anything } else { Expectation::Unchanged };
    let oracle = Oracle::new(problem.memories.iter().map(expectation).collect()).map_err(out_of_memory)?;
    Ok(Reference {
        oracle: with_expected_files(subject, buffers, oracle)?,
        doubt: None,
        first_launch_ns: 0.0,
        launch_ns: 0.0,
    })
}

fn with_expected_files(subject: &Subject, buffers: &Buffers, oracle: Oracle) -> Result<Oracle> {
    let mut expectations = oracle.expectations;
    for (index, expectation) in expectations.iter_mut().enumerate() {
        let (memory, setup) = (&subject.problem.memories[index], &buffers.setups[index]);
        let Some(file) = memory.expect.as_ref().filter(|_| memory.rule.method != Some(Method::Skip)) else {
            continue;
        };
        let read = |borders_of: Option<Contents>| {
            let mut bytes = Blob::new(setup.bytes).map_err(out_of_memory)?;
            let given = if memory.rule.expects_total { memory.layout.size } else { setup.bytes };
            file.generate(&memory.layout, 0, &mut bytes[..given])?;
            borders_of.inspect(|output| check::accept_untouched_zeros(&memory.layout, &mut bytes, *output));
            Ok::<_, crate::Error>(Expected::new(bytes, None, Answer::ExpectFile, subject, index, setup))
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
    Oracle::new(expectations).map_err(out_of_memory)
}

/// An answer that any kernel, or any broken one, would match.
fn emptiness(subject: &Subject, oracle: &Oracle) -> Option<String> {
    let memories = subject.problem.memories.iter().enumerate();
    let mut outputs =
        memories.clone().filter_map(|(index, memory)| Some((memory, oracle.expected(index)?))).peekable();
    let mut left_alone = memories
        .filter(|(index, it)| it.writable && matches!(oracle.expectations[*index], Expectation::Unchanged));
    if let (None, Some((_, memory))) = (outputs.peek(), left_alone.next()) {
        let (name, held) = (
            &memory.name,
            if memory.fill.is_none() {
                "has no fill"
            } else if memory.fill_is_guessed {
                "holds random numbers, with floats from 0 to 1"
            } else {
                "holds its fill"
            },
        );
        return Some(format!(
            "{} wrote nothing new, so there is no answer to check against; `{name}` {held}\n  fix: check the scalar \
             arguments, or give data that the kernel changes, as in `--arg '{name}.range=[-100,100]'`",
            subject.name(),
        ));
    }
    let (memory, _) = outputs
        .find(|(memory, it)| it.contents().all_written(&memory.layout, |number| !number.is_finite()))?;
    Some(format!(
        "the right answer for `{}` is all NaN or infinite, which a broken kernel could match\n  fix: give the inputs \
         a fill or a range that suits the kernel",
        memory.name
    ))
}
