//! `compare`: a new version against an old one.

use clpace_results::stats::Interval;
use clpace_results::verdict::Verdict;
use clpace_results::{Agreement, CompareResult, Measured};

use super::distribution;
use super::facts::{hardware, job_facts};
use super::phrases::{interval, provenance};
use crate::document::{Cell, Column, Quantity, Section, Table};

pub fn section(result: &CompareResult) -> Section {
    let (old, new) = (&result.old, &result.new);
    let mut section = Section::new(format!("{} against {}", new.job.name, old.job.name), finding(result));
    if result.interleaved {
        section.line(format!("Interleaved on {}", new.device.name));
        section.fact("Method", "The two ran in alternating turns. The ratio is the median over pairs of turns. Its interval needs six pairs.");
    } else {
        let drift = 100.0 * result.resolution;
        section.line(format!("Separate runs, allowing {drift:.0}% for drift, on {}", new.device.name));
        section.fact("Method", "The two are separate runs. The ratio's interval joins theirs, and is widened for drift between runs.");
    }
    let sides = [("old", old), ("new", new)];
    section.table(times(sides));
    section.state_finding();
    let runs = sides.map(|(side, it)| (format!("{side}: {}", it.job.name), &it.samples_ns[..]));
    section.chart(distribution::chart(&new.device.name, &runs));
    section.fact("Old configuration", old.configuration.to_string());
    section.fact("New configuration", new.configuration.to_string());
    hardware(&mut section, [&old.device, &new.device]);
    job_facts(&mut section, &new.job);
    section.fact("Data", provenance(&new.job).join(" "));
    section
}

fn times(sides: [(&str, &Measured); 2]) -> Table {
    let columns = [
        Column::new("side"),
        Column::new("job"),
        Column::new("configuration").only_in_csv(),
        Column::timing("time"),
        Column::for_people(""),
        Column::for_people("interval"),
    ];
    let mut table = Table::new("Times", columns).unheaded();
    let longest = sides.iter().map(|(_, it)| it.kernel.median_ns).fold(0.0, f64::max);
    for (side, it) in sides {
        table.row([
            side.into(),
            Cell::text(&it.job.name),
            Cell::text(&it.configuration),
            Cell::Brief(Quantity::timing(it.kernel)),
            Cell::Bar(it.kernel.median_ns / longest),
            interval(&it.kernel).into(),
        ]);
    }
    table
}

fn finding(result: &CompareResult) -> String {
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
