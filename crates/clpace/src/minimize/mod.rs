//! Global minimisation of an OpenCL C function.

mod data;
mod program;
mod search;
mod tolerance;
mod widen;

use clpace_base::error::Place;
use clpace_results::MinimizeResult;
use clpace_results::device::DeviceInfo;
use clpace_solvers::minimize::{Method, Problem};

use crate::solver::{SolveOptions, SolverWorker};
use crate::{Options, Result, devices};

/// Members of one island. A population is a whole number of islands.
const ISLAND: u64 = 32;
/// Generations between two exchanges among the islands.
const EPOCH: u64 = 128;
const MOST_MEMBERS: u64 = 1 << 26;

/// How [`minimize`] searches.
#[derive(Clone, Debug, Default)]
pub struct MinimizeOptions {
    /// The algorithm that moves the population.
    pub method: Method,
    /// Rounded up to a multiple of 32. By default it fills the device, where the budget allows.
    pub population: Option<u64>,
    /// Leaves out the local descent from the best point.
    pub skip_polish: bool,
    /// When the search ends, and its launch shape.
    pub solve: SolveOptions,
}

/// Cancelling gives the best so far. Where no point met the constraints, the result says so.
///
/// ```
/// use clpace::{Objective, Problem};
///
/// let source = "float objective(const float *x) { return fabs(x[0] - 3) + fabs(x[1] + 1); }";
/// let problem = Problem::new(Objective::from_source(source), vec![(-10.0, 10.0); 2]);
/// let result = clpace::minimize(&problem, &Default::default(), &Default::default())?;
/// assert!((result.best_point[0] - 3.0).abs() < 1e-4 && result.best_value < 1e-4);
/// # Ok::<(), clpace::Error>(())
/// ```
pub fn minimize(problem: &Problem, options: &Options, settings: &MinimizeOptions) -> Result<MinimizeResult> {
    minimize_on(|| devices::choose(options), problem, options, settings)
}

/// The device is chosen once the problem is known to be sound.
pub(crate) fn minimize_on(
    device: impl FnOnce() -> Result<devices::Chosen>,
    problem: &Problem,
    options: &Options,
    settings: &MinimizeOptions,
) -> Result<MinimizeResult> {
    let problem = problem.check()?;
    let chosen = device()?;
    let islands = islands(&chosen.0.info, problem.bounds.len() as u64, settings)?;
    let plan = program::plan(&problem, settings.method, islands, &chosen.0.info)?;
    let trial = search::Round::default().scalars(islands, 0, 0..EPOCH / 8);
    let mut solver = SolverWorker::open(chosen, plan, options, &settings.solve)?;
    data::check_ends(&mut solver, &problem)?;
    let (scalar, mut tolerance) = (solver.source().to_owned(), None);
    if let Some((width, source)) = widen::source(&problem, solver.device()) {
        let wide = program::text(&problem, settings.method, solver.device(), (width, &source));
        tolerance = widen::try_program(&mut solver, wide, &problem, options, &settings.solve)?;
    }
    solver.tune(options, &settings.solve, |_| Ok(trial))?;
    if tolerance.is_some() {
        solver.keep_spare(&scalar)?;
    }
    search::run(&mut solver, &problem, islands, tolerance, options, settings)
}

fn islands(device: &DeviceInfo, dim: u64, settings: &MinimizeOptions) -> Result<u64> {
    /// On a GPU, enough to keep each of a unit's schedulers busy.
    const FOR_EACH_UNIT: u64 = 4;
    // For each dimension. With fewer, a smaller population does better. Annealing changes one at a time.
    let generations = if settings.method == Method::Sa { 800 } else { 100 };
    let budget = settings.solve.work.unwrap_or(u64::MAX);
    let filling = (device.compute_units * if device.is_cpu() { 2 } else { FOR_EACH_UNIT }).max(4);
    let islands = match settings.population {
        Some(members @ 1..=MOST_MEMBERS) => members.div_ceil(ISLAND),
        Some(_) => {
            return Err(Place::new("--population").error(format!("expected 1 to {MOST_MEMBERS}")).into());
        }
        None => (budget / (ISLAND * generations * dim)).clamp(1, filling),
    };
    if budget < islands * ISLAND {
        let message = format!("the first generation alone takes {} evaluations", islands * ISLAND);
        return Err(Place::new("--evaluations").error(message).into());
    }
    Ok(islands)
}
