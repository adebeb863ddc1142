//! Comparisons and sweeps, in words and for the terminal.

use clpace_base::error::excerpt;
use clpace_results::stats::{Interval, Timing};
use clpace_results::units::{self, nanoseconds, significant};
use clpace_results::verdict::Verdict;
use clpace_results::{Agreement, CompareResult, Measured, ScalePoint, ScaleResult, Swept, magnitude};

use crate::text::{bar, cause, columns, interval};

pub fn compare_finding(result: &CompareResult) -> String {
    let Interval { median, low, high, .. } = result.ratio;
    let verdict = match result.verdict {
        Verdict::Same => format!("the same, to within {:.0}%", 100.0 * result.resolution),
        Verdict::Faster => "faster".into(),
        Verdict::Slower => "slower".into(),
        Verdict::Unclear => "not clearly faster or slower".into(),
    };
    let ends = match result.ratio.bounds() {
        Some(_) => format!("{low:.3} to {high:.3}"),
        None => "too few samples for an interval".into(),
    };
    let outputs = match result.outputs.verdict {
        Agreement::Same => "The outputs agree.",
        Agreement::Unclear => {
            "The outputs are not identical, and clpace cannot tell whether that is only rounding."
        }
        Agreement::NotCompared => "The outputs were not compared.",
        Agreement::Different => "The outputs differ.",
    };
    format!("The new one is {verdict}: it takes {median:.3}× the old one's time ({ends}). {outputs}")
}

pub fn render_compare(result: &CompareResult) -> String {
    let longest = result.old.kernel.median_ns.max(result.new.kernel.median_ns);
    let row = |side: &str, it: &Measured| {
        [
            side.into(),
            it.job.name.clone(),
            nanoseconds(it.kernel.median_ns),
            bar(it.kernel.median_ns / longest),
            interval(&it.kernel),
        ]
    };
    let how = if result.interleaved {
        "Interleaved".into()
    } else {
        format!("Separate runs, allowing {:.0}% for drift,", 100.0 * result.resolution)
    };
    format!(
        "{how} on {}\n{}{}\n",
        result.new.device.name,
        columns([row("old", &result.old), row("new", &result.new)]),
        compare_finding(result)
    )
}

fn is_parallel(result: &ScaleResult) -> bool {
    result.over.iter().any(|sweep| matches!(sweep.kind, Swept::Units | Swept::Devices))
}

pub fn why_this_measure(result: &ScaleResult) -> &'static str {
    match (is_parallel(result), &result.weak) {
        (true, None) => {
            "Efficiency is the speed-up over the growth in processors, on a fixed problem (strong scaling)."
        }
        (true, Some(_)) => {
            "The problem grows with the processors (weak scaling), so efficiency is the first time over each time."
        }
        _ => {
            "Parallel efficiency needs a processor count that varies. Here none does, so the share of the measured roofline stands in."
        }
    }
}

pub fn scale_finding(result: &ScaleResult) -> String {
    let name = result.job.kernels.join(" then ");
    let speedup = |point: &ScalePoint| point.speedup.or(point.speedup_with_transfers).map(|it| it.median);
    // The best of a sweep over sizes is often a tiny problem's fluke, so there the largest speaks.
    let by_size = result.over.iter().all(|sweep| sweep.kind == Swept::Size);
    let size = |point: &ScalePoint| point.at.values().filter_map(|value| magnitude(value)).product::<f64>();
    let merit = |(speedup, point): &(f64, &ScalePoint)| if by_size { size(point) } else { *speedup };
    let best = result
        .points
        .iter()
        .filter_map(|point| Some((speedup(point)?, point)))
        .max_by(|a, b| merit(a).total_cmp(&merit(b)));
    let (Some((speedup, point)), Some(baseline)) = (best, &result.baseline) else {
        let times = result.points.iter().filter_map(|point| Some(point.kernel.or(point.total)?.median_ns));
        let [least, most] =
            [f64::min, f64::max].map(|pick| nanoseconds(times.clone().reduce(pick).unwrap_or(0.0)));
        return format!("{name} takes from {least} to {most} on {}.", result.device.name);
    };
    if !by_size && units::sizes(&point.at) == *baseline {
        return format!(
            "Nothing in the sweep makes {name} on {} faster than {baseline}.",
            result.device.name
        );
    }
    let transfers = point
        .speedup
        .and(point.speedup_with_transfers)
        .map_or(String::new(), |it| format!(", or {}× with transfers", significant(it.median)));
    let efficiency = point
        .efficiency
        .map_or(String::new(), |it| format!("; that is an efficiency of {:.0}%", 100.0 * it.median));
    let even = result.break_even.last().map_or(String::new(), |it| {
        format!(
            "; {} it wins {} about {}",
            if it.with_transfers { "with transfers" } else { "without transfers" },
            if it.wins_above { "above" } else { "below" },
            significant(it.at)
        )
    });
    format!(
        "At {}, {}, {name} on {} is {}× as fast as {baseline}{transfers}{efficiency}{even}.",
        if by_size { "the largest size measured" } else { "its best" },
        units::sizes(&point.at),
        result.device.name,
        significant(speedup)
    )
}

pub fn gaps(result: &ScaleResult) -> impl Iterator<Item = String> {
    result.points.iter().filter_map(|point| {
        Some(format!("Gap at {}: {}", units::sizes(&point.at), excerpt(cause(point.gap.as_ref()?))))
    })
}

pub fn render_scale(result: &ScaleResult) -> String {
    // The bars show speed-ups where there are any, and times elsewhere.
    let height = |it: &ScalePoint| match result.baseline {
        Some(_) => it.speedup.or(it.speedup_with_transfers).map(|it| it.median),
        None => it.kernel.map(|it| it.median_ns),
    };
    let tallest = result.points.iter().filter_map(height).fold(0.0, f64::max);
    let time = |timing: Option<Timing>| timing.map_or("-".into(), |it| nanoseconds(it.median_ns));
    let ratio = |it: Option<Interval>| {
        let Some(it) = it else { return "-".into() };
        match it.bounds() {
            Some(_) => format!("{}× ±{:.0}%", significant(it.median), 100.0 * it.relative_half_width()),
            None => format!("{}×", significant(it.median)),
        }
    };
    let row = |it: &ScalePoint| {
        let share = it
            .efficiency
            .map(|it| it.median)
            .or(it.roofline_share)
            .map_or("-".into(), |share| format!("{}%", significant(100.0 * share)));
        let chart = if it.gap.is_some() {
            "gap".into()
        } else {
            height(it).map_or(String::new(), |height| bar(height / tallest))
        };
        [
            units::sizes(&it.at),
            time(it.kernel),
            ratio(it.speedup),
            time(it.total),
            ratio(it.speedup_with_transfers),
            share,
            chart,
        ]
    };
    let header = [
        "",
        "kernel",
        "speed-up",
        "with transfers",
        "speed-up",
        if is_parallel(result) { "efficiency" } else { "roofline" },
        "",
    ]
    .map(String::from);
    let gaps: String = gaps(result).map(|gap| gap + "\n").collect();
    format!(
        "{}\n\n{}\n{gaps}{}\n",
        scale_finding(result),
        columns([header].into_iter().chain(result.points.iter().map(row))),
        why_this_measure(result)
    )
}
