//! Putting a kernel's launches to the proof that their work-items are independent.

use clpace_source::kernel::Argument as Bound;
use clpace_source::safety::{self, Launches, Safe};

use crate::Result;
use crate::prepared::inspect;
use crate::worker::ManagedWorker;
use crate::wrap::capture::{RebuiltKernel, cannot};

/// Of a preprocessed source.
const TEXT_BYTES: usize = 8 << 20;

pub fn prove(rebuilt: &RebuiltKernel, launches: &Launches, worker: &mut ManagedWorker) -> Result<Safe> {
    if rebuilt.kernel.uses_local_memory() {
        return cannot("uses local memory");
    }
    safety::check_source(&rebuilt.source).or_else(cannot)?;
    let mut safe =
        safety::examine(&preprocessed(rebuilt, worker)?, &rebuilt.kernel.name, launches).or_else(cannot)?;
    safety::check_options(&rebuilt.source.options, &safe).or_else(cannot)?;
    safe.sees_group |= rebuilt.kernel.required_local.is_some();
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
