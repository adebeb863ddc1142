//! `optimize`. Which version wins depends on timing, so these tests hold for any winner.

use serde_json::{Value as Json, json};

use crate::support::*;

const PRODUCT: &str =
    "/* A licence. */ kernel void product(global const float *a, global const float *b, global float *c, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row >= n || column >= n) return;
    for (int k = 0; k < n; k++) c[row * n + column] += a[row * n + k] * b[k * n + column];
}";

/// Optimizes a job, and checks that the job in `faster` saves the bytes that the original saves to `out.bin`.
fn optimize_and_compare(sandbox: &Sandbox, job: &str) -> Json {
    sandbox.json(&format!("bench {job} --time 0.01"));
    let original = std::fs::read(sandbox.path("out.bin")).unwrap();
    std::fs::remove_file(sandbox.path("out.bin")).unwrap();
    let result = sandbox.json(&format!("optimize {job} --time 3 --into faster"));
    let bench = sandbox.json("bench faster/job.toml --time 0.01");
    assert!(std::fs::read(sandbox.path("out.bin")).unwrap() == original);
    for key in ["global", "local", "steps"] {
        assert_eq!(bench[key], result["optimized"][key], "{key}");
    }
    assert_eq!(number(&result["gain"]) > 1.0, !items(&result["rewrites"]).is_empty());
    assert!(number(&result["gain"]) >= 1.0);
    result
}

#[test]
fn the_short_form_gives_a_job_with_the_same_data_and_bits() {
    let sandbox = Sandbox::new(PRODUCT);
    let before = sandbox.read("k.cl");
    let result = optimize_and_compare(&sandbox, "k.cl --global 100x100 --arg n=100 --arg c.save=out.bin");
    assert!(statuses(&result).contains(&"ok"));
    assert_eq!(sandbox.read("k.cl"), before);
    assert!(sandbox.read("faster/original.cl").ends_with(&before));
    let header = sandbox.read("faster/optimized.cl");
    assert!(header.contains("/* A licence. */"));
    assert!(items(&result["assumptions"]).iter().all(|it| header.contains(it.as_str().unwrap())));
    let bench = sandbox.json("bench faster/job.toml --time 0.01");
    assert_eq!(bench["job"]["buffers"][2]["checked_against"], "reference-kernel");
    assert_eq!(sandbox.json("store")["tunings"], json!([]));

    sandbox.write("result.json", result.to_string());
    assert_eq!(items(&sandbox.json("report result.json")["findings"]).len(), 1);
}

#[test]
fn a_job_in_another_folder_keeps_its_files_and_its_headers() {
    let sandbox = Sandbox::new("");
    sandbox.write("own/more/kernel.h", PRODUCT);
    sandbox.write("own/beside.h", "#include <kernel.h>");
    sandbox.write("own/k.cl", "#include \"beside.h\"");
    sandbox.write_floats("own/a.bin", (0..64 * 64).map(|it| it as f32 / 7.0));
    let job = r#"source = "k.cl"
        options = "-I more"
        global = ["n", "n"]
        sizes = { n = 64 }
        args = { a = "a.bin", c = { fill = 0, save = "../out.bin" } }"#;
    sandbox.write("own/job.toml", job);
    let result = optimize_and_compare(&sandbox, "own/job.toml");
    // A kernel that was rewritten is for one size alone.
    let is_rewritten = !items(&result["rewrites"]).is_empty();
    assert_eq!(sandbox.read("faster/job.toml").contains("n == 64"), is_rewritten);
}

#[test]
fn a_parameter_that_changes_the_bits_never_wins() {
    let source = "kernel void k(global const float *x, global float *y) {
        float sum = 0;
        for (int i = 0; i < (V == 0 ? 2000 : 1); i++) sum = sum * x[i] + x[I];
        y[I] = V == 1 ? -0.0f : V == 2 ? 0.0f : sum > 1e6f ? 1.0f : 0.0f;
    }";
    let job = "global = 4096\nlocal = 64\nparams = { V = [0, 1, 2] }\nargs.y.save = 'out.bin'";
    let result = optimize_and_compare(&Sandbox::with_job(source, job), "job.toml");
    assert_eq!(result["optimized"]["params"], json!({ "V": 0 }));
    // The first differs on the job's data, in the sign of zero, and the second only on generated data.
    let trial = |value: u64| items(&result["trials"]).iter().find(|it| it["params"]["V"] == value);
    assert!(trial(1).is_none_or(|it| it["status"] == "wrong"));
    assert!(trial(2).is_none_or(|it| it["status"] != "wrong"));
}

#[test]
fn steps_that_launch_one_kernel_in_two_ways_are_rewritten_apart() {
    let source = "kernel void add(global const float *from, global float *to, int count) {
        for (int i = 0; i < count; i++) to[I] += from[i * get_global_size(0) + I];
    }";
    let job = r#"kernel = "add"
        [args]
        data = { len = 262144, fill = "random" }
        partial = { len = 4096, fill = 0 }
        total = { len = 64, fill = 0, save = "out.bin" }
        [[steps]]
        global = 4096
        args = { from = "data", to = "partial", count = 64 }
        [[steps]]
        global = 64
        args = { from = "partial", to = "total", count = 64 }"#;
    let result = optimize_and_compare(&Sandbox::with_job(source, job), "job.toml");
    assert!(statuses(&result).iter().all(|status| *status != "build-failed" && *status != "launch-failed"));
}

#[test]
fn source_that_cannot_be_read_still_gets_its_local_size_tuned() {
    let source = "kernel void k(global float *y) {\n    y[I] = __builtin_choose_expr(1, (__typeof__(1.0f))({ 2; }), 3);\n}";
    let result = optimize_and_compare(&Sandbox::new(source), "k.cl --global 4096 --arg y.save=out.bin");
    assert!(note(&result, "not-rewritten").contains("k.cl:3"));
    assert!(items(&result["trials"])[0]["params"]["local_x"].is_number());
}

#[test]
fn no_file_of_the_users_is_replaced() {
    let sandbox = Sandbox::with_job(PRODUCT, "global = [8, 8]\nargs.n = 8");
    sandbox.run("optimize job.toml --into .").fails(2, &["job.toml", "input"]);
    sandbox.write("product-optimized/optimized.cl", "mine");
    sandbox.run("optimize job.toml --kernel product").fails(2, &["did not write", "--into"]);
    sandbox.write("new/keep", "");
    sandbox.run("optimize job.toml --into new --out new/job.toml").fails(2, &["writes", "too"]);
    assert_eq!(sandbox.read("product-optimized/optimized.cl"), "mine");
}
