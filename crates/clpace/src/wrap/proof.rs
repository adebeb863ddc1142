//! Putting a captured launch to the proof that its local size does not matter.

use clpace_source::kernel::Argument as Bound;
use clpace_source::safety::{self, Launches, Safe};
use clpace_source::types::Layout;

use super::capture::{RebuiltKernel, cannot};
use super::recording::{Argument, Capture};
use crate::Result;
use crate::prepared::inspect;
use crate::worker::ManagedWorker;

/// Of a preprocessed source.
const TEXT_BYTES: usize = 8 << 20;

pub fn prove(rebuilt: &RebuiltKernel, capture: &Capture, worker: &mut ManagedWorker) -> Result<Safe> {
    if rebuilt.kernel.uses_local_memory() {
        return cannot("uses local memory");
    } else if rebuilt.kernel.required_local.is_some() {
        return cannot("has a required work-group size");
    }
    safety::check_source(&rebuilt.source).or_else(cannot)?;
    let integer = |(argument, layout): (&Argument, Option<Layout>)| match (argument, &layout?.fields[..]) {
        (Argument::Value(bytes), [field]) if !field.scalar.is_float() && bytes.len() == field.scalar.size => {
            let value = field.scalar.int_of(field.scalar.read_bits(bytes));
            Some(value..=value)
        }
        _ => None,
    };
    let integers: Vec<_> = capture.arguments.iter().zip(rebuilt.layouts(worker)?).map(integer).collect();
    let global = capture.launched.global().into_iter().map(|size| size..=size).collect();
    let launches = Launches { global, local: None, integers };
    let safe =
        safety::examine(&preprocessed(rebuilt, worker)?, &rebuilt.kernel.name, &launches).or_else(cannot)?;
    if safe.sees_group {
        return cannot("asks about its work-group");
    }
    safety::check_options(&rebuilt.source.options, &safe).or_else(cannot)?;
    Ok(safe)
}

fn preprocessed(rebuilt: &RebuiltKernel, worker: &mut ManagedWorker) -> Result<String> {
    let built = match worker
        .process()?
        .build(safety::expansion_program(&rebuilt.source), &safety::expansion_options(&rebuilt.source))
    {
        Err(failure) if !failure.is_fatal() => {
            return cannot("has a source that the driver could not show after preprocessing");
        }
        built => built?,
    };
    let args = [
        ("text".into(), Bound::Memory(0)),
        ("room".into(), Bound::Bytes((TEXT_BYTES as u32).to_le_bytes().into())),
    ]
    .into();
    let text = inspect::read_out(worker, &built, safety::EXPANSION_KERNEL, args, TEXT_BYTES)?;
    worker.process()?.release(built.program)?;
    safety::expanded(&text).map_or_else(|| cannot("is too long to examine"), Ok)
}
