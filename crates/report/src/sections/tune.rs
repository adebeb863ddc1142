//! The section for `tune`.

use std::collections::{BTreeMap, BTreeSet};

use clpace_results::units::{nanoseconds, significant};
use clpace_results::{Finalist, Trial, TuneResult};

use super::{Section, subject};
use crate::chart::{Axis, Chart, Curves, Figure, Scale, Series, Style, cells, exact, time_unit};
use crate::table::{Table, number};

/// More dots than this only darken the picture.
const MOST_DOTS: usize = 2000;
/// Sizes along one side of a heat map whose labels still fit.
const MOST_CELLS: usize = 36;
const MOST_BARS: usize = 20;

pub fn section(result: &TuneResult) -> Section {
    let (name, device, tried) = (subject(&result.job), &result.device.name, result.trials.len());
    let finding = result.best.as_ref().map_or(
        format!("None of {tried} configurations of {name} worked on {device}."),
        |best| {
            let gain = result.gain_over_default.as_ref().map_or(String::new(), |gain| match gain.tie {
                true => ", which ties with the default".into(),
                false => format!(", {}× as fast as the default", significant(gain.speedup)),
            });
            format!(
                "The best of {tried} configurations of {name} on {device} is {}: {}{gain}.",
                best.configuration,
                nanoseconds(best.kernel.median_ns)
            )
        },
    );
    let how = if result.search.workers == 0 {
        "The times are replayed from a recording."
    } else {
        "Each output was checked and timed briefly, and the finalists were timed again in interleaved rounds."
    };
    let method = format!(
        "{:?} search over {} configurations. {how}",
        result.search.strategy, result.search.space.configurations
    );
    let mut section =
        Section::new(format!("Tuning of {name}"), finding, &method).on([&result.device]).of_job(&result.job);
    let subtitle = format!("{name} on {device}");
    let charts = [progress(&result.trials), local_sizes(&result.trials), importance(result)];
    section.charts = charts
        .into_iter()
        .flatten()
        .map(|chart| Chart { subtitle: subtitle.clone() + &chart.subtitle, ..chart })
        .collect();

    let finalist = |it: &Finalist| {
        let [median, low, high] = cells(Some(it.kernel.interval()));
        [it.configuration.to_string(), median, low, high, if it.tie { "tie" } else { "" }.into()]
    };
    section.tables.push(Table::new(
        "Finalists",
        &["configuration", "median_ns", "ci_low_ns", "ci_high_ns", "with the best"],
        result.finalists.iter().map(finalist),
    ));
    let mut trials: Vec<(usize, &Trial)> = (1..).zip(&result.trials).collect();
    trials.sort_by(|a, b| {
        a.1.time_ns().unwrap_or(f64::INFINITY).total_cmp(&b.1.time_ns().unwrap_or(f64::INFINITY))
    });
    let trial = |(nth, it): (usize, &Trial)| {
        [nth.to_string(), it.configuration.to_string(), it.status.name().into(), number(it.time_ns())]
    };
    section.tables.push(Table::new(
        "Trials, the fastest first",
        &["trial", "configuration", "status", "median_ns"],
        trials.into_iter().map(trial),
    ));
    section
}

fn progress(trials: &[Trial]) -> Option<Chart> {
    let timed: Vec<(f64, f64)> =
        (1..).zip(trials).filter_map(|(nth, trial)| Some((f64::from(nth), trial.time_ns()?))).collect();
    let mut records = vec![*timed.first()?];
    for &(nth, ns) in &timed {
        records.extend(records.last().is_some_and(|best| ns < best.1).then_some((nth, ns)));
    }
    let best_ns = records.last()?.1;
    let table = Table::new(
        "progress",
        &["trial", "best_so_far_ns"],
        records.iter().map(|(nth, ns)| [number(*nth), number(*ns)]),
    );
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
        subtitle: String::new(),
        figure: Figure::Curves(Curves { x, y, series, marks: Vec::new() }),
        table,
    })
}

fn local_sizes(trials: &[Trial]) -> Option<Chart> {
    let mut best: BTreeMap<(u64, u64), f64> = BTreeMap::new();
    for (local, ns) in trials.iter().filter_map(|it| it.configuration.launch.local.as_ref().zip(it.time_ns()))
    {
        let least = best.entry((*local.first()?, local.get(1).copied().unwrap_or(1))).or_insert(ns);
        *least = least.min(ns);
    }
    let fastest = best.values().copied().reduce(f64::min).filter(|_| best.len() > 1)?;
    let table = Table::new(
        "local-sizes",
        &["local_x", "local_y", "best_ns"],
        best.iter().map(|((x, y), ns)| [x.to_string(), y.to_string(), number(*ns)]),
    );
    let mut by_speed: Vec<_> = best.iter().collect();
    by_speed.sort_by(|a, b| a.1.total_cmp(b.1));
    let side = |of: fn(&(u64, u64)) -> u64| {
        let mut sizes = BTreeSet::new();
        by_speed.iter().for_each(|(local, _)| sizes.extend((sizes.len() < MOST_CELLS).then(|| of(local))));
        sizes
    };
    let (columns, rows) = (side(|local| local.0), side(|local| local.1));
    let legend = "speed (% of the best)";
    let (figure, remark) = if rows.len() == 1 {
        let series = vec![Series::exact(
            "best trial with this size",
            Style::Measured,
            best.iter().map(|((x, _), ns)| (*x as f64, 100.0 * fastest / ns)),
        )];
        (
            Figure::Curves(Curves {
                x: Axis::new("local size (work-items)", Scale::Doublings),
                y: Axis::new(legend, Scale::FromZero),
                series,
                marks: Vec::new(),
            }),
            "",
        )
    } else {
        let cells = rows
            .iter()
            .map(|&y| columns.iter().map(|&x| best.get(&(x, y)).map(|ns| 100.0 * fastest / ns)).collect())
            .collect();
        let axis = |label, sizes: &BTreeSet<u64>| {
            Axis::new(label, Scale::Names(sizes.iter().map(u64::to_string).collect()))
        };
        (
            Figure::Heat {
                x: axis("local x (work-items)", &columns),
                y: axis("local y (work-items)", &rows),
                cells,
            },
            ". Colour: speed (% of the best), blank where no trial worked",
        )
    };
    Some(Chart { title: "Speed by local size".into(), subtitle: remark.into(), figure, table })
}

fn importance(result: &TuneResult) -> Option<Chart> {
    let all = Some(&result.importance).filter(|all| all.len() > 1)?;
    let bars = all.iter().take(MOST_BARS).map(|it| (it.name.clone(), exact(100.0 * it.share))).collect();
    Some(Chart {
        title: "What mattered".into(),
        subtitle: String::new(),
        figure: Figure::Bars { axis: "share of the variation in log time (%)".into(), bars },
        table: Table::new(
            "importance",
            &["parameter", "share", "slowdown_at_worst_value"],
            all.iter().map(|it| [it.name.clone(), number(it.share), number(it.worst_slowdown)]),
        ),
    })
}
