//! The verdicts on real kernels: tolerances, sums, and whose output is the right answer.

use crate::support::*;

#[test]
fn tiny_values_must_be_right_while_sums_may_be_reordered() {
    let source = "kernel void k(global const float *x, global float *y) {
        float sum = 0;
        for (int j = 0; j < 256; j++) sum += x[I * 256 + (V % 2 ? 255 - j : j)];
        for (int j = 0; j < 256 * (I % 2); j++) sum -= x[I * 256 + j];
        y[I] = I % 64 ? sum : V >= 2 ? 0 : 1e-9f * sum;
    }";
    let job = "global = 1024\nlocal = 8\nparams.V = [0, 1, 2, 3]
        args = { x = { len = 262144, range = [-1, 1] }, y = { len = 1024 } }";
    assert_eq!(
        statuses(&Sandbox::with_job(source, job).json("tune job.toml")),
        ["ok", "ok", "wrong", "wrong"]
    );
}

#[test]
fn a_sum_loses_no_term_and_may_expect_one_total() {
    let source = "kernel void k(global const float *x, global float *sums, int n) {
        float sum = 0;
        for (int j = I * PER; j < (I + 1) * PER && j < n - LOST; j++) sum += x[j];
        sums[I] = sum;
    }";
    let job =
        "global = '-(-n // PER)'\nlocal = 1\nsizes.n = 200000\nparams = { PER = [1, 64], LOST = [0, 1] }
        args = { x = { len = 'n', fill = '(i % 4 + 1) / 4' }, sums = { len = 'n', check = 'sum' } }";
    let sandbox = Sandbox::with_job(source, job);
    sandbox.write_floats("total.bin", [125_000.0]);
    for flags in ["", "--arg sums.expect=125000", "--arg sums.expect=total.bin"] {
        let result = sandbox.json(&format!("tune job.toml {flags}"));
        assert_eq!(items(&result["trials"]).len(), 4);
        for trial in items(&result["trials"]) {
            assert_eq!(trial["status"] == "wrong", trial["params"]["LOST"] == 1, "{flags}: {trial}");
        }
    }
    sandbox.run("bench job.toml --arg sums.expect=125001 --time 0.1").fails(1, &["125000, not 125001"]);
}

/// It drops the end of each row where `STEP` does not divide 12.
fn row_sums(steps: &str) -> Sandbox {
    let source = "kernel void k(global const float *x, global float *y) {
        float sum = 0;
        for (int j = 0; j + STEP <= 12; j += STEP) for (int u = STEP - 1; u >= 0; u--) sum += x[I * 12 + j + u];
        y[I] = sum;
    }";
    let job = format!(
        "global = 64\nlocal = 8\nparams.STEP = {steps}\nargs = {{ x = {{ len = 768, fill = 'random' }}, y = {{ len = 64 }} }}"
    );
    Sandbox::with_job(source, &job)
}

#[test]
fn a_default_that_stands_alone_against_others_that_agree_does_not_win() {
    let sandbox = row_sums("[7, 2, 3, 5]");
    // A short search finds no rival, and its winner must not outlive the doubt.
    assert_eq!(sandbox.json("tune job.toml --budget 1")["best"]["params"]["STEP"], 7);
    for resumed in [false, true] {
        let output = sandbox.run("tune job.toml --json");
        let result = output.fails(1, &["no winner", "STEP=7", "STEP=2", "STEP=3", "[reference]"]).json(1);
        assert!(result["best"].is_null() && !note(&result, "disputed-default").contains("STEP=5"));
        assert_eq!(result["trials"][3]["reused"], resumed);
    }
    sandbox.json("tune job.toml --set STEP=7");
    sandbox.run("export job.toml").fails(1, &["the default configuration may be the wrong one"]);
    assert_eq!(statuses(&row_sums("[2, 7, 5]").json("tune job.toml")), ["ok", "wrong", "wrong"]);
}

#[test]
fn a_narrowed_run_is_checked_against_the_whole_jobs_answer() {
    let sandbox = row_sums("[2, 3, 7]");
    for command in [
        "bench job.toml --set STEP=7",
        "bench job.toml --set STEP=5",
        "tune job.toml --set STEP=7",
        "tune job.toml --where STEP==7",
        "compare job.toml job.toml --set STEP=7",
    ] {
        let output = sandbox.run(&format!("{command} --time 0.5"));
        let said = output.stdout + &output.stderr;
        assert!(output.code == 1 && said.contains("64 of 64 elements differ"), "{command}: {said}");
    }
    assert!(sandbox.run("scale job.toml --over STEP=3,7 --time 0.2").stdout.contains("elements differ"));
    assert!(sandbox.json("bench job.toml --set STEP=3 --time 0.1")["wrong"].is_null());
}

#[test]
fn an_output_whose_order_varies_is_named_even_on_one_thread() {
    for index in ["I", "get_group_id(0) * get_local_size(0) + get_local_id(0)"] {
        let sandbox = Sandbox::new(&format!(
            "kernel void k(global const float *x, global int *count, global int *kept) {{
                int i = {index}; if (x[i] > 0.5f) kept[atomic_inc(count)] = i; }}"
        ));
        let line = "tune k.cl --global 256 --local 16 --arg count.len=1 --arg count.fill=0 --budget 2";
        let on_one_thread = |line: &str| Output::of(&mut sandbox.on_several("basic", line));
        on_one_thread(line).fails(1, &["changes between runs", "`kept`"]);
        on_one_thread(&format!("{line} --arg kept.check=sum")).fails(0, &[]);
    }
}

#[test]
fn a_parameter_that_changes_more_than_a_precision_is_refused_and_a_type_can_be_set() {
    let sandbox = Sandbox::new(
        "typedef T real;\nkernel void k(global const real *x, global real *y) { y[I] = x[I] * x[I] + V; }",
    );
    let job = "k.cl --global 64 --local 8 --param T=float,double --param V=1,2";
    let tune = sandbox.run(&format!("tune {} --where local_x==8", job.replace("double", "long")));
    assert!(!tune.fails(2, &["T=long", "`x` is `long`, not `float`", "--set"]).stdout.contains("wrong"));
    assert_eq!(
        sandbox.json(&format!("bench {job} --set T=double --time 0.1"))["job"]["buffers"][0]["type"],
        "double"
    );
    sandbox.run(&format!("bench {job} --set T=double --set V=2 --time 0.1")).fails(1, &["is wrong"]);
}

#[test]
fn a_block_may_have_more_dimensions_than_the_problem() {
    let sandbox =
        Sandbox::new("kernel void k(global float *y) { if (get_local_id(1) == block_size_y - 1) y[I] = I; }");
    let result = sandbox.json("tune k.cl --global 64 --param block_size_x=16 --param block_size_y=1,4");
    assert_eq!(statuses(&result), ["ok", "ok"]);
    assert_eq!(result["trials"][1]["global"], serde_json::json!([64, 4]));
}

#[test]
fn a_float_that_equals_the_blank_pattern_by_chance_is_not_unwritten() {
    // The default writes the pattern itself to one element, and the other the next float.
    let source = "kernel void k(global float *out) {
        out[I] = I == 7 ? as_float(PATTERN + V) : 1;
    }";
    let sandbox =
        Sandbox::with_job(source, "global = 4096\nlocal = 8\nparams.V = [0, 1]\nargs.out.len = 4096");
    let pattern = clpace_job::check::Pattern::usual(0).0;
    assert_eq!(
        statuses(&sandbox.json(&format!("tune job.toml --options -DPATTERN={pattern}"))),
        ["ok", "ok"]
    );
}
