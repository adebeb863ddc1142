//! One use of each main command, which `scripts/test-drivers` repeats on other drivers and loaders.

use super::*;

const PRODUCT: &str = "kernel void k(global float *c, global const float *a, global const float *b, int n) {
    const int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}";

#[test]
fn bench_times_a_kernel_and_saves_its_output() {
    let sandbox = variants("dst[I] = I;", 1);
    let result = sandbox.json("bench job.toml --time 1 --arg dst.save=dst.bin");
    assert!(number(&result["kernel"]["median_ns"]) > 0.0);
    assert_eq!(sandbox.floats("dst.bin"), (0..4096).map(|it| it as f32).collect::<Vec<_>>());
}

#[test]
fn tune_tells_right_from_wrong_and_from_unbuildable() {
    let sandbox = variants("dst[I] = src[I] + (V == 1);\n#if V == 2\n#error no\n#endif", 3);
    assert_eq!(statuses(&sandbox.json("tune job.toml")), ["ok", "wrong", "build-failed"]);
}

#[test]
fn explain_finds_a_missing_barrier_and_no_fault_with_it() {
    let body = |barrier| {
        format!(
            "local float t[64]; const int l = get_local_id(0);\nt[l] = src[I]; {barrier}\ndst[I] = t[63 - l];"
        )
    };
    let explain = |barrier| variants(&body(barrier), 1).run("explain job.toml --no-rewrites --json");
    assert_eq!(explain("").json(1)["findings"][0]["kind"], "race");
    assert!(!explain("barrier(CLK_LOCAL_MEM_FENCE);").json(0).to_string().contains("not-instrumented"));
}

#[test]
fn optimize_finds_rewrites_with_the_same_bits() {
    let sandbox = Sandbox::new(PRODUCT);
    let result = sandbox.json("optimize k.cl --global 64x64 --arg n=64 --time 8 --into faster");
    // Intel's compiler gives some rewrites other bits, and those have to lose.
    let found = statuses(&result);
    assert!(found.contains(&"ok") && found.iter().all(|it| ["ok", "wrong"].contains(it)), "{found:?}");
    sandbox.json("bench k.cl --global 64x64 --arg n=64 --time 0.1 --arg c.save=before.bin");
    sandbox.json("bench faster/job.toml --time 0.1 --arg c.save=after.bin");
    assert_eq!(sandbox.floats("after.bin"), sandbox.floats("before.bin"));
}

#[test]
fn boost_and_run_keep_a_programs_output() {
    let sandbox = launcher("kernel void k(...) { out[I] = in[map[I]] * 2; }");
    for command in ["boost --time 5", "run"] {
        let result = wrapped(&sandbox, command, "./program k.cl 65536 1 1 k");
        assert_eq!(kernel(&result, "k")["launches"], 3);
    }
}

#[test]
fn trace_counts_the_launches_on_every_platform() {
    let sandbox = with_program("", include_str!("../programs/every_platform.c"));
    let output = sandbox.run("trace --out result.json -- ./program");
    let result: Json = serde_json::from_str(&sandbox.read("result.json")).unwrap();
    let counted: u64 = items(&result["kernels"]).iter().map(|it| it["launches"].as_u64().unwrap()).sum();
    assert!(
        counted > 0 && output.stdout.starts_with(&format!("{counted}\n")),
        "{counted}: {}",
        output.stdout
    );
}
