//! Looking over a job's parameter settings before any of them runs.

use rand::SeedableRng;

use super::{Job, Local};
use crate::error::Result;
use crate::expr::Value;
use crate::space::{Domain, Effort, at_values};

/// A space with more settings is sampled.
const EXAMINED: usize = 4096;

pub(super) fn examine(job: &Job) -> Result<Vec<Vec<Value>>> {
    let domain = Domain::new(job.parameter_space(false), Effort::Quick)?;
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let points = match domain.exact_size() {
        Some(size) if size <= EXAMINED as u128 => domain.list(EXAMINED),
        _ => (0..EXAMINED / 4).map_while(|_| domain.sample(&mut rng)).collect(),
    };
    let settings: Vec<_> =
        [domain.first_choice()].iter().chain(&points).map(|point| domain.values(point)).collect();
    for step in &job.steps {
        let local = if let Local::Given(sizes) = &step.local { &sizes[..] } else { &[] };
        for (expr, values) in
            step.global.iter().chain(local).flat_map(|expr| settings.iter().map(move |it| (expr, it)))
        {
            // A size of 0 costs one trial: a tile larger than a small problem is no mistake in the job.
            if expr.eval(values).is_ok_and(|size| size == Value::Int(0)) && *values != settings[0] {
                continue;
            }
            expr.count(values).map_err(|error| at_values(error, expr, &job.params, values))?;
        }
    }
    Ok(settings)
}
