//! `optimize`: a kernel that was rewritten to give the same bits in less time.

use clpace_results::OptimizeResult;
use clpace_results::units::{nanoseconds, significant};

use super::facts::{hardware, job_facts};
use super::phrases::{heading, interval, provenance, subject};
use crate::c::host_code;
use crate::document::chart::Figure;
use crate::document::{Cell, Chart, Column, Quantity, Section, Table, Unit};

pub fn section(result: &OptimizeResult) -> Section {
    let mut section = Section::new(format!("Optimizing {}", subject(&result.job)), finding(result));
    section.line(heading(&result.job, &result.device));
    section.line(format!("Tried {} version(s) in {} s.", result.trials.len(), significant(result.seconds)));
    if result.rewrites.is_empty() {
        section.gap();
        section.state_finding();
    } else {
        contributions(&mut section, result);
        section.state_finding();
        section.line("Its output has the original's bits, on the job's data and on generated data.");
        list(&mut section, "It assumes:", &result.assumptions);
    }
    list(&mut section, "Some rewrites were ruled out:", &result.limits);
    section.gap();
    section.line(format!("Wrote {} and {}. To launch it:", result.source_file, result.job_file));
    section.verbatim(host_code::build_and_launch(&result.build_options, &result.optimized.configuration));
    if result.kernels != result.job.kernels {
        section.line(format!("The steps' kernels are now {}.", result.kernels.join(", ")));
    }
    section.lines(provenance(&result.job));
    section.fact(
        "Method",
        "The gain is from timing the result and the original in turns. Each rewrite was timed on top of those \
         before it.",
    );
    hardware(&mut section, [&result.device]);
    job_facts(&mut section, &result.job);
    section
}

fn list(section: &mut Section, lead: &str, items: &[String]) {
    if !items.is_empty() {
        section.line(lead);
        section.lines(items.iter().map(|item| format!("  - {item}")));
    }
}

fn contributions(section: &mut Section, result: &OptimizeResult) {
    let columns = [Column::new("rewrite"), Column::new("time").csv(["time_ns"]), Column::new("gain")];
    let mut table = Table::new("rewrites", columns);
    let original = Quantity::time(result.original.kernel.median_ns);
    table.row([Cell::text("the original"), original.into(), Cell::Missing("")]);
    let mut bars = vec![("the original".to_owned(), original)];
    for rewrite in &result.rewrites {
        let label = match &rewrite.kernel {
            Some(kernel) if result.kernels.len() > 1 => format!("+ {kernel}: {}", rewrite.description),
            _ => format!("+ {}", rewrite.description),
        };
        let time = rewrite.time_ns.map(Quantity::time);
        table.row([
            Cell::text(&label),
            time.map_or(Cell::Missing("not timed"), Cell::Quantity),
            rewrite.gain.map_or(Cell::Missing(""), |gain| Unit::Ratio.of(gain).into()),
        ]);
        bars.extend(time.map(|time| (label, time)));
    }
    section.table(table);
    section.chart(Chart {
        name: "rewrites".into(),
        title: "What each rewrite contributed".into(),
        subtitle: heading(&result.job, &result.device),
        figure: Figure::Bars { axis: "kernel time", bars },
        table: None,
    });
}

fn finding(result: &OptimizeResult) -> String {
    let kernel = &result.optimized.kernel;
    let time = format!("{} ({})", nanoseconds(kernel.median_ns), interval(kernel));
    if result.rewrites.is_empty() {
        format!("Nothing was clearly faster with the same bits, so the original is kept. It takes {time}.")
    } else {
        format!("The result takes {time}: {}× as fast as the original.", significant(result.gain))
    }
}
