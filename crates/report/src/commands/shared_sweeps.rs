//! Several sweeps of one size in one chart.

use clpace_results::{Document, Outcome, ScaleResult, Swept, magnitude};

use super::facts::hardware;
use super::together::{identity, names_of};
use crate::document::chart::{Axis, Curves, Figure, Scale, Series, Style, time_unit};
use crate::document::{Cell, Chart, Column, Quantity, Section, Table};

/// One for each size that several results sweep, and nothing else with it.
pub fn sections(documents: &[Document]) -> Vec<Section> {
    let mut groups: Vec<(&str, Vec<&ScaleResult>)> = Vec::new();
    for document in documents {
        let Outcome::Scale(result) = &document.outcome else { continue };
        let [sweep] = &result.over[..] else { continue };
        if sweep.kind != Swept::Size || !sweep.values.iter().all(|it| magnitude(it) > Some(0.0)) {
            continue;
        }
        match groups.iter_mut().find(|(size, _)| *size == sweep.name) {
            Some((_, results)) => results.push(result),
            None => groups.push((&sweep.name, vec![result])),
        }
    }
    groups.retain(|(_, results)| results.len() > 1);
    groups.iter().map(|(size, results)| section(size, results)).collect()
}

fn section(size: &str, results: &[&ScaleResult]) -> Section {
    let identities: Vec<_> =
        results.iter().map(|it| identity(&it.job, &it.device, if it.tuned { "tuned" } else { "" })).collect();
    let times = results.iter().flat_map(|it| &it.points).filter_map(|point| point.kernel);
    let (unit, unit_ns) = time_unit(times.map(|it| it.median_ns).fold(f64::INFINITY, f64::min));
    let mut table = Table::new("sweeps", [Column::new("job"), Column::new(size), Column::timing("time")]);
    let mut series = Vec::new();
    for (name, result) in names_of(&identities).into_iter().zip(results) {
        let mut points = Vec::new();
        for (value, point) in result.over[0].values.iter().zip(&result.points) {
            table.row([Cell::text(&name), value.into(), point.kernel.map(Quantity::timing).into()]);
            let time = point.kernel.map(|it| it.interval().times(unit_ns.recip()));
            points.extend(magnitude(value).map(|at| (at, time)));
        }
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        series.push(Series { name, style: Style::Measured, points });
    }
    let finding = format!("{} sweeps of {size} share one chart.", results.len());
    let mut section = Section::new(format!("Sweeps of {size}"), finding);
    section.chart(Chart {
        name: table.title.clone(),
        title: "Kernel times".into(),
        subtitle: "Each line is a separate run".into(),
        figure: Figure::Curves(Curves {
            x: Axis::new(size, Scale::Doublings),
            y: Axis::new(format!("time ({unit})"), Scale::Decades),
            series,
            marks: Vec::new(),
        }),
        table: Some(table),
    });
    hardware(&mut section, results.iter().map(|it| &it.device));
    section
}
