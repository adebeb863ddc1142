use std::time::Duration;

use clpace_device::protocol::Failure;
use clpace_results::Status::{Crashed, Ok as Passed, Slow, Timeout, Wrong};
use clpace_results::Stop;

use super::scripted::{Mishap, Script, crashed, killed};
use super::*;
use crate::Error;

/// Runs the trials and the finals on one worker.
fn search_to_the_end(script: &Script) -> (SharedSearch<'_>, FinalsResult) {
    let (shared, mut workers) = (script.search(), [script.worker()]);
    run(&shared, &mut workers).unwrap();
    let finals = finals::hold(&shared, &mut workers).unwrap();
    (shared, finals)
}

fn winner(finals: &FinalsResult) -> Option<i64> {
    Some(finals.best_values.as_ref()?[0].as_int()? as i64)
}

#[test]
fn the_fastest_right_configuration_wins() {
    let script = Script::new(&[1200, 9000, 1000, 10, 20, 30])
        .with(3, &[0], Mishap::Wrong)
        .with(4, &[0], crashed())
        .with(5, &[0], Mishap::Fails(Failure::Timeout(Duration::from_secs(1))));
    let (shared, finals) = search_to_the_end(&script);
    assert_eq!(script.statuses(&shared), [Passed, Slow, Passed, Wrong, Crashed, Timeout].map(Some));
    assert_eq!((winner(&finals), shared.stop()), (Some(2), Stop::Complete));
    assert!((finals.gain_over_default.unwrap().speedup - 1.2).abs() < 1e-9);
}

#[test]
fn several_workers_try_each_configuration_once() {
    let script = Script::new(&[1000; 40]);
    let shared = script.search();
    run(&shared, &mut [script.worker(), script.worker(), script.worker()]).unwrap();
    assert_eq!(script.checks(), [1; 40]);
    assert_eq!(script.statuses(&shared), [Some(Passed); 40]);
}

#[test]
fn a_leader_that_fails_in_the_finals_is_disqualified() {
    for (mishap, status) in [(Mishap::Wrong, Wrong), (crashed(), Crashed)] {
        // The runner-up is too slow for the finals until the leader has gone.
        let script = Script::new(&[1400, 1000, 1200]).with(1, &[1], mishap);
        let (shared, finals) = search_to_the_end(&script);
        assert_eq!((winner(&finals), finals.finalists.len()), (Some(2), 1));
        assert_eq!(script.statuses(&shared)[1], Some(status));
        assert_eq!(script.statuses(&script.search())[1], Some(status), "the store has it too");
    }
}

#[test]
fn there_is_no_winner_where_all_fail_in_the_finals() {
    let script = Script::new(&[1000, 1010]).with(0, &[1], Mishap::Wrong).with(1, &[1, 2], Mishap::Wrong);
    assert_eq!(winner(&search_to_the_end(&script).1), None);
}

#[test]
fn a_trial_that_is_killed_from_outside_is_tried_again_next_time() {
    let script = Script::new(&[1200, 1000, 10]).with(1, &[0], killed()).with(2, &[0], crashed());
    let (first, finals) = search_to_the_end(&script);
    assert_eq!((script.statuses(&first)[1], winner(&finals)), (Some(Crashed), Some(0)));
    assert_eq!(script.statuses(&script.search()), [Some(Passed), None, Some(Crashed)]);
    assert_eq!(winner(&search_to_the_end(&script).1), Some(1));
}

#[test]
fn a_finalist_that_is_killed_from_outside_gets_one_more_turn() {
    let once = Script::new(&[1200, 1000]).with(1, &[1], killed());
    assert_eq!(winner(&search_to_the_end(&once).1), Some(1));

    let twice = Script::new(&[1200, 1000]).with(1, &[1, 2], killed());
    assert_eq!(winner(&search_to_the_end(&twice).1), Some(0));
    assert_eq!(twice.statuses(&twice.search())[1], Some(Passed), "the store keeps its good trial");
}

#[test]
fn a_lost_worker_leaves_its_assignments_to_the_others() {
    let script = Script::new(&[1000; 5]).with(0, &[0], crashed());
    let shared = script.search();
    assert!(matches!(run(&shared, &mut [script.worker_that_starts(1)]), Err(Error::NoDevice(_))));
    run(&shared, &mut [script.worker_that_starts(0), script.worker()]).unwrap();
    assert_eq!(script.statuses(&shared), [Crashed, Passed, Passed, Passed, Passed].map(Some));
    assert_eq!(script.checks(), [1; 5]);
}

#[test]
fn with_no_time_only_the_default_is_tried_and_it_wins() {
    let mut script = Script::new(&[1200, 1000, 10]);
    script.options.time = Some(Duration::ZERO);
    let (shared, finals) = search_to_the_end(&script);
    assert_eq!(script.checks(), [1, 0, 0]);
    assert_eq!((winner(&finals), shared.stop()), (Some(0), Stop::Time));
    assert_eq!(finals.finalists[0].kernel.median_ns, 1200.0);
}

#[test]
fn a_launch_that_the_deadline_ends_is_no_failed_trial() {
    let mut script = Script::new(&[1200, 1000]).with(1, &[0], Mishap::Hangs);
    script.options.time = Some(Duration::from_millis(200));
    let (shared, finals) = search_to_the_end(&script);
    assert_eq!(script.statuses(&shared), [Some(Passed), None]);
    assert_eq!((winner(&finals), shared.stop()), (Some(0), Stop::Time));
}

#[test]
fn a_request_to_stop_is_not_taken_for_the_time_limit() {
    let script = Script::new(&[1200, 1000]).with(1, &[0], Mishap::Fails(Failure::Cancelled));
    let shared = script.search();
    run(&shared, &mut [script.worker()]).unwrap();
    assert_eq!(script.statuses(&shared), [Some(Passed), None]);
    assert!(!shared.progress.lock().out_of_time);
}
