//! Each mistake gets exit code 2, with its place and its fix.

use crate::support::*;

const SOURCE: &str =
    "kernel void k(global const float *src, global float *dst, int count) { dst[I] = src[I] * count; }";

#[test]
fn mistakes_in_a_job() {
    for (job, parts) in [
        (
            "global = 8\n[args]\ncount = 1\nscr = {}",
            &["job.toml:5", "no argument `scr`", "did you mean `src`?"][..],
        ),
        ("global = 8\n[args]\ncount = 1\nsrc = { lenn = 8 }", &["job.toml:5", "did you mean `len`?"]),
        ("global = 8", &["job.toml", "`int count` has no value", "under `[args]`"]),
        ("global = 8\n[args]\ncount = 1.5", &["job.toml:4", "1.5 does not fit the type `int`"]),
        ("global = 8\n[args]\ncount = \"2**31\"", &["job.toml:4", "does not fit"]),
        ("global = 8\n[args]\ncount = { len = 1 }", &["job.toml:4", "a value of type `int`"]),
        ("global = 8\n[args]\ncount = 1\nsrc = 3", &["job.toml:5", "the buffer `src`"]),
        (
            "global = \"8 // T\"\n[params]\nT = [1, 0]\n[args]\ncount = 1",
            &["job.toml:2", "division by zero", "T = 0"],
        ),
        (
            "global = 8\n[args]\ncount = 1\nsrc = { fill = \"1 / (i - 5)\" }",
            &["job.toml:5", "division by zero, at i = 5"],
        ),
        (
            "global = 8\nconstraints = [\"T > 5\"]\n[params]\nT = [1, 2]",
            &["job.toml:3", "no configuration is left"],
        ),
        (
            "global = 8\n[args]\ncount = 1\nsrc = { len = \"10**13\" }",
            &["job.toml:5", "the device's largest buffer"],
        ),
        (
            "global = 8\n[args]\ncount = 1\nsrc = { file = \"gone.npy\" }",
            &["job.toml:5", "gone.npy", "cannot read"],
        ),
        ("global = 8\nkernel = \"kk\"", &["job.toml:3", "did you mean `k`?"]),
    ] {
        let output = Sandbox::with_job(SOURCE, job).run("tune job.toml --json");
        assert_eq!(output.fails(2, parts).stdout, "");
    }
}

#[test]
fn a_build_error_has_the_users_line_numbers() {
    let sandbox = Sandbox::new("\nkernel void k(global float *x) {\n    x[I] = missing * A;\n}");
    let output = sandbox.run("bench k.cl --global 8 --param A=1 --param B=2");
    assert!(!output.fails(2, &["k.cl:4:", "missing"]).stderr.contains("collides"));
}

#[test]
fn input_past_a_limit_is_refused() {
    let sandbox = Sandbox::with_job(SOURCE, &"#".repeat(5 << 20));
    sandbox.run("tune job.toml").fails(2, &["limit of 4.00 MiB"]);
    sandbox.run("tune k.cl --global 8 --param T=range(10**9)").fails(2, &["limit of 100000"]);
    sandbox.run(&format!("tune k.cl --global {}1", "(".repeat(999))).fails(2, &["limit of 100 levels"]);
}

#[test]
fn a_result_that_cannot_be_saved_is_refused_before_the_work() {
    let output = Sandbox::new(SOURCE).run("tune k.cl --global 8 --arg count=1 --out nowhere/result.json");
    assert!(!output.fails(2, &["nowhere/result.json", "cannot write"]).stderr.contains("device:"));
}

#[test]
fn a_source_with_no_kernel_says_so() {
    Sandbox::new("float twice(float x) { return 2 * x; }")
        .run("init k.cl")
        .fails(2, &["the source has no kernel"]);
}

#[test]
fn an_output_never_replaces_an_input_or_another_output() {
    let source = "#include \"k.h\"\nkernel void k(global float *x) { x[I] += 1; }";
    let sandbox = Sandbox::with_job(source, "global = 4\nargs.x.file = 'x.bin'");
    sandbox.write("k.h", "// mine");
    sandbox.write_floats("x.bin", [0.0; 4]);
    for line in [
        "tune job.toml --out job.toml",
        "bench job.toml --out ./x.bin",
        "export job.toml --out k.h",
        "tune job.toml --t4 k.cl",
        "minimize k.cl --data x=x.bin --out x.bin",
        "trace --out k.h -- cat k.h",
    ] {
        sandbox.run(line).fails(2, &["one of the command's inputs"]);
    }
    sandbox.run("tune job.toml --out r.json --t4 ./r.json").fails(2, &["`--t4` writes"]);
    assert_eq!(sandbox.read("k.h"), "// mine");
}

#[test]
fn a_steps_mistyped_buffer_is_named() {
    let job = "global = 4\nargs.data.len = 4\n[[steps]]\nargs.x = 'data'\n[[steps]]\nargs.x = 'dtaa'";
    let sandbox = Sandbox::with_job("kernel void k(global float *x) { x[I] = 1; }", job);
    sandbox.run("bench job.toml").fails(2, &["no buffer `dtaa`", "data"]);
}

#[test]
fn a_key_that_landed_in_a_table_is_named_unless_it_is_used_there() {
    let source = "kernel void k(global float *x) { x[I] = 1; }";
    for line in ["local = 16", "pad = true"] {
        let job = format!("global = 'n'\n[sizes]\nn = 64\n{line}");
        Sandbox::with_job(source, &job).run("bench job.toml").fails(2, &["above the first table"]);
    }
    Sandbox::with_job(source, "global = '64 + pad'\nsizes.pad = 2").json("tune job.toml --count");
}
