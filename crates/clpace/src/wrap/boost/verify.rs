//! Running the program again, by itself and under `run`, to measure what `boost` gained.

use std::time::Instant;

use clpace_base::files::unreadable;
use clpace_results::Verified;
use clpace_results::stats::median;
use xxhash_rust::xxh3::xxh3_128;

use crate::wrap::session::{self, Streams};
use crate::wrap::{Wrapped, run_with_streams};
use crate::{Error, Event, Options, Result, scratch};

const ROUNDS: usize = 3;

pub fn verify(program: &Wrapped, options: &Options) -> Result<Verified> {
    options.report(Event::Stage("running the program again"));
    let folder = scratch::folder()?;
    let path = folder.path().join("stdout");
    let (streams, mut seconds, mut outputs) =
        (Streams::OutputInto(path.clone()), [Vec::new(), Vec::new()], Vec::new());
    for is_boosted in [false, true].repeat(ROUNDS) {
        let started = Instant::now();
        let exit_code = match is_boosted {
            true => run_with_streams(program, options, &streams)?.exit_code,
            false => session::run_with(program, Vec::new(), &streams)?.exit_code,
        };
        seconds[usize::from(is_boosted)].push(started.elapsed().as_secs_f64());
        outputs.push((exit_code, xxh3_128(&std::fs::read(&path).map_err(unreadable(&path))?)));
        if options.cancel.is_requested() {
            return Err(Error::Interrupted);
        }
    }
    let [alone_seconds, run_seconds] = seconds.map(|it| median(&it));
    Ok(Verified { alone_seconds, run_seconds, same_output: outputs.iter().all(|it| *it == outputs[0]) })
}
