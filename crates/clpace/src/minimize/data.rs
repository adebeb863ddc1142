//! The objective's arrays in one buffer, and the check that it stays within them.

use std::ops::Range;

use clpace_device::protocol;
use clpace_solvers::minimize::{Checked, Encoded};
use clpace_source::types::Scalar;

use super::search::{evaluate, sample_points};
use crate::Result;
use crate::solver::SolverWorker;

/// Of each array, for any vector type. At least this much lies unused after each.
const ALIGNMENT: usize = 128;

pub struct Placed<'a> {
    pub array: &'a Encoded,
    pub start: usize,
    gap: Range<usize>,
}

pub fn places(problem: &Checked) -> impl Iterator<Item = Placed<'_>> {
    problem.arrays.iter().scan(0, |next, array| {
        let (start, end) = (*next, *next + array.bytes.len());
        *next = end.next_multiple_of(ALIGNMENT) + ALIGNMENT;
        Some(Placed { array, start, gap: end..*next })
    })
}

pub fn packed(problem: &Checked) -> Vec<u8> {
    let mut data = Vec::new();
    for Placed { array, gap, .. } in places(problem) {
        data.extend(&array.bytes);
        data.resize(gap.end, 0);
    }
    data
}

/// An objective that reads past an array, as past a `y` that is shorter than `t`, would fit the wrong data.
pub fn check_ends(solver: &mut SolverWorker, problem: &Checked) -> Result<()> {
    match overrun(solver, problem).map_err(|failure| solver.explain(failure))? {
        Some(Encoded { name, rows, columns, .. }) => Err(problem
            .place
            .error(format!(
                "the objective reads past the end of `{name}`, which has {} numbers",
                rows * columns
            ))
            .fix(format!("give it more data, or stop at `{name}_len`"))
            .into()),
        None => Ok(()),
    }
}

fn overrun<'a>(solver: &mut SolverWorker, problem: &'a Checked) -> protocol::Result<Option<&'a Encoded>> {
    if problem.arrays.is_empty() {
        return Ok(None);
    }
    let (points, all) = (sample_points(problem), Vec::from_iter(places(problem)));
    let usual = evaluate(solver, problem, &points)?;
    fill_gaps(solver, &all, poison)?;
    let differs = evaluate(solver, problem, &points)? != usual;
    fill_gaps(solver, &all, |_| 0.0)?;
    if !differs {
        return Ok(None);
    }
    for placed in all.chunks(1) {
        fill_gaps(solver, placed, poison)?;
        if evaluate(solver, problem, &points)? != usual {
            return Ok(Some(placed[0].array));
        }
    }
    Ok(None)
}

/// An integer may be an index, so it stays small.
fn poison(scalar: Scalar) -> f64 {
    if scalar.is_float() { f64::NAN } else { 1.0 }
}

fn fill_gaps(
    solver: &mut SolverWorker,
    arrays: &[Placed],
    number: fn(Scalar) -> f64,
) -> protocol::Result<()> {
    for Placed { array: Encoded { scalar, .. }, gap, .. } in arrays {
        let items = solver.host("data")[gap.clone()].chunks_exact_mut(scalar.size);
        items.for_each(|item| scalar.write_bits(scalar.bits_of(number(*scalar)), item));
    }
    solver.trip(&Vec::from_iter(arrays.iter().map(|it| ("data", it.gap.clone()))), Vec::new(), &[])
}
