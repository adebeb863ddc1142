//! What helps with a first launch that went wrong: the lengths that it needs, and the guesses that it was made with.

use clpace_job::problem::Memory;
use clpace_source::kernel::{Argument, Launch};
use clpace_source::sample::{self, Given, Trial};
use clpace_source::syntax::{Number, Unit};
use clpace_source::types::{Class, Scalar};

use super::buffers::Buffers;
use super::inspect;
use super::robustness::AnswerSource;
use crate::worker::ManagedWorker;
use crate::{CheckError, Error};

/// Expressions for each sampled work-item. All samples together then take a second or two at most.
const FUEL: u64 = 2_000_000;

pub fn explain(error: Error, source: &AnswerSource, buffers: &Buffers, worker: &mut ManagedWorker) -> Error {
    let guesses = guesses(source);
    match error {
        Error::Input(mut error) => {
            let memories = &source.problem.memories;
            for (memory, reach) in memories.iter().zip(reaches(source, buffers, worker)) {
                if reach > memory.len {
                    error.message += &format!("; `{}` needs at least {reach} elements", memory.name);
                }
            }
            if let Some(guesses) = guesses {
                error.message += &format!("\n  {guesses}");
            }
            error.into()
        }
        Error::Check(cause) => match guesses {
            Some(guesses) => CheckError::UnderGuesses { cause: cause.into(), guesses }.into(),
            None => cause.into(),
        },
        other => other,
    }
}

fn guesses(source: &AnswerSource) -> Option<String> {
    let mut all = source.problem.job.guessed_values()?;
    all.extend(source.problem.memories.iter().map(|it| format!("{}.len = {}", it.name, it.len)));
    Some(format!("these are guesses of `init`, so check them first: {}", all.join(", ")))
}

/// The elements of each memory that sampled work-items reach. It is empty where the source cannot be read.
fn reaches(source: &AnswerSource, buffers: &Buffers, worker: &mut ManagedWorker) -> Vec<u64> {
    let Ok(Ok(unit)) = inspect::parse(worker, &source.candidate.program) else { return Vec::new() };
    let memories = &source.problem.memories;
    let mut reaches = vec![0; memories.len()];
    for (step, launch) in source.candidate.launches.iter().enumerate() {
        // An earlier step may have changed what a later one reads.
        let data = |index: usize| match &buffers.data[index] {
            Some(data) if step == 0 || !memories[index].writable => &data[..],
            _ => &[],
        };
        for (index, reach) in sampled(&unit, launch, memories, &data) {
            reaches[index] = reaches[index].max(reach);
        }
    }
    reaches
}

fn sampled<'a>(
    unit: &Unit,
    launch: &Launch,
    memories: &[Memory],
    data: &dyn Fn(usize) -> &'a [u8],
) -> Vec<(usize, u64)> {
    let Some(kernel) = unit.function(&launch.kernel) else { return Vec::new() };
    let (mut arguments, mut taken) = (Vec::new(), Vec::new());
    for (nth, parameter) in kernel.parameters.iter().map(|it| &unit.variables[it.0]).enumerate() {
        arguments.push(match (launch.args.get(&*parameter.name), parameter.ty.numbers()) {
            (Some(Argument::Bytes(bytes)), Some((number, width))) => {
                let lane = |lane| number_at(bytes, i64::from(lane) * i64::from(number.bytes()), number);
                Given::Numbers((0..width).filter_map(lane).collect())
            }
            (Some(&Argument::Memory(index)), _) => match &memories[index].image {
                Some(image) => Given::Image(image.shape.clone()),
                None => {
                    taken.push((nth, index));
                    // The samples lay structs out in their own way.
                    let bytes = if memories[index].layout.members.is_none() { data(index) } else { &[] };
                    Given::Buffer(Box::new(move |offset, number| number_at(bytes, offset, number)))
                }
            },
            _ => Given::Other,
        });
    }
    let local = launch.local.clone().unwrap_or_default();
    let outcome =
        sample::run(unit, kernel, &Trial { global: launch.global.clone(), local, arguments, fuel: FUEL });
    // With a made-up bound or group size, the samples may reach further than the launch does.
    if outcome.loop_bounds.has(sample::Origins::MADE_UP) || launch.local.is_none() && outcome.asks_about_group
    {
        return Vec::new();
    }
    taken.into_iter().map(|(nth, index)| (index, outcome.parameters[nth].sure_reach)).collect()
}

fn number_at(bytes: &[u8], offset: i64, number: Number) -> Option<f64> {
    let class = match number.limits() {
        None => Class::Float,
        Some((0, _)) => Class::Unsigned,
        Some(_) => Class::Signed,
    };
    let scalar = Scalar::new(class, number.bytes() as usize);
    let own = bytes.get(usize::try_from(offset).ok()?..)?.get(..scalar.size)?;
    Some(scalar.number_of(scalar.read_bits(own)))
}
