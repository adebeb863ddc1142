//! Jobs that `init` guesses, and sparse matrices, archives, null buffers and wrapped sources.

use crate::support::*;

const SPMV: &str = "kernel void spmv(global const int *row, global const int *col, global const float *val,
                                     global const float *x, global float *y) {
    float sum = 0;
    for (int j = row[get_global_id(0)]; j < row[get_global_id(0) + 1]; j++) sum += val[j] * x[col[j]];
    y[get_global_id(0)] = sum;
}";
const SPMV_JOB: &str = r#"global = "n"
    sizes.n = "A_rows"
    [args]
    row.file = "A.indptr"
    col.file = "A.indices"
    val.file = "A.data"
    x = { len = "A_columns", fill = "i + 1" }
    y = { len = "n", save = "y.bin" }
    [matrices]
"#;

fn with_fixtures(source: &str, job: &str) -> Sandbox {
    let sandbox = Sandbox::with_job(source, job);
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/matrices")).unwrap() {
        let entry = entry.unwrap();
        sandbox.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    sandbox
}

#[test]
fn a_guessed_job_runs_as_it_is_written() {
    let product =
        "kernel void k(global const float *a, global const float *v, global float *out, int m, int stride) {
        int i = get_global_id(0); float sum = 0;
        for (int j = 0; j < m; j++) sum += a[i * stride + j] * v[j];
        out[2 * i] = sum; out[2 * i + 1] = -sum;
    }";
    let reduction = "kernel void k(global const float *in, global float *sums) {
        local float part[256]; int l = get_local_id(0);
        part[l] = in[get_global_id(0)]; barrier(CLK_LOCAL_MEM_FENCE);
        if (l == 0) { float sum = 0; for (int j = 0; j < 256; j++) sum += part[j]; sums[get_group_id(0)] = sum; }
    }";
    for (source, parts) in [
        (SPMV, &["fill = \"8 * i\"", "range = [0, \"n\"]", "indexes `x`", "len = \"n + 1\""][..]),
        (product, &["a = { len = \"n * n\"", "out = { len = \"2 * n\" }"]),
        (reduction, &["default_local = [256]", "sums = { len = \"n // 256\" }"]),
    ] {
        let sandbox = Sandbox::new(source);
        sandbox.json("init k.cl");
        let job = sandbox.read("k.toml");
        assert!(parts.iter().all(|part| job.contains(part)), "{job}");
        let notes = sandbox.json("bench k.toml --time 0.01")["notes"].to_string();
        assert!(!notes.contains("weak-check") && !notes.contains("partly-written"), "{notes}");
    }
}

#[test]
fn a_failure_names_the_guesses_and_the_length_that_is_needed() {
    let sandbox = Sandbox::new(
        "kernel void k(global volatile float *y, int spins) { y[3 * I] = 1; while (spins == 7) y[0] += 1; }",
    );
    sandbox
        .write("k.toml", "source = 'k.cl'\nguessed = true\nglobal = 100\nargs = { y.len = 100, spins = 2 }");
    sandbox
        .run("bench k.toml")
        .fails(2, &["`y` needs at least 298 elements", "guesses of `init`", "spins = 2"]);
    sandbox
        .run("bench k.toml --arg y.len=300 --arg spins=7 --timeout 0.5")
        .fails(1, &["spins = 7", "y.len = 300"]);
}

#[test]
fn every_file_of_a_matrix_gives_the_same_product() {
    for file in ["a.mtx", "csr.npz", "csc.npz", "coo.npz"] {
        let sandbox = with_fixtures(SPMV, &format!("{SPMV_JOB}A = '{file}'"));
        sandbox.json("bench job.toml --time 0.01");
        assert_eq!(sandbox.floats("y.bin"), [9.5, 0.0, 1.0], "{file}");
    }
}

#[test]
fn a_random_matrix_follows_its_seed() {
    let product = |seed: u32| {
        let sandbox =
            Sandbox::with_job(SPMV, &format!("{SPMV_JOB}A = {{ rows = 64, per_row = 5, seed = {seed} }}"));
        sandbox.json("bench job.toml --time 0.01");
        sandbox.floats("y.bin")
    };
    let first = product(1);
    assert!(first == product(1) && first != product(2));
}

#[test]
fn a_bad_matrix_is_refused_with_its_place() {
    let sandbox = with_fixtures(SPMV, &format!("{SPMV_JOB}A = 'a.mtx'"));
    sandbox.run("bench job.toml --arg col.file=A.data").fails(2, &["1.5 does not fit the kernel's `int`"]);
    sandbox.run("bench job.toml --arg col.file=a.mtx").fails(2, &["[matrices]"]);
    sandbox.write("a.mtx", sandbox.read("a.mtx").replace("\n1 1 ", "\n0 1 "));
    sandbox.run("bench job.toml").fails(2, &["a.mtx:4", "from 1"]);
    let sandbox = with_fixtures(SPMV, &format!("{SPMV_JOB}A = 'arrays.npz'"));
    sandbox.run("bench job.toml").fails(2, &["job.toml:", "save_npz"]);
}

#[test]
fn a_wrapped_kernel_takes_a_member_and_a_null_buffer() {
    let source = "// For the host to include.\nR\"(
        kernel void k(global const float *x, global const float *bias, global float *y) {
            y[get_global_id(0)] = x[get_global_id(0)] + (bias ? bias[0] : 10);
        }\n)\"\n// The end.";
    let sandbox =
        with_fixtures("", "global = 3\nargs = { x = 'arrays.npz:b', bias = 'null', y.save = 'y.bin' }");
    sandbox.write("k.cl", source);
    sandbox.json("bench job.toml --time 0.01");
    assert_eq!(sandbox.floats("y.bin"), [14.0, 15.0, 16.0]);
    sandbox.run("bench job.toml --arg x.file=arrays.npz").fails(2, &["`a`, `b`", "arrays.npz:a"]);
    sandbox.write("k.cl", source.replace("10", "ten"));
    sandbox.run("bench job.toml").fails(2, &["k.cl:4"]);
}
