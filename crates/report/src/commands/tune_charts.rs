//! The charts of a search.

use std::collections::{BTreeMap, BTreeSet};

use clpace_results::TuneResult;

use super::phrases::subject;
use crate::document::chart::{Axis, Curves, Figure, HeatCell, Scale, Series, Style, time_unit};
use crate::document::{Cell, Chart, Column, Quantity, Table, Unit};

/// More dots than this only darken the picture.
const MOST_DOTS: usize = 2000;
/// Sizes along one side of a heat map whose labels still fit.
const MOST_CELLS: usize = 36;
const MOST_BARS: usize = 20;

fn subtitle(result: &TuneResult) -> String {
    format!("{} on {}", subject(&result.job), result.device.name)
}

pub fn progress(result: &TuneResult) -> Option<Chart> {
    let trials = &result.trials;
    let timed: Vec<(f64, f64)> =
        (1..).zip(trials).filter_map(|(nth, trial)| Some((f64::from(nth), trial.time_ns()?))).collect();
    if timed.is_empty() {
        return None;
    }
    let mut table =
        Table::new("progress", [Column::new("trial"), Column::new("best so far").csv(["best_so_far_ns"])]);
    let (mut records, mut best_ns) = (Vec::new(), f64::INFINITY);
    for &(nth, ns) in &timed {
        if ns < best_ns {
            best_ns = ns;
            records.push((nth, ns));
            table.row([Cell::text(nth), Quantity::time(ns).into()]);
        }
    }
    records.push((trials.len() as f64, best_ns));
    let (unit, unit_ns) = time_unit(best_ns);
    let scaled = |(nth, ns): &(f64, f64)| (*nth, ns / unit_ns);
    let step = timed.len().div_ceil(MOST_DOTS);
    let dots = Series::exact(
        if step == 1 { "each trial".into() } else { format!("one trial in {step}") },
        Style::Dots,
        timed.iter().step_by(step).map(scaled),
    );
    let (x, y) =
        (Axis::new("trial", Scale::FromZero), Axis::new(format!("kernel time ({unit})"), Scale::Decades));
    let series = vec![dots, Series::exact("best so far", Style::Steps, records.iter().map(scaled))];
    Some(Chart {
        title: "Progress of the search".into(),
        subtitle: subtitle(result),
        figure: Figure::Curves(Curves { x, y, series, marks: Vec::new() }),
        name: table.title.clone(),
        table: Some(table),
    })
}

pub fn local_sizes(result: &TuneResult) -> Option<Chart> {
    let (mut tried, mut best) = (BTreeSet::new(), BTreeMap::<(u64, u64), f64>::new());
    for trial in &result.trials {
        let local = match trial.configuration.launch.local.as_deref() {
            Some(&[x]) => (x, 1),
            Some(&[x, y, ..]) => (x, y),
            _ => continue,
        };
        tried.insert(local);
        if let Some(ns) = trial.time_ns() {
            best.entry(local).and_modify(|least| *least = least.min(ns)).or_insert(ns);
        }
    }
    if best.len() < 2 {
        return None;
    }
    let columns = [
        Column::new("local x").csv(["local_x"]),
        Column::new("local y").csv(["local_y"]),
        Column::new("best time").csv(["best_ns"]),
    ];
    let mut table = Table::new("local-sizes", columns);
    for local in &tried {
        let time = best.get(local).map_or(Cell::Missing("failed"), |ns| Quantity::time(*ns).into());
        table.row([Cell::text(local.0), Cell::text(local.1), time]);
    }
    let fastest = best.values().copied().fold(f64::INFINITY, f64::min);
    let speeds: Speeds = tried.iter().map(|local| (*local, best.get(local).map(|ns| fastest / ns))).collect();
    let rows: BTreeSet<u64> = tried.iter().map(|local| local.1).collect();
    let (figure, remark) = if rows.len() == 1 {
        (speed_curve(&speeds), "")
    } else {
        (
            speed_map(&speeds),
            ". Each cell has its best speed as a share of the fastest. A blank one was not tried",
        )
    };
    Some(Chart {
        name: table.title.clone(),
        title: "Speed by local size".into(),
        subtitle: subtitle(result) + remark,
        figure,
        table: Some(table),
    })
}

/// For each local size that was tried, its share of the best speed. `None` where every trial failed.
type Speeds = BTreeMap<(u64, u64), Option<f64>>;

fn speed_curve(speeds: &Speeds) -> Figure {
    let (mut points, mut marks) = (Vec::new(), Vec::new());
    for (&(x, _), speed) in speeds {
        match speed {
            Some(speed) => points.push((x as f64, 100.0 * speed)),
            None => marks.push((x as f64, "failed".into())),
        }
    }
    Figure::Curves(Curves {
        x: Axis::new("local size (work-items)", Scale::Doublings),
        y: Axis::new("speed (% of the best)", Scale::FromZero),
        series: vec![Series::exact("best trial with this size", Style::Measured, points)],
        marks,
    })
}

fn speed_map(speeds: &Speeds) -> Figure {
    let mut fastest_first: Vec<_> = speeds.iter().collect();
    fastest_first.sort_by(|a, b| b.1.unwrap_or(0.0).total_cmp(&a.1.unwrap_or(0.0)));
    let (mut columns, mut rows) = (BTreeSet::new(), BTreeSet::new());
    for (&(x, y), _) in fastest_first {
        if columns.len() < MOST_CELLS {
            columns.insert(x);
        }
        if rows.len() < MOST_CELLS {
            rows.insert(y);
        }
    }
    let cell = |x: u64, y: u64| match speeds.get(&(x, y)) {
        Some(Some(speed)) => HeatCell::Measured(Unit::Share.of(*speed)),
        Some(None) => HeatCell::Failed,
        None => HeatCell::Untried,
    };
    let axis = |label, sizes: &BTreeSet<u64>| {
        Axis::new(label, Scale::Names(sizes.iter().map(u64::to_string).collect()))
    };
    Figure::Heat {
        x: axis("local x (work-items)", &columns),
        y: axis("local y (work-items)", &rows),
        cells: rows.iter().map(|&y| columns.iter().map(|&x| cell(x, y)).collect()).collect(),
    }
}

pub fn importance(result: &TuneResult) -> Option<Chart> {
    if result.importance.len() < 2 {
        return None;
    }
    let bars = result.importance.iter().take(MOST_BARS).map(|it| (it.name.clone(), Unit::Share.of(it.share)));
    Some(Chart {
        name: "importance".into(),
        title: "What mattered".into(),
        subtitle: subtitle(result),
        figure: Figure::Bars { axis: "share of the variation in log time", bars: bars.collect() },
        table: None,
    })
}
