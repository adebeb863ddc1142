//! Several kernels or devices in one chart, and under one roofline.

use clpace_results::device::DeviceInfo;
use clpace_results::roofline::Roofline;
use clpace_results::stats::Timing;
use clpace_results::units::{self, nanoseconds};
use clpace_results::{BenchResult, JobSummary, Outcome};

use super::facts::hardware;
use super::phrases::subject;
use super::roofline::{self, Roof};
use crate::document::chart::Figure;
use crate::document::{Cell, Chart, Column, Quantity, Section, Table};

/// One job's time on one device.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub job: &'a JobSummary,
    pub device: &'a DeviceInfo,
    pub kernel: Timing,
    /// What sets it apart from a plain `bench`, if anything.
    manner: &'static str,
    roofline: Option<&'a Roofline>,
    gflops: Option<f64>,
}

impl<'a> Entry<'a> {
    /// The time of a wrong output is no basis for a comparison.
    pub fn of_bench(result: &'a BenchResult) -> Option<Self> {
        if result.wrong.is_some() {
            return None;
        }
        Some(Self {
            job: &result.job,
            device: &result.device,
            kernel: result.kernel,
            manner: if result.cold_cache { "cold" } else { "" },
            roofline: result.roofline.as_ref(),
            gflops: result.rates.gflops,
        })
    }

    /// Those that a result holds.
    pub fn all_in(outcome: &'a Outcome) -> Vec<Self> {
        let of =
            |job, device, kernel, manner| Self { job, device, kernel, manner, roofline: None, gflops: None };
        match outcome {
            Outcome::Bench(result) => Vec::from_iter(Self::of_bench(result)),
            Outcome::BenchSuite(suite) => suite.results.iter().filter_map(Self::of_bench).collect(),
            Outcome::Tune(it) => {
                it.best.iter().map(|best| of(&it.job, &it.device, best.kernel, "tuned")).collect()
            }
            Outcome::CompareSuite(suite) => {
                let compared = suite.jobs.iter().filter_map(|job| job.comparison.as_ref());
                compared.map(|it| of(&it.new.job, &it.new.device, it.new.kernel, "interleaved")).collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn identity(&self) -> Identity {
        identity(self.job, self.device, self.manner)
    }
}

/// The job's path, its kernels, its sizes, the manner and the device. Results that agree in all measure one thing.
pub type Identity = [String; 5];

pub fn identity(job: &JobSummary, device: &DeviceInfo, manner: &str) -> Identity {
    let path = job.name.trim_start_matches("./").to_owned();
    [path, subject(job), units::sizes(&job.sizes), manner.to_owned(), device.name.clone()]
}

pub fn names(entries: &[Entry]) -> Vec<String> {
    names_of(&entries.iter().map(Entry::identity).collect::<Vec<_>>())
}

/// A name for each identity, from no more of its parts than tell it from the others.
pub fn names_of(identities: &[Identity]) -> Vec<String> {
    let folder = shared_folder(identities);
    let name = |own: &Identity| {
        let mut parts = vec![&own[0][folder..]];
        for part in 1..own.len() {
            let is_device = part == own.len() - 1;
            let mut rivals = identities.iter().filter(|other| is_device || other[..part] == own[..part]);
            if !own[part].is_empty() && rivals.any(|other| other[part] != own[part]) {
                parts.push(&own[part]);
            }
        }
        parts.join(", ")
    };
    identities.iter().map(name).collect()
}

/// The length of the folder that every job's path begins with. A chart has no room for it.
fn shared_folder(identities: &[Identity]) -> usize {
    let Some([first, ..]) = identities.first() else { return 0 };
    let mut ends = first.rmatch_indices(['/', '\\']).map(|(at, _)| at + 1);
    ends.find(|&end| identities.iter().all(|[path, ..]| path.starts_with(&first[..end]))).unwrap_or(0)
}

/// `None` for fewer than two entries.
pub fn section(entries: &[Entry]) -> Option<Section> {
    let names = names(entries);
    let mut ranked: Vec<(&String, f64)> =
        names.iter().zip(entries.iter().map(|it| it.kernel.median_ns)).collect();
    ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
    let [(shortest, least), .., (longest, most)] = ranked[..] else { return None };
    let finding = format!(
        "The times run from {} for {shortest} to {} for {longest}.",
        nanoseconds(least),
        nanoseconds(most)
    );
    let mut section = Section::new("Side by side", finding);
    add_charts(&mut section, entries);
    section.fact(
        "Method",
        "Each time is the latest result of its job on its device. They come from separate runs.",
    );
    hardware(&mut section, entries.iter().map(|it| it.device));
    Some(section)
}

pub fn add_charts(section: &mut Section, entries: &[Entry]) {
    if entries.is_empty() {
        return;
    }
    let names = names(entries);
    let bars: Vec<(String, Quantity)> =
        names.iter().cloned().zip(entries.iter().map(|it| Quantity::timing(it.kernel))).collect();
    let mut table = Table::new("times", [Column::new("job"), Column::timing("time")]);
    for (name, time) in &bars {
        table.row([Cell::text(name), (*time).into()]);
    }
    section.chart(Chart {
        name: table.title.clone(),
        title: "Kernel times".into(),
        subtitle: format!("Measured on {}", devices(entries).join(" and ")),
        figure: Figure::Bars { axis: "median time", bars },
        table: Some(table),
    });
    section.chart(shared_roofline(entries, &names));
}

fn devices<'a>(entries: &[Entry<'a>]) -> Vec<&'a str> {
    let mut names: Vec<&str> = entries.iter().map(|it| it.device.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

fn shared_roofline(entries: &[Entry], names: &[String]) -> Option<Chart> {
    let (mut roofs, mut kernels) = (Vec::<Roof>::new(), Vec::new());
    let devices = devices(entries);
    for (entry, name) in entries.iter().zip(names) {
        let Some((roof, gflops)) = entry.roofline.zip(entry.gflops) else { continue };
        let Some(intensity) = roof.intensity else { continue };
        kernels.push((name.as_str(), intensity, gflops));
        let name = match devices.len() {
            1 => roof.arithmetic.clone(),
            _ => format!("{}, {}", roof.arithmetic, entry.device.name),
        };
        if roofs.iter().all(|known| known.name != name) {
            roofs.push(Roof { name, gbps: roof.peak_gbps, gflops: roof.peak_gflops });
        }
    }
    if kernels.is_empty() {
        None
    } else {
        Some(roofline::chart_of_many(&devices.join(" and "), &roofs, &kernels))
    }
}
