//! `explain`: its counts, its findings and its faults, and what other commands do with them.

use serde_json::Value as Json;

use crate::support::{Sandbox, items, note, number, variants};

const PLANTED: &str = include_str!("planted.cl");
const BUFFERS: &str = "--global 4096 --local 64 --arg x.len=4096 --arg y.len=4096";

fn kinds(result: &Json) -> Vec<&str> {
    items(&result["findings"]).iter().map(|it| it["kind"].as_str().unwrap()).collect()
}

/// The body starts on line 3, and `x` and `y` have 131,072 floats.
fn explained(body: &str, flags: &str) -> Json {
    let sandbox =
        Sandbox::new(&format!("kernel void k(global const float *x, global float *y) {{\n{body}\n}}"));
    sandbox.json(&format!(
        "explain k.cl --global 4096 --local 64 --arg x.len=131072 --arg y.len=131072 --no-rewrites {flags}"
    ))
}

#[test]
fn each_planted_fault_is_found_with_its_lines_and_work_items() {
    let sandbox = Sandbox::new("");
    sandbox.write("k.cl", PLANTED);
    let names: Vec<_> =
        PLANTED.lines().filter_map(|it| it.strip_prefix("KERNEL(")?.split(')').next()).collect();
    assert_eq!(names.len(), 25);
    for name in names {
        let result = sandbox.run(&format!("explain k.cl --kernel {name} {BUFFERS} --json")).json(1);
        assert!(!kinds(&result).is_empty(), "{name}");
        for finding in items(&result["findings"]) {
            let kind = finding["kind"].as_str().unwrap();
            let texts = [&finding["text"], &finding["other"]["text"]];
            assert!(
                texts.iter().flat_map(|it| it.as_str()).all(|it| it.ends_with(kind)),
                "{name}: {finding}"
            );
            assert_eq!(items(&finding["work_items"]).len(), if kind == "out-of-bounds" { 1 } else { 2 });
            assert_eq!(finding["other"].is_null(), kind != "race");
        }
    }
}

#[test]
fn sound_idioms_have_no_fault() {
    let result = explained(
        "typedef float real; local float tile[64]; local int passes; local float4 quads[16]; local uchar marks[64];
        const int l = get_local_id(0);
        if (l == 0) passes = 3;
        marks[l] = l;
        if (l % 4 == 0) quads[l / 4].x = 1; else if (l % 4 == 1) quads[l / 4].y = 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        real sum = quads[l / 4].y + marks[63 - l];
        for (int pass = 0; pass < passes; pass++) {
            tile[l] = x[I + pass];
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += tile[63 - l];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        if (l < 5) { if (passes > 9) barrier(CLK_LOCAL_MEM_FENCE); }
        global float *end = y + 131072;
        end[-1] = 7;
        switch (l % 3) { case 0: return; default: y[I] = l > 0 && x[I - 1] > 0 ? sum : 0; }",
        "",
    );
    assert!(note(&result, "harmless-race").contains("same value"));
    assert_eq!(result["coverage"][0]["share_run"], 1.0);
}

#[test]
fn operations_and_bytes_are_counted_for_each_line() {
    let result = explained(
        "float4 sum = vload4(I, x);
        for (int i = 0; i < I % 4; i++)
            sum = fma(sum, sum, x[i]);
        if (I % 2) y[I] += sum.x;",
        "--warp 32",
    );
    let line = |number: u64| items(&result["lines"]).iter().find(|it| it["line"] == number).unwrap();
    assert_eq!(
        (&line(5)["flops"], &line(5)["bytes"]["global"]),
        (&(8.0 * 6144.0).into(), &(4.0 * 6144.0).into())
    );
    assert_eq!([&line(3)["sectors_per_request"], &line(5)["active_lanes"]], [16.0, 0.5]);
    assert_eq!(result["flops"], 8.0 * 6144.0 + 2048.0);
    assert_eq!(result["bytes"], 16.0 * 4096.0 + 4.0 * 6144.0 + 8.0 * 2048.0);
}

#[test]
fn each_kind_of_slowness_is_the_first_finding_of_its_kernel() {
    let looped = |work: &str| format!("float sum = x[I]; for (int i = 0; i < 99; i++) {work}; y[I] = sum;");
    let in_tile = "local float tile[64][32]; for (int i = 0; i < 32; i++) tile[get_local_id(0)][i] = i;
        barrier(CLK_LOCAL_MEM_FENCE); y[I] = tile[63 - get_local_id(0)][3];";
    for (kind, body, flags) in [
        ("uncoalesced", "y[I] = x[32 * I];".into(), "--warp 32"),
        ("bank-conflict", in_tile.into(), "--warp 32"),
        (
            "divergence",
            looped("if (I % 32 == 0) for (int j = 0; j < 9; j++) sum = sum * sum + j"),
            "--warp 32",
        ),
        ("repeated-access", "for (int i = 0; i < 30; i++) y[I] += x[I + 4096 * i];".into(), "--warp 32"),
        ("fp64", looped("sum = sum * 0.3 + 0.1"), "--warp 32"),
        ("costly-builtin", looped("sum = pow(sum, 0.3f)"), "--warp 32"),
        ("atomic-contention", "atomic_add((global int *)y, x[I] > 0.5f);".into(), "--warp 32"),
    ] {
        let result = explained(&body, flags);
        assert_eq!(
            (kinds(&result)[0], &result["findings"][0]["line"]),
            (kind, &3.into()),
            "{}",
            result["findings"]
        );
    }
    assert_eq!(kinds(&explained("y[I] = x[I] + 1;", "--warp 32")), [""; 0]);
}

#[test]
fn on_the_cpu_it_gives_strides_and_measures_its_advice() {
    let sandbox = Sandbox::new(
        "kernel void k(global const float *x, global float *y) {
            for (int row = 0; row < 1024; row++) y[I] += x[row * 1024 + I];
        }",
    );
    let result = sandbox.json("explain k.cl --global 1024 --local 16 --arg x.len=1048576 --out e.json");
    assert!(kinds(&result).contains(&"uncoalesced") && result["warp"].is_null());
    assert_eq!(result["lines"][0]["stride"], 4096);
    assert!(number(&result["rewrite_gain"]) >= 1.0);
    sandbox.json("report e.json");
    assert!(sandbox.read("report.html").contains("<td>            for (int row = 0; row &lt; 1024;"));
}

#[test]
fn a_later_step_is_inspected_on_what_the_earlier_ones_left() {
    let sandbox = Sandbox::with_job(
        "kernel void plan(global int *at) { at[I] = I + SHIFT; }
        kernel void gather(global const int *at, global const float *x, global float *y) { y[I] = 2 * x[at[I]]; }",
        "global = 256\n[params]\nSHIFT = [0, 1]\n[args]\nat = { len = 256 }\nx = { len = 256, fill = \"random\" }\ny = { len = 256 }
        [[steps]]\nkernel = \"plan\"\n[[steps]]\nkernel = \"gather\"",
    );
    assert_eq!(sandbox.json("explain job.toml --no-rewrites")["flops"], 256.0);
    let faulty = sandbox.run("explain job.toml --set SHIFT=1 --json").json(1);
    assert_eq!(faulty["findings"][0]["message"], "work-item 255 reads element 256 of `x`, which has 256");
}

#[test]
fn a_source_that_cannot_be_instrumented_still_gets_a_verdict() {
    let result = explained("y[I] = ({ float twice = 2 * x[I]; twice; });", "");
    assert!(note(&result, "not-instrumented").contains("k.cl:3"));
    assert!(result["bound"].is_string() && result["flops"].is_null());
}

#[test]
fn bench_counts_what_the_job_does_not_give() {
    let result = variants("dst[I] = src[I] * src[I] + 1;", 1).json("bench job.toml --time 0.1");
    let counted = |rate: &str| (number(&result[rate]) * number(&result["kernel"]["median_ns"])).round();
    assert_eq!([counted("gflops"), counted("gbps")], [2.0 * 4096.0, 8.0 * 4096.0]);
}

/// On a CPU each work-item runs after the one before, so the output is right without the barrier.
const RACES_UNLESS_WAITING: &str = "local float tile[64]; const int l = get_local_id(0); tile[l] = src[I];
    if (WAITS) { barrier(CLK_LOCAL_MEM_FENCE); for (volatile int i = 0; i < 300; i++); }
    dst[I] = l > 0 ? tile[l - 1] : 0;";

#[test]
fn a_configuration_with_a_race_does_not_win() {
    let result = variants(&RACES_UNLESS_WAITING.replace("WAITS", "V == 0"), 2).json("tune job.toml");
    assert_eq!(result["best"]["params"]["V"], 0);
    assert_eq!(result["trials"][1]["status"], "wrong");
}

#[test]
fn on_the_cpu_a_fault_of_the_original_is_named_and_can_be_allowed() {
    let sandbox = variants(&RACES_UNLESS_WAITING.replace("WAITS", "0"), 1);
    for command in ["tune", "optimize --time 2"] {
        sandbox
            .run(&format!("{command} job.toml"))
            .fails(1, &["as it was given has this fault too", "k.cl:5: race"]);
    }
    assert!(sandbox.json("tune job.toml --allow-faults")["best"].is_object());
}
