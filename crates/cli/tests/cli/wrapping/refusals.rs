//! A driver may refuse the launch that `run` has changed. The program still gets its own output.

use super::*;

/// A program with three launches of these sizes, and a stored winner for them.
fn boosted(global_and_local: &str) -> Sandbox {
    let sandbox = launcher(ADD);
    let line = format!("OPTIONS=-I. ./program k.cl {global_and_local} 1 add");
    let boosted = wrapped(&sandbox, "boost --time 300", &line);
    assert!(kernel(&boosted, "add")["new_local"].is_array(), "{}", boosted["kernels"]);
    under_layer(&sandbox, include_str!("../drivers/refusals.c"), &line);
    sandbox
}

/// How many launches were changed, and how many calls the driver refused.
#[track_caller]
fn changed_and_refused(sandbox: &Sandbox, refuse: &str) -> (u64, usize) {
    sandbox.write("refused.txt", "");
    let ran = wrapped(sandbox, "run", &format!("REFUSE={refuse} sh go.sh"));
    assert_eq!(kernel(&ran, "add")["launches"], 3);
    (kernel(&ran, "add")["changed"].as_u64().unwrap(), sandbox.read("refused.txt").lines().count())
}

#[test]
fn a_refused_local_size_is_tried_once_and_the_programs_own_launch_goes_ahead() {
    assert_eq!(changed_and_refused(&boosted("1048576 1"), "groups"), (0, 1));
}

#[test]
fn a_launch_in_parts_is_completed_whichever_part_is_refused() {
    let sandbox = boosted("1048583 0");
    assert_eq!(changed_and_refused(&sandbox, "groups"), (0, 1));
    // The body has been enqueued by then, so the remainder follows with the driver's choice of size.
    assert_eq!(changed_and_refused(&sandbox, "remainders"), (3, 3));
}
