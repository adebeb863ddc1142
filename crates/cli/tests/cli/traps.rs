//! Defaults that must not mislead.

use serde_json::json;

use crate::support::*;

#[test]
fn a_guessed_length_that_is_too_short_is_named() {
    let stencil = Sandbox::new(
        "kernel void k(global const float *a, global const float *b, global float *c) { c[I] = a[I] + fmax(b[I], b[I + 1]); }",
    );
    for command in ["bench", "tune"] {
        let output = stencil.run(&format!("{command} k.cl --global 1024"));
        assert!(
            !output
                .fails(2, &["reads outside `b` (1024 elements, guessed)", "--arg b.len=N"])
                .stderr
                .contains("`a`")
        );
    }
    let sized = stencil.json("bench k.cl --global 1024 --arg b.len=1025 --time 0.1");
    assert!(note(&sized, "guessed-length").contains("a = 1024, c = 1024"));
    assert_eq!(sized["job"]["buffers"][2]["role"], "output");

    Sandbox::new("kernel void k(global float *y) { y[2 * I] = 1; }")
        .run("bench k.cl --global 1024")
        .fails(2, &["writes outside `y`"]);
}

#[test]
fn a_guessed_length_that_faults_is_named() {
    let source = "kernel void k(global const float *m, global const float *v, global float *y) {
        float sum = 0; for (int j = 0; j < 4096; j++) sum += m[I * 4096 + j] * v[j];
        y[I] = sum;
    }";
    let output = Sandbox::new(source).run("bench k.cl --global 4096");
    assert!(!output.fails(2, &["reads outside `m`"]).stderr.contains("`v`"));
}

#[test]
fn a_buffer_that_is_read_needs_a_fill() {
    variants("dst[I] += src[I];", 1)
        .run("bench job.toml")
        .fails(2, &["job.toml:8", "what `dst` holds", "fill = 0"]);

    let histogram = Sandbox::new(
        "kernel void k(global const uchar *pixels, global uint *bins) { atomic_inc(bins + pixels[I]); }",
    );
    histogram.run("tune k.cl --global 512").fails(2, &["--arg bins.fill=0"]);
    assert_eq!(
        statuses(&histogram.json("tune k.cl --global 512 --arg bins.fill=0 --budget 2")),
        ["ok", "ok"]
    );
}

#[test]
fn untouched_borders_are_accepted() {
    let sandbox = variants("if (I > 0 && I < 4095 && (V != 2 || I != 9)) dst[I] = I % 3;", 3);
    assert_eq!(statuses(&sandbox.json("tune job.toml")), ["ok", "ok", "wrong"]);
    sandbox.write_floats("right.bin", (0..4096).map(|i| (i % 3) as f32));
    assert_eq!(statuses(&sandbox.json("tune job.toml --arg dst.expect=right.bin")), ["ok", "ok", "wrong"]);
    assert_eq!(
        sandbox.json("bench k.cl --global 4096 --param V=0 --time 0.1")["job"]["buffers"][1]["role"],
        "output"
    );
}

#[test]
fn every_output_is_checked_by_its_own_type_and_scale() {
    let source = "kernel void k(global const float *x, global float *tiny, global long *ints) {
        tiny[I] = V == 1 ? 0 : 1e-20f * (1 + x[I]) * (V == 3 ? 1.000001f : 1);
        ints[I] = (1L << 60) + (V == 2 && I == 77);
    }";
    let result = Sandbox::new(source).json("tune k.cl --global 256 --param V=0,1,2,3 --where local_x==0");
    assert_eq!(statuses(&result), ["ok", "wrong", "wrong", "ok"]);
    assert_eq!(result["job"]["buffers"][2]["checked_against"], "default-configuration");
}

#[test]
fn wide_integers_are_not_made_up() {
    let gather = |qualifier| {
        Sandbox::new(&format!(
            "kernel void k(global {qualifier} int *at, global const float *x, global float *y) {{ y[I] = x[at[I]]; }}"
        ))
    };
    gather("const")
        .run("bench k.cl --global 64")
        .fails(2, &["k.cl:2", "`at` is an input of integers", "range"]);
    gather("").run("bench k.cl --global 64").fails(2, &["what `at` holds"]);
    gather("const")
        .run("bench k.cl --global 64 --arg at.fill=random")
        .fails(2, &["random integers", "at.range"]);
    assert_eq!(
        gather("const").json("bench k.cl --global 64 --arg at.range=[0,64] --time 0.1")["job"]["synthetic_data"],
        true
    );
    let exact = gather("const").json("bench k.cl --global 64 --arg at.fill=63-i --arg x.fill=i --time 0.1");
    assert_eq!(exact["job"]["synthetic_data"], false);
}

const PARTIAL_SUMS: &str = "kernel void k(global const float *x, global float *sums, local float *scratch) {
    scratch[get_local_id(0)] = x[I];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) > 0) return;
    float sum = 0; for (int i = 0; i < get_local_size(0); i++) sum += scratch[i];
    sums[get_group_id(0)] = sum;
}";

#[test]
fn a_kernel_that_sees_its_group_needs_its_size() {
    let sandbox = Sandbox::new(PARTIAL_SUMS);
    sandbox.run("tune k.cl --global 256").fails(2, &["sees its work-group", "--local", "check = \"sum\""]);
    let tune = "tune k.cl --global 256 --local 64 --where 32<=local_x<=128";
    let by_element = sandbox.json(tune);
    assert_eq!(statuses(&by_element), ["ok", "wrong", "wrong"]);
    assert!(note(&by_element, "sees-work-group").contains("2 other local size(s) fail only because"));
    assert_eq!(statuses(&sandbox.json(&format!("{tune} --arg sums.check=sum"))), ["ok", "ok", "ok"]);
}

#[test]
fn a_group_that_is_seen_through_a_macro_and_a_helper_counts() {
    let source = "#define LANE get_local_id(0)
        float lane(void) { return LANE; }
        kernel void sees(global float *x) { x[I] = lane(); }
        kernel void blind(global float *x) { x[I] = 1; }";
    let sandbox = Sandbox::new(source);
    sandbox.run("bench k.cl --global 4096 --kernel sees").fails(2, &["`sees` sees its work-group"]);
    assert_eq!(statuses(&sandbox.json("tune k.cl --global 4096 --kernel blind --budget 2")), ["ok", "ok"]);
}

#[test]
fn a_required_size_is_the_only_one() {
    let source = "kernel __attribute__((reqd_work_group_size(W, 1, 1))) void k(global float *x) { x[get_group_id(0) * W + get_local_id(0)] = I; }";
    let result = Sandbox::new(source).json("tune k.cl --global 256 --param W=32,8");
    assert_eq!(statuses(&result), ["ok", "ok"]);
    assert_eq!((&result["trials"][0]["local"], &result["trials"][1]["local"]), (&json!([32]), &json!([8])));
}

#[test]
fn a_macro_that_collides_with_a_variable_is_named() {
    let sandbox = Sandbox::new("kernel void k(global float *x) { int tile = UNROLL; x[I] = tile; }");
    sandbox
        .run("tune k.cl --global 8 --param tile=1,2 --param UNROLL=1")
        .fails(2, &["k.cl:2", "parameter `tile` is a macro, and collides"]);
}

#[test]
fn a_source_that_overrides_a_parameter_is_not_tuned_in_vain() {
    let result = variants("#define V 0\ndst[I] = V;", 2).json("tune job.toml");
    assert_eq!(statuses(&result), ["ok", "build-failed"]);
    assert!(result["trials"][1]["message"].as_str().unwrap().contains("the source defines V itself"));
}

#[test]
fn the_drivers_compiler_decides_what_a_type_is() {
    let source = "#if __OPENCL_VERSION__ >= 100\ntypedef float2 real;\n#else\ntypedef char real;\n#endif
        kernel void k(global real *x) { x[I] = 1; }";
    assert_eq!(
        Sandbox::new(source).json("bench k.cl --global 8 --time 0.1")["job"]["buffers"][0]["type"],
        "float2"
    );
}

#[test]
fn every_byte_of_a_union_is_checked() {
    let source = "typedef union { uchar tag; float f; } U;
        kernel void k(global U *out) { out[I].f = V ? 2 : 1; }";
    assert_eq!(
        statuses(&Sandbox::new(source).json("tune k.cl --global 8 --param V=0,1 --where local_x==0")),
        ["ok", "wrong"]
    );
}

#[test]
fn the_saved_output_is_the_checked_one_with_zeros_where_nothing_was_written() {
    let source = "kernel void k(global uint *least) { atomic_min(least, (uint)I + 5); }";
    let sandbox = Sandbox::with_job(source, "global = 64\nargs.least = { len = 2, save = 'm.bin' }");
    assert!(note(&sandbox.json("bench job.toml --time 0.1"), "partly-written").contains("`least`"));
    assert_eq!(std::fs::read(sandbox.path("m.bin")).unwrap(), [5, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn a_given_local_length_that_is_too_short_is_named() {
    let source = "kernel void k(global float *y, local float *a, local float *b) {
        int l = get_local_id(0), n = get_local_size(0);
        a[l] = 1; a[l + n] = 2; b[l] = 7; barrier(CLK_LOCAL_MEM_FENCE); y[I] = a[l] + a[l + n] + b[l]; }";
    let (sandbox, line) =
        (Sandbox::new(source), "bench k.cl --global 256 --local 64 --time 0.1 --arg b.len=64");
    sandbox.run(&format!("{line} --arg a.len=64")).fails(2, &["`a` is too short"]);
    sandbox.json(&format!("{line} --arg a.len=128"));
}

#[test]
fn offsets_that_lack_their_last_item_are_named() {
    let source = "kernel void k(global const int *starts, global const float *x, global float *y) {
        float sum = 0; for (int i = starts[I]; i < starts[I + 1]; i++) sum += x[i]; y[I] = sum; }";
    let job =
        "global = 64\n[args]\nstarts = { len = 64, fill = 'i' }\nx = { len = 64, fill = 1 }\ny.len = 64";
    Sandbox::with_job(source, job).run("bench job.toml").fails(2, &["reads outside `starts`"]);
}

#[test]
fn a_reference_whose_launch_follows_a_parameter_is_named() {
    let source = "kernel void k(global float *y) { for (int i = 0; i < W; i++) y[I * W + i] = 1; }
        kernel void plain(global float *y) { y[I] = 1; }";
    let job =
        "kernel = 'k'\nglobal = '256 // W'\nparams.W = [4, 1]\nargs.y.len = 256\nreference.kernel = 'plain'";
    let sandbox = Sandbox::with_job(source, job);
    sandbox.run("bench job.toml --time 0.1").fails(1, &["its own `global`"]);
    // `--set` moves the kernel's launch, but not the reference's.
    assert!(sandbox.json("bench job.toml --param W=1,4 --set W=4 --time 0.1")["wrong"].is_null());
}

#[test]
fn a_timeout_is_not_blamed_on_another_kernels_groups_on_the_cpu() {
    let source = "kernel void k(volatile global float *x) { while (x[I] >= 0); }
        kernel void other(global float *x) { x[I] = get_local_id(0); }";
    Sandbox::new(source).run("bench k.cl --kernel k --global 4 --timeout 0.3").fails(1, &["was stopped"]);
}
