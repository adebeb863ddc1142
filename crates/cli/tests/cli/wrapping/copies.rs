//! Large copies through pinned memory keep their data, their order, their events and their errors.

use super::*;

#[test]
fn copies_are_staged_only_where_that_cannot_show() {
    let sandbox = with_program(
        "kernel void k(global uint *x) { x[I] = x[I] * 3 + I; }",
        include_str!("../programs/copies.c"),
    );
    let staged_bytes = |mode: &str| {
        under_layer(&sandbox, include_str!("../drivers/discrete.c"), &format!("./program {mode}"));
        number(&wrapped(&sandbox, "run", "sh go.sh")["staged_bytes"])
    };
    // Each direction is tried twice before the faster way is kept.
    assert!(staged_bytes("plain") >= 4.0 * 36e6);
    assert!(staged_bytes("callbacks") >= 2.0 * 36e6);
    assert_eq!(staged_bytes("out-of-order"), 0.0);
    // Which copies find the queue free depends on timing. The output may not.
    for mode in ["threads", "user-event"] {
        staged_bytes(mode);
    }
}
