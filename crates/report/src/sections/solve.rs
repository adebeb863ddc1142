//! Sections for `minimize` and `tsp`. The first chart of each is the one that `--chart` saves.

use clpace_results::{MinimizeResult, Run, TspResult};

use super::Section;
use crate::chart::{Axis, Chart, Curves, Figure, Scale, Series, Style};
use crate::solve::{effort, minimize_finding, minimize_method, shown, tsp_finding};
use crate::table::{Table, number};

fn convergence(run: &Run, subject: &str, (work, things): (u64, &str), quantity: &str) -> Option<Chart> {
    let (first, last) = (run.history.first()?, run.history.last()?);
    // An answer of exactly 0 has no place on a logarithmic axis, so the curve ends just before it.
    let least = run.history.iter().map(|it| it.value).rfind(|value| *value > 0.0).unwrap_or(0.0);
    let logarithmic = last.value >= 0.0 && first.value > 100.0 * least;
    let points = run.history.iter().map(|it| (it.work as f64, it.value)).chain([(work as f64, last.value)]);
    let zero = run.history.iter().find(|it| logarithmic && it.value == 0.0);
    let rows = run.history.iter().map(|it| [it.work.to_string(), number(it.seconds), it.value.to_string()]);
    Some(Chart {
        title: format!("The best {quantity} so far"),
        subtitle: format!("{subject} on {}", run.device.name),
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
        table: Table::new("convergence", &[things, "seconds", quantity], rows),
    })
}

pub fn minimize(result: &MinimizeResult) -> Section {
    let method =
        format!("By {}. {}", minimize_method(result), effort(&result.run, result.evaluations, "evaluations"));
    let title = format!("The minimum of {}", result.objective);
    let mut section = Section::new(title, minimize_finding(result), &method).on([&result.run.device]);
    section.charts.extend(convergence(
        &result.run,
        &result.objective,
        (result.evaluations, "evaluations"),
        "value",
    ));
    let rows = result.best_point.iter().enumerate().map(|(d, x)| [d.to_string(), shown(*x, result)]);
    section.tables.push(Table::new("Best point", &["dimension", "x"], rows));
    section
}

pub fn tsp(result: &TspResult) -> Section {
    let search = result.search.as_ref();
    let method = search.map(|it| format!("By a MAX-MIN ant system. {}", effort(&it.run, it.tours, "tours")));
    let mut section =
        Section::new(format!("A tour of {}", result.name), tsp_finding(result), &method.unwrap_or_default())
            .on(search.map(|it| &it.run.device));
    let table = Table::new("tour", &["city"], result.tour.iter().map(|city| [city.to_string()]));
    if result.coordinates.is_empty() {
        section.tables.push(table);
    } else {
        let figure = Figure::Route(result.coordinates.clone());
        section.charts.push(Chart {
            title: result.name.clone(),
            subtitle: tsp_finding(result),
            figure,
            table,
        });
    }
    section
        .charts
        .extend(search.and_then(|it| convergence(&it.run, &result.name, (it.tours, "tours"), "length")));
    section
}
