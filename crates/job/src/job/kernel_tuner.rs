//! Kernel Tuner's conventions, so that a kernel written for it tunes unchanged.

use super::step::{Local, Step};
use crate::description::LaunchDescription;
use crate::draft::AXES;
use clpace_base::error::Result;
use clpace_source::text::Source;
use clpace_space::Dimension;
use clpace_space::expr::{Expr, Scope, Value};

fn block_size(axis: &str) -> String {
    format!("block_size_{axis}")
}

fn has(params: &[Dimension], name: &str) -> bool {
    params.iter().any(|param| param.name == name)
}

/// Parameters named `block_size_x` and so on are the local size, and the global size is rounded up to it.
pub fn take_block_size(
    launch: &LaunchDescription,
    steps: &mut [Step],
    params: &[Dimension],
    scope: &Scope,
) -> Result<()> {
    let [step] = steps else { return Ok(()) };
    if matches!(step.local, Local::Open { .. }) && has(params, &block_size("x")) {
        // Kernel Tuner's launches have three dimensions, with one block along each that the problem lacks.
        let dimensions = AXES.iter().rposition(|axis| has(params, &block_size(axis))).map_or(0, |it| it + 1);
        step.pad |= launch.pad.is_none();
        for axis in AXES.iter().take(dimensions).skip(step.global.len()) {
            let name = block_size(axis);
            let items = if !step.pad && has(params, &name) { &name } else { "1" };
            step.global.push(Expr::parse(items, scope, &step.place)?);
        }
        let size = |axis: &&str| if has(params, &block_size(axis)) { block_size(axis) } else { "1".into() };
        let sizes = AXES[..step.global.len()].iter().map(|axis| Expr::parse(&size(axis), scope, &step.place));
        step.local = Local::Given(sizes.collect::<Result<_>>()?);
    }
    Ok(())
}

/// The macros that Kernel Tuner defines beside the parameters, for a job that shows signs of it.
pub fn macros(steps: &[Step], params: &[Dimension], source: &Source) -> Result<Vec<(String, Expr)>> {
    let [step] = steps else { return Ok(Vec::new()) };
    if params.is_empty() || !(has(params, &block_size("x")) || source.mentions("kernel_tuner")) {
        return Ok(Vec::new());
    }
    let one = Expr::constant(Value::Int(1), &step.place);
    let mut macros = vec![("kernel_tuner".to_owned(), one.clone())];
    if let Local::Given(local) = &step.local {
        for (index, axis) in AXES.iter().enumerate() {
            let (mut sizes, local) = (Scope::default(), local.get(index).unwrap_or(&one));
            sizes.alias("items", step.global.get(index).unwrap_or(&one));
            sizes.alias("local", local);
            macros.push((block_size(axis), local.clone()));
            macros
                .push((format!("grid_size_{axis}"), Expr::parse("-(-items // local)", &sizes, &step.place)?));
        }
    }
    macros.retain(|(name, _)| source.mentions(name) && !has(params, name));
    Ok(macros)
}
