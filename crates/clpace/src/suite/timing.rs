//! Timing every job of a suite.

use clpace_results::{Outcome, SuiteTimes};

use super::{Suite, broken};
use crate::{BenchOptions, Error, Options, Result, bench, devices};

/// Times each job's default configuration. The jobs share `options.time`. One that fails is part of the result.
pub fn bench_suite(suite: &Suite, options: &Options, settings: &BenchOptions) -> Result<SuiteTimes> {
    suite.check_not_empty()?;
    let (device, notes) = devices::choose(options)?;
    let options = &options.with_time_divided(suite.jobs.len());
    let folder = suite.folder.display().to_string();
    let mut times =
        SuiteTimes { folder, device: device.info.clone(), results: Vec::new(), broken: Vec::new(), notes };
    let mut unsaved = None;
    for job in &suite.jobs {
        let path = suite.folder.join(job);
        match suite
            .job(&path)
            .and_then(|job| bench::bench_on((device.clone(), Vec::new()), &job, options, settings))
        {
            Ok((result, cause)) => {
                let named =
                    result.notes.iter().map(|it| it.kind.says(format!("{}: {}", path.display(), it.message)));
                times.notes.extend(named);
                times.results.push(result);
                unsaved = unsaved.or(cause);
            }
            Err(error) => times.broken.push(broken(&path, error)?),
        }
    }
    Error::unless_unsaved(times, unsaved, |times| Outcome::BenchSuite(times.into()))
}
