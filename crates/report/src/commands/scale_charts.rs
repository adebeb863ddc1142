//! The charts of a sweep: curves over one thing, and a heat map over two.

use clpace_results::stats::{Interval, sorted};
use clpace_results::{ScalePoint, ScaleResult, Sweep, Swept, magnitude};

use super::phrases::subject;
use crate::document::chart::{Axis, Curves, Figure, HeatCell, Scale, Series, Style, exact, time_unit};
use crate::document::{Cell, Chart, Column, Table, Unit};

/// What a curve shows of each point.
#[derive(Clone, Copy)]
struct Measure {
    name: &'static str,
    unit: Unit,
    of: fn(&ScalePoint) -> Option<Interval>,
}

impl Measure {
    fn new(name: &'static str, unit: Unit, of: fn(&ScalePoint) -> Option<Interval>) -> Self {
        Self { name, unit, of }
    }
}

/// A chart over one sweep, before it has its points.
struct Plan {
    name: String,
    title: String,
    y: Axis,
    /// From the measures' unit to that of the axis.
    factor: f64,
    measures: Vec<Measure>,
    guide: Option<Series>,
    marks: Vec<(f64, String)>,
}

pub fn all(result: &ScaleResult) -> Vec<Chart> {
    match &result.over[..] {
        [only] => curves(result, only),
        [rows, columns] => vec![heat(result, rows, columns)],
        _ => Vec::new(),
    }
}

fn curves(result: &ScaleResult, sweep: &Sweep) -> Vec<Chart> {
    let label = match sweep.kind {
        Swept::Units => "compute units",
        _ if sweep.name == "global" => "work-items",
        _ => &sweep.name,
    };
    let (scale, places) = match magnitudes(sweep) {
        Some(numbers) => (Scale::Doublings, numbers),
        None => (Scale::Names(sweep.values.clone()), (0..sweep.values.len()).map(|at| at as f64).collect()),
    };
    let x = Axis::new(label, scale);
    let mut points: Vec<(f64, &ScalePoint)> = places.iter().copied().zip(&result.points).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut charts = Vec::new();
    for Plan { name, title, y, factor, mut measures, guide, mut marks } in plans(result, sweep, &places) {
        measures.retain(|it| result.points.iter().any(|point| (it.of)(point).is_some()));
        if measures.is_empty() {
            continue;
        }
        let series = |it: &Measure| Series {
            name: it.name.into(),
            style: Style::Measured,
            points: points.iter().map(|(at, point)| (*at, (it.of)(point).map(|y| y.times(factor)))).collect(),
        };
        let series = measures.iter().map(series).chain(guide).collect();
        let gaps = points.iter().filter(|(_, point)| point.gap.is_some());
        marks.extend(gaps.map(|(at, _)| (*at, "gap: no measurement".into())));
        let table = Some(table(result, &name, &measures, factor));
        let figure = Figure::Curves(Curves { x: x.clone(), y, series, marks });
        charts.push(Chart { name, title, subtitle: subtitle(result), figure, table });
    }
    charts
}

/// The sweep's values as numbers, unless they are names. Local sizes such as `8x4` are names.
fn magnitudes(sweep: &Sweep) -> Option<Vec<f64>> {
    if sweep.kind == Swept::Option && sweep.values.iter().any(|value| value.contains('x')) {
        return None;
    }
    sweep.values.iter().map(|value| magnitude(value).filter(|it| *it > 0.0)).collect()
}

fn plans(result: &ScaleResult, sweep: &Sweep, places: &[f64]) -> [Plan; 4] {
    let guide = |name: &str, y: &dyn Fn(f64) -> f64| match places {
        [_, _, ..] => {
            Some(Series::exact(name, Style::Guide, sorted(places).into_iter().map(|at| (at, y(at)))))
        }
        _ => None,
    };
    let mut break_even = Vec::new();
    if magnitudes(sweep).is_some() {
        for it in &result.break_even {
            let name =
                if it.with_transfers { "break-even with transfers" } else { "break-even of the kernel" };
            break_even.push((it.at, name.into()));
        }
    }
    let times = result.points.iter().filter_map(|it| it.kernel.or(it.total));
    let (unit, unit_ns) = time_unit(times.map(|it| it.median_ns).fold(f64::INFINITY, f64::min));
    [
        Plan {
            name: "speed-up".into(),
            title: format!("Speed-up over {}", result.baseline.as_deref().unwrap_or_default()),
            y: Axis::new("speed-up (×)", Scale::Doublings),
            factor: 1.0,
            measures: vec![
                Measure::new("kernel alone", Unit::Ratio, |it| it.speedup),
                Measure::new("with transfers", Unit::Ratio, |it| it.speedup_with_transfers),
            ],
            guide: match sweep.kind {
                Swept::Units | Swept::Devices => guide("ideal", &|at| at / places[0]),
                Swept::Size | Swept::Option => guide("baseline", &|_| 1.0),
            },
            marks: break_even,
        },
        Plan {
            name: "efficiency".into(),
            title: "Parallel efficiency".into(),
            y: Axis::new("efficiency (%)", Scale::FromZero),
            factor: 100.0,
            measures: vec![Measure::new("efficiency", Unit::Share, |it| it.efficiency)],
            guide: guide("ideal", &|_| 100.0),
            marks: Vec::new(),
        },
        Plan {
            name: "roofline-share".into(),
            title: "Share of the measured roofline".into(),
            y: Axis::new("share (%)", Scale::FromZero),
            factor: 100.0,
            measures: vec![Measure::new("share", Unit::Share, |it| it.roofline_share.map(exact))],
            // A line far above the points would press them flat against the axis.
            guide: if result.points.iter().any(|it| it.roofline_share > Some(0.25)) {
                guide("roofline", &|_| 100.0)
            } else {
                None
            },
            marks: Vec::new(),
        },
        Plan {
            name: format!("time-in-{}", unit.replace('µ', "u")),
            title: "Time".into(),
            y: Axis::new(format!("time ({unit})"), Scale::Decades),
            factor: unit_ns.recip(),
            measures: vec![
                Measure::new("kernel", Unit::Nanoseconds, |it| Some(it.kernel?.interval())),
                Measure::new("with transfers", Unit::Nanoseconds, |it| Some(it.total?.interval())),
                Measure::new("baseline's kernel", Unit::Nanoseconds, |it| {
                    Some(it.baseline_kernel?.interval())
                }),
                Measure::new("baseline with transfers", Unit::Nanoseconds, |it| {
                    Some(it.baseline_total?.interval())
                }),
            ],
            guide: None,
            marks: Vec::new(),
        },
    ]
}

fn heat(result: &ScaleResult, rows: &Sweep, columns: &Sweep) -> Chart {
    let time = Measure::new("kernel ns", Unit::Nanoseconds, |it| Some(it.kernel?.interval()));
    let speedup = Measure::new("speed-up", Unit::Ratio, |it| it.speedup);
    let (title, measure) = match &result.baseline {
        Some(baseline) => (format!("Speed-up of the kernel over {baseline}"), speedup),
        None => ("Kernel time".into(), time),
    };
    let cell = |index: usize| {
        let Some(point) = result.points.get(index) else { return HeatCell::Untried };
        match (measure.of)(point) {
            Some(value) => HeatCell::Measured(measure.unit.within(value)),
            None if point.gap.is_some() => HeatCell::Failed,
            None => HeatCell::Untried,
        }
    };
    let width = columns.values.len();
    let cells =
        (0..rows.values.len()).map(|row| (row * width..(row + 1) * width).map(cell).collect()).collect();
    let axis = |sweep: &Sweep| Axis::new(&sweep.name, Scale::Names(sweep.values.clone()));
    Chart {
        name: "speed-up".into(),
        title,
        subtitle: format!("{}. Darker is faster, and a blank cell was not measured", subtitle(result)),
        figure: Figure::Heat { x: axis(columns), y: axis(rows), cells },
        table: Some(table(result, "speed-up", &[speedup, time], 1.0)),
    }
}

fn table(result: &ScaleResult, title: &str, measures: &[Measure], csv_factor: f64) -> Table {
    let mut columns: Vec<Column> = result.over.iter().map(|sweep| Column::new(&sweep.name)).collect();
    for Measure { name, .. } in measures {
        // People see each cell's unit, so the heading needs none.
        let column = Column { csv_factor, ..Column::new(name.trim_end_matches(" ns")) };
        columns.push(column.csv([name.to_string(), format!("{name} low"), format!("{name} high")]));
    }
    columns.push(Column::new("configuration or gap"));
    let mut table = Table::new(title, columns);
    for point in &result.points {
        let numbers = measures.iter().map(|it| (it.of)(point).map(|value| it.unit.within(value)).into());
        let remark = match (&point.gap, &point.configuration) {
            (Some(gap), _) => gap.into(),
            (None, Some(configuration)) => Cell::text(configuration),
            (None, None) => Cell::Missing(""),
        };
        table.row(point.at.values().map(Cell::text).chain(numbers).chain([remark]));
    }
    table
}

fn subtitle(result: &ScaleResult) -> String {
    format!(
        "{} on {}{}",
        subject(&result.job),
        result.device.name,
        result.weak.as_ref().map_or(String::new(), |size| format!("; weak scaling, as {size} grows in step"))
    )
}
