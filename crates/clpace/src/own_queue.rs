//! Timing launches that the caller makes, in its own process.

use std::time::Duration;

use crate::timer::{self, Clock};
use clpace_device::OwnEvent;
use clpace_results::stats::Timing;

use crate::{CheckError, Error, Result};

/// Calls `launch` again and again for up to `time`, as `bench` would, and gives the kernel's time. Where the
/// queue has no profiling or its timestamps are broken, that is by the wall clock.
///
/// Nothing isolates a crash here, and nothing restores a buffer between launches.
///
/// ```
/// use std::ptr::{null, null_mut};
///
/// let ready = clpace::ready_device(&Default::default(), &Default::default())?;
/// # let source = "kernel void nothing(int unused) {}";
/// # let program = cl3::program::create_program_with_source(ready.context(), &[source]).unwrap();
/// # cl3::program::build_program(program, &[ready.device()], c"", None, null_mut()).unwrap();
/// # let kernel = cl3::kernel::create_kernel(program, c"nothing").unwrap();
/// # unsafe { cl3::kernel::set_kernel_arg(kernel, 0, 4, [0i32].as_ptr().cast()) }.unwrap();
/// // Any binding will do, if it hands over the launch's event.
/// let launch = || unsafe {
///     cl3::command_queue::enqueue_nd_range_kernel(ready.queue(), kernel, 1, null(), &4096, null(), 0, null())
///         .map(|event| clpace::OwnEvent::from_raw(event))
/// };
/// let timing = clpace::time_launch(std::time::Duration::from_millis(50), launch)?;
/// assert!(timing.median_ns > 0.0);
/// # Ok::<(), clpace::Error>(())
/// ```
pub fn time_launch<E: std::fmt::Display>(
    time: Duration,
    mut launch: impl FnMut() -> std::result::Result<OwnEvent, E>,
) -> Result<Timing> {
    let mut sample = || {
        let started = std::time::Instant::now();
        let event = launch().map_err(|cause| CheckError::OwnLaunch { cause: cause.to_string() })?;
        Ok::<_, Error>(event.sample(started)?)
    };
    let samples = timer::measure(
        |count| (0..count).map(|_| sample()).collect::<Result<_>>(),
        Clock::Wall,
        time.as_nanos() as f64,
    )?
    .samples;
    Ok(Timing::of(&Clock::choose(&samples).0.times(&samples)))
}
