//! `bench` on a folder, and `compare --against`.

use std::collections::BTreeMap;

use clpace_results::{Change, JobChange, SuiteComparison, SuiteTimes};

use super::facts::hardware;
use super::phrases::cause;
use super::together::{self, Entry};
use crate::document::chart::Figure;
use crate::document::{Cell, Chart, Column, Quantity, Section, Table, Unit};

pub fn times(suite: &SuiteTimes) -> Section {
    let failed = suite.broken.len() + suite.results.iter().filter(|it| it.wrong.is_some()).count();
    let all = suite.broken.len() + suite.results.len();
    let finding = format!("{} of {} ran without a fault on {}.", all - failed, jobs(all), suite.device.name);
    let mut section = Section::new(format!("Timing of the jobs in {}", suite.folder), finding);
    let columns = [
        Column::new("job"),
        Column::timing("time"),
        Column::new("compute").csv(["gflops"]),
        Column::new("bandwidth").csv(["gbps"]),
        Column::new("").csv(["remark"]),
    ];
    let mut table = Table::new("Jobs", columns);
    for result in &suite.results {
        table.row([
            Cell::text(&result.job.name),
            Quantity::timing(result.kernel).into(),
            result.rates.gflops.map(|rate| Unit::Gigaflops.of(rate)).into(),
            result.rates.gbps.map(|rate| Unit::GigabytesPerSecond.of(rate)).into(),
            if result.wrong.is_some() { "wrong output" } else { "" }.into(),
        ]);
    }
    for broken in &suite.broken {
        let none = || Cell::Missing("-");
        table.row([Cell::text(&broken.job), none(), none(), none(), "broken".into()]);
    }
    section.table(table);
    section.state_finding();
    together::add_charts(&mut section, &suite.results.iter().filter_map(Entry::of_bench).collect::<Vec<_>>());
    hardware(&mut section, [&suite.device]);
    section
}

pub fn comparison(suite: &SuiteComparison) -> Section {
    let mut section = Section::new(format!("{} against {}", suite.folder, suite.against), finding(suite));
    section.line(format!("Interleaved with commit {:.7} on {}", suite.against_commit, suite.device.name));
    let columns = [
        Column::new("job"),
        Column::new("old").csv(["old_ns"]),
        Column::new("new").csv(["new_ns"]),
        Column::new("ratio").csv(["ratio", "low", "high"]),
        Column::new("status"),
        Column::new("").csv(["remark"]),
    ];
    let (mut table, mut bars) = (Table::new("Jobs", columns), Vec::new());
    for job in &suite.jobs {
        let compared = job.comparison.as_ref();
        let ratio = compared.map(|it| Unit::Ratio.within(it.ratio));
        table.row([
            Cell::text(&job.job),
            compared.map(|it| Quantity::time(it.old.kernel.median_ns)).into(),
            compared.map(|it| Quantity::time(it.new.kernel.median_ns)).into(),
            ratio.into(),
            job.status.name().into(),
            remark(job).into(),
        ]);
        bars.extend(ratio.map(|ratio| (job.job.clone(), ratio)));
    }
    section.table(table);
    section.state_finding();
    if !bars.is_empty() {
        section.chart(Chart {
            name: "ratios".into(),
            title: "The new time over the old".into(),
            subtitle: format!("Against {} on {}", suite.against, suite.device.name),
            figure: Figure::Bars { axis: "ratio", bars },
            table: None,
        });
    }
    section.fact(
        "Method",
        "Each job ran in alternating turns with its older version. One that might be slower ran again in new workers, and its interval is widened for the number of jobs.",
    );
    hardware(&mut section, [&suite.device]);
    section
}

fn remark(job: &JobChange) -> String {
    match (job.status, &job.comparison) {
        (Change::Broken, _) => clpace_base::error::excerpt(cause(&job.message)),
        (Change::OutputChanged, Some(compared)) => compared.outputs.reason.clone(),
        _ if job.first_ratio.is_some() => "retested".into(),
        _ => String::new(),
    }
}

fn finding(suite: &SuiteComparison) -> String {
    let mut counts: BTreeMap<Change, usize> = BTreeMap::new();
    for job in &suite.jobs {
        *counts.entry(job.status).or_default() += 1;
    }
    let counts: Vec<String> =
        counts.iter().map(|(status, count)| format!("{count} {}", status.name())).collect();
    format!(
        "The gate {} against {}, with {}% allowed. Of {}: {}.",
        if suite.failure().is_some() { "fails" } else { "passes" },
        suite.against,
        (1e4 * suite.fail_if_slower).round() / 100.0,
        jobs(suite.jobs.len()),
        counts.join(", ")
    )
}

fn jobs(count: usize) -> String {
    if count == 1 { "1 job".into() } else { format!("{count} jobs") }
}
