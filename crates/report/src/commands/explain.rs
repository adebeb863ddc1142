//! `explain`: the verdict, the findings, and each line's cost.

use clpace_results::units::{bytes, nanoseconds, significant};
use clpace_results::{Bottleneck, Coverage, ExplainResult, Finding, LineCost, SourceLine};

use super::facts::{hardware, job_facts};
use super::phrases::{heading, provenance, resources, subject};
use crate::document::{Cell, Column, Section, Table, Unit};

/// Below this share of its limit, a kernel with no findings is not called fast.
const NEAR_THE_LIMIT: f64 = 0.5;

pub fn section(result: &ExplainResult) -> Section {
    let mut section = Section::new(format!("Explaining {}", subject(&result.job)), verdict(result));
    section.state_finding();
    for finding in &result.findings {
        section.gap();
        section.verbatim(as_diagnostic(finding));
    }
    section.gap();
    section.lines(rewrites(result));
    if let (Some(flops), Some(moved)) = (result.flops, result.bytes) {
        section.line(format!(
            "It does {} operations on floats, and loads and stores {} of global memory.",
            large(flops),
            bytes(moved as u64)
        ));
    }
    section.lines(result.resources.iter().filter(|_| !result.device.is_cpu()).map(resources));
    section.lines(result.coverage.iter().map(|it| coverage(it, result)));
    if result.findings.iter().any(|it| it.share.is_some()) {
        let view = if result.device.is_cpu() && result.warp.is_some() { " of a middling GPU" } else { "" };
        section.line(format!("Shares of the time come from a model{view}."));
    }
    if result.device.compute_capability.is_some() && result.kernel.is_some() {
        section.line("`--assembly FILE` saves the driver's assembly.");
    }
    section.lines(provenance(&result.job));
    if !result.lines.is_empty() {
        section.listing(listing(result));
    }
    section.fact("Launch", format!("{}, {}", heading(&result.job, &result.device), result.configuration));
    section.fact("Method", "An instrumented copy of the kernel ran on the job's data. Sectors, banks, lanes and strides come from replaying its traces.");
    hardware(&mut section, [&result.device]);
    job_facts(&mut section, &result.job);
    section
}

fn verdict(result: &ExplainResult) -> String {
    let name = subject(&result.job);
    let (Some(kernel), Some(bound), Some(share)) = (result.kernel, result.bound, result.share_of_limit())
    else {
        return format!("{name} has {} fault(s), so its output cannot be trusted.", result.faults().count());
    };
    let limit = match bound {
        Bottleneck::Memory => "memory",
        Bottleneck::Compute => "compute",
        Bottleneck::Latency if result.flops.is_none() => "compute or latency",
        Bottleneck::Latency => "latency",
        Bottleneck::TooFewGroups => "too few groups",
        Bottleneck::Launch => "the cost of launching it",
    };
    let distance = match share {
        _ if bound == Bottleneck::Launch => "which is more than the kernel takes".into(),
        1.0.. => "and reaches the device's limit".into(),
        _ => format!("at {} of the speed that the device allows", Unit::Share.of(share)),
    };
    let ending = match (result.findings.is_empty(), result.flops) {
        (true, _) if share >= NEAR_THE_LIMIT || bound == Bottleneck::Launch => {
            " There is nothing to gain in its code."
        }
        (true, Some(_)) => " No line stands out, so clpace sees nothing to gain.",
        _ => "",
    };
    format!("{name} takes {} and is bound by {limit}, {distance}.{ending}", nanoseconds(kernel.median_ns))
}

/// As a compiler shows an error.
fn as_diagnostic(finding: &Finding) -> String {
    let mut quoted: Vec<&SourceLine> =
        [&finding.at].into_iter().chain(finding.other.iter().filter(|it| **it != finding.at)).collect();
    quoted.sort_by_key(|it| it.line);
    let lines: String = quoted.iter().map(|it| format!("{:>5} | {}\n", it.line, it.text.trim())).collect();
    let share = finding
        .share
        .map_or(String::new(), |share| format!(" (about {} of the time)", Unit::Share.of(share)));
    let gain = finding.gain.map_or(String::new(), |gain| {
        format!("        Rewrites that do so gained {}.\n", Unit::Ratio.of(gain))
    });
    format!("{finding}{share}\n{lines}        {}\n{gain}", finding.advice)
}

fn rewrites(result: &ExplainResult) -> Option<String> {
    let gain = result.rewrite_gain?;
    if result.rewrites.is_empty() {
        return Some("A short search found no rewrite that is faster with the same bits.".into());
    }
    let names = Vec::from_iter(result.rewrites.iter().map(|it| it.name.as_str())).join(", ");
    Some(format!(
        "Rewritten ({names}), it ran {} as fast with the same bits. `clpace optimize` writes such a kernel.",
        Unit::Ratio.of(gain)
    ))
}

fn coverage(it: &Coverage, result: &ExplainResult) -> String {
    let lead =
        if result.job.kernels.len() > 1 { format!("In {}, counts", it.kernel) } else { "Counts".into() };
    let run = match it.share_run {
        1.0.. => format!("all {} work-items", it.work_items),
        share => format!("a sample of {} of the {} work-items", Unit::Share.of(share), it.work_items),
    };
    let watched = match it.share_watched {
        1.0.. => String::new(),
        share => format!(", with races sought in {} of global memory", Unit::Share.of(share)),
    };
    let traced = match (it.traced_items, result.warp) {
        (0, _) => String::new(),
        (items, Some(lanes)) => {
            format!(" Addresses and lanes are sampled from {items}, in warps of {lanes}.")
        }
        (items, None) => format!(" Addresses are sampled from {items}."),
    };
    format!("{lead} and checks cover {run}{watched}.{traced}")
}

fn large(count: f64) -> String {
    match [(1e12, "trillion"), (1e9, "billion"), (1e6, "million")]
        .into_iter()
        .find(|(size, _)| count >= *size)
    {
        Some((size, word)) => format!("{} {word}", significant(count / size)),
        None => format!("{count:.0}"),
    }
}

type Figure = fn(&LineCost) -> Option<Cell>;

fn listing(result: &ExplainResult) -> Table {
    fn number(value: Option<f64>) -> Option<Cell> {
        Some(Unit::Number.of(value?).into())
    }
    fn moved(count: f64) -> Option<Cell> {
        if count > 0.0 { Some(Unit::Bytes.of(count).into()) } else { None }
    }
    let figures: [(&str, Figure); 12] = [
        ("time", |it| Some(Unit::Share.of(it.share).into())),
        (
            "flops",
            |it| if it.flops > 0.0 { Some(Cell::Phrase(large(it.flops), vec![it.flops])) } else { None },
        ),
        ("global", |it| moved(it.bytes.global)),
        ("local", |it| moved(it.bytes.local)),
        ("constant", |it| moved(it.bytes.constant)),
        ("sectors", |it| number(it.sectors_per_request)),
        ("fewest", |it| number(it.fewest_sectors)),
        ("conflicts", |it| number(it.bank_conflicts)),
        ("lanes", |it| Some(Unit::Share.of(it.active_lanes?).into())),
        ("cache lines", |it| number(it.cache_lines_per_access)),
        ("stride", |it| Some(Unit::Bytes.of(it.stride?.unsigned_abs() as f64).into())),
        ("repeated", |it| Some(Unit::Share.of(it.repeated?).into())),
    ];
    let used = Vec::from_iter(
        figures.into_iter().filter(|(_, figure)| result.lines.iter().any(|it| figure(it).is_some())),
    );
    let columns = ["line"].into_iter().chain(used.iter().map(|(name, _)| *name)).chain(["source"]);
    let mut table = Table::new("The cost of each line", columns.map(Column::new));
    let has_one_file = result.source.iter().all(|it| it.file == result.source[0].file);
    for excerpt in &result.source {
        for (line, text) in (excerpt.first_line..).zip(&excerpt.lines) {
            let cost = result.lines.iter().find(|it| it.at.line == line && it.at.file == excerpt.file);
            let place = if has_one_file { line.to_string() } else { format!("{}:{line}", excerpt.file) };
            let cells = used.iter().map(|(_, figure)| cost.and_then(figure).unwrap_or(Cell::Missing("")));
            table.row([place.into()].into_iter().chain(cells).chain([text.into()]));
        }
    }
    table
}
