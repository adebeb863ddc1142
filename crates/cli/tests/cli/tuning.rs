//! What `bench` and `tune` report when all is well.

use std::collections::HashSet;

use serde_json::json;

use crate::support::*;

const SPIN: &str = "float x = src[I]; for (int i = 0; i < (V == 1 ? 20 : 4000); i++) x = sin(x);\ndst[I] = src[I] + (x > 2);";

#[test]
fn bench_reports_each_time_apart() {
    let sandbox = Sandbox::new("");
    let result = sandbox.json(&format!(
        "bench {} --set width=256 --local 8x4 --cold --time 1 --out r.json",
        example("transpose.toml")
    ));
    assert_eq!(result, serde_json::from_str::<serde_json::Value>(&sandbox.read("r.json")).unwrap());
    assert_eq!(
        (&result["format_version"], &result["clock"], &result["params"]["TILE"]),
        (&json!(1), &json!("events"), &json!(8))
    );
    assert!(result["device"]["driver"].is_string());
    let median = |part: &str| number(&result[part]["median_ns"]);
    assert!(
        0.0 < median("kernel")
            && median("kernel") < median("wall")
            && median("queued") + median("submitted") < median("wall")
    );
    assert!(median("upload") > 0.0 && median("download") > 0.0 && number(&result["build_ns"]) > 0.0);
    assert_eq!(result["upload"]["bytes"], 4 * 256 * 2048);
    assert_eq!(number(&result["gbps"]), f64::from(8 * 256 * 2048) / median("kernel"));
}

#[test]
fn the_winner_comes_with_its_gain_and_host_code() {
    let sandbox = variants(SPIN, 3);
    let output = sandbox.run("tune job.toml -j 1 --out r.json");
    assert!(
        output.stdout.contains("Best: V=1 local 64") && output.stdout.contains("\"-DV=1\""),
        "{}",
        output.stdout
    );
    assert!(output.stdout.contains("faster than the default") && output.stdout.contains("local[] = {64}"));
    let result: serde_json::Value = serde_json::from_str(&sandbox.read("r.json")).unwrap();
    assert_eq!(result["trials"][2]["status"], "slow");
    assert!(number(&result["trials"][2]["kernel"]["samples"]) <= 2.0);
}

#[test]
fn open_local_sizes_include_null_and_odd_ones_and_share_a_build() {
    let sandbox = Sandbox::new(
        "kernel void k(global float *x) { x[(get_global_id(2) * 2 + get_global_id(1)) * 3 + I] = I; }",
    );
    let result = sandbox.json("tune k.cl --global 3x2x1 -j 1");
    let locals: HashSet<String> =
        items(&result["trials"]).iter().map(|trial| trial["local"].to_string()).collect();
    assert_eq!(locals, ["null", "[1,1,1]", "[3,1,1]", "[1,2,1]", "[3,2,1]"].map(String::from).into());
    assert_eq!(
        (&result["search"]["builds"], &result["gain_over_null"]["baseline"]["local"]),
        (&json!(1), &json!(null))
    );
}

#[test]
fn a_parameter_that_only_sizes_the_launch_needs_no_build() {
    let job = "global = 96\nlocal = \"WG\"\n[params]\nWG = [32, 3, 5, 100000]";
    let result =
        Sandbox::with_job("kernel void k(global float *x) { x[I] = 1; }", job).json("tune job.toml -j 1");
    assert_eq!(statuses(&result), ["ok", "ok", "launch-failed", "launch-failed"]);
    assert_eq!(result["search"]["builds"], 1);
}

#[test]
fn a_reference_kernel_overrules_a_wrong_default() {
    let source = "kernel void plain(global const float *a, global float *b) { b[I] = 2 * a[I]; }
        kernel void fast(global const float *src, global float *dst) { for (int i = 0; i < 2; i++) dst[I * T + i % T] = T * src[I * T + i % T]; }";
    let job = "kernel = \"fast\"\nglobal = \"64 // T\"\nlocal = 8\n[params]\nT = [1, 2]\n[reference]\nkernel = \"plain\"\nglobal = 64";
    let result = Sandbox::with_job(source, job).json("tune job.toml");
    assert_eq!(statuses(&result), ["wrong", "ok"]);
    assert_eq!(result["job"]["buffers"][1]["checked_against"], "reference-kernel");
}

#[test]
fn a_random_search_follows_its_seed_and_budget() {
    let sandbox = variants("dst[I] = src[I];", 1000);
    let tried = |seed| {
        let result = sandbox.json(&format!("tune job.toml --strategy random --budget 4 --seed {seed}"));
        items(&result["trials"]).iter().map(|trial| number(&trial["params"]["V"])).collect::<Vec<_>>()
    };
    let first = tried(5);
    assert!(first.len() == 4 && first[0] == 0.0 && first == tried(5) && first != tried(6));
}

#[test]
fn a_time_limit_ends_the_search_with_a_winner() {
    let result = variants("dst[I] = src[I] + (V < 0);", 100_000).json("tune job.toml --time 1");
    assert_eq!(result["search"]["stop"], "time");
    assert!(number(&result["best"]["kernel"]["median_ns"]) > 0.0);
    // Only a fifth of the time is kept for the finals, however fast the machine is.
    assert!(number(&result["search"]["seconds"]) >= 0.8, "{}", result["search"]);
}

#[test]
fn a_time_limit_stops_a_launch_that_would_outlast_it_on_the_cpu() {
    let sandbox =
        variants("while (V > 0 && ((volatile global const float *)src)[0] >= 0) {}\ndst[I] = src[I];", 2);
    // Only `--time` or `--timeout` can end the second trial, and the latter would record it.
    let result = sandbox.json("tune job.toml --device cpu -j 1 --time 4 --timeout 120");
    assert_eq!(statuses(&result), ["ok"]);
    assert_eq!(result["search"]["stop"], "time");
    assert!(number(&result["search"]["seconds"]) < 120.0, "{}", result["search"]);
}

#[test]
fn counting_needs_no_device() {
    let sandbox = Sandbox::new("");
    let mut count =
        sandbox.command(&format!("tune {} --count --json --where PADDING==1", example("transpose.toml")));
    assert_eq!(Output::of(count.env("OCL_ICD_VENDORS", sandbox.path(""))).json(0)["configurations"], 8);
}
