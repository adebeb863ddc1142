//! Putting a captured launch to the proof that its local size does not matter.

use clpace_source::kernel::Argument as Bound;
use clpace_source::safety::{self, Safe};
use clpace_source::types::Layout;

use super::capture::{Subject, cannot};
use super::recording::{Argument, Capture};
use crate::Result;
use crate::rig::inspect;
use crate::station::Station;

/// Of a preprocessed source.
const TEXT_BYTES: usize = 8 << 20;

pub fn prove(subject: &Subject, capture: &Capture, station: &mut Station) -> Result<Safe> {
    if subject.kernel.uses_local_memory() {
        return cannot("uses local memory");
    } else if subject.kernel.required_local.is_some() {
        return cannot("has a required work-group size");
    }
    safety::check_source(&subject.source).or_else(cannot)?;
    let integer = |(argument, layout): (&Argument, Option<Layout>)| match (argument, &layout?.fields[..]) {
        (Argument::Value(bytes), [field]) if !field.scalar.is_float() && bytes.len() == field.scalar.size => {
            Some(field.scalar.int_of(field.scalar.read_bits(bytes)))
        }
        _ => None,
    };
    let integers: Vec<_> = capture.arguments.iter().zip(subject.layouts(station)?).map(integer).collect();
    let ids: Vec<_> = capture.launched.global().into_iter().map(|size| 0..=size.saturating_sub(1)).collect();
    let safe = safety::examine(&preprocessed(subject, station)?, &subject.kernel.name, &ids, &integers)
        .or_else(cannot)?;
    safety::check_options(&subject.source.options, &safe).or_else(cannot)?;
    Ok(safe)
}

fn preprocessed(subject: &Subject, station: &mut Station) -> Result<String> {
    let built = match station
        .worker()?
        .build(safety::expansion_program(&subject.source), &(subject.source.driver_options() + " -w"))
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
    let text = inspect::read_out(station, &built, safety::EXPANSION_KERNEL, args, TEXT_BYTES)?;
    station.worker()?.release(built.program)?;
    safety::expanded(&text).map_or_else(|| cannot("is too long to examine"), Ok)
}
