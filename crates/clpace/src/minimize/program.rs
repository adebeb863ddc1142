//! One program from a method's kernels and the user's objective, and the memories that it uses.

use clpace_results::device::{Backend, DeviceInfo};
use clpace_solvers::minimize::{Checked, Method};
use clpace_source::text::Source;

use super::data::{Placed, packed, places};
use super::{EPOCH, ISLAND};
use crate::solver::{Memory, Plan, enclosed, macros};
use crate::{Error, Result};

/// The largest pool that goes in local memory. Beyond it, too few islands would fit on a compute unit.
const SMALL_POOL_BYTES: u64 = 12 << 10;

pub fn plan(problem: &Checked, method: Method, islands: u64, device: &DeviceInfo) -> Result<Plan> {
    let (dim, real) = (problem.bounds.len(), problem.real);
    if real.size == 8 && device.backend == Backend::OpenCl && !device.has_fp64() {
        return Err(Error::NoDevice(format!(
            "{} has no fp64\n  fix: choose another `--device`",
            device.name
        )));
    }
    let (members, entries, probes) =
        ((islands * ISLAND) as usize, 2 * islands as usize, problem.most_probes());
    let start: Vec<u8> = problem.encode(problem.start.as_deref().unwrap_or(&[0.0]));
    let shapes =
        |sizes: &[u64], fits: &dyn Fn(u64) -> bool| sizes.iter().copied().filter(|&it| fits(it)).collect();
    Ok(Plan {
        place: problem.place.clone(),
        source: text(problem, method, device, (1, &problem.source)),
        build_options: problem.source.driver_options(),
        kernel: "evolve",
        items: islands,
        lanes: shapes(if device.is_cpu() { &[1, ISLAND] } else { &[ISLAND] }, &|it| {
            it <= device.max_group_size
        }),
        groups: shapes(&[1, 2, 4], &|group| {
            let fits = local_pool_bytes(problem, device)
                .is_none_or(|bytes| group * bytes <= device.local_memory_bytes);
            group == 1 || fits && group * ISLAND <= device.max_group_size
        }),
        memories: vec![
            Memory::zeros("all_points", members * dim, real.size)?,
            Memory::zeros("all_scores", members, 2 * real.size)?,
            Memory::zeros("all_kept", members * method_parts(method, dim).1, real.size)?,
            Memory::zeros("board_points", entries * dim, real.size)?,
            Memory::zeros("board_scores", entries, 2 * real.size)?,
            Memory::zeros("probes", probes * dim, real.size)?,
            Memory::zeros("probe_scores", probes, 2 * real.size)?,
            Memory::of("start", &start)?,
            Memory::of("data", &packed(problem))?,
        ],
    })
}

fn local_pool_bytes(problem: &Checked, device: &DeviceInfo) -> Option<u64> {
    let bytes = ISLAND * ((problem.bounds.len() + 2) * problem.real.size) as u64;
    if bytes <= SMALL_POOL_BYTES.min(device.local_memory_bytes) { Some(bytes) } else { None }
}

/// Its source, and the numbers that a member keeps beside its best point.
fn method_parts(method: Method, dim: usize) -> (&'static str, usize) {
    match method {
        Method::Pso => (include_str!("kernels/pso.cl"), 2 * dim),
        Method::Sa => (include_str!("kernels/sa.cl"), dim + 3),
        Method::De => (include_str!("kernels/de.cl"), 2),
        Method::Ga => (include_str!("kernels/ga.cl"), 1),
    }
}

/// The whole program, around a source that scores `width` points at once.
pub fn text(
    problem: &Checked,
    method: Method,
    device: &DeviceInfo,
    (width, source): (usize, &Source),
) -> String {
    let (dim, real, name) = (problem.bounds.len(), problem.real, problem.real.name());
    let vector = if width == 1 { name.into() } else { format!("{name}{width}") };
    let settings = macros(&[
        ("ISLAND", &ISLAND),
        ("WIDTH", &width),
        ("VECTOR", &vector),
        ("EPOCH", &EPOCH),
        ("SMALL_POOL", &u8::from(local_pool_bytes(problem, device).is_some())),
        ("CONSTRAINED", &u8::from(!problem.constraints.is_empty())),
        ("BITS", &if real.size == 8 { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS }),
    ]);
    let table = |name: &str, end: fn(&(f64, f64)) -> f64| {
        let numbers: Vec<String> = problem.bounds.iter().map(|it| problem.literal(end(it))).collect();
        format!("__constant REAL {name}[DIM] = {{{}}};", numbers.join(", "))
    };
    let kernels = enclosed(&[
        &settings,
        &table("lower", |it| it.0),
        &table("upper", |it| it.1),
        include_str!("kernels/island.cl"),
        method_parts(method, dim).0,
        include_str!("kernels/evolve.cl"),
    ]);
    let (before, after) = glue(problem);
    let fp64 = if real.size == 8 { "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" } else { "" };
    let shared = macros(&[("DIM", &dim), ("REAL", &real.name())]);
    // A pointer to scalars must not pass for one to vectors.
    let widened =
        format!("#pragma clang diagnostic error \"-Wincompatible-pointer-types\"\n#define {name} {vector}\n");
    let widened = if width == 1 { "" } else { &widened };
    let ours = format!("{fp64}{shared}{kernels}#pragma OPENCL FP_CONTRACT ON\ntypedef REAL clpace_scalar;\n");
    source.between(&format!("{ours}{widened}{before}"), &after)
}

/// The text that goes before the user's source, and the text after it, which finds the arrays in `packed`.
fn glue(problem: &Checked) -> (String, String) {
    let mut sizes = String::new();
    let mut pointers: String =
        problem.point_names.iter().map(|name| format!("const REAL *{name} = clpace_point;")).collect();
    let (mut types, mut arguments) = (String::from("const REAL *"), String::from("clpace_point"));
    for Placed { array, start, .. } in places(problem) {
        let scalar = if array.scalar == problem.real { "clpace_scalar" } else { array.scalar.name() };
        let (name, pointer) = (&array.name, format!("__global const {scalar} *"));
        pointers += &format!("{pointer}{name} = ({pointer})(clpace_data + {start});");
        types += &format!(", {pointer}");
        arguments += &format!(", {name}");
        for (suffix, size) in
            [("len", array.rows * array.columns), ("rows", array.rows), ("cols", array.columns)]
        {
            sizes += &format!("#define {name}_{suffix} {size}\n");
        }
    }
    let excesses =
        problem.constraints.iter().map(|(small, large)| format!(" + clpace_excess({small}, {large})\n"));
    let violation = format!("0\n#line 1 \"--constraint\"\n{}", excesses.collect::<String>());
    let after = macros(&[("CLPACE_ARRAYS", &pointers), ("CLPACE_CALL", &format!("objective({arguments})"))]);
    // A call with the wrong pointers would only be warned of. A declaration that conflicts is an error.
    let declaration = format!("REAL objective({types});\n");
    (sizes, declaration + &after + &include_str!("kernels/score.cl").replace("CLPACE_VIOLATION", &violation))
}
