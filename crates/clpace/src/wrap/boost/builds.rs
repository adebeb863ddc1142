//! Keeping the builds that load faster from a binary than the driver's own cache serves them.

use std::time::Instant;

use clpace_device::Limits;
use clpace_hook::cache::{Headers, KeptBuild, Origin};
use clpace_results::Forecast;
use clpace_source::text::SourceFile;
use indexmap::IndexMap;
use regex_lite::Regex;

use super::Pools;
use crate::wrap::recording::{RecordedProgram, Recording};
use crate::wrap::{capture, programs, winner};
use crate::{Error, Event, Options, Result};

/// A build that gains less is left to the driver. If the first gains less, so are all.
const LEAST_SAVED_NS: f64 = 5e6;

/// An `#include` that a `Source` follows.
const PLAIN_INCLUDE: &str = r#"(?m)^[ \t]*#[ \t]*include[ \t]*("[^"\n]*"|<[^>\n]*>)"#;

/// Each program that was built from source, with how often.
pub fn keepable(recording: &Recording) -> IndexMap<&RecordedProgram, u64> {
    let mut counts = IndexMap::new();
    for program in recording.built.iter().filter(|it| !it.source.is_empty()) {
        *counts.entry(program).or_default() += 1;
    }
    counts.sort_by_key(|_, count| std::cmp::Reverse(*count));
    counts
}

/// The options to build a program with here, and its headers. `None` where a build may read anything else.
fn inputs(program: &RecordedProgram) -> Option<(String, Headers)> {
    if program.origin().is_self_contained() {
        return Some((String::from_utf8(program.options.clone()).ok()?, Headers::default()));
    }
    let (source, include) = (capture::source_of(program).ok()?, Regex::new(PLAIN_INCLUDE).ok()?);
    let reads_no_more = |file: &SourceFile| {
        let source = include.replace_all(&file.text, "").into_owned().into();
        Origin { source, options: program.options.clone() }.is_self_contained()
    };
    if source.has_unknown_headers || !source.all_files().all(reads_no_more) {
        return None;
    }
    Some((source.options.clone(), Headers(winner::lookups(&source).ok()?)))
}

pub fn keep(
    recording: &Recording,
    pools: &mut Pools,
    deadline: Instant,
    options: &Options,
    forecast: &mut Forecast,
) -> Result<()> {
    for (nth, (program, count)) in keepable(recording).into_iter().enumerate() {
        let (Ok(source), Some((flags, headers)), Ok(pool)) =
            (String::from_utf8(program.source.clone()), inputs(program), pools.of(&program.device))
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
        let build = KeptBuild { binary: binary.bytes, headers, folder: program.folder.clone() };
        if !build.headers.are_unchanged()
            || !programs::keep(options, &program.device, &program.origin(), &build)?
        {
            continue;
        }
        if recording.exported.contains(&program.source) {
            forecast.exported_builds_ns += count as f64 * saved_ns;
        } else {
            forecast.kept_builds += count;
            forecast.builds_ns += count as f64 * saved_ns;
        }
    }
    Ok(())
}
