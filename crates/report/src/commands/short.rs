//! Results of a sentence or two, and those that are a file's text.

use clpace_results::{Export, SpaceCount};

use super::phrases::space_size;
use crate::document::Section;

fn sentence(title: &str, finding: String) -> Section {
    let mut section = Section::new(title, finding);
    section.state_finding();
    section
}

pub fn copied(files: &[String]) -> Section {
    sentence("A copied workload", format!("Wrote {}.", files.join(", ")))
}

pub fn count(count: &SpaceCount) -> Section {
    let locals =
        if count.without_local_sizes { ", each with the local sizes that the device allows" } else { "" };
    sentence("The size of a space", format!("{} configurations{locals}", space_size(count)))
}

pub fn init(path: &str) -> Section {
    sentence("A new job", format!("Wrote {path}. Check its sizes, then run `clpace tune {path}`."))
}

pub fn export(export: &Export) -> Section {
    let finding = format!("{} is exported with {}.", export.name, export.best.configuration);
    let mut section = Section::new("Export", finding);
    section.verbatim(crate::c::header::render(export));
    section
}

pub fn generated(text: &str) -> Section {
    let mut section = Section::new("A generated file", text.lines().next().unwrap_or_default());
    section.verbatim(text.into());
    section
}

pub fn report(findings: &[String], files: &[String]) -> Section {
    let mut section = Section::new("A report", format!("It has {} section(s).", findings.len()));
    section.lines(findings.iter().cloned());
    match files {
        [] => {}
        [page] => section.line(format!("Wrote {page}.")),
        [page, more @ ..] => section.line(format!("Wrote {page} and {} more file(s).", more.len())),
    }
    section
}
