use clpace_results::Status::{Crashed, Ok as Passed};

use super::*;
use crate::trials::scripted::{Script, crashed, killed};
use crate::tune::cluster_worker::{encode_reply, try_assignments};

/// A scripted worker's reply. It is lost if it cannot start.
fn reply(script: &Script, starts: usize, request: &str) -> Option<String> {
    let Request::Try(assignments) = serde_json::from_str(request).unwrap() else { panic!("{request}") };
    encode_reply(try_assignments(
        &script.unstored_search(),
        &mut script.worker_that_starts(starts),
        assignments,
    ))
}

#[test]
fn a_kill_from_outside_on_a_node_is_not_stored() {
    let script = Script::new(&[1000; 3]).with(1, &[0], killed()).with(2, &[0], crashed());
    let shared = script.search();
    run_trials(&shared, &|_, request| reply(&script, usize::MAX, &request), &mut vec![0, 1]).unwrap();
    assert_eq!(script.statuses(&shared), [Passed, Crashed, Crashed].map(Some));
    assert_eq!(script.statuses(&script.search()), [Some(Passed), None, Some(Crashed)]);
}

#[test]
fn the_trials_of_a_lost_node_are_run_by_the_others() {
    let script = Script::new(&[1000; 6]);
    let shared = script.search();
    let only_node_1_starts = |node, request: String| reply(&script, node, &request);
    assert!(matches!(run_trials(&shared, &only_node_1_starts, &mut vec![0]), Err(Error::NoDevice(_))));
    run_trials(&shared, &only_node_1_starts, &mut vec![0, 1]).unwrap();
    assert_eq!((script.statuses(&shared), script.checks()), (vec![Some(Passed); 6], vec![1; 6]));
}

#[test]
fn an_error_on_a_node_keeps_its_kind() {
    let asked = |error: Error| {
        ask::<()>(&|_, _| encode_reply::<()>(Err(error.clone())), 3, &Request::Try(Vec::new()))
    };
    let input = clpace_base::error::Place::default().error("bad");
    assert!(matches!(asked(input.into()), Err(Error::Input(_))));
    assert!(matches!(
        asked(CheckError::NoTime.into()),
        Err(Error::Check(CheckError::OnNode { node: 3, .. }))
    ));
    assert!(matches!(asked(Error::NoDevice(String::new())), Err(Error::NoDevice(_))));
}
