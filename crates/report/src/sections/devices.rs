//! Sections for `devices`, `probe`, `pick` and `split`.

use clpace_results::units::{self, significant};
use clpace_results::{Basis, DeviceList, PickResult, ProbedDevice, Ranked, SplitResult};

use super::timing::roofline;
use super::{Section, subject};
use crate::chart::{Axis, Chart, Curves, Figure, Scale, Series, Style, exact, time_unit};
use crate::table::{Table, number};
use crate::{devices, pick};

const MOST_BARS: usize = 20;

pub fn list(list: &DeviceList) -> Section {
    let mut section = Section::new(
        "Devices".into(),
        format!("This machine has {} OpenCL device(s).", list.devices.len()),
        "",
    );
    section
        .notes
        .extend(list.broken_drivers.iter().map(|it| format!("Broken driver {}: {}", it.driver, it.problem)));
    section.tables.push(Table::new("Devices", &devices::HEADER, list.devices.iter().map(devices::row)));
    section
}

pub fn probe(ProbedDevice { device, probe, .. }: &ProbedDevice) -> Section {
    let finding = format!(
        "{} reaches {} GFLOP/s in fp32 and {} GB/s.",
        device.name,
        significant(probe.fp32_gflops),
        significant(probe.global_gbps)
    );
    let method = "Rates are the best of several launches of kernels that do nothing else. Transfers and latency are medians.";
    let mut section = Section::new("Ceilings".into(), finding, method).on([device]);
    let peaks = [("fp32", Some(probe.fp32_gflops)), ("fp64", probe.fp64_gflops), ("fp16", probe.fp16_gflops)];
    let peaks: Vec<(&str, f64)> = peaks.into_iter().filter_map(|(name, peak)| Some((name, peak?))).collect();
    section.charts.push(roofline(&device.name, probe.global_gbps, &peaks, None));
    section.tables.push(Table::new("Ceilings", &["what", "measured"], pick::probe_rows(probe)));
    section
}

pub fn pick(result: &PickResult) -> Section {
    let best = result.ranking.first();
    let at =
        if result.sizes.is_empty() { String::new() } else { format!(" at {}", units::sizes(&result.sizes)) };
    let finding = best.map_or("No device is fit for it.".into(), |best| {
        format!("The pick{at} is {}: {}.", best.device.name, best.why)
    });
    let method = match best.map(|best| best.basis) {
        Some(Basis::Job) => {
            "The job was tuned briefly on each device and timed by the wall clock. Outputs were compared across devices."
        }
        _ => {
            "By each device's stored probe where it has one, and by an estimate from its properties elsewhere."
        }
    };
    let mut section = Section::new("Choice of device".into(), finding, method).on(result
        .ranking
        .iter()
        .take(MOST_BARS)
        .map(|it| &it.device));
    section.notes.extend(result.excluded.iter().map(|it| format!("Not {}: {}", it.name, it.reason)));
    section.notes.extend(result.crossovers.iter().map(pick::crossover));
    section.charts.extend(over_sizes(result));
    section.charts.push(Chart {
        title: format!("Devices by speed{at}"),
        subtitle: best.map_or(String::new(), |best| format!("By {:?}", best.basis).to_lowercase()),
        figure: Figure::Bars {
            axis: "speed (% of the best)".into(),
            bars: result
                .ranking
                .iter()
                .take(MOST_BARS)
                .map(|it| (it.device.name.clone(), exact(100.0 * it.score)))
                .collect(),
        },
        table: Table::new(
            "ranking",
            &["index", "device", "speed", "why"],
            result.ranking.iter().map(pick::ranking_row),
        ),
    });
    section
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
    let rows = series.iter().flat_map(|it| {
        it.points
            .iter()
            .map(|(size, time)| [it.name.clone(), number(*size), number(time.map(|it| it.median * unit_ns))])
    });
    let marks = result
        .crossovers
        .iter()
        .filter_map(|it| Some((*it.sizes.get(name)? as f64, "crossover".into())))
        .collect();
    Some(Chart {
        title: "Time on each device".into(),
        subtitle: "By the wall clock".into(),
        table: Table::new("times", &["device", name, "median_ns"], rows),
        figure: Figure::Curves(Curves {
            x: Axis::new(name, Scale::Doublings),
            y: Axis::new(format!("time ({unit})"), Scale::Decades),
            series,
            marks,
        }),
    })
}

pub fn split(result: &SplitResult) -> Section {
    let method = "From data on the host to the result on the host, in rounds of each device alone and all together. The merged output was checked against one device's.";
    let title = format!("{} on several devices", subject(&result.job));
    let mut section = Section::new(title.clone(), pick::split_finding(result), method)
        .on(result.devices.iter().map(|it| &it.device))
        .of_job(&result.job);
    let (unit, unit_ns) = time_unit(result.time.median_ns);
    let alone = result.devices.iter().filter_map(|it| {
        Some((format!("{} units of {}", it.device.compute_units, it.device.name), exact(it.alone_ns?)))
    });
    let bars = alone.chain(result.together.map(|it| ("all together".into(), it.interval())));
    section.charts.push(Chart {
        title: "Alone and together".into(),
        subtitle: title,
        figure: Figure::Bars {
            axis: format!("time with transfers ({unit})"),
            bars: bars.map(|(name, ns)| (name, ns.times(unit_ns.recip()))).collect(),
        },
        table: Table::new(
            "split",
            &["device", "units", "alone", "share"],
            result.devices.iter().map(pick::split_row),
        ),
    });
    section
}
