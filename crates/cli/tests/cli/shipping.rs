//! Winners in the user's own program.

use std::process::Command;

use crate::support::*;

/// `T = 4` wins from 4096 items up, and `T = 2` below. `OTHER` changes nothing.
fn tuned() -> Sandbox {
    let source = "kernel void k(global const float *src, global float *dst, int n) {
        for (int at = I * T; at < I * T + T; at++) {
            float x = src[at]; for (int i = 0; i < (T == (n < 4096 ? 2 : 4) ? 50 : 5000); i++) x = sin(x);
            dst[at] = src[at] + (x > 2 + OTHER);
        }
    }";
    let job =
        "global = \"n // T\"\nlocal = 8\nsizes = { n = 4096 }\nparams = { T = [1, 2, 4], OTHER = [0, 1] }";
    let sandbox = Sandbox::with_job(source, job);
    let result = sandbox.json("tune job.toml --over n=256,4096 --out r.json");
    assert_eq!(result["tunings"][1]["importance"][0]["name"], "T");
    assert!(number(&result["tunings"][1]["importance"][0]["worst_slowdown"]) > 2.0);
    sandbox
}

#[test]
fn exports_follow_the_size_and_the_header_compiles() {
    let sandbox = tuned();
    for (size, origin, tile) in
        [(4096, "tuned", 4), (512, "nearest-size", 2), (8192, "nearest-size", 4), (4104, "default", 1)]
    {
        let export = sandbox.json(&format!("export job.toml --set n={size}"));
        assert!(
            export["best"]["origin"] == origin && export["best"]["params"]["T"] == tile,
            "{size}: {}",
            export["best"]
        );
    }
    assert!(sandbox.run("export job.toml --format options").stdout.starts_with("-DT=4 -DOTHER="));

    sandbox.write(
        "main.c",
        "#include <stdio.h>\n#include \"tuned.h\"\nint main(void) {
            const size_t global[] = K_GLOBAL, sizes[] = {512, 8192, 100};
            printf(\"%d %zu\", K_PARAM_T, global[0]);
            for (int i = 0; i < 3; i++) printf(\" %lld\", k_best(K_DEVICE, sizes + i)->params[0]);
            printf(\" %lld\", k_best(\"another device\", sizes)->params[0]);
        }",
    );
    for from in ["job.toml", "r.json"] {
        assert_eq!(sandbox.run(&format!("export {from} --out tuned.h")).code, 0);
        let mut cc = Command::new("cc");
        assert!(
            cc.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "main.c"])
                .current_dir(sandbox.path(""))
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(Output::of(&mut Command::new(sandbox.path("a.out"))).stdout, "4 1024 2 4 1 1");
    }

    sandbox.write("k.cl", sandbox.read("k.cl") + "\n// edited");
    assert!(note(&sandbox.json("export job.toml"), "not-tuned").contains("the default"));
}

#[test]
fn a_winner_that_later_data_shows_wrong_is_not_exported() {
    let body = "float x = src[I]; for (int i = 0; i < (V ? 1 : 2000); i++) x = sin(x);\ndst[I] = (V ? src[I] : fabs(src[I])) + (x > 2);";
    let sandbox = variants(body, 2);
    assert_eq!(sandbox.json("tune job.toml")["best"]["params"]["V"], 1);
    assert_eq!(statuses(&sandbox.json("tune job.toml --arg src.range=[-1,1]")), ["ok", "wrong"]);
    assert_eq!(items(&sandbox.json("export job.toml")["tuned"]).len(), 1);
    assert_eq!(sandbox.run("export job.toml --format options").stdout, "-DV=0\n");
}

#[test]
fn a_size_that_is_built_in_is_exported_for_that_size_alone() {
    let job = "global = \"n\"\nlocal = 16\nsizes = { n = 64 }\ndefines = { N = \"n\" }";
    let sandbox = Sandbox::with_job("kernel void k(global float *x) { x[I] = N; }", job);
    let partly = sandbox.run("tune job.toml --over n=64,100,32 --json");
    assert_eq!(items(&partly.fails(1, &["at n=100", "does not divide"]).json(1)["tunings"]).len(), 2);
    assert!(sandbox.run("export job.toml").stdout.contains("*best = NULL;"));
    assert_eq!(sandbox.run("export job.toml --set n=128 --format options").stdout, "-DN=128\n");
}

#[test]
fn a_winner_is_not_exported_under_other_tolerances_or_for_a_size_where_it_failed() {
    let source = "kernel void k(global const float *src, global float *dst, int n) {
        float x = src[I]; for (int i = 0; i < (V ? 1 : 2000); i++) x = sin(x);
        dst[I] = src[I] + (x > 2) + (V && n == 512);
    }";
    let sandbox = Sandbox::with_job(source, "global = 'n'\nlocal = 16\nsizes.n = 256\nparams.V = [0, 1]");
    let options = |flags: &str| sandbox.run(&format!("export job.toml --format options {flags}"));
    sandbox.json("tune job.toml");
    assert_eq!(options("--set n=1024").stdout, "-DV=1\n");
    assert_eq!(options("--arg dst.rtol=1e-7").fails(0, &["another `check`"]).stdout, "-DV=0\n");

    let all_wrong = "tune job.toml --arg dst.expect.fill=9";
    sandbox.run(&format!("{all_wrong} --set n=512")).fails(1, &[]);
    assert_eq!(options("--set n=512").fails(0, &["default itself failed"]).stdout, "-DV=0\n");
    assert_eq!((options("").stdout, options("--set n=128").stdout), ("-DV=1\n".into(), "-DV=0\n".into()));
    assert!(sandbox.run("export job.toml").stdout.contains("\"-DV=1\", {1}, {{16}}, 1},"));

    sandbox.run(&format!("{all_wrong} --budget 1")).fails(1, &[]);
    assert_eq!(options("").stdout, "-DV=1\n", "a tuning that never reached the winner hid it");
    sandbox.run(all_wrong).fails(1, &[]);
    assert_eq!(options("").stdout, "-DV=0\n");
}

#[test]
fn a_size_that_the_constraints_forbid_is_named_and_a_saved_result_takes_no_sizes() {
    let job = "global = 'n'\nlocal = 'T'\nsizes.n = 64\nparams.T = [16]\nconstraints = ['n % T == 0']";
    let sandbox = Sandbox::with_job("kernel void k(global float *x) { x[I] = 1; }", job);
    let partly = sandbox.run("tune job.toml --over n=33,32 --json --out r.json");
    assert_eq!(items(&partly.fails(1, &["at n=33"]).json(1)["tunings"]).len(), 1);
    sandbox.run("export r.json --set n=64").fails(2, &["saved result"]);
}

/// Sums each row of `k`. A larger `U` is faster, and drops a tail where it does not divide `k`.
fn rows(more: &str) -> Sandbox {
    let source = "kernel void k(global const float *src, global float *dst, int k) {
        float sum = 0, x = src[I * k];
        for (int j = 0; j + U <= k; j += U) for (int u = 0; u < U; u++) sum += src[I * k + j + u];
        for (int i = 0; i < 8000 / (U * U); i++) x = sin(x);
        dst[I] = sum + (x > 2);
    }";
    let job = "global = 256\nlocal = 8\nsizes.k = 16\nargs.src = { len = '256 * k', fill = 'random' }";
    Sandbox::with_job(source, &format!("{job}\n{more}"))
}

#[test]
fn a_winner_is_run_at_another_size_before_it_is_given_out() {
    let sandbox = rows("params.U = [1, 8]");
    sandbox.json("tune job.toml");
    assert_eq!(sandbox.json("export job.toml --set k=24")["best"]["params"]["U"], 8);
    let refused = sandbox.json("export job.toml --set k=20");
    assert_eq!(refused["best"]["origin"], "default");
    assert!(note(&refused, "not-tuned").contains("U=8 local 8 is wrong for this job at k=20"));
}

#[test]
fn a_narrowed_run_leaves_a_better_winner_and_a_new_constraint_finds_the_next() {
    let sandbox = rows("params.U = [1, 4, 16]");
    let options = || sandbox.run("export job.toml --format options").stdout;
    sandbox.json("tune job.toml");
    sandbox.json("tune job.toml --set U=4");
    assert_eq!(options(), "-DU=16\n");
    sandbox.write("job.toml", sandbox.read("job.toml") + "\nconstraints = ['U < 16']");
    assert_eq!(options(), "-DU=4\n");
}

#[test]
fn a_short_search_for_another_command_is_no_finished_tuning() {
    for command in ["pick job.toml --time 0.001", "scale job.toml --over k=16 --tune --budget 1 --time 0.01"]
    {
        let sandbox = rows("params.U = 'range(1, 100)'");
        sandbox.json(command);
        assert_eq!(sandbox.json("export job.toml")["best"]["origin"], "unfinished", "{command}");
    }
}

#[test]
fn a_default_that_is_wrong_is_not_exported() {
    let job = "global = 64\nlocal = 8\nparams.V = [0, 1]\nargs.x = { len = 64, expect.fill = 1 }";
    let sandbox = Sandbox::with_job("kernel void k(global float *x) { x[I] = V; }", job);
    sandbox.run("export job.toml").fails(1, &["the default is wrong"]);
    sandbox.json("tune job.toml");
    assert!(sandbox.run("export job.toml").stdout.contains("if (row == 0) return 0;"));
}
