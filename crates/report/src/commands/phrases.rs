//! Wording that several commands share.

use clpace_results::device::DeviceInfo;
use clpace_results::occupancy::{Limit, Resources};
use clpace_results::stats::Timing;
use clpace_results::units::{bytes, nanoseconds};
use clpace_results::{Answer, JobSummary, Rates, SpaceCount};

use crate::document::Unit;

pub fn subject(job: &JobSummary) -> String {
    job.kernels.join(" then ")
}

pub fn heading(job: &JobSummary, device: &DeviceInfo) -> String {
    let sizes: String = job.sizes.iter().map(|(name, value)| format!(", {name}={value}")).collect();
    let driver =
        if device.driver.is_empty() { String::new() } else { format!(" (driver {})", device.driver) };
    format!("{}{sizes} on {}{driver}", subject(job), device.name)
}

pub fn interval(timing: &Timing) -> String {
    let (low, high) = (nanoseconds(timing.ci_low_ns), nanoseconds(timing.ci_high_ns));
    match timing.interval().bounds() {
        Some(_) => format!("95% CI {low} to {high}"),
        None if timing.samples < 2 => "one sample".into(),
        None => format!("{} samples, from {low} to {high}", timing.samples),
    }
}

/// The rates that are known, after `lead`. Empty where none is.
pub fn rates(lead: &str, rates: &Rates) -> String {
    let all = [(rates.gflops, Unit::Gigaflops), (rates.gbps, Unit::GigabytesPerSecond)];
    let known: Vec<String> = all.iter().filter_map(|(rate, unit)| Some(unit.of((*rate)?).brief())).collect();
    if known.is_empty() { String::new() } else { format!("{lead}{}", known.join(", ")) }
}

pub fn space_size(count: &SpaceCount) -> String {
    format!("{}{}", if count.exact { "" } else { "about " }, count.configurations)
}

/// What was checked against what, and whether the data was synthetic.
pub fn provenance(job: &JobSummary) -> Vec<String> {
    let answers = [
        (Answer::ExpectFile, "its `expect`"),
        (Answer::ReferenceKernel, "the reference kernel"),
        (Answer::DefaultConfiguration, "the default configuration's output"),
    ];
    let mut lines = Vec::new();
    for (answer, words) in answers {
        let buffers = job.buffers.iter().filter(|buffer| buffer.checked_against == Some(answer));
        let names: Vec<&str> = buffers.map(|buffer| buffer.name.as_str()).collect();
        if !names.is_empty() {
            lines.push(format!("The right answer for {} is {words}.", names.join(", ")));
        }
    }
    if job.synthetic_data {
        lines.push(format!("The data is synthetic: random, from seed {}.", job.seed));
    }
    lines
}

pub fn resources(it: &Resources) -> String {
    let registers = it.registers.map_or("unknown registers".into(), |count| format!("{count} registers"));
    let occupancy = it.occupancy.map_or("occupancy unknown".into(), |occupancy| {
        let limit = match occupancy.limit {
            Limit::WorkItems => "the work-items that a unit holds",
            Limit::Groups => "the number of groups",
            Limit::Registers => "registers",
            Limit::LocalMemory => "local memory",
        };
        let how = if occupancy.exact { "occupancy" } else { "estimated occupancy" };
        format!(
            "{how} {:.0}% ({} groups a unit), limited by {limit}",
            100.0 * occupancy.share,
            occupancy.groups_per_unit
        )
    });
    format!(
        "{} has {registers}, {} local and {} private; {occupancy}.",
        it.kernel,
        bytes(it.local_memory_bytes),
        bytes(it.private_memory_bytes)
    )
}

/// The one line of a message that says most: a compiler's first error, or else the first.
pub fn cause(message: &str) -> &str {
    message.lines().find(|line| line.contains("error")).or(message.lines().next()).unwrap_or_default()
}
