//! Pieces that the terminal's printers share.

use clpace_results::device::DeviceInfo;
use clpace_results::stats::Timing;
use clpace_results::units::{nanoseconds, significant};
use clpace_results::{Answer, JobSummary, Rates};

/// Without control characters, with which a name in a file could drive the terminal.
pub fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}

/// Aligned columns, indented by two spaces.
pub fn columns<Row: IntoIterator<Item = String>>(rows: impl IntoIterator<Item = Row>) -> String {
    let mut table = comfy_table::Table::new();
    table
        .load_preset(comfy_table::presets::NOTHING)
        .add_rows(rows.into_iter().map(|row| row.into_iter().collect::<Vec<_>>()));
    table.lines().map(|line| format!(" {}\n", line.trim_end())).collect()
}

pub fn heading(job: &JobSummary, device: &DeviceInfo) -> String {
    let sizes: String = job.sizes.iter().map(|(name, value)| format!(", {name}={value}")).collect();
    let driver =
        if device.driver.is_empty() { String::new() } else { format!(" (driver {})", device.driver) };
    format!("{}{sizes} on {}{driver}\n", job.kernels.join(" then "), device.name)
}

pub fn interval(timing: &Timing) -> String {
    let (low, high) = (nanoseconds(timing.ci_low_ns), nanoseconds(timing.ci_high_ns));
    match timing.interval().bounds() {
        Some(_) => format!("95% CI {low} to {high}"),
        None if timing.samples < 2 => "one sample".into(),
        None => format!("{} samples, from {low} to {high}", timing.samples),
    }
}

pub fn rates(rates: &Rates) -> String {
    let named = [(rates.gflops, "GFLOP/s"), (rates.gbps, "GB/s")];
    named
        .iter()
        .filter_map(|(rate, unit)| Some(format!("{} {unit}", significant((*rate)?))))
        .collect::<Vec<_>>()
        .join(", ")
}

/// What was checked against what, and whether the data was synthetic.
pub fn provenance(job: &JobSummary) -> String {
    let answers = [
        (Answer::ExpectFile, "its `expect`"),
        (Answer::ReferenceKernel, "the reference kernel"),
        (Answer::DefaultConfiguration, "the default configuration's output"),
    ];
    let mut text = String::new();
    for (answer, words) in answers {
        let buffers = job.buffers.iter().filter(|buffer| buffer.checked_against == Some(answer));
        let names: Vec<&str> = buffers.map(|buffer| buffer.name.as_str()).collect();
        if !names.is_empty() {
            text += &format!("The right answer for {} is {words}.\n", names.join(", "));
        }
    }
    if job.synthetic_data {
        text += &format!("The data is synthetic: random, from seed {}.\n", job.seed);
    }
    text
}

/// A bar for a share from 0 to 1, in eighths of a character.
pub fn bar(share: f64) -> String {
    const WIDTH: f64 = 20.0;
    let eighths = ((share.clamp(0.0, 1.0) * WIDTH * 8.0).round() as usize).max(1);
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// The one line of a message that says most: a compiler's first error, or else the first.
pub fn cause(message: &str) -> &str {
    message.lines().find(|line| line.contains("error")).or(message.lines().next()).unwrap_or_default()
}
