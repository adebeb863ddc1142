//! What a report says about each kind of result.

mod devices;
mod gallery;
mod older;
mod scale;
mod solve;
mod timing;
mod trace;
mod tune;

use clpace_results::device::DeviceInfo;
use clpace_results::units;
use clpace_results::{Document, JobSummary, Outcome};

use crate::chart::Chart;
use crate::table::Table;
use crate::text::provenance;

#[derive(Default)]
pub struct Section {
    pub title: String,
    /// One sentence.
    pub finding: String,
    pub notes: Vec<String>,
    pub charts: Vec<Chart>,
    pub tables: Vec<Table>,
    /// The method, the hardware and the command.
    pub facts: Vec<(&'static str, String)>,
}

impl Section {
    fn new(title: String, finding: String, method: &str) -> Self {
        Self {
            title,
            finding,
            facts: Vec::from_iter((!method.is_empty()).then(|| ("Method", method.into()))),
            ..Self::default()
        }
    }

    fn on<'a>(mut self, devices: impl IntoIterator<Item = &'a DeviceInfo>) -> Self {
        let describe = |it: &DeviceInfo| match it.compute_units {
            0 => it.name.clone(),
            units => format!(
                "{}, {units} compute units at {} MHz; {} {}",
                it.name, it.clock_mhz, it.platform, it.driver
            ),
        };
        self.facts.extend(devices.into_iter().map(|device| ("Hardware", describe(device))));
        self.facts.dedup();
        self
    }

    fn of_job(mut self, job: &JobSummary) -> Self {
        let facts = [
            ("Sizes", units::sizes(&job.sizes)),
            ("Build options", job.options.clone()),
            ("Data", provenance(job)),
        ];
        self.facts.extend(facts.into_iter().filter(|(_, value)| !value.is_empty()));
        self
    }
}

/// The match has no catch-all, so a new command cannot be left out of reports.
pub fn of(document: &Document) -> Vec<Section> {
    let outcome = &document.outcome;
    let said = |title: &str| {
        let text = crate::render(outcome);
        let lines = Table::new("In full", &["line"], text.lines().map(|line| [line.to_owned()]));
        Section {
            tables: vec![lines],
            ..Section::new(title.into(), text.lines().next().unwrap_or_default().into(), "")
        }
    };
    let mut sections = match outcome {
        Outcome::Bench(result) => vec![timing::bench(result)],
        Outcome::Compare(result) => vec![timing::compare(&older::compare(result))],
        Outcome::Tune(result) => vec![tune::section(result)],
        Outcome::TuneSizes(all) => all.tunings.iter().map(tune::section).collect(),
        Outcome::Scale(result) => vec![scale::section(&older::scale(result))],
        Outcome::Devices(list) => vec![devices::list(list)],
        Outcome::Probe(result) => result.devices.iter().map(devices::probe).collect(),
        Outcome::Pick(result) => vec![devices::pick(result)],
        Outcome::Split(result) => vec![devices::split(result)],
        Outcome::Export(export) => vec![Section {
            finding: format!("{} is exported with {}.", export.name, export.best.configuration),
            ..said("Export")
        }],
        Outcome::Gallery(result) => gallery::sections(result),
        Outcome::Portability(result) => vec![gallery::portability(result)],
        Outcome::Minimize(result) => vec![solve::minimize(result)],
        Outcome::Tsp(result) => vec![solve::tsp(result)],
        Outcome::Trace(result) => vec![trace::trace(result)],
        Outcome::Boost(result) => vec![trace::boost(result)],
        Outcome::Run(result) => vec![trace::run(result)],
        Outcome::Generated { .. } => vec![said("A generated file")],
        Outcome::Copied { .. } => vec![said("A copied workload")],
        Outcome::Count(_) => vec![said("The size of a space")],
        Outcome::Store(_) => vec![said("The store")],
        Outcome::Init { .. } => vec![said("A new job")],
        Outcome::Report { .. } => vec![said("A report")],
    };
    let command = document
        .command_line
        .iter()
        .map(|word| shlex::try_quote(word).unwrap_or_default())
        .collect::<Vec<_>>()
        .join(" ");
    sections.iter_mut().for_each(|section| {
        section.facts.extend([("Command", command.clone()), ("clpace", document.clpace_version.clone())])
    });
    if let Some(first) = sections.first_mut() {
        first.notes.extend(
            outcome
                .failure()
                .into_iter()
                .chain(crate::notes(outcome).iter().map(|note| note.message.clone())),
        );
    }
    sections
}

fn subject(job: &JobSummary) -> String {
    job.kernels.join(" then ")
}
