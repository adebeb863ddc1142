//! The answers of `minimize` and `tsp`.

use clpace_results::units::{nanoseconds, significant};
use clpace_results::{Ending, MinimizeResult, Run, TspResult};

use crate::text::columns;

/// With no more digits than its precision has.
pub fn shown(number: f64, result: &MinimizeResult) -> String {
    if result.precision == "fp32" { format!("{:?}", number as f32) } else { format!("{number:?}") }
}

fn counted(count: f64) -> String {
    let unit = [(1e9, " billion"), (1e6, " million")].into_iter().find(|(size, _)| count >= *size);
    unit.map_or(format!("{count:.0}"), |(size, name)| significant(count / size) + name)
}

pub fn effort(run: &Run, work: u64, things: &str) -> String {
    let why = match run.stop {
        Ending::Target => "it reached the target",
        Ending::Stagnation => "nothing better turned up",
        Ending::Budget => "the budget was used",
        Ending::Time => "the time was up",
        Ending::Interrupted => "it was interrupted",
    };
    format!(
        "{} {things} in {} ({} a second), after {} of start-up. It stopped because {why}.",
        counted(work as f64),
        nanoseconds(run.seconds * 1e9),
        counted(work as f64 / run.seconds),
        nanoseconds(run.startup_seconds * 1e9)
    )
}

pub fn minimize_finding(result: &MinimizeResult) -> String {
    let broken = if result.feasible { "" } else { ", at a point that breaks the constraints" };
    format!("The least value found is {}{broken}.", shown(result.best_value, result))
}

pub fn minimize_method(result: &MinimizeResult) -> String {
    let MinimizeResult { method, precision, population, restarts, .. } = result;
    format!("{} in {precision}, with a population of {population} and {restarts} restart(s)", method.title())
}

pub fn render_minimize(result: &MinimizeResult) -> String {
    const IN_A_ROW: usize = 5;
    let row = |(nth, numbers): (usize, &[f64])| {
        let numbers = numbers.iter().map(|x| shown(*x, result));
        [format!("x[{}]", nth * IN_A_ROW)].into_iter().chain(numbers).collect::<Vec<_>>()
    };
    format!(
        "{} on {}: {}\n\n{}\n{}\n{}\n",
        result.objective,
        result.run.device.name,
        minimize_method(result),
        minimize_finding(result),
        columns(result.best_point.chunks(IN_A_ROW).enumerate().map(row)),
        effort(&result.run, result.evaluations, "evaluations")
    )
}

pub fn tsp_finding(result: &TspResult) -> String {
    format!("The tour of {} cities has length {} ({}).", result.tour.len(), result.length, result.metric)
}

pub fn render_tsp(result: &TspResult) -> String {
    let search = result.search.as_ref();
    let on = search.map(|it| {
        format!(
            " on {}: {} ants in colonies of {}",
            it.run.device.name,
            it.ants,
            it.ants / it.colonies.max(1)
        )
    });
    let effort = search.map(|it| effort(&it.run, it.tours, "tours") + "\n");
    let wrote = (!result.files.is_empty()).then(|| format!("Wrote {}.\n", result.files.join(" and ")));
    let [on, effort, wrote] = [on, effort, wrote].map(Option::unwrap_or_default);
    format!("{}{on}\n\n{}\n{effort}{wrote}", result.name, tsp_finding(result))
}
