//! What a configuration's kernels use of a compute unit.

use std::time::SystemTime;

use clpace_device::protocol::Built;
use clpace_results::device::{Backend, DeviceInfo};
use clpace_results::occupancy::{Occupancy, Resources, registers_in_log, spilled_in_log};
use clpace_source::kernel::{Argument, Launch};

use crate::Result;
use crate::worker::{Candidate, ManagedWorker};

pub fn resources(
    device: &DeviceInfo,
    candidate: &Candidate,
    worker: &mut ManagedWorker,
) -> Result<Vec<Resources>> {
    if device.backend != Backend::OpenCl {
        return Ok(Vec::new());
    }
    let mut built = Built::clone(&*worker.build(&candidate.program)?);
    if device.compute_capability.is_some()
        && registers_in_log(&built.log, &candidate.launches[0].kernel).is_none()
    {
        // A build that NVIDIA finds in its cache has no log, so this one is made unlike any other.
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
        let unique = format!("__kernel void clpace_{now}(__global int *clpace_out) {{ *clpace_out = 0; }}");
        let program = &candidate.program;
        built.log = worker
            .process()?
            .build(program.macros.program(&program.source, "", &unique), &program.source.driver_options())?
            .log;
    }
    let resources = |launch: &Launch| {
        let kernel = built.kernels.iter().find(|kernel| kernel.name == launch.kernel)?;
        let arguments =
            launch.args.values().map(|it| if let Argument::Local { bytes, .. } = it { *bytes } else { 0 });
        let local_memory_bytes = kernel.local_memory_bytes + arguments.sum::<u64>();
        let registers = registers_in_log(&built.log, &kernel.name);
        let occupancy = launch
            .local
            .as_ref()
            .and_then(|local| Occupancy::of(device, local.iter().product(), registers, local_memory_bytes));
        Some(Resources {
            kernel: kernel.name.clone(),
            registers,
            local_memory_bytes,
            private_memory_bytes: kernel.private_memory_bytes,
            spilled_bytes: spilled_in_log(&built.log, &kernel.name),
            occupancy,
        })
    };
    Ok(candidate.launches.iter().filter_map(resources).collect())
}
