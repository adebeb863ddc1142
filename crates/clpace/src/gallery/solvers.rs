//! The optimisers as workloads: one algorithm, from one source, on the device and on the host's cores.

use clpace_device::Device;
use clpace_results::device::Backend;
use clpace_results::stats::Timing;
use clpace_results::{GalleryRow, Run};
use clpace_solvers::minimize::{BuiltIn, Objective, Problem};
use clpace_solvers::tsp::Cities;

use super::runner::{Runner, set_speedups};
use super::workload::{Sizes, Solver, Workload};
use crate::{CheckError, Error, Event, MinimizeOptions, Options, Result, SolveOptions, TspOptions};

/// The baselines may use vector versions of `cos`, which the device's build may not.
const VECTORISED: &str = "-cl-fast-relaxed-math";
const SCALAR: &str = "-fno-tree-vectorize";
const SHIFT: f64 = 1.3;
/// Of a grid of cities.
const SPACING: f64 = 100.0;

pub fn run(runner: &mut Runner, workload: &Workload, solver: Solver) -> Result<Vec<GalleryRow>> {
    let (device, options) = (runner.device, Options { time: None, ..runner.options.clone() });
    let sizes = workload.sizes_for(&device.info);
    let serial = workload.serial_sizes(sizes);
    let row = |device: &Device, rung: &str, own: &Sizes, build_options: &str| {
        options.report(Event::Stage(&format!("{}: {rung} on {}", workload.name, device.info.name)));
        let template = GalleryRow {
            workload: workload.name.clone(),
            rung: rung.into(),
            backend: device.info.backend,
            device: device.info.name.clone(),
            sizes: own.clone(),
            work_factor: sizes.values().product::<u64>() as f64 / own.values().product::<u64>() as f64,
            ..GalleryRow::default()
        };
        match solve(solver, device, own, build_options, &Options { observer: None, ..options.clone() }) {
            _ if options.cancel.is_requested() => Err(Error::Interrupted),
            Ok(run) => {
                let time = Some(Timing::of(&[run.seconds * 1e9]));
                Ok(GalleryRow {
                    verified: true,
                    kernel: time,
                    total: time,
                    startup_ns: run.startup_seconds * 1e9,
                    ..template
                })
            }
            Err(error) => Ok(GalleryRow { failure: Some(error.to_string()), ..template }),
        }
    };
    let mut baselines = Vec::new();
    for (rung, threads, own, build_options) in [
        ("fast", options.threads, sizes, VECTORISED),
        ("fast", Some(1), serial, VECTORISED),
        ("plain", Some(1), serial, SCALAR),
    ] {
        let Some(host) = runner.available(Backend::OpenMp, threads) else { break };
        baselines.push(row(&host, rung, own, build_options)?);
    }
    Ok(set_speedups(baselines, vec![row(device, &workload.name, sizes, "")?]))
}

/// Fails unless the answer is what it claims to be, and near the known optimum.
fn solve(
    solver: Solver,
    device: &Device,
    sizes: &Sizes,
    build_options: &str,
    options: &Options,
) -> Result<Run> {
    let size = |name: &str| sizes.get(name).copied().unwrap_or(1);
    let chosen = (device.clone(), Vec::new());
    let budget = |work| SolveOptions { work: Some(work), ..SolveOptions::default() };
    let (run, found, good_enough) = match solver {
        Solver::Minimize(method) => {
            let mut built_in = BuiltIn::default();
            built_in.shift = SHIFT;
            let bounds = vec![built_in.customary_bounds(); size("dim") as usize];
            let problem = Problem {
                build_options: build_options.into(),
                ..Problem::new(Objective::BuiltIn(built_in), bounds)
            };
            let (population, solve) =
                (Some(size("population")), budget(size("population") * size("generations")));
            let settings = MinimizeOptions { method, population, skip_polish: true, solve };
            let result = crate::minimize::minimize_on(|| Ok(chosen), &problem, options, &settings)?;
            let term =
                |x: &f64| (x - SHIFT).powi(2) + 10.0 * (1.0 - (std::f64::consts::TAU * (x - SHIFT)).cos());
            let value: f64 = result.best_point.iter().map(term).sum();
            if (value - result.best_value).abs() > 1e-3 * value.max(1.0) {
                return Err(CheckError::WrongValue { reported: result.best_value, actual: value }.into());
            }
            // A random point has about 20 for each dimension.
            (result.run, value, size("dim") as f64)
        }
        Solver::Ants => {
            // An even grid's shortest tour takes only single steps. The stride shuffles the cities.
            let (side, count) = (size("side"), size("side").pow(2));
            let place =
                |nth: u64| [nth * 7919 % count / side, nth * 7919 % side].map(|it| it as f64 * SPACING);
            let cities = Cities::in_plane((0..count).map(place).collect())?;
            let settings = TspOptions {
                ants: Some(size("ants")),
                solve: budget(size("ants") * size("iterations")),
                ..Default::default()
            };
            let (order, search) = crate::tsp::forage(chosen, &cities, options, &settings, build_options)?;
            (search.run, cities.length(&order), 1.02 * SPACING * count as f64)
        }
    };
    if found <= good_enough {
        Ok(run)
    } else {
        Err(CheckError::PoorSolution { found, expected: good_enough }.into())
    }
}
