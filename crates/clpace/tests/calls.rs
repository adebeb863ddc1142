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
