//! What there is to say about each command's result. Each command has a file.

mod bench;
mod boost;
mod compare;
mod devices;
mod explain;
mod gallery;
mod minimize;
mod optimize;
mod pick;
mod portability;
mod probe;
mod run;
mod scale;
mod short;
mod split;
mod store;
mod suite;
mod trace;
mod tsp;
mod tune;

// What several commands share, and the charts that would crowd a command's file.
mod distribution;
mod facts;
mod history;
mod launches;
mod objectives;
mod older;
mod phrases;
mod roofline;
mod scale_charts;
mod shared_sweeps;
mod solver;
mod timeline;
mod together;
mod tune_charts;

use clpace_results::{Document, Outcome};

use crate::document::Section;

/// The match has no catch-all, so a new command cannot be left out.
pub fn sections(outcome: &Outcome) -> Vec<Section> {
    match outcome {
        Outcome::Bench(result) => vec![bench::section(result)],
        Outcome::BenchSuite(result) => vec![suite::times(result)],
        Outcome::Boost(result) => vec![boost::section(result)],
        Outcome::Compare(result) => vec![compare::section(&older::compare(result))],
        Outcome::CompareSuite(result) => vec![suite::comparison(result)],
        Outcome::Copied { files } => vec![short::copied(files)],
        Outcome::Count(count) => vec![short::count(count)],
        Outcome::Devices(list) => vec![devices::section(list)],
        Outcome::Explain(result) => vec![explain::section(result)],
        Outcome::Export(export) => vec![short::export(export)],
        Outcome::Gallery(result) => gallery::sections(result),
        Outcome::Generated { text } => vec![short::generated(text)],
        Outcome::Init { path, .. } => vec![short::init(path)],
        Outcome::Minimize(result) => vec![minimize::section(result)],
        Outcome::Optimize(result) => vec![optimize::section(result)],
        Outcome::Pick(result) => vec![pick::section(result)],
        Outcome::Portability(result) => vec![portability::section(result)],
        Outcome::Probe(result) => result.devices.iter().map(probe::section).collect(),
        Outcome::Report { findings, files } => vec![short::report(findings, files)],
        Outcome::Run(result) => vec![run::section(result)],
        Outcome::Scale(result) => vec![scale::section(&older::scale(result))],
        Outcome::Split(result) => vec![split::section(result)],
        Outcome::Store(listing) => vec![store::section(listing)],
        Outcome::Trace(result) => vec![trace::section(result)],
        Outcome::Tsp(result) => vec![tsp::section(result)],
        Outcome::Tune(result) => vec![tune::section(result)],
        Outcome::TuneSizes(all) => all.tunings.iter().map(tune::section).collect(),
    }
}

/// What only several results together show.
pub fn sections_of_several(documents: &[Document]) -> Vec<Section> {
    history::sections(documents).into_iter().chain(shared_sweeps::sections(documents)).collect()
}

/// The sections with what a terminal shows in other ways: the command, its notes and its failure.
pub fn page_sections(document: &Document) -> Vec<Section> {
    let outcome = &document.outcome;
    let mut sections = sections(outcome);
    let words = document.command_line.iter().map(|word| shlex::try_quote(word).unwrap_or_default());
    let command = words.collect::<Vec<_>>().join(" ");
    for section in &mut sections {
        section.fact("Command", &command);
        section.fact("clpace", &document.clpace_version);
        section.fact("Date", document.stamp.date.clone().unwrap_or_default());
        section.fact("Commit", document.stamp.short_commit().unwrap_or_default());
    }
    if let Some(first) = sections.first_mut() {
        first.notes.extend(outcome.failure());
        first.notes.extend(outcome.notes().iter().map(|note| note.message.clone()));
    }
    sections
}
