//! A rewritten kernel takes the place of the program's, for the launches that it holds for and no others.

use super::*;

/// No local size mends the long chain of sums, which vectors overlap.
const CHAIN: &str = "kernel void k(global float *out, global const float *in, int n, int t) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = in[y * n + x];
    for (int i = 0; i < 4 * n; i++) sum = sum * 0.5f + t;
    out[y * n + x] += sum;
}";

fn boosted(arguments: &str) -> (Sandbox, Json) {
    let sandbox = with_program(CHAIN, include_str!("../programs/steps.c"));
    let result = wrapped(&sandbox, "boost --time 25", &format!("./program {arguments}"));
    assert!(kernel(&result, "k")["rewrites"].is_array(), "{}", result["kernels"][0]);
    (sandbox, result)
}

/// How many launches were changed, and the reason for each that was skipped.
fn changed_and_skipped(sandbox: &Sandbox, line: &str) -> (u64, Vec<String>) {
    let result = wrapped(sandbox, "run", line);
    let skips = items(&result["kernels"]).iter().filter_map(|it| it["skipped"].as_array()).flatten();
    let reasons =
        skips.flat_map(|it| vec![it["reason"].as_str().unwrap().into(); number(&it["launches"]) as usize]);
    (changed(&result), reasons.collect())
}

#[test]
fn a_step_may_have_any_value_and_a_broken_assumption_sends_the_original() {
    let (sandbox, result) = boosted("128 0 39 0");
    assert_eq!(result["forecast"]["launches"], 40);
    assert_eq!(changed_and_skipped(&sandbox, "./program 128 0 39 0"), (40, vec![]));
    assert_eq!(changed_and_skipped(&sandbox, "./program 128 500 501 0"), (2, vec![]));
    assert_eq!(changed_and_skipped(&sandbox, "ALIAS=1 ./program 128 0 3 0"), (3, vec!["overlap".into()]));
    assert_eq!(changed_and_skipped(&sandbox, "./program 128 0 1 8"), (1, vec!["other-size".into()]));
}

#[test]
fn one_winner_serves_global_sizes_that_shrink() {
    let (sandbox, result) = boosted("128 0 49 2");
    assert_eq!(result["forecast"]["launches"], 50);
    assert_eq!(changed_and_skipped(&sandbox, "./program 128 0 50 2"), (50, vec!["other-size".into()]));
    assert_eq!(changed_and_skipped(&sandbox, "./program 128 1 5 7"), (5, vec![]));
    assert_eq!(
        changed_and_skipped(&sandbox, "WIDER=1 ./program 128 40 40 2"),
        (0, vec!["other-scalar".into()])
    );
}
