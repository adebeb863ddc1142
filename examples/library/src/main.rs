//! Tunes a kernel through the library alone. One variant crashes, and this program carries on.

use clpace::model::result::Status;
use clpace::{JobDraft, Options, TuneOptions};

const SOURCE: &str = "
kernel void scale(global const float *x, global float *y) {
    const size_t first = get_global_id(0) * PER_ITEM + (PER_ITEM == 2 ? 1L << 44 : 0);
    for (int i = 0; i < PER_ITEM; i++) y[first + i] = 2 * x[first + i];
}";

const JOB: &str = r#"
global = "n // PER_ITEM"
local = 64
sizes = { n = 65536 }
params = { PER_ITEM = [1, 2, 4] }
args = { x = { len = "n", fill = "random" }, y = { len = "n" } }
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let job = JobDraft::from_toml(JOB)?.with_source(SOURCE).validate()?;
    let result = clpace::tune(&job, &Options::default(), &TuneOptions::default())?;
    for trial in &result.trials {
        println!("{}: {}", trial.configuration, trial.status.name());
    }
    assert_eq!(result.trials[1].status, Status::Crashed);
    println!("best: {}", result.best.ok_or("no configuration worked")?.configuration);
    Ok(())
}
