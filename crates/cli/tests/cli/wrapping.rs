//! `trace`, `boost` and `run`, on programs in C.
#![cfg(target_os = "linux")]

mod captures;
mod copies;
mod kept;
mod matrix;
mod refusals;
mod rewritten;
mod unchanged;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::support::*;

const SIGNATURE: &str = "(global float *out, global const float *in, global const int *map, int n)";

/// With the program built as `./program`.
fn with_program(kernels: &str, program: &str) -> Sandbox {
    let sandbox = Sandbox::new(&kernels.replace("(...)", SIGNATURE));
    sandbox.write("common.h", include_str!("programs/common.h"));
    sandbox.write("program.c", program);
    let mut cc = Command::new("cc");
    assert!(
        cc.args(["program.c", "-o", "program", "-pthread", "-l:libOpenCL.so.1"])
            .current_dir(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );
    sandbox
}

/// The output of `clpace COMMAND -- LINE`, which must be what `LINE` gives alone, and its document.
#[track_caller]
fn wrapped(sandbox: &Sandbox, command: &str, line: &str) -> Json {
    let mut under = sandbox.command(&format!("{command} --out result.json -- env {line}"));
    let mut alone = Command::new("env");
    alone
        .args(line.split(' '))
        .current_dir(sandbox.path(""))
        .envs(under.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let (expected, found) = (Output::of(&mut alone), Output::of(&mut under));
    assert!(expected.code != 99 && !expected.stdout.is_empty(), "{}", expected.stderr);
    assert_eq!((found.code, found.stdout), (expected.code, expected.stdout), "{}", found.stderr);
    serde_json::from_str(&sandbox.read("result.json")).unwrap()
}

fn kernel<'a>(result: &'a Json, name: &str) -> &'a Json {
    items(&result["kernels"]).iter().find(|it| it["name"] == name).unwrap()
}

fn changed(result: &Json) -> u64 {
    items(&result["kernels"]).iter().map(|it| it["changed"].as_u64().unwrap()).sum()
}

/// Builds `source` as a layer, and writes `go.sh`, which runs `line` with that layer nearest to the driver.
fn under_layer(sandbox: &Sandbox, source: &str, line: &str) {
    sandbox.write("layer.h", include_str!("drivers/layer.h"));
    sandbox.compile("layer.so", source, &[]);
    sandbox.write("go.sh", format!("OPENCL_LAYERS=$PWD/layer.so${{OPENCL_LAYERS:+:$OPENCL_LAYERS}} {line}"));
}

fn observer() -> Sandbox {
    with_program("kernel void k(global float *out) { out[I] += 1; }", include_str!("programs/observe.c"))
}

fn shape(result: &Json, local: Json) -> &Json {
    items(&result["kernels"]).iter().find(|it| it["local"] == local).unwrap()
}

#[test]
fn a_traced_program_sees_no_difference_and_its_counts_are_exact() {
    let sandbox = observer();
    let result = wrapped(&sandbox, "trace", "./program");
    let (many, one) = (shape(&result, json!([8])), shape(&result, Json::Null));
    assert_eq!(
        (&many["launches"], &many["estimated"], &one["launches"], &one["estimated"]),
        (&json!(5000), &json!(true), &json!(1), &json!(false))
    );
    assert_eq!(
        (&result["exit_code"], &result["builds"]["count"], &result["transfers"][0]["bytes"]),
        (&json!(7), &json!(1), &json!(1024))
    );

    let all = wrapped(&sandbox, "trace --all --chrome chrome.json", "./program");
    assert_eq!((&shape(&all, json!([8]))["timed"], &all["idle"]["estimated"]), (&json!(5000), &json!(false)));
    let chrome: Json = serde_json::from_str(&sandbox.read("chrome.json")).unwrap();
    assert_eq!(items(&chrome["traceEvents"]).iter().filter(|it| it["name"] == "k").count(), 5001);
    sandbox.json("report result.json");
    assert!(sandbox.read("report.html").contains("Timeline"));
}

#[test]
fn the_parts_of_the_wall_time_add_up_and_a_run_can_be_traced() {
    let sandbox = observer();
    let result = wrapped(&sandbox, "trace", &format!("{} run -- ./program", env!("CARGO_BIN_EXE_clpace")));
    let whole: f64 = items(&result["wall"]).iter().map(|it| number(&it["ns"])).sum();
    assert!((whole / 1e9 / number(&result["seconds"]) - 1.0).abs() < 1e-6, "{}", result["wall"]);
    assert!(items(&result["waits"]).iter().any(|it| it["call"] == "download"));
    assert_eq!(shape(&result, json!([8]))["launches"], 5000);
}

#[test]
fn two_kernels_of_one_name_have_a_row_each() {
    let sandbox = launcher(ADD);
    sandbox.write("other.cl", sandbox.read("k.cl").replace("+=", "-="));
    sandbox
        .write("both.sh", "for source in k.cl other.cl; do OPTIONS=-I. ./program $source 64 1 1 add; done");
    assert_eq!(items(&wrapped(&sandbox, "trace", "sh both.sh")["kernels"]).len(), 2);
}

#[test]
fn child_processes_add_up_and_a_crash_keeps_the_record() {
    let sandbox = observer();
    sandbox.write("twice.sh", "./program; exec ./program crash");
    let output = sandbox.run("trace --out result.json -- sh twice.sh");
    let result = serde_json::from_str(&sandbox.read("result.json")).unwrap();
    assert_eq!((output.code, &shape(&result, json!([8]))["launches"]), (134, &json!(10_000)));
    assert!(number(&shape(&result, json!([8]))["total_ns"]) > 0.0);
}

#[test]
fn a_loader_without_layers_is_hooked_through_its_drivers() {
    let sandbox = observer();
    // Does what such a loader does with the libraries in OCL_ICD_FILENAMES.
    let loader = "#include <dlfcn.h>\n#include <stdlib.h>\n#include <string.h>\n__attribute__((constructor)) static void load(void) {
        void *(*find)(const char *) = dlsym(dlopen(strtok(strdup(getenv(\"OCL_ICD_FILENAMES\")), \":\"), RTLD_NOW), \"clGetExtensionFunctionAddress\");
        unsigned count; ((int (*)(unsigned, void *, unsigned *))find(\"clIcdGetPlatformIDsKHR\"))(0, 0, &count); }";
    let loader = sandbox.compile("loader.so", loader, &["-ldl"]);
    let line =
        format!("trace --out result.json -- env -u OPENCL_LAYERS LD_PRELOAD={} ./program", loader.display());
    assert_eq!(sandbox.run(&line).stdout, sandbox.run("run -- ./program").stdout);
    assert_eq!(
        shape(&serde_json::from_str(&sandbox.read("result.json")).unwrap(), json!([8]))["launches"],
        5000
    );
}

#[test]
fn a_program_without_opencl_is_said_to_be_unhooked() {
    let sandbox = Sandbox::new("");
    sandbox.run("trace -- false").fails(1, &["nothing was hooked"]);
    sandbox.run("run -- ./absent").fails(2, &["cannot run the program"]);
}

#[test]
fn a_capture_is_a_private_job_that_repeats_the_launch() {
    let source = "#include \"settings.h\"
        kernel void k(global float *out, global const float *a, global const float *b, read_only image2d_t image,
                      sampler_t sampler, Settings settings, local float *tile) {
            int at = get_global_id(1) * 16 + I;
            tile[get_local_id(0)] = a[at] + b[63 - at] + read_imagef(image, sampler, (int2)(I + 1, get_global_id(1))).y;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[at] += fmin(tile[7 - get_local_id(0)] * settings.gain, settings.limit) + (settings.big >> 62) * SCALE;
        }";
    let sandbox = with_program(source, include_str!("programs/arguments.c"));
    sandbox.write("include/settings.h", "typedef struct { float gain; ulong big; float limit; } Settings;");
    let trace = |flags: &str| {
        Output::of(
            sandbox.command(&format!("trace {flags} -- ./program")).env("OPTIONS", "-I include -DSCALE=2"),
        )
    };
    let expected: Vec<f32> = trace("--capture k --launch 2")
        .fails(0, &["Captured"])
        .stdout
        .lines()
        .map(|it| it.parse().unwrap())
        .collect();
    sandbox.json("bench k-capture/job.toml --time 0.1 --arg out.save=out.bin");
    assert_eq!(sandbox.floats("out.bin"), expected);
    let mode = |name| sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("k-capture"), mode("k-capture/out.bin")), (0o700, 0o600));

    assert!(trace("--capture k").fails(2, &["already there"]).stdout.is_empty());
    trace("--capture k --into small --capture-limit 0").fails(1, &["`--capture-limit`"]);
    assert!(!sandbox.path("small").exists());
}

/// Where a work-group has one item, any device wastes nearly all of its time.
const ADD: &str = "kernel void add(...) { out[I * n] += in[I] + OFFSET; }";

fn launcher(kernels: &str) -> Sandbox {
    let sandbox =
        with_program(&format!("#include \"offset.h\"\n{kernels}"), include_str!("programs/launch.c"));
    sandbox.write("offset.h", "#pragma once\n#define OFFSET 1");
    sandbox
}

#[test]
fn a_winner_applies_only_to_what_was_proved() {
    let (sandbox, line) = (launcher(ADD), "OPTIONS=-I. ./program k.cl 1048576 1 1 add");
    let boosted = wrapped(&sandbox, "boost --time 300", line);
    assert!(kernel(&boosted, "add")["new_local"].is_array(), "{}", boosted["kernels"]);
    let changed = |line: &str| kernel(&wrapped(&sandbox, "run", line), "add")["changed"].as_u64().unwrap();
    assert_eq!(changed(line), 3);
    for other in [
        format!("ALIAS=1 {line}"),
        line.replace("-I.", "-I./"),
        line.replace("1048576", "1048575"),
        format!("LEN=2097152 {}", line.replace("1 add", "2 add")),
    ] {
        assert_eq!(changed(&other), 0, "{other}");
    }
    sandbox.write("offset.h", "#define OFFSET get_local_id(0)");
    assert_eq!(changed(line), 0);
}

#[test]
fn a_prime_size_runs_in_parts_and_each_item_runs_once() {
    let (sandbox, line) = (launcher(ADD), "OPTIONS=-I. ./program k.cl 1048583 0 1 add");
    let boosted = wrapped(&sandbox, "boost --time 300", line);
    assert!(boosted["findings"].to_string().contains("no good local size"));
    assert_eq!(kernel(&wrapped(&sandbox, "run", line), "add")["changed"], 3, "{}", boosted["kernels"]);
}

#[test]
fn kernels_whose_results_could_change_are_left_alone() {
    let sandbox = launcher(
        "#define JOIN(a, b) a##b
        #if __OPENCL_VERSION__ >= 110
        #define LANE JOIN(get_local, _id)(0)
        #else
        #define LANE 0
        #endif
        int lane(void) { return get_local_id(0); }
        kernel void reduce(...) { local float sum[1]; sum[0] = in[I]; barrier(CLK_LOCAL_MEM_FENCE); out[I] = sum[0]; }
        kernel void scatter(...) { out[map[I]] = in[I]; }
        kernel void by_macro(...) { out[I] = in[I] + LANE + 1; }
        kernel void by_helper(...) { out[I] = in[I] + lane() + 1; }",
    );
    let line = "OPTIONS=-I. ./program k.cl 1048576 1 1 reduce scatter by_macro by_helper";
    let (boosted, ran) = (wrapped(&sandbox, "boost --time 8", line), wrapped(&sandbox, "run", line));
    // One that sees its group may be rewritten to compute its old ids, but never just gets another local size.
    for found in ["by_macro", "by_helper"].map(|name| kernel(&boosted, name)) {
        assert!(found["new_local"].is_null() || found["rewrites"].is_array(), "{found}");
    }
    for (name, why) in [("reduce", "local memory"), ("scatter", "scatter")] {
        assert!(
            kernel(&boosted, name)["left_alone"].as_str().unwrap().contains(why),
            "{}",
            kernel(&boosted, name)
        );
        assert_eq!(kernel(&ran, name)["changed"], 0);
    }
}

#[test]
fn tokens_that_a_macro_puts_side_by_side_stay_apart() {
    // All work-items store to `out[0]`. With `--zero`, `++zero` or `elseat`, each would have its own element.
    let sandbox = launcher(
        "#define NEG(x) -x
        #define PLUS(x) +x
        #define SAME(x) x
        kernel void before(...) { int zero = 0, step = -NEG(zero); out[I * step * step] = 1; }
        kernel void within(...) { int zero = 0, step = PLUS(+zero); out[I * step] = 1; }
        kernel void by_option(...) { int zero = 0, step = MINUS(-zero); out[I * step * step] = 1; }
        kernel void words(...) { int at = I, elseat; if (n < 0) {} SAME(else)at = 0; out[at] = 1; }",
    );
    sandbox.write(
        "go.sh",
        "OPTIONS='-I. -DMINUS(x)=1/-1*-x' ./program k.cl 1048576 1 1 before within by_option words",
    );
    let boosted = wrapped(&sandbox, "boost", "sh go.sh");
    for name in ["before", "within", "by_option", "words"] {
        let found = kernel(&boosted, name);
        assert!(found["left_alone"].as_str().is_some_and(|why| why.contains("store")), "{found}");
    }
}
