//! The section for `scale`.

use clpace_results::stats::{Interval, Timing};
use clpace_results::{ScalePoint, ScaleResult, Sweep, Swept, magnitude};

use super::{Section, subject};
use crate::chart::{Axis, Chart, Curves, Figure, Scale, Series, Style, cells, exact, time_unit};
use crate::study;
use crate::table::Table;

type Measure<'a> = (&'a str, &'a dyn Fn(&ScalePoint) -> Option<Interval>);

pub fn section(result: &ScaleResult) -> Section {
    let names: Vec<&str> = result.over.iter().map(|sweep| sweep.name.as_str()).collect();
    let method = format!(
        "{}Each point ran in alternating turns with its baseline, except over devices. Bands are 95% intervals, and a point with under six samples has none. {}",
        if result.tuned { "Each point was tuned. " } else { "" },
        study::why_this_measure(result)
    );
    let title = format!("{} over {}", subject(&result.job), names.join(" and "));
    let mut section =
        Section::new(title, study::scale_finding(result), &method).on([&result.device]).of_job(&result.job);
    section
        .facts
        .retain(|(name, _)| *name != "Sizes" || result.over.iter().all(|sweep| sweep.kind != Swept::Size));
    section.notes.extend(study::gaps(result));
    section.charts = match &result.over[..] {
        [only] => curves(result, only),
        [rows, columns] => vec![heat(result, rows, columns)],
        _ => Vec::new(),
    };
    section
}

fn table(result: &ScaleResult, title: &str, measures: &[Measure]) -> Table {
    let columns = measures
        .iter()
        .flat_map(|(name, _)| [name.to_string(), format!("{name} low"), format!("{name} high")]);
    let header: Vec<String> = result
        .over
        .iter()
        .map(|sweep| sweep.name.clone())
        .chain(columns)
        .chain(["configuration or gap".into()])
        .collect();
    let row = |point: &ScalePoint| {
        let numbers = measures.iter().map(|(_, of)| of(point)).flat_map(cells);
        let remark =
            point.gap.clone().or(point.configuration.as_ref().map(ToString::to_string)).unwrap_or_default();
        point.at.values().cloned().chain(numbers).chain([remark]).collect::<Vec<_>>()
    };
    Table::new(title, &header.iter().map(String::as_str).collect::<Vec<_>>(), result.points.iter().map(row))
}

fn subtitle(result: &ScaleResult) -> String {
    format!(
        "{} on {}{}",
        subject(&result.job),
        result.device.name,
        result.weak.as_ref().map_or(String::new(), |size| format!("; weak scaling, as {size} grows in step"))
    )
}

fn curves(result: &ScaleResult, sweep: &Sweep) -> Vec<Chart> {
    let numbers: Option<Vec<f64>> =
        sweep.values.iter().map(|value| magnitude(value).filter(|it| *it > 0.0)).collect();
    let numbers = numbers
        .filter(|_| sweep.kind != Swept::Option || sweep.values.iter().all(|value| !value.contains('x')));
    let label = match sweep.kind {
        Swept::Units => "compute units".into(),
        _ if sweep.name == "global" => "work-items".into(),
        _ => sweep.name.clone(),
    };
    let x = Axis::new(
        label,
        if numbers.is_some() { Scale::Doublings } else { Scale::Names(sweep.values.clone()) },
    );
    let places =
        numbers.clone().unwrap_or_else(|| (0..sweep.values.len()).map(|index| index as f64).collect());
    let mut points: Vec<(f64, &ScalePoint)> = places.iter().copied().zip(&result.points).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let gaps = || {
        points
            .iter()
            .filter(|(_, point)| point.gap.is_some())
            .map(|(at, _)| (*at, "gap: no measurement".to_owned()))
    };

    let chart = |title: String,
                 name: &str,
                 y: Axis,
                 measures: &[Measure],
                 guide: Option<Series>,
                 marks: Vec<(f64, String)>| {
        let measures: Vec<Measure> = measures
            .iter()
            .copied()
            .filter(|(_, of)| result.points.iter().any(|point| of(point).is_some()))
            .collect();
        let series = |(name, of): &Measure| Series {
            name: name.to_string(),
            style: Style::Measured,
            points: points.iter().map(|(at, point)| (*at, of(point))).collect(),
        };
        let figure = Curves {
            x: x.clone(),
            y,
            series: measures.iter().map(series).chain(guide).collect(),
            marks: marks.into_iter().chain(gaps()).collect(),
        };
        (!measures.is_empty()).then(|| Chart {
            title,
            subtitle: subtitle(result),
            figure: Figure::Curves(figure),
            table: table(result, name, &measures),
        })
    };
    let guide = |name: &str, y: &dyn Fn(f64) -> f64| {
        (points.len() > 1)
            .then(|| Series::exact(name, Style::Guide, points.iter().map(|(at, _)| (*at, y(*at)))))
    };
    let parallel = matches!(sweep.kind, Swept::Units | Swept::Devices);
    let break_even = result.break_even.iter().filter(|_| numbers.is_some());
    let break_even = break_even.map(|it| {
        (it.at, format!("break-even {}", if it.with_transfers { "with transfers" } else { "of the kernel" }))
    });
    let (unit, unit_ns) = time_unit(
        result
            .points
            .iter()
            .filter_map(|it| it.kernel.or(it.total))
            .map(|it| it.median_ns)
            .fold(f64::INFINITY, f64::min),
    );
    let time = |timing: Option<Timing>| timing.map(|it| it.interval().times(unit_ns.recip()));
    let charts = [
        chart(
            format!("Speed-up over {}", result.baseline.as_deref().unwrap_or_default()),
            "speed-up",
            Axis::new("speed-up (×)", Scale::Doublings),
            &[("kernel alone", &|it| it.speedup), ("with transfers", &|it| it.speedup_with_transfers)],
            if parallel { guide("ideal", &|at| at / places[0]) } else { guide("baseline", &|_| 1.0) },
            break_even.collect(),
        ),
        chart(
            "Parallel efficiency".into(),
            "efficiency",
            Axis::new("efficiency (%)", Scale::FromZero),
            &[("efficiency", &|it| Some(it.efficiency?.times(100.0)))],
            guide("ideal", &|_| 100.0),
            Vec::new(),
        ),
        chart(
            "Share of the measured roofline".into(),
            "roofline-share",
            Axis::new("share (%)", Scale::FromZero),
            &[("share", &|it| Some(exact(100.0 * it.roofline_share?)))],
            guide("roofline", &|_| 100.0),
            Vec::new(),
        ),
        chart(
            "Time".into(),
            &format!("time-in-{}", unit.replace('µ', "u")),
            Axis::new(format!("time ({unit})"), Scale::Decades),
            &[
                ("kernel", &|it| time(it.kernel)),
                ("with transfers", &|it| time(it.total)),
                ("baseline's kernel", &|it| time(it.baseline_kernel)),
                ("baseline with transfers", &|it| time(it.baseline_total)),
            ],
            None,
            Vec::new(),
        ),
    ];
    charts.into_iter().flatten().collect()
}

fn heat(result: &ScaleResult, rows: &Sweep, columns: &Sweep) -> Chart {
    let kernel_ns: Measure = ("kernel ns", &|it| it.kernel.map(|it| it.interval()));
    let speedup: Measure = ("speed-up", &|it| it.speedup);
    let (title, legend, (_, of)) = match &result.baseline {
        Some(baseline) => (format!("Speed-up over {baseline}"), "speed-up of the kernel (×)", speedup),
        None => ("Kernel time".into(), "kernel time (ns)", kernel_ns),
    };
    let width = columns.values.len();
    let cells = (0..rows.values.len())
        .map(|row| {
            (0..width).map(|column| Some(of(result.points.get(row * width + column)?)?.median)).collect()
        })
        .collect();
    let axis = |sweep: &Sweep| Axis::new(&sweep.name, Scale::Names(sweep.values.clone()));
    let figure = Figure::Heat { x: axis(columns), y: axis(rows), cells };
    Chart {
        title,
        subtitle: format!("{}. Colour: {legend}, blank for a gap", subtitle(result)),
        figure,
        table: table(result, "speed-up", &[speedup, kernel_ns]),
    }
}
