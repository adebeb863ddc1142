//! A tuning for other objectives: its winner, its contenders and its Pareto front.

use clpace_results::units::{joules, nanoseconds, significant};
use clpace_results::{Contender, Tradeoffs, TuneResult};

use super::phrases::subject;
use crate::document::chart::{Axis, Curves, Figure, Scale, Series, Style, time_unit};
use crate::document::{Cell, Chart, Column, Section, Table};

/// On a terminal, beside those on the front.
const MOST_OTHERS: usize = 7;

/// An objective that is one measure has that measure's unit.
fn shown(name: &str, value: f64) -> String {
    match name {
        "time" => nanoseconds(value * 1e9),
        "energy" => joules(value),
        "power" => format!("{} W", significant(value)),
        _ if value == 0.0 || (0.01..1e6).contains(&value.abs()) => significant(value),
        _ => format!("{value:.2e}"),
    }
}

/// The objectives, and then the other measures that were taken, each with its name.
fn figures<'a>(tradeoffs: &'a Tradeoffs, contender: &Contender) -> Vec<(&'a str, f64)> {
    let it = contender.measures;
    let mut all: Vec<_> =
        tradeoffs.names.iter().map(String::as_str).zip(contender.scores.iter().copied()).collect();
    let measures = [
        ("time", Some(it.time_ns / 1e9)),
        ("energy", it.energy_j),
        ("power", it.power_w),
        ("error", it.error),
    ];
    for (name, value) in measures {
        if let Some(value) = value
            && !tradeoffs.names.iter().any(|objective| objective == name)
        {
            all.push((name, value));
        }
    }
    all
}

pub fn describe(section: &mut Section, result: &TuneResult, tradeoffs: &Tradeoffs) {
    let (Some(best), Some(goal)) = (tradeoffs.contenders.first(), tradeoffs.names.first()) else { return };
    let figures = figures(tradeoffs, best).into_iter();
    let summary =
        figures.map(|(name, value)| format!("{name} {}", shown(name, value))).collect::<Vec<_>>().join(", ");
    section.finding = format!(
        "The best for {goal} of {} configurations of {} on {} is {}: {summary}.",
        result.trials.len(),
        subject(&result.job),
        result.device.name,
        best.configuration,
    );
    section.line(format!("Best for {goal}: {}", best.configuration));
    section.line(format!("  {summary}"));
    let front = tradeoffs.contenders.iter().filter(|it| it.on_front).count();
    section.gap();
    if let [first, second] = &tradeoffs.names[..] {
        section.line(format!("The Pareto front of {first} and {second}:"));
        section.table(table("Pareto front", tradeoffs, front));
        section.chart(front_chart(result, tradeoffs, [first, second]));
    } else {
        section.line("The best contenders, measured again:");
        section.table(table("Best contenders", tradeoffs, front + MOST_OTHERS));
    }
    section.long_table(table("All contenders", tradeoffs, usize::MAX));
    if let Some(counter) = &tradeoffs.energy_counter {
        let method =
            format!("Energy is the kernel's time multiplied by the whole device's power, from {counter}.");
        section.line(&method);
        section.fact("Energy", method);
    }
}

fn table(title: &str, tradeoffs: &Tradeoffs, rows: usize) -> Table {
    let names = figures(tradeoffs, &tradeoffs.contenders[0]).into_iter().map(|(name, _)| Column::new(name));
    let mut table = Table::new(title, names.chain([Column::new("configuration")]));
    for contender in tradeoffs.contenders.iter().take(rows) {
        let cell = |(name, value)| Cell::Phrase(shown(name, value), vec![value]);
        let cells = figures(tradeoffs, contender).into_iter().map(cell);
        table.row(cells.chain([Cell::text(&contender.configuration)]));
    }
    table
}

/// With the factor that brings scores into the axis's unit.
fn axis(name: &str, scores: &[f64]) -> (Axis, f64) {
    let least = scores.iter().copied().fold(f64::INFINITY, f64::min);
    let most = scores.iter().copied().fold(0.0, f64::max);
    let (label, factor) = match name {
        "time" => {
            let (unit, unit_ns) = time_unit(least * 1e9);
            (format!("kernel time ({unit})"), 1e9 / unit_ns)
        }
        "energy" if most < 1.0 => ("energy (mJ)".into(), 1e3),
        "energy" => ("energy (J)".into(), 1.0),
        "power" => ("power (W)".into(), 1.0),
        _ if most > 0.0 && most < 0.01 => {
            let exponent = most.log10().floor();
            (format!("{name} (units of 1e{exponent})"), 10f64.powf(-exponent))
        }
        _ => (name.into(), 1.0),
    };
    let scale = if least > 0.0 && most > 20.0 * least { Scale::Decades } else { Scale::Linear };
    (Axis::new(label, scale), factor)
}

fn front_chart(result: &TuneResult, tradeoffs: &Tradeoffs, names: [&String; 2]) -> Chart {
    let score = |it: &Contender, nth: usize| it.scores.get(nth).copied().unwrap_or_default();
    let [(x, x_factor), (y, y_factor)] = [0, 1]
        .map(|nth| axis(names[nth], &Vec::from_iter(tradeoffs.contenders.iter().map(|it| score(it, nth)))));
    let point = |it: &Contender| (score(it, 0) * x_factor, score(it, 1) * y_factor);
    let points = |on_front| tradeoffs.contenders.iter().filter(move |it| it.on_front == on_front).map(point);
    let mut series = vec![Series::exact("the front", Style::Measured, points(true))];
    if points(false).next().is_some() {
        series.push(Series::exact("other contenders", Style::Dots, points(false)));
    }
    Chart {
        name: "pareto".into(),
        title: "The Pareto front".into(),
        subtitle: format!("{} on {}", subject(&result.job), result.device.name),
        figure: Figure::Curves(Curves { x, y, series, marks: Vec::new() }),
        table: None,
    }
}
