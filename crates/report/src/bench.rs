//! One configuration's times.

use clpace_results::clock::Clock;
use clpace_results::device::Backend;
use clpace_results::units::{self, nanoseconds, significant};
use clpace_results::{BenchResult, Transfer};

use crate::ceilings;
use crate::text::{columns, heading, interval, provenance, rates};

pub fn render(result: &BenchResult) -> String {
    let kernel = &result.kernel;
    let row = |name: &str, ns: f64, remark: String| [name.to_owned(), nanoseconds(ns), remark];
    let transfer = |name, Transfer { bytes, median_ns }: Transfer| {
        (bytes > 0).then(|| {
            row(
                name,
                median_ns,
                format!("{} at {} GB/s", units::bytes(bytes), significant(bytes as f64 / median_ns)),
            )
        })
    };
    let spread = format!(
        "spread {:.1}%, {} outliers in {} samples",
        100.0 * kernel.spread,
        kernel.outliers,
        kernel.samples
    );
    let rates = rates(&result.rates);
    let rows = [
        Some(row("kernel", kernel.median_ns, format!("{}; {spread}", interval(kernel)))),
        (!rates.is_empty()).then(|| [String::new(), String::new(), rates]),
        Some(row("wall", result.wall.median_ns, "from the enqueue until the queue had finished".into())),
        result.queued.map(|it| row("queued", it.median_ns, "from the enqueue to its submission".into())),
        result.submitted.map(|it| row("submitted", it.median_ns, "from there to the kernel's start".into())),
        transfer("upload", result.upload),
        transfer("download", result.download),
        Some(row(
            "build",
            result.build_ns,
            format!("then {} for the first launch", nanoseconds(result.first_launch_ns)),
        )),
    ];
    let globals: Vec<String> =
        result.configuration.launches().iter().map(|it| units::extent(&it.global)).collect();
    let setting = [
        result.configuration.to_string(),
        if result.configuration.launch.global.is_empty() {
            String::new()
        } else {
            format!("global {}", globals.join(" then "))
        },
    ];
    format!(
        "{}{}{} cache, timed by {}\n\n{}\n{}{}{}{}",
        heading(&result.job, &result.device),
        setting.into_iter().filter(|part| !part.is_empty()).map(|part| part + ", ").collect::<String>(),
        if result.cold_cache { "cold" } else { "warm" },
        if result.clock == Clock::Events { "events" } else { "the wall clock" },
        columns(rows.into_iter().flatten()),
        if result.device.backend == Backend::OpenCl {
            ceilings::roofline(result.roofline.as_ref())
        } else {
            String::new()
        },
        result.resources.iter().map(ceilings::resources).collect::<String>(),
        provenance(&result.job),
        result.wrong.as_ref().map_or(String::new(), |fault| format!("The output is WRONG: {fault}\n")),
    )
}
