//! `tune`: a search's winner, finalists and failures.

use std::collections::BTreeMap;

use clpace_base::error::excerpt;
use clpace_results::device::Backend;
use clpace_results::units::nanoseconds;
use clpace_results::{Finalist, Gain, Status, Stop, Trial, TuneResult};

use super::facts::{hardware, job_facts};
use super::phrases::space_size;
use super::phrases::{cause, heading, interval, provenance, rates, resources, subject};
use super::{objectives, tune_charts};
use crate::c::host_code;
use crate::document::{Cell, Column, Quantity, Section, Table, Unit};

pub fn section(result: &TuneResult) -> Section {
    let mut section = Section::new(format!("Tuning of {}", subject(&result.job)), "");
    section.line(heading(&result.job, &result.device));
    section.lines(tally(result));
    section.gap();
    match &result.best {
        _ if result.default_is_disputed() => {
            section.finding = "There is no winner, because the default's output is in doubt.".into();
            section.state_finding();
        }
        Some(best) => describe_winner(&mut section, result, best),
        None => {
            section.finding = "No configuration worked.".into();
            section.state_finding();
        }
    }
    section.chart(tune_charts::progress(result));
    section.chart(tune_charts::local_sizes(result));
    section.chart(tune_charts::importance(result));
    section.long_table(trials(&result.trials));
    let search = &result.search;
    let how = if search.workers == 0 {
        "The times are replayed from a recording."
    } else {
        "Each output was checked and timed briefly, and the finalists were timed again in interleaved rounds."
    };
    section.fact(
        "Method",
        format!("{:?} search over {} configurations. {how}", search.strategy, space_size(&search.space)),
    );
    hardware(&mut section, [&result.device]);
    job_facts(&mut section, &result.job);
    section
}

fn describe_winner(section: &mut Section, result: &TuneResult, best: &Finalist) {
    match &result.objectives {
        Some(tradeoffs) => objectives::describe(section, result, tradeoffs),
        None => describe_fastest(section, result, best),
    }
    let code = host_code::render(best);
    if !code.is_empty() && result.device.backend == Backend::OpenCl {
        section.gap();
        section.line("For your host code:");
        section.verbatim(code);
    }
    section.gap();
    section.lines(result.resources.iter().map(resources));
    section.lines(provenance(&result.job));
}

fn describe_fastest(section: &mut Section, result: &TuneResult, best: &Finalist) {
    let time = nanoseconds(best.kernel.median_ns);
    section.finding = format!(
        "The best of {} configurations of {} on {} is {}: {time}{}.",
        result.trials.len(),
        subject(&result.job),
        result.device.name,
        best.configuration,
        result
            .gain_over_default
            .as_ref()
            .map_or(String::new(), |it| format!(", {} the default", relation(it)))
    );
    section.line(format!("Best: {}", best.configuration));
    section.line(format!("  {time} ({}){}", interval(&best.kernel), rates("; ", &best.rates)));
    section.lines(gains(result, best));
    if result.finalists.len() > 1 {
        let how = if best.wall.is_some() { "timed again together" } else { "not timed again" };
        section.gap();
        section.line(format!("Finalists, {how}:"));
        section.table(finalists(result, best));
    } else {
        section.long_table(finalists(result, best));
    }
    if result.importance.len() > 1 {
        section.gap();
        section.line("What mattered, as a share of the variation:");
        section.table(importance(result));
    }
}

/// How the best stands to a baseline, as in "2.00× faster than".
fn relation(gain: &Gain) -> String {
    if gain.tie {
        "a tie with".into()
    } else if gain.speedup < 1.0 {
        format!("{} slower than", Unit::Ratio.of(gain.speedup.recip()))
    } else {
        format!("{} faster than", Unit::Ratio.of(gain.speedup))
    }
}

fn gains(result: &TuneResult, best: &Finalist) -> Vec<String> {
    let line = |gain: &Gain, baseline: &str| {
        if gain.baseline == best.configuration {
            return format!("  It is {baseline}.");
        }
        let mut relation = relation(gain);
        relation[..1].make_ascii_uppercase();
        format!("  {relation} {baseline} ({}: {})", gain.baseline, nanoseconds(gain.baseline_ns))
    };
    let default = result.gain_over_default.as_ref();
    let null = if result.device.backend == Backend::OpenMp { None } else { result.gain_over_null.as_ref() };
    match (default, null) {
        (Some(default), Some(null)) if default.baseline == null.baseline => {
            vec![line(default, "the default, which is the driver's choice of local size")]
        }
        _ => {
            let mut lines = Vec::from_iter(default.map(|it| line(it, "the default")));
            lines.extend(null.map(|it| line(it, "the driver's choice of local size")));
            lines
        }
    }
}

fn finalists(result: &TuneResult, best: &Finalist) -> Table {
    let columns = [
        Column::new("configuration").only_in_csv(),
        Column::timing("time"),
        Column::for_people("against the best"),
        Column::for_people("configuration"),
        Column::new("with the best").only_in_csv(),
    ];
    let mut table = Table::new("Finalists", columns).unheaded();
    for (rank, it) in result.finalists.iter().enumerate() {
        let verdict = match rank {
            0 => "best".into(),
            _ if it.tie => "tie".into(),
            _ => format!("{:+.1}%", 100.0 * (it.kernel.median_ns / best.kernel.median_ns - 1.0)),
        };
        table.row([
            Cell::text(&it.configuration),
            Quantity::timing(it.kernel).into(),
            verdict.into(),
            Cell::text(&it.configuration),
            if it.tie { "tie" } else { "" }.into(),
        ]);
    }
    table
}

fn importance(result: &TuneResult) -> Table {
    let columns = [
        Column::new("parameter"),
        Column::new("share"),
        Column::for_people(""),
        Column::new("").csv(["slowdown_at_worst_value"]),
    ];
    let mut table = Table::new("importance", columns).unheaded();
    for it in &result.importance {
        let worst = format!("{} slower at its worst value", Unit::Ratio.of(it.worst_slowdown));
        table.row([
            Cell::text(&it.name),
            Cell::Phrase(format!("{:.0}%", 100.0 * it.share), vec![it.share]),
            Cell::Bar(it.share),
            Cell::Phrase(worst, vec![it.worst_slowdown]),
        ]);
    }
    table
}

fn trials(trials: &[Trial]) -> Table {
    let columns = ["trial", "configuration", "status"].map(Column::new).into_iter();
    let mut table =
        Table::new("Trials, the fastest first", columns.chain([Column::new("time").csv(["median_ns"])]));
    let mut numbered: Vec<(usize, &Trial)> = (1..).zip(trials).collect();
    let time = |trial: &Trial| trial.time_ns().unwrap_or(f64::INFINITY);
    numbered.sort_by(|a, b| time(a.1).total_cmp(&time(b.1)));
    for (number, it) in numbered {
        table.row([
            Cell::text(number),
            Cell::text(&it.configuration),
            it.status.name().into(),
            it.time_ns().map(Quantity::time).into(),
        ]);
    }
    table
}

/// How many trials ended how, with an example of each kind of failure.
fn tally(result: &TuneResult) -> Vec<String> {
    let mut by_status: BTreeMap<Status, Vec<&Trial>> = BTreeMap::new();
    result.trials.iter().for_each(|trial| by_status.entry(trial.status).or_default().push(trial));
    let counts: Vec<String> =
        by_status.iter().map(|(status, trials)| format!("{} {}", trials.len(), status.name())).collect();
    let search = &result.search;
    let stop = match search.stop {
        Stop::Complete | Stop::Budget => "",
        Stop::Time => ", until the time was spent",
        Stop::Resets => ", until the GPU was reset twice",
        Stop::Interrupted => ", until interrupted",
    };
    let mut lines = vec![format!(
        "Tried {} of {} configurations in {}{stop}: {}",
        result.trials.len(),
        space_size(&search.space),
        nanoseconds(search.seconds * 1e9),
        counts.join(", ")
    )];
    let reused = result.trials.iter().filter(|trial| trial.reused).count();
    if reused > 0 {
        lines.push(format!("  {reused} came from the store; `--fresh` ignores it"));
    }
    for (status, trials) in &by_status {
        let Some(message) = &trials[0].message else { continue };
        let mut example = trials[0].configuration.to_string();
        if !example.is_empty() {
            example += ": ";
        }
        lines.push(format!("  first {}: {example}{}", status.name(), excerpt(cause(message))));
    }
    lines
}
