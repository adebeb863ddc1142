//! Snapshots of what each command prints, from saved results. `INSTA_UPDATE=always` rewrites them.

use clpace_results::{Document, NoteKind, Outcome, Status, Sweep, Swept, Trial, TuneResult};

use crate::commands::sections;
use crate::render::{draw, table};
use crate::{page_of, read_result, render};

const SAVED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../cli/tests/fixtures/v1/results");

fn saved(name: &str) -> Outcome {
    read_result(format!("{SAVED}/{name}.json").as_ref()).unwrap().outcome
}

fn tuning() -> Box<TuneResult> {
    let Outcome::Tune(result) = saved("tune") else { unreachable!("the file holds a tuning") };
    result
}

/// A tuning over two dimensions, in which 16x2 failed and 32x2 was not tried.
fn tuning_with_a_failure() -> Outcome {
    let mut result = tuning();
    let trial = |local: [u64; 2], ns: Option<f64>| {
        let mut trial = result.trials[0].clone();
        trial.configuration.launch.local = Some(local.into());
        let Some(ns) = ns else {
            let message = Some("compiling\nk.cl:3: error: no room".into());
            return Trial { message, ..Trial::new(trial.configuration, Status::BuildFailed) };
        };
        trial.kernel.as_mut().unwrap().median_ns = ns;
        trial
    };
    let times = [
        ([8, 1], Some(4e7)),
        ([16, 1], Some(2e7)),
        ([32, 1], Some(1e7)),
        ([8, 2], Some(2.5e7)),
        ([16, 2], None),
    ];
    result.trials = times.map(|(local, ns)| trial(local, ns)).into();
    Outcome::Tune(result)
}

/// A sweep over two things, with a gap at its last point.
fn sweep_with_a_gap() -> Outcome {
    let Outcome::Scale(mut result) = saved("scale") else { unreachable!("the file holds a sweep") };
    let values = vec!["4".to_owned(), "16".to_owned()];
    let points = std::mem::take(&mut result.points);
    for point in points {
        for value in &values {
            let mut point = point.clone();
            point.at.insert("TILE".into(), value.clone());
            result.points.push(point);
        }
    }
    let at = result.points.pop().unwrap().at;
    result.points.push(clpace_results::ScalePoint {
        at,
        gap: Some("it crashed".into()),
        ..Default::default()
    });
    result.over.push(Sweep { name: "TILE".into(), kind: Swept::Option, values });
    Outcome::Scale(result)
}

#[test]
fn each_saved_result_prints_its_text() {
    for entry in std::fs::read_dir(SAVED).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::assert_snapshot!(name, render(&saved(name)));
    }
}

#[test]
fn failures_print_their_causes() {
    insta::assert_snapshot!("tune-with-a-failure", render(&tuning_with_a_failure()));
    insta::assert_snapshot!("scale-with-a-gap", render(&sweep_with_a_gap()));
}

#[test]
fn short_results_print_a_line_or_two() {
    let files = |count: usize| ["a.html", "b.csv"][..count].iter().map(|it| it.to_string()).collect();
    let outcomes = [
        Outcome::Init { path: "job.toml".into(), job: String::new() },
        Outcome::Copied { files: files(2) },
        Outcome::Generated { text: "Some text\n".into() },
        Outcome::Report { findings: vec!["It is fast.".into()], files: files(1) },
        Outcome::Report { findings: vec!["It is slow.".into()], files: files(2) },
    ];
    insta::assert_snapshot!("short", outcomes.iter().map(render).collect::<String>());
}

#[test]
fn the_text_and_the_page_agree_that_a_disputed_default_leaves_no_winner() {
    let mut result = tuning();
    result.notes.push(NoteKind::DisputedDefault.says("the others disagree"));
    let document = Document::new(Outcome::Tune(result), Vec::new());
    for printed in [render(&document.outcome), page_of(&document).unwrap()] {
        assert!(printed.contains("There is no winner") && !printed.contains("The best of"), "{printed}");
    }
}

#[test]
fn csv_keeps_the_numbers_and_people_get_units() {
    let outcome = tuning_with_a_failure();
    let mut text = String::new();
    for it in sections(&outcome)[0].tables() {
        let csv = String::from_utf8(table::csv(it)).unwrap();
        text += &format!("# {}\n{csv}\n{}\n", it.title, table::markdown(it));
    }
    insta::assert_snapshot!("tables", text);
    assert!(!page_of(&Document::new(outcome, Vec::new())).unwrap().contains("_ns"));
}

#[test]
fn heat_maps_carry_their_values_and_mark_only_failed_cells() {
    let labels = |outcome: &Outcome, name: &str, wanted: [&str; 3]| {
        let sections = sections(outcome);
        let svg = draw::svg(sections[0].charts().find(|chart| chart.name == name).unwrap());
        wanted.map(|label| svg.matches(&format!(">{label}<")).count())
    };
    assert_eq!(labels(&tuning_with_a_failure(), "local-sizes", ["100%", "25%", "failed"]), [1, 1, 1]);
    assert_eq!(labels(&sweep_with_a_gap(), "speed-up", ["0.95×", "TILE", "failed"]), [2, 1, 1]);
}
