//! What `minimize` and `tsp` both say about their search.

use clpace_results::units::{nanoseconds, significant};
use clpace_results::{Ending, Run};

use crate::document::chart::{Axis, Curves, Figure, Scale, Series, Style};
use crate::document::{Cell, Chart, Column, Quantity, Table};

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

pub fn convergence(run: &Run, problem: &str, (work, things): (u64, &str), quantity: &str) -> Option<Chart> {
    let (first, last) = (run.history.first()?, run.history.last()?);
    // An answer of exactly 0 has no place on a logarithmic axis, so the curve ends just before it.
    let least = run.history.iter().map(|it| it.value).rfind(|value| *value > 0.0).unwrap_or(0.0);
    let logarithmic = last.value >= 0.0 && first.value > 100.0 * least;
    let points = run.history.iter().map(|it| (it.work as f64, it.value)).chain([(work as f64, last.value)]);
    let zero = run.history.iter().find(|it| logarithmic && it.value == 0.0);
    let time = Column { csv_factor: 1e-9, ..Column::new("time").csv(["seconds"]) };
    let mut table = Table::new("convergence", [Column::new(things), time, Column::new(quantity)]);
    for it in &run.history {
        table.row([Cell::text(it.work), Quantity::time(it.seconds * 1e9).into(), Cell::text(it.value)]);
    }
    Some(Chart {
        title: format!("The best {quantity} so far"),
        subtitle: format!("{problem} on {}", run.device.name),
        figure: Figure::Curves(Curves {
            x: Axis::new(things, Scale::Decades),
            y: Axis::new(quantity, if logarithmic { Scale::Decades } else { Scale::Linear }),
            series: vec![Series::exact(
                quantity,
                Style::Steps,
                points.filter(|it| !logarithmic || it.1 > 0.0),
            )],
            marks: Vec::from_iter(zero.map(|it| (it.work as f64, "exactly 0".into()))),
        }),
        name: table.title.clone(),
        table: Some(table),
    })
}
