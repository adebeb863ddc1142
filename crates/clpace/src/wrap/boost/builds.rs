//! Keeping the builds that load faster from a binary than the driver's own cache serves them.

use std::time::Instant;

use clpace_device::Limits;
use clpace_results::Forecast;
use indexmap::IndexMap;

use super::Pools;
use crate::wrap::programs;
use crate::wrap::recording::{RecordedProgram, Recording};
use crate::{Error, Event, Options, Result};

/// A build that gains less is left to the driver. If the first gains less, so are all.
const LEAST_SAVED_NS: f64 = 5e6;

/// Each program that could be kept, with how often it was built.
pub fn keepable(recording: &Recording) -> IndexMap<&RecordedProgram, u64> {
    let mut counts = IndexMap::new();
    for program in
        recording.built.iter().filter(|it| !it.source.is_empty() && it.origin().is_self_contained())
    {
        *counts.entry(program).or_default() += 1;
    }
    counts.sort_by_key(|_, count| std::cmp::Reverse(*count));
    counts
}

pub fn keep(
    recording: &Recording,
    pools: &mut Pools,
    deadline: Instant,
    options: &Options,
    forecast: &mut Forecast,
) -> Result<()> {
    for (nth, (program, count)) in keepable(recording).into_iter().enumerate() {
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec());
        let (Ok(source), Ok(flags), Ok(pool)) =
            (text(&program.source), text(&program.options), pools.of(&program.device))
        else {
            continue;
        };
        options.report(Event::Stage("keeping builds"));
        let mut workers = pool.take();
        workers
            .lead()
            .set_limits(Limits { cancel: options.cancel.until(Some(deadline)), ..options.limits() });
        let binary = workers.lead().process().and_then(|worker| worker.binary(source, &flags, false));
        workers.lead().set_limits(options.limits());
        let binary = match binary {
            Ok(binary) => binary,
            Err(_) if options.cancel.is_requested() => return Err(Error::Interrupted),
            Err(failure) if failure.is_stop() => break,
            Err(_) => continue,
        };
        let saved_ns = binary.source_ns - binary.binary_ns;
        match nth {
            _ if saved_ns >= LEAST_SAVED_NS => {}
            0 => break,
            _ => continue,
        }
        let is_kept = programs::keep(options, &program.device, &program.origin(), &binary.bytes)?;
        // A program that asks for the binary may cache it, and then never builds this again.
        if is_kept && !recording.exported.contains(&program.source) {
            forecast.kept_builds += count;
            forecast.builds_ns += count as f64 * saved_ns;
        }
    }
    Ok(())
}
