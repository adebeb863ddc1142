//! OpenMP and CUDA behind the same timer, checker and tuner.

use serde_json::json;

use crate::support::*;

fn with_c(body: &str, settings: &str) -> Sandbox {
    let source = "kernel void k(global const float *src, global float *dst, uint n, float gain) {
        for (int i = I * T; i < I * T + T; i++) dst[i] += gain * src[i];
    }";
    let job = format!(
        "global = \"n // T\"\nsizes = {{ n = 4096 }}\nparams = {{ T = [2, 4] }}
        args = {{ gain = 2.0, src = {{ len = \"n\", fill = \"i\" }}, dst = {{ len = \"n\", fill = 1 }} }}
        [openmp]\nsource = \"k.c\"\n{settings}"
    );
    let sandbox = Sandbox::with_job(source, &job);
    sandbox.write(
        "k.c",
        format!(
            "#include <omp.h>\nvoid k(const float *src, float *dst, unsigned n, float gain) {{\n{body}\n}}"
        ),
    );
    sandbox
}

const RIGHT: &str = "#pragma omp parallel for\nfor (unsigned i = 0; i < n; i++) dst[i] += gain * src[i];";

#[test]
fn a_c_version_is_checked_and_timed_at_any_thread_count() {
    let sandbox = with_c(&format!("if (omp_get_max_threads() != 3) return;\n{RIGHT}"), "");
    let result =
        sandbox.json("bench job.toml --backend openmp --threads 3 --time 0.1 --arg dst.save=dst.bin");
    assert_eq!(
        (&result["device"]["backend"], &result["upload"]["bytes"], &result["clock"]),
        (&json!("openmp"), &json!(0), &json!("events"))
    );
    assert_eq!(sandbox.floats("dst.bin")[..3], [1.0, 3.0, 5.0]);
    sandbox
        .run("bench job.toml --backend openmp --threads 1 --time 0.1")
        .fails(1, &["wrote nothing to `dst`"]);
}

#[test]
fn a_c_version_is_tuned_over_its_own_parameters_and_its_faults_cost_one_trial() {
    let faults = "if (V == 1) dst[n] = 0;\nif (V == 2) *(volatile int *)8 = 0;\n#if V == 3\nnonsense\n#endif\nif (V == 4) gain = 3;";
    let result = with_c(&format!("{faults}\n{RIGHT}"), "params = { V = \"range(6)\" }")
        .json("tune job.toml --backend openmp");
    assert_eq!(statuses(&result), ["ok", "wrong", "crashed", "build-failed", "wrong", "ok"]);
    assert!(result["trials"][3]["message"].as_str().unwrap().contains("k.c:6"));
}

#[test]
fn another_back_end_can_be_the_baseline() {
    let sandbox = with_c(RIGHT, "");
    let result =
        sandbox.json("scale job.toml --over n=1024,4096 --baseline-backend openmp --threads 1 --time 0.2");
    assert!(
        result["baseline"] == "the same job on OpenMP on 1 thread"
            && result["points"][1]["speedup"].is_object()
    );
    let threads = sandbox.json("scale job.toml --backend openmp --over units=1,2 --time 0.2");
    assert!(threads["points"][1]["efficiency"].is_object());
}

#[test]
fn a_missing_back_end_says_why_on_the_cpu() {
    variants("dst[I] = src[I];", 1)
        .run("bench job.toml --backend openmp")
        .fails(2, &["no C version", "[openmp]"]);
    let sandbox = with_c(RIGHT, "");
    sandbox.run("bench job.toml --backend cuda --device cpu").fails(3, &["CUDA needs an NVIDIA GPU"]);
    Output::of(sandbox.command("bench job.toml --backend openmp").env("CC", "no-such-cc"))
        .fails(3, &["needs a C compiler"]);
}

#[test]
fn flags_reach_a_c_versions_own_parameters() {
    let sandbox = with_c(&format!("if (V == 1) dst[n] = 0;\n{RIGHT}"), "params = { V = [0, 1] }");
    sandbox.run("bench job.toml --backend openmp --set V=1").fails(1, &["past the end of `dst`"]);
    let result = sandbox.json("tune job.toml --backend openmp --param V=2,3,4 --where V>3");
    assert_eq!((statuses(&result), &result["best"]["params"]["V"]), (vec!["ok"], &json!(4)));
    with_c(RIGHT, "kernel = 'other'")
        .run("bench job.toml --backend openmp")
        .fails(2, &["no function `other`"]);
}

#[test]
fn threads_on_every_core_are_bound_and_the_compiler_may_have_arguments() {
    let sandbox = with_c(&format!("if (omp_get_proc_bind() != BINDING) return;\n{RIGHT}"), "");
    let mut bench = sandbox.command("bench job.toml --backend openmp --time 0.1 --json");
    Output::of(bench.env("CC", "cc -DBINDING=omp_proc_bind_spread").env_remove("OMP_PROC_BIND")).json(0);
}

/// Large enough for CUDA's own digests.
#[test]
#[ignore = "needs an NVIDIA GPU, in CLPACE_TEST_DEVICE"]
fn cuda_finds_one_wrong_element_and_one_write_past_the_end() {
    let body =
        "dst[I] = src[I] + (V == 1 && I == 777777);\nif (V == 2 && I == 0) dst[get_global_size(0)] = 0;";
    let sizes = "--global 1048576 --arg src.len=1048576 --arg dst.len=1048576";
    let result = variants(body, 3).json(&format!("tune job.toml --backend cuda {sizes}"));
    assert_eq!(statuses(&result), ["ok", "wrong", "wrong"]);
    assert!(result["trials"][1]["message"].as_str().unwrap().contains("element 777777"));
}
