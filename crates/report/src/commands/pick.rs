//! `pick`: devices ranked for a job, or for work in general.

use clpace_results::units;
use clpace_results::{Basis, Crossover, PickResult, Ranked};

use super::facts::hardware;
use crate::document::chart::{Axis, Curves, Figure, Scale, Series, Style, time_unit};
use crate::document::{Cell, Chart, Column, Section, Table, Unit};

const MOST_BARS: usize = 20;

pub fn section(result: &PickResult) -> Section {
    let at =
        if result.sizes.is_empty() { String::new() } else { format!(" at {}", units::sizes(&result.sizes)) };
    let finding = match result.ranking.first() {
        Some(best) => format!("The pick{at} is {}: {}.", best.device.name, best.why),
        None => "No device is fit for it.".into(),
    };
    let mut section = Section::new("Choice of device", finding);
    let points = if result.points.is_empty() { std::slice::from_ref(result) } else { &result.points };
    for (number, point) in (1..).zip(points) {
        if !point.sizes.is_empty() {
            let remembered = if point.reused { ", as remembered" } else { "" };
            section.line(format!("At {}{remembered}:", units::sizes(&point.sizes)));
        }
        let title = if number == points.len() { "ranking".into() } else { format!("ranking {number}") };
        section.table(ranking(title, &point.ranking));
        section
            .lines(point.excluded.iter().map(|it| format!("  Not {} {}: {}", it.index, it.name, it.reason)));
    }
    section.lines(result.crossovers.iter().map(crossover));
    let Some(best) = result.ranking.first() else { return section };
    section.line(format!("Pick: {} ({})", best.device.index, best.device.name));

    let leaders = || result.ranking.iter().take(MOST_BARS);
    let bars = leaders().map(|it| (it.device.name.clone(), Unit::Share.of(it.score))).collect();
    section.chart(over_sizes(result));
    section.chart(Chart {
        name: "ranking".into(),
        title: format!("Devices by speed{at}"),
        subtitle: format!("By {:?}", best.basis).to_lowercase(),
        figure: Figure::Bars { axis: "speed, as a share of the best", bars },
        table: None,
    });
    let method = match best.basis {
        Basis::Job => {
            "The job was tuned briefly on each device and timed by the wall clock. Outputs were compared across devices."
        }
        _ => {
            "By each device's stored probe where it has one, and by an estimate from its properties elsewhere."
        }
    };
    section.fact("Method", method);
    hardware(&mut section, leaders().map(|it| &it.device));
    section
}

fn ranking(title: String, ranking: &[Ranked]) -> Table {
    let columns =
        [Column::new("#").csv(["index"]), Column::new("device"), Column::new("speed"), Column::new("why")];
    let mut table = Table::new(title, columns);
    for it in ranking {
        let twins: String = it.also_as.iter().map(|index| format!("; also device {index}")).collect();
        let pinned = if it.pinned { "your choice; " } else { "" };
        table.row([
            Cell::text(it.device.index),
            Cell::text(&it.device.name),
            Unit::Number.of(it.score).into(),
            format!("{pinned}{}{twins}", it.why).into(),
        ]);
    }
    table
}

fn crossover(it: &Crossover) -> String {
    let [before, after] = it.between.each_ref().map(units::sizes);
    format!(
        "{} overtakes {} between {before} and {after}, probably near {}.",
        it.to,
        it.from,
        units::sizes(&it.sizes)
    )
}

fn over_sizes(result: &PickResult) -> Option<Chart> {
    let (first, last) = (result.points.first()?, result.points.last()?);
    let (name, _) = first.sizes.iter().find(|(name, size)| last.sizes.get(*name) != Some(size))?;
    let timing = |point: &PickResult, of: &Ranked| {
        Some(point.ranking.iter().find(|it| it.device.index == of.device.index)?.job.as_ref()?.total)
    };
    let (unit, unit_ns) = time_unit(timing(first, first.ranking.first()?)?.median_ns);
    let series = |device: &Ranked| {
        let point = |point: &PickResult| {
            Some((
                *point.sizes.get(name)? as f64,
                timing(point, device).map(|it| it.interval().times(unit_ns.recip())),
            ))
        };
        Series {
            name: device.device.name.clone(),
            style: Style::Measured,
            points: result.points.iter().filter_map(point).collect(),
        }
    };
    let series: Vec<Series> = first.ranking.iter().map(series).collect();
    let columns = [Column::new("device"), Column::new(name), Column::new("time").csv(["median_ns"])];
    let mut table = Table::new("times", columns);
    for Series { name, points, .. } in &series {
        for (size, time) in points {
            table.row([
                name.into(),
                Cell::text(size),
                time.map(|it| Unit::Nanoseconds.within(it.times(unit_ns))).into(),
            ]);
        }
    }
    let marks = result
        .crossovers
        .iter()
        .filter_map(|it| Some((*it.sizes.get(name)? as f64, "crossover".into())))
        .collect();
    Some(Chart {
        title: "Time on each device".into(),
        subtitle: "By the wall clock".into(),
        name: table.title.clone(),
        table: Some(table),
        figure: Figure::Curves(Curves {
            x: Axis::new(name, Scale::Doublings),
            y: Axis::new(format!("time ({unit})"), Scale::Decades),
            series,
            marks,
        }),
    })
}
