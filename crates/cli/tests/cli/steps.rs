//! Jobs of several kernels.

use serde_json::json;

use crate::support::*;

#[test]
fn a_two_pass_reduction_is_checked_on_its_final_output() {
    let source = "kernel void add(global const float *from, global float *to, int count) {
        float sum = 0; for (int i = 0; i < count - (PART == 32); i++) sum += from[I * count + i];
        to[I] = sum;
    }";
    let job = r#"kernel = "add"
        sizes = { n = 1024 }
        params = { PART = [4, 16, 32] }
        [args]
        data = { len = "n", fill = "i" }
        partial = { len = "n // PART" }
        total = { len = 1, expect = { fill = "n * (n - 1) / 2" } }
        [[steps]]
        global = "n // PART"
        args = { from = "data", to = "partial", count = "PART" }
        [[steps]]
        global = 1
        local = 1
        args = { from = "partial", to = "total", count = "n // PART" }"#;
    let sandbox = Sandbox::with_job(source, job);
    let result = sandbox.json("tune job.toml --where step1_local_x==8");
    assert_eq!(statuses(&result), ["ok", "ok", "wrong"]);
    assert_eq!(
        result["trials"][1]["steps"],
        json!([{ "local": [8], "global": [64] }, { "local": [1], "global": [1] }])
    );
    assert!(result["job"]["buffers"][1]["checked_against"].is_null());
    assert!(number(&sandbox.json("bench job.toml --time 0.1")["kernel"]["median_ns"]) > 0.0);
}

#[test]
fn an_output_that_a_later_step_updates_is_checked() {
    let source = "kernel void set(global float *x) { x[I] = I + V; }\nkernel void twice(global float *x) { x[I] *= 2; }";
    let job = "global = 8\nparams = { V = [0, 1] }\nargs = { x = {} }\nsteps = [{ kernel = \"set\", local = 8 }, { kernel = \"twice\", local = 8 }]";
    assert_eq!(statuses(&Sandbox::with_job(source, job).json("tune job.toml")), ["ok", "wrong"]);
}
