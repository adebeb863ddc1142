//! `minimize`: the least value found, and where.

use clpace_results::{MinimizeResult, Precision};

use super::facts::hardware;
use super::solver;
use crate::document::{Cell, Column, Section, Table};

/// Coordinates on one line.
const IN_A_ROW: usize = 5;

pub fn section(result: &MinimizeResult) -> Section {
    let MinimizeResult { objective, method, precision, population, restarts, run, .. } = result;
    let broken = if result.feasible { "" } else { ", at a point that breaks the constraints" };
    let finding = format!("The least value found is {}{broken}.", shown(result.best_value, result));
    let mut section = Section::new(format!("The minimum of {objective}"), finding);
    section.line(format!(
        "{objective} on {}: {} in {precision}, with a population of {population} and {restarts} restart(s)",
        run.device.name,
        method.title()
    ));
    section.gap();
    section.state_finding();
    section.verbatim(coordinates(result));
    section.gap();
    section.line(solver::effort(run, result.evaluations, "evaluations"));
    section.chart(solver::convergence(run, objective, (result.evaluations, "evaluations"), "value"));
    let mut table = Table::new("Best point", ["dimension", "x"].map(Column::new));
    for (dimension, x) in result.best_point.iter().enumerate() {
        table.row([Cell::text(dimension), shown(*x, result).into()]);
    }
    section.long_table(table);
    hardware(&mut section, [&run.device]);
    section
}

/// The best point, a few coordinates to a line.
fn coordinates(result: &MinimizeResult) -> String {
    let numbers: Vec<String> = result.best_point.iter().map(|x| shown(*x, result)).collect();
    let width = numbers.iter().map(String::len).max().unwrap_or(0);
    let name_width = format!("x[{}]", numbers.len().saturating_sub(1) / IN_A_ROW * IN_A_ROW).len();
    let mut text = String::new();
    for (row, numbers) in numbers.chunks(IN_A_ROW).enumerate() {
        let name = format!("x[{}]", row * IN_A_ROW);
        let numbers: String = numbers.iter().map(|number| format!("  {number:width$}")).collect();
        text += &format!("  {name:name_width$}{}\n", numbers.trim_end());
    }
    text
}

/// With no more digits than its precision has.
fn shown(number: f64, result: &MinimizeResult) -> String {
    if result.precision == Precision::Fp32 { format!("{:?}", number as f32) } else { format!("{number:?}") }
}
