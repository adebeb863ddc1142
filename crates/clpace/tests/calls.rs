//! What only a program that links the library can do.

#![allow(clippy::unwrap_used)]

use std::sync::Arc;
use std::time::{Duration, Instant};

use clpace::{Cancel, Error, Event, Job, JobDraft, Options, Origin, Splitter, TuneOptions};

fn on_pocl(home: &tempfile::TempDir) -> Options {
    Options {
        device: Some("Portable Computing Language".into()),
        home: Some(home.path().into()),
        ..Options::default()
    }
}

fn many_builds() -> Job {
    let source = "kernel void k(global float *y) { y[get_global_id(0)] = V >= 0; }";
    JobDraft::from_source(source)
        .global("64")
        .local("8")
        .param("V=range(100000)")
        .unwrap()
        .validate()
        .unwrap()
}

#[test]
fn a_device_that_is_not_there_is_not_replaced_by_another() {
    let options = Options { device: Some("no such thing".into()), ..Options::default() };
    assert!(matches!(clpace::ready_device(&options, &Default::default()), Err(Error::NoDevice(_))));
}

#[test]
fn an_interrupted_tuning_is_unfinished_until_another_ends() {
    let (home, job, cancel) = (tempfile::tempdir().unwrap(), many_builds(), Cancel::default());
    let stop = cancel.clone();
    let observer = move |event: Event| {
        if matches!(event, Event::Progress { best_ns: Some(_), .. }) {
            stop.request();
        }
    };
    clpace::tune(
        &job,
        &Options { cancel, observer: Some(Arc::new(observer)), ..on_pocl(&home) },
        &Default::default(),
    )
    .unwrap();
    assert_eq!(clpace::best(&job, &on_pocl(&home)).unwrap().origin, Origin::Unfinished);
    clpace::tune(&job, &on_pocl(&home), &TuneOptions { budget: Some(2), ..Default::default() }).unwrap();
    assert_eq!(clpace::best(&job, &on_pocl(&home)).unwrap().origin, Origin::Tuned);
}

#[test]
fn a_later_deadline_does_not_replace_an_earlier_one() {
    let early = Instant::now();
    for later in [None, Some(early + Duration::from_secs(99))] {
        assert!(Cancel::default().until(Some(early)).until(later).is_due());
    }
}

#[test]
fn a_splitter_works_again_after_data_that_crashed_it() {
    let source = "kernel void k(global const long *at, global long *y) { y[get_global_id(0)] = at[at[get_global_id(0)]] + 1; }";
    let job = JobDraft::from_source(source).global("64").input("at", vec![0i64; 64]).validate().unwrap();
    let home = tempfile::tempdir().unwrap();
    let options = Options { time: Some(Duration::from_millis(20)), ..on_pocl(&home) };
    let mut splitter = Splitter::new(&job, &options, &Default::default()).unwrap();
    splitter.input_mut("at").unwrap().fill(0x11);
    assert!(splitter.run().is_err());
    splitter.input_mut("at").unwrap().fill(0);
    splitter.run().unwrap();
    assert_eq!(splitter.output("y").unwrap(), 1i64.to_le_bytes().repeat(64));
}

#[test]
fn functions_make_the_source_and_judge_the_output() -> clpace::Result<()> {
    let job = clpace::JobDraft::from_source("")
        .source_from(|params| match params["TERMS"].as_int() {
            Some(4) => Err("too many".into()),
            terms => Ok(format!(
                "kernel void k(global float *y) {{ y[get_global_id(0)] = 0{}; }}",
                " + 1".repeat(terms.unwrap_or(0) as usize)
            )),
        })
        .check_with(
            "y",
            |found: &[f32], _| {
                if found.iter().all(|it| *it >= 2.0) { Ok(()) } else { Err("too small".into()) }
            },
        )
        .global("64")
        .local("8")
        .filter("local_size == 8")
        .param("TERMS=1,2,3,4")?
        .validate()?;
    let trials =
        clpace::tune(&job, &clpace::Options { fresh: true, ..Default::default() }, &Default::default())?
            .trials;
    let message = |terms: i128| {
        trials
            .iter()
            .find(|it| it.configuration.params["TERMS"].as_int() == Some(terms))
            .map(|it| it.message.clone())
    };
    assert_eq!([1, 2, 3].map(message), [Some(Some("in `y`, too small".into())), Some(None), Some(None)]);
    assert!(message(4).flatten().is_some_and(|it| it.contains("too many")));
    Ok(())
}
