//! What only several results together show: each job's trend, and the jobs side by side.

use clpace_results::{Document, Stamp};

use super::together::{self, Entry};
use crate::document::chart::{Axis, Curves, Figure, Scale, Series, Style, time_unit};
use crate::document::{Cell, Chart, Column, Quantity, Section, Table, Unit};

/// More lines than there are colours cannot be told apart.
const LINES_IN_A_CHART: usize = 5;

/// The results of one job on one device, from the oldest to the newest. It has at least one.
type History<'a> = Vec<Point<'a>>;

struct Point<'a> {
    /// Which result it is, in the order of their dates.
    nth: usize,
    stamp: &'a Stamp,
    entry: Entry<'a>,
}

pub fn sections(documents: &[Document]) -> Vec<Section> {
    let mut timed: Vec<(&Stamp, Vec<Entry>)> =
        documents.iter().map(|it| (&it.stamp, Entry::all_in(&it.outcome))).collect();
    timed.retain(|(_, entries)| !entries.is_empty());
    if timed.len() < 2 {
        return Vec::new();
    }
    // Results with no date are older than any with one, and keep the order in which they were named.
    timed.sort_by_key(|(stamp, _)| &stamp.date);
    let mut histories: Vec<History> = Vec::new();
    for (nth, (stamp, entries)) in timed.into_iter().enumerate() {
        for entry in entries {
            let point = Point { nth, stamp, entry };
            match histories.iter_mut().find(|known| known[0].entry.identity() == entry.identity()) {
                Some(history) => history.push(point),
                None => histories.push(vec![point]),
            }
        }
    }
    let latest: Vec<Entry> = histories.iter().filter_map(|it| Some(it.last()?.entry)).collect();
    let mut lines: Vec<(String, History)> = together::names(&latest).into_iter().zip(histories).collect();
    lines.retain(|(_, history)| history.len() > 1);
    trend(&lines).into_iter().chain(together::section(&latest)).collect()
}

fn trend(lines: &[(String, History)]) -> Option<Section> {
    let change = |history: &History| {
        history[history.len() - 1].entry.kernel.median_ns / history[0].entry.kernel.median_ns
    };
    let (name, history) =
        lines.iter().max_by(|a, b| change(&a.1).ln().abs().total_cmp(&change(&b.1).ln().abs()))?;
    let finding = format!(
        "After {} results, {name} takes {} the time of its first.{}",
        history.len(),
        Unit::Ratio.of(change(history)),
        if lines.len() > 1 { " No other job has moved as far." } else { "" }
    );
    let mut section = Section::new("Trend", finding);
    for (nth, some) in lines.chunks(LINES_IN_A_CHART).enumerate() {
        section.chart(chart(if nth == 0 { "trend".into() } else { format!("trend {}", nth + 1) }, some));
    }
    section.fact(
        "Method",
        "The results are separate runs, so a trend includes the machine's drift. A `+` marks uncommitted changes.",
    );
    Some(section)
}

fn chart(name: String, lines: &[(String, History)]) -> Chart {
    let mut points: Vec<&Point> = lines.iter().flat_map(|(_, history)| history).collect();
    let (unit, unit_ns) = time_unit(points.iter().map(|it| it.entry.kernel.median_ns).fold(0.0, f64::max));
    points.sort_by_key(|it| it.nth);
    points.dedup_by_key(|it| it.nth);
    let columns =
        ["job", "date", "commit", "source"].map(Column::new).into_iter().chain([Column::timing("time")]);
    let (mut table, mut series) = (Table::new(&name, columns), Vec::new());
    let known = |text: Option<String>| text.map_or(Cell::Missing("-"), Cell::Text);
    for (job, history) in lines {
        let mut line = Series { name: job.clone(), style: Style::Trend, points: Vec::new() };
        for Point { nth, stamp, entry } in history {
            let place = points.partition_point(|it| it.nth < *nth);
            line.points.push((place as f64, Some(entry.kernel.interval().times(unit_ns.recip()))));
            table.row([
                job.into(),
                known(stamp.date.clone()),
                known(stamp.short_commit()),
                known(entry.job.source_digest.as_ref().map(|it| format!("{:.8}", it.as_str()))),
                Quantity::timing(entry.kernel).into(),
            ]);
        }
        series.push(line);
    }
    let scale = if lines.len() > 1 { Scale::Decades } else { Scale::FromZero };
    Chart {
        name,
        title: "Kernel time over the results".into(),
        subtitle: "Medians with their 95% intervals, from the oldest result to the newest".into(),
        figure: Figure::Curves(Curves {
            x: Axis::new("result", Scale::Names(points.iter().map(|it| tick(it)).collect())),
            y: Axis::new(format!("median time ({unit})"), scale),
            series,
            marks: Vec::new(),
        }),
        table: Some(table),
    }
}

/// The commit, or else the day, or else the result's number.
fn tick(point: &Point) -> String {
    let day = point.stamp.date.as_ref().map(|date| format!("{date:.10}"));
    point.stamp.short_commit().or(day).unwrap_or((point.nth + 1).to_string())
}
