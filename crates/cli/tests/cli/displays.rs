//! GPUs that have a watchdog, or whose reported limits mislead.

use crate::support::*;

/// The command's output, and the launches of `k` that the GPU saw.
fn on_gpu(sandbox: &Sandbox, line: &str, variables: &[(&str, &str)]) -> (Output, Vec<String>) {
    let library = pretend_gpu(sandbox, include_str!("drivers/display_gpu.c"));
    sandbox.write("launches.log", "");
    let mut command = sandbox.command(line);
    command.env("OPENCL_DYLIB_PATH", library).env("LAUNCH_LOG", sandbox.path("launches.log"));
    let output = Output::of(command.envs(variables.iter().copied()));
    (output, sandbox.read("launches.log").lines().map(Into::into).collect())
}

fn resets(launches: &[String]) -> Vec<&String> {
    launches.iter().filter(|it| it.starts_with("reset")).collect()
}

fn copy_with_local(local: &str) -> Sandbox {
    Sandbox::with_job(
        "kernel void k(global const float *src, global float *dst) { dst[I] = src[I]; }",
        &format!(
            "global = 4096\nlocal = \"L\"\n[params]\nL = {local}\n[args]\nsrc = {{ len = 4096, fill = \"random\" }}\ndst = {{ len = 4096 }}"
        ),
    )
}

#[test]
fn a_bench_that_resets_the_gpu_does_so_once_and_blames_no_buffer() {
    let (output, launches) = on_gpu(&copy_with_local("[8]"), "bench job.toml", &[("RESET_BELOW", "16")]);
    assert!(!output.stderr.contains("outside"), "{}", output.stderr);
    output.fails(1, &["was reset", "watchdog"]);
    assert_eq!(resets(&launches).len(), 1);
}

#[test]
fn a_tuning_stops_after_two_resets_and_keeps_what_it_found() {
    let sandbox = copy_with_local("[64, 1, 2, 4, 8, 128]");
    let (output, launches) = on_gpu(&sandbox, "tune job.toml --json", &[("RESET_BELOW", "16")]);
    let (result, resets) = (output.json(0), resets(&launches));
    assert!(resets.len() == 2 && resets[0] != resets[1], "{resets:?}");
    assert!(note(&result, "cut-short").contains("watchdog") && result["search"]["stop"] == "resets");
    assert!(number(&result["best"]["kernel"]["median_ns"]) > 0.0);
}

#[test]
fn a_tuning_in_which_everything_resets_the_gpu_stops_after_two() {
    let sandbox = copy_with_local("[1, 2, 4, 8]");
    let (output, launches) = on_gpu(&sandbox, "tune job.toml", &[("RESET_BELOW", "16")]);
    output.fails(1, &["watchdog"]);
    assert!(resets(&launches).len() <= 2);
}

#[test]
fn a_launch_that_would_outlast_the_watchdog_is_never_sent_whole() {
    let sandbox = Sandbox::with_job(
        "kernel void k(global float *dst) { float x = I; for (int i = 0; i < 100000; i++) x = sin(x); dst[I] = x; }",
        "global = 65536\nlocal = 16\n[args]\ndst = { len = 65536 }",
    );
    let (output, launches) = on_gpu(&sandbox, "bench job.toml", &[("CLPACE_WATCHDOG", "0.05")]);
    output.fails(2, &["would take about", "watchdog"]);
    assert!(!launches.is_empty() && !launches.iter().any(|it| it.ends_with(" 65536")), "{launches:?}");
}

#[test]
fn probe_and_tsp_keep_to_their_kernels_own_limit() {
    let sandbox = Sandbox::new("");
    sandbox.write("square.csv", "x,y\n0,0\n0,10\n5,10\n10,10\n10,0\n5,0\n");
    let run = |line| on_gpu(&sandbox, line, &[("KERNEL_LIMIT", "64")]).0.json(0);
    assert_eq!(number(&run("tsp square.csv --tours 64 --json")["length"]), 40.0);
    assert!(run("probe --json").to_string().contains("\"computes_correctly\":true"));
}

#[test]
fn a_required_size_beyond_the_reported_limit_is_tried_and_noted() {
    let sandbox = Sandbox::with_job(
        "__attribute__((reqd_work_group_size(1024, 1, 1))) kernel void k(global float *dst) { dst[I] = I; }",
        "global = 4096\nlocal = 1024\n[params]\nV = [0, 1]\n[args]\ndst = { len = 4096 }",
    );
    let result = on_gpu(&sandbox, "tune job.toml --json", &[("DEVICE_LIMIT", "256")]).0.json(0);
    assert!(note(&result, "beyond-reported").contains("1024 work-items"));
}
