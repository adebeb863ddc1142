//! Planted faults: each costs one trial, and none wins.

use serde_json::json;

use crate::support::*;

const SLOW_SUM: &str = "float sum = 0; for (int i = 0; i < 500; i++) sum += sin(src[I] + i);";

#[test]
fn wrong_variants_never_win_however_fast() {
    let body = format!(
        "#if V == 0\n{SLOW_SUM} dst[I] = sum;\n#elif V == 1\ndst[I] = src[I];\n#elif V == 3\n{SLOW_SUM} if (I != 4095) dst[I] = sum;\n#endif"
    );
    let result = variants(&body, 4).json("tune job.toml");
    assert_eq!(statuses(&result), ["ok", "wrong", "wrong", "wrong"]);
    assert_eq!(result["best"]["params"]["V"], 0);
    assert_eq!(result["trials"][2]["message"], "it wrote nothing to `dst`");
    assert!(
        result["trials"][3]["message"]
            .as_str()
            .unwrap()
            .contains("1 of 4096 elements differ; element 4095 is unwritten")
    );
}

#[test]
fn writes_outside_a_buffer_or_into_an_input_are_wrong() {
    let body = "dst[I] = src[I]; if (I > 0) return;
        if (V == 1) dst[4096] = 0; if (V == 2) dst[-1] += 1; if (V == 3) dst[5000] = src[5000];
        if (V == 4) ((global float *)src)[0] = 7;";
    let result = variants(body, 6).json("tune job.toml");
    assert_eq!(statuses(&result), ["ok", "wrong", "wrong", "wrong", "wrong", "ok"]);
    assert_eq!(result["trials"][1]["message"], "it wrote past the end of `dst`, which has 4096 elements");
    assert_eq!(result["trials"][2]["message"], "it wrote before the start of `dst`, which has 4096 elements");
}

#[test]
fn a_crash_or_a_failed_build_costs_one_trial() {
    let body = "dst[I + (V == 1 ? 1L << 44 : 0)] = src[I];\n#if V == 3\n#error planted\n#endif";
    let result = variants(body, 5).json("tune job.toml");
    assert_eq!(statuses(&result), ["ok", "crashed", "ok", "build-failed", "ok"]);
}

#[test]
fn a_compiler_that_dies_costs_one_trial_on_the_cpu() {
    let result = variants("dst[I] = src[I];\n#if V == 1\n#pragma clang __debug crash\n#endif", 3)
        .json("tune job.toml --device cpu");
    assert_eq!(statuses(&result), ["ok", "build-failed", "ok"]);
    assert!(result["trials"][1]["message"].as_str().unwrap().contains("the worker process ended"));
}

#[test]
fn an_endless_loop_costs_one_trial_on_the_cpu() {
    let sandbox =
        variants("while (V == 1 && ((volatile global const float *)src)[0] >= 0) {}\ndst[I] = src[I];", 3);
    assert_eq!(statuses(&sandbox.json("tune job.toml --device cpu --timeout 1")), ["ok", "timeout", "ok"]);
    sandbox
        .run("bench job.toml --device cpu --set V=1 --timeout 0.2")
        .fails(1, &["stopped after 200 ms", "--timeout"]);
}

#[test]
fn an_in_place_kernel_gets_its_input_back_before_each_launch() {
    // A launch that sees its own output writes far away, and crashes.
    let source = "kernel void k(global float *x) { if (V != 2) x[I + (x[I] >= 1 ? 1L << 44 : 0)] += 1; }";
    let sandbox = Sandbox::with_job(
        source,
        "global = 4096\nlocal = 64\n[params]\nV = [0, 1, 2]\n[args]\nx = { fill = 0.5, save = \"x.bin\" }",
    );
    let result = sandbox.json("tune job.toml");
    assert_eq!(statuses(&result), ["ok", "ok", "wrong"]);
    assert_eq!(result["job"]["buffers"][0]["role"], "in-place");
    assert!(number(&sandbox.json("bench job.toml --time 1")["kernel"]["samples"]) > 5.0);
    assert_eq!(sandbox.floats("x.bin"), [1.5; 4096]);
}

#[test]
fn skipping_a_tiny_update_is_wrong() {
    let sandbox = Sandbox::new("kernel void k(global float *x) { if (V == 0) x[I] *= 1.00001f; }");
    assert_eq!(
        statuses(&sandbox.json("tune k.cl --global 64 --param V=0,1 --where local_x==0")),
        ["ok", "wrong"]
    );
}

#[test]
fn a_prime_global_size_points_to_padding() {
    let sandbox = Sandbox::new("kernel void k(global float *x, int n) { if (I < n) x[I] = I; }");
    let result = sandbox.json("tune k.cl --global 100003 --arg n=100003");
    let locals: Vec<_> = items(&result["trials"]).iter().map(|trial| trial["local"].clone()).collect();
    assert_eq!(locals, [json!(null), json!([1])]);
    let advice = note(&result, "no-good-divisor");
    assert!(advice.contains("has no good divisor") && advice.contains("--pad"), "{advice}");

    let padded = sandbox.json("tune k.cl --global 100003 --arg n=100003 --pad --where local_x==96");
    assert_eq!((&padded["best"]["local"], &padded["best"]["global"]), (&json!([96]), &json!([100032])));
    sandbox
        .run("bench k.cl --global 100003 --arg n=100003 --local 64")
        .fails(2, &["does not divide", "--pad"]);
}

#[test]
fn the_cost_of_a_prime_global_size_is_measured() {
    // The kernel has hundreds of times more work at one of the sizes, so the machine cannot decide the note.
    for (slow_where, words) in [("==", "which costs about"), ("!=", "that costs under 10% here")] {
        let sandbox = Sandbox::new(&format!(
            "kernel void k(global float *x) {{
                float sum = I;
                if (get_global_size(0) {slow_where} 4099) for (int i = 0; i < 1000; i++) sum = sin(sum);
                x[I] = I + (sum < -2);
            }}"
        ));
        let result = sandbox.json("tune k.cl --global 4099 --where local_x<2");
        assert!(note(&result, "no-good-divisor").contains(words), "{}", result["notes"]);
    }
}

#[test]
fn a_reference_that_cannot_be_trusted_is_reported() {
    variants("dst[I] = sqrt(-1 - src[I]);", 2).run("tune job.toml").fails(1, &["`dst` is all NaN"]);
    variants("", 2).run("tune job.toml").fails(1, &["wrote nothing"]);
}

#[test]
fn a_reference_that_changes_between_runs_is_reported() {
    let race = "kernel void k(global int *next, global float *order) {
        float x = I; for (int i = 0; i < 200; i++) x = sin(x);
        order[atomic_inc(next)] = I + x;
    }";
    let sandbox = Sandbox::new(race);
    let mut tune = sandbox.command("tune k.cl --global 65536 --local 4 --arg next.len=1 --arg next.fill=0");
    Output::of(tune.env("POCL_MAX_PTHREAD_COUNT", "8")).fails(1, &["changes between runs"]);
}

#[test]
fn a_search_with_no_working_configuration_exits_1_with_its_trials() {
    let sandbox = variants("dst[I] = V;", 2);
    sandbox.write_floats("right.bin", [9.0; 4096]);
    let result = sandbox.run("tune job.toml --arg dst.expect=right.bin --json").json(1);
    assert_eq!((statuses(&result), &result["best"]), (vec!["wrong", "wrong"], &json!(null)));
    sandbox
        .run("bench job.toml --arg dst.expect=right.bin --time 0.1")
        .fails(1, &["element 0 is 0.0, not 9.0"]);
}

#[test]
fn a_kernel_that_prints_does_not_disturb_the_document() {
    let result = variants("dst[I] = src[I]; if (I == 0) printf(\"{\\\"Ok\\\": half a line\");", 2)
        .json("tune job.toml");
    assert_eq!(statuses(&result), ["ok", "ok"]);
}
