//! A search's winner, finalists and failures.

use std::collections::BTreeMap;

use clpace_base::error::excerpt;
use clpace_results::device::Backend;
use clpace_results::units::{nanoseconds, significant};
use clpace_results::{Finalist, Gain, Importance, NoteKind, SpaceCount, Status, Stop, Trial, TuneResult};

use crate::host_code;
use crate::text::{columns, heading, interval, provenance, rates};

pub fn render_count(count: &SpaceCount) -> String {
    let locals =
        if count.without_local_sizes { ", each with the local sizes that the device allows" } else { "" };
    format!("{} configurations{locals}\n", size(count))
}

fn size(count: &SpaceCount) -> String {
    format!("{}{}", if count.exact { "" } else { "about " }, count.configurations)
}

pub fn render(result: &TuneResult) -> String {
    let mut text = heading(&result.job, &result.device) + &tally(result) + "\n";
    if result.notes.iter().any(|note| note.kind == NoteKind::DisputedDefault) {
        return text + "There is no winner, because the default's output is in doubt.\n";
    }
    let Some(best) = &result.best else { return text + "No configuration worked.\n" };
    let rates = Some(rates(&best.rates))
        .filter(|rates| !rates.is_empty())
        .map_or(String::new(), |rates| format!("; {rates}"));
    text += &format!(
        "Best: {}\n  {} ({}){rates}\n",
        best.configuration,
        nanoseconds(best.kernel.median_ns),
        interval(&best.kernel)
    );
    let default = result.gain_over_default.as_ref();
    let null = result.gain_over_null.as_ref().filter(|_| result.device.backend != Backend::OpenMp);
    match default.zip(null).filter(|(default, null)| default.baseline == null.baseline) {
        Some((both, _)) => {
            text += &gain(both, best, "the default, which is the driver's choice of local size")
        }
        None => {
            text.extend(default.map(|it| gain(it, best, "the default")));
            text.extend(null.map(|it| gain(it, best, "the driver's choice of local size")));
        }
    }
    if result.finalists.len() > 1 {
        let row = |(rank, it): (usize, &Finalist)| {
            let behind = format!("{:+.1}%", 100.0 * (it.kernel.median_ns / best.kernel.median_ns - 1.0));
            let verdict = if rank == 0 {
                "best".into()
            } else if it.tie {
                "tie".into()
            } else {
                behind
            };
            [nanoseconds(it.kernel.median_ns), verdict, it.configuration.to_string()]
        };
        let how = if best.wall.is_some() { "timed again together" } else { "not timed again" };
        text += &format!("\nFinalists, {how}:\n{}", columns(result.finalists.iter().enumerate().map(row)));
    }
    if result.importance.len() > 1 {
        let row = |it: &Importance| {
            [
                it.name.clone(),
                format!("{:.0}%", 100.0 * it.share),
                crate::text::bar(it.share),
                format!("{}× slower at its worst value", significant(it.worst_slowdown)),
            ]
        };
        text += &format!(
            "\nWhat mattered, as a share of the variation:\n{}",
            columns(result.importance.iter().map(row))
        );
    }
    let code = host_code::render(best);
    if !code.is_empty() && result.device.backend == Backend::OpenCl {
        text += &format!("\nFor your host code:\n{code}");
    }
    text + "\n"
        + &result.resources.iter().map(crate::ceilings::resources).collect::<String>()
        + &provenance(&result.job)
}

pub fn render_sizes(tunings: &[TuneResult]) -> String {
    tunings.iter().map(render).collect::<Vec<_>>().join("\n")
}

fn gain(gain: &Gain, best: &Finalist, baseline: &str) -> String {
    let which = format!("({}: {})", gain.baseline, nanoseconds(gain.baseline_ns));
    match gain.speedup {
        _ if gain.baseline == best.configuration => format!("  It is {baseline}.\n"),
        _ if gain.tie => format!("  A tie with {baseline} {which}\n"),
        speedup if speedup < 1.0 => {
            format!("  {}× slower than {baseline} {which}\n", significant(1.0 / speedup))
        }
        speedup => format!("  {}× faster than {baseline} {which}\n", significant(speedup)),
    }
}

/// How many trials ended how, with an example of each kind of failure.
fn tally(result: &TuneResult) -> String {
    let mut by_status: BTreeMap<Status, Vec<&Trial>> = BTreeMap::new();
    result.trials.iter().for_each(|trial| by_status.entry(trial.status).or_default().push(trial));
    let counts: Vec<String> =
        by_status.iter().map(|(status, trials)| format!("{} {}", trials.len(), status.name())).collect();
    let search = &result.search;
    let stop = match search.stop {
        Stop::Complete | Stop::Budget => "",
        Stop::Time => ", until the time was spent",
        Stop::Interrupted => ", until interrupted",
    };
    let mut text = format!(
        "Tried {} of {} configurations in {}{stop}: {}\n",
        result.trials.len(),
        size(&search.space),
        nanoseconds(search.seconds * 1e9),
        counts.join(", ")
    );
    if let reused @ 1.. = result.trials.iter().filter(|trial| trial.reused).count() {
        text += &format!("  {reused} came from the store; `--fresh` ignores it\n");
    }
    for (status, trials) in &by_status {
        if let Some(message) = &trials[0].message {
            text += &format!(
                "  first {}: {}\n",
                status.name(),
                format!("{}: {}", trials[0].configuration, excerpt(crate::text::cause(message)))
                    .trim_start_matches(": ")
            );
        }
    }
    text
}
