//! Scoring a vector of points at once on a CPU, whose compilers leave an objective scalar.
//!
//! The source is built again with its `float` meaning `float16`. OpenCL C gives arithmetic, `?:` and the
//! mathematics the same meaning in each lane, and refuses to branch on a vector or to mix it with other
//! types. So most objectives either build and are right, or do not build and stay scalar.
//! A driver's vector mathematics may still be wrong at rare points, and a search finds such points. So the
//! scalar program stays at hand, and confirms each new best.

use clpace_results::device::{Backend, DeviceInfo};
use clpace_solvers::minimize::Checked;
use clpace_source::text::{Source, SourceFile};

use super::search::{evaluate, sample_points};
use super::tolerance::Tolerance;
use crate::solver::{SolveOptions, SolverWorker};
use crate::{Error, Options, Result};

/// Words that build either way, but would mean something else.
const UNSAFE_WORDS: &str = "all any bitselect include printf select sizeof union vec_step volatile";
/// The points in a vector, and the source whose arrays stay scalar.
pub fn source(problem: &Checked, device: &DeviceInfo) -> Option<(usize, Source)> {
    let width = device.float_vector_width as usize * 4 / problem.real.size;
    let mut words = UNSAFE_WORDS.split(' ');
    let in_constraint = |word| problem.constraints.iter().any(|(a, b)| a.contains(word) || b.contains(word));
    let casts_pointers = !problem.source.find(r"(\*)\s*\)").is_empty();
    let is_safe = !casts_pointers && !words.any(|word| problem.source.mentions(word) || in_constraint(word));
    if !device.is_cpu() || device.backend != Backend::OpenCl || ![2, 4, 8, 16].contains(&width) || !is_safe {
        return None;
    }
    let array = format!(r"(global\s+const|const\s+(?:__)?global)\s+(?:REAL|{})\b", problem.real.name());
    let array = regex_lite::Regex::new(&array).expect("only a type's name varies in it");
    let rewrite = |file: &SourceFile| SourceFile {
        text: array.replace_all(&file.text, "$1 clpace_scalar").into(),
        ..file.clone()
    };
    let files = problem.source.files.iter().map(rewrite).collect();
    Some((width, Source::new(files, &problem.source.options, ".".as_ref()).ok()?))
}

/// Changes to the program `wide` if it builds, and scores a sample of points as the present one does.
pub fn try_program(
    solver: &mut SolverWorker,
    wide: String,
    problem: &Checked,
    options: &Options,
    solve: &SolveOptions,
) -> Result<Option<Tolerance>> {
    let points = sample_points(problem);
    let expected = evaluate(solver, problem, &points).map_err(|failure| solver.explain(failure))?;
    let (scalar, tolerance) = (solver.source().to_owned(), Tolerance::new(problem, &expected));
    match solver.adopt(wide, options, solve).and_then(|()| Ok(evaluate(solver, problem, &points)?)) {
        Ok(found) if found.iter().zip(&expected).all(|(a, b)| tolerance.allows(a, b)) => Ok(Some(tolerance)),
        Err(Error::Interrupted) => Err(Error::Interrupted),
        _ => solver.adopt(scalar, options, solve).map(|()| None),
    }
}
