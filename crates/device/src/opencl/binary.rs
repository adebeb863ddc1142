//! A program's binary, with what building from it saves.

use std::ptr::null_mut;
use std::time::Instant;

use cl3::program::*;

use super::handle::{DriverResult, Handle};
use super::program::c_string;
use super::queue::Queue;
use crate::protocol::{Binary, Failure, Result};

/// `options` go to the driver as they are.
pub fn compile(queue: &Queue, source: &str, options: &str) -> Result<Binary> {
    let options = c_string(options)?;
    let built = |create: &dyn Fn() -> std::result::Result<_, i32>| -> Result<(Handle, f64)> {
        let started = Instant::now();
        let program = create().or_refused("take the program")?;
        // SAFETY: The program is new.
        let handle = unsafe { Handle::new(program, release_program) };
        build_program(program, &[queue.device], &options, None, null_mut())
            .or_refused("build the program")?;
        Ok((handle, started.elapsed().as_nanos() as f64))
    };
    let from_source = || create_program_with_source(queue.context.raw(), &[source]);
    // The first build fills the driver's own cache.
    built(&from_source)?;
    let (program, source_ns) = built(&from_source)?;
    let binaries = get_program_info(program.raw(), CL_PROGRAM_BINARIES).or_refused("give out the binary")?;
    let Some(bytes) = binaries.to_vec_vec_uchar().pop() else {
        return Err(Failure::Refused("the driver gave out no binary".into()));
    };
    // SAFETY: The device is the context's.
    let from_binary =
        || unsafe { create_program_with_binary(queue.context.raw(), &[queue.device], &[&bytes]) };
    built(&from_binary)?;
    let (_, binary_ns) = built(&from_binary)?;
    Ok(Binary { bytes, source_ns, binary_ns })
}
