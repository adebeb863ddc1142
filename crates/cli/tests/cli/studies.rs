//! `scale` and `compare`.

use serde_json::{Value as Json, json};

use crate::support::*;

/// `WORK` sets the time, and `WORK = 7` gives a wrong output.
fn spinner() -> Sandbox {
    let source = "kernel void k(global const float *src, global float *dst) {
        float x = src[I]; for (int i = 0; i < WORK; i++) x = sin(x);
        dst[I] = src[I] + (x > 2) + (WORK == 7);
    }";
    Sandbox::with_job(
        source,
        "global = \"n\"\nlocal = 8\nsizes = { n = 2048 }\nparams = { WORK = [2000, 20] }",
    )
}

fn gaps(result: &Json) -> Vec<bool> {
    items(&result["points"]).iter().map(|point| point["gap"].is_string()).collect()
}

#[test]
fn a_size_that_does_not_fit_is_a_gap_and_the_sweep_goes_on() {
    let result = spinner().json(
        "scale job.toml --over n=1024,80000000000000,2048 --set WORK=20 --baseline-set WORK=2000 --time 0.3",
    );
    assert_eq!((gaps(&result), &result["baseline"]), (vec![false, true, false], &json!("WORK=2000")));
    let last = &result["points"][2];
    assert!(number(&last["speedup"]["median"]) > 2.0 && last["speedup_with_transfers"].is_object());
    assert!(last["efficiency"].is_null() && number(&last["roofline_share"]) > 0.0);
}

#[test]
fn options_are_compared_with_the_first_that_works_and_must_give_its_output() {
    let result = spinner().json("scale job.toml --over local=3,8 --over WORK=2000,7,20 --time 0.3");
    assert_eq!(
        (gaps(&result), &result["baseline"]),
        (vec![true, true, true, false, true, false], &json!("local=8 WORK=2000"))
    );
    assert!(result["points"][4]["gap"].as_str().unwrap().contains("by the job's own default, WORK=2000"));
    let by_options = Sandbox::new("kernel void k(global float *y) { y[I] = VALUE; }")
        .json("scale k.cl --global 64 --over options=-DVALUE=1,-DVALUE=2 --time 0.1");
    assert!(by_options["points"][1]["gap"].as_str().unwrap().contains("not the baseline's"));
    spinner().run("scale job.toml --over m=1,2").fails(2, &["no size or parameter `m`"]);
}

#[test]
fn each_point_can_be_tuned() {
    let result = spinner().json("scale job.toml --over n=1024,2048 --tune");
    assert_eq!(
        (&result["baseline"], &result["points"][1]["configuration"]["params"]["WORK"]),
        (&json!("the default configuration"), &json!(20))
    );
}

#[test]
fn only_processors_give_an_efficiency() {
    let sandbox = spinner();
    for (flags, baseline, items) in [
        ("--over units=1,2", "1 compute unit", 2048),
        ("--over units=1,2 --weak n", "1 compute unit", 4096),
        ("--over devices=1,2 --partition 1,1", "1 device", 2048),
    ] {
        let result = sandbox
            .run_on_two(&format!("scale job.toml --json --device 1 --set WORK=20 --time 0.1 {flags}"))
            .json(0);
        let point = &result["points"][1];
        let speedup =
            if point["speedup"].is_null() { &point["speedup_with_transfers"] } else { &point["speedup"] };
        assert_eq!(
            (&result["baseline"], &point["configuration"]["global"]),
            (&json!(baseline), &json!([items]))
        );
        assert!(
            (number(&point["efficiency"]["median"]) - number(&speedup["median"]) / 2.0).abs() < 1e-9
                && point["roofline_share"].is_null()
        );
    }
}

#[test]
fn a_slowdown_fails_the_gate() {
    let sandbox = spinner();
    sandbox.write("quick.toml", sandbox.read("job.toml").replace("2000, ", ""));
    let slower = sandbox.run("compare quick.toml job.toml --fail-if-slower 5% --json --time 0.5");
    assert_eq!(slower.fails(1, &["slower"]).json(1)["verdict"], "slower");
    assert_eq!(
        sandbox.json("compare job.toml quick.toml --fail-if-slower 5% --time 0.5")["verdict"],
        "faster"
    );
    sandbox.run("compare job.toml quick.toml --fail-if-slower 0.05").fails(2, &["such as 5%"]);
}

/// `old.cl` and other versions of it, with the flags that run them.
fn versions() -> (Sandbox, &'static str) {
    let sandbox = Sandbox::new("");
    for (name, value) in [
        ("old", "x[i] / 3"),
        ("rounded", "x[i] * 0.33333337f"),
        ("one_wrong", "x[i] * 0.33333337f + (i == 12345 ? 0.01f : 0)"),
    ] {
        let body = format!("int i = get_global_id(0); y[i] = {value};");
        sandbox.write(
            &format!("{name}.cl"),
            format!("kernel void k(global const float *x, global float *y) {{ {body} }}"),
        );
    }
    sandbox.write("idle.cl", "kernel void k(global const float *x, global float *y) {}");
    (sandbox, "--global 65536 --time 0.05")
}

#[test]
fn a_changed_output_fails_the_gate_from_jobs_and_from_saved_results() {
    let (sandbox, flags) = versions();
    for name in ["old", "rounded", "one_wrong", "idle"] {
        sandbox.json(&format!("bench {name}.cl {flags} --seed 7 --out {name}.json"));
    }
    sandbox.json("tune old.cl --global 65536 --budget 1 --seed 7 --out tuned.json");
    let gate = |pair: &str| sandbox.run(&format!("compare {pair} {flags} --fail-if-slower 900000% --json"));
    for (old, kind) in [("old.cl", "cl"), ("old.json", "cl"), ("old.json", "json"), ("tuned.json", "json")] {
        let passed = gate(&format!("{old} rounded.{kind}")).json(0);
        assert_eq!(passed["outputs"]["verdict"], "same", "{old} {kind}");
        assert!(note(&passed, "guessed-length").contains("y = 65536"));
        for new in ["one_wrong", "idle"] {
            gate(&format!("{old} {new}.{kind}")).fails(1, &["the outputs differ", "`y`"]);
        }
    }
    let allowed = gate("old.json one_wrong.json --allow-different-outputs").json(0);
    assert_eq!(allowed["outputs"]["verdict"], "different");
    assert!(note(&sandbox.json("compare old.json one_wrong.json"), "unlike").contains("outputs differ"));
}

#[test]
fn a_result_without_a_record_of_its_outputs_says_so_and_a_wrong_one_fails() {
    let (sandbox, flags) = versions();
    let mut saved = sandbox.json(&format!("bench old.cl {flags} --out old.json"));
    saved.as_object_mut().unwrap().remove("outputs").unwrap();
    sandbox.write("older.json", saved.to_string());
    let compared = sandbox.run("compare older.json old.json --fail-if-slower 5%");
    assert!(compared.code == 0 && compared.stdout.contains("outputs were not compared"));

    saved["wrong"] = json!("in `y`, 1 of 65536 elements differ");
    sandbox.write("wrong.json", saved.to_string());
    sandbox
        .run("compare old.json wrong.json --fail-if-slower 5% --allow-different-outputs")
        .fails(1, &["is wrong"]);
}

#[test]
fn three_samples_print_no_95_percent_interval() {
    let (sandbox, flags) = versions();
    let mut saved = sandbox.json(&format!("bench old.cl {flags}"));
    saved["kernel"]["samples"] = json!(3);
    sandbox.write("few.json", saved.to_string());
    let text = sandbox.run("compare few.json few.json --out compared.json").stdout;
    assert!(
        text.contains("3 samples, from") && text.contains("too few samples") && !text.contains("95%"),
        "{text}"
    );
    sandbox.json("report few.json compared.json");
    assert!(!sandbox.read("report.html").contains("95% CI"));

    let mut older: Json = serde_json::from_str(&sandbox.read("compared.json")).unwrap();
    older["ratio"].as_object_mut().unwrap().remove("confidence").unwrap();
    sandbox.write("older.json", older.to_string());
    assert!(sandbox.run("report older.json").stdout.contains("too few samples"));
}

#[test]
fn a_name_that_nothing_uses_is_refused() {
    let (sandbox, _) = versions();
    for command in ["scale", "tune", "pick"] {
        sandbox
            .run(&format!("{command} old.cl --global 64 --over widht=1,2"))
            .fails(2, &["--over", "`widht`"]);
    }
    for command in ["bench", "tune", "split", "portability", "compare old.cl", "scale --over global=64,128"] {
        sandbox.run(&format!("{command} old.cl --global 64 --set widht=2")).fails(2, &["--set", "`widht`"]);
    }
    sandbox.write(
        "scaled.cl",
        "kernel void k(global const float *x, global float *y, int n) { y[get_global_id(0)] = n; }",
    );
    sandbox.json("compare old.cl scaled.cl --global 64 --set n=3 --time 0.05");
}

#[test]
fn a_job_beside_a_cold_result_runs_cold_too() {
    let (sandbox, _) = versions();
    sandbox.json("bench old.cl --global 64 --cold --time 0.1 --out cold.json");
    let result = sandbox.json("compare cold.json old.cl --global 64 --time 0.1");
    assert_eq!(result["new"]["cold_cache"], true);
    assert_eq!(result["new"]["conditions"], result["old"]["conditions"]);
}

#[test]
fn saved_runs_allow_for_drift_and_name_their_differences() {
    let sandbox = spinner();
    let mut saved = sandbox.json("bench job.toml --time 0.1");
    let mut save = |name: &str, median: f64, least: f64, driver: &str| {
        for (key, ns) in
            [("median_ns", median), ("ci_low_ns", median), ("ci_high_ns", median), ("min_ns", least)]
        {
            saved["kernel"][key] = json!(ns);
        }
        (saved["samples_ns"], saved["device"]["driver"], saved["device"]["type"]) =
            (json!([median]), json!(driver), json!("cpu"));
        sandbox.write(name, saved.to_string());
    };
    save("old.json", 1000.0, 990.0, "1.0");
    for (median, least, verdict) in [
        (1050.0, 1040.0, "same"),
        (1300.0, 1290.0, "slower"),
        (700.0, 690.0, "faster"),
        (2000.0, 995.0, "unclear"),
    ] {
        save("new.json", median, least, "2.0");
        let result = sandbox.json("compare old.json new.json");
        assert_eq!(
            (&result["verdict"], note(&result, "unlike")),
            (&json!(verdict), "the drivers differ: 1.0 against 2.0")
        );
    }
    assert!(
        note(&sandbox.json("compare old.json job.toml --set n=64 --time 0.1"), "unlike").contains("differ")
    );
}

#[test]
fn no_options_and_the_drivers_local_size_are_values_too() {
    let result = spinner()
        .json("scale job.toml --set WORK=20 --over options=,-cl-mad-enable --over local=NULL,4 --time 0.2");
    assert_eq!((gaps(&result), &result["baseline"]), (vec![false; 4], &json!("options= local=NULL")));
    assert!(result["points"][0]["configuration"]["local"].is_null());
}
