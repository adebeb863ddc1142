//! Probing and picking.

use serde_json::json;

use crate::support::*;

#[test]
fn a_probe_is_stored_and_gives_bench_its_roofline() {
    let sandbox = Sandbox::new("");
    let bench = format!("bench {} --time 0.2", example("transpose.toml"));
    assert!(sandbox.json(&bench)["roofline"].is_null());
    let (first, second) =
        (sandbox.json("probe")["devices"][0].clone(), sandbox.json("probe")["devices"][0].clone());
    assert!(
        first["reused"] == false && second["reused"] == true && first["fp32_gflops"] == second["fp32_gflops"]
    );
    assert!(
        first["computes_correctly"] == true && number(&first["transfers"]["pinned"]["upload_gbps"]) > 0.0
    );

    let result = sandbox.json(&bench);
    assert!(
        (number(&result["roofline"]["share"]) - number(&result["gbps"]) / number(&first["global_gbps"]))
            .abs()
            < 1e-9
    );
    assert!(number(&result["resources"][0]["local_memory_bytes"]) >= 1024.0);
    assert_eq!(sandbox.json("pick --work memory")["ranking"][0]["speeds"]["bandwidth"], first["global_gbps"]);
}

#[test]
fn absent_devices_are_ranked_from_a_file() {
    let sandbox = Sandbox::new("");
    let devices = json!([
        { "name": "Intel(R) HD Graphics 4400", "vendor": "Intel", "type": "GPU", "compute_units": 20, "clock_mhz": 400, "unified_memory": true },
        { "name": "GeForce GT 750M", "vendor": "NVIDIA", "type": "gpu", "compute_units": 2, "clock_mhz": 1085.0, "colour": "green" },
        { "name": "Mystery", "vendor": null, "type": "gpu", "compute_units": 1, "clock_mhz": 0, "global_memory_bytes": 1e9 },
    ]);
    sandbox.write("devices.json", devices.to_string());
    let first =
        |flags| sandbox.json(&format!("pick --estimate devices.json {flags}"))["ranking"][0]["name"].clone();
    assert_eq!(
        [first(""), first("--work transfer"), first("--require memory=900M")],
        ["GeForce GT 750M", "Intel(R) HD Graphics 4400", "Mystery"]
    );
    sandbox
        .run("pick --estimate devices.json --require memory=1T")
        .fails(3, &["no device is fit", "Mystery: it has only", "750M: it gives no `global_memory_bytes`"]);
    sandbox.write("devices.json", "[{\"name\": \"x\", \"type\": \"gpu\", \"clock_mhz\": \"fast\"}]");
    sandbox.run("pick --estimate devices.json").fails(2, &["devices.json", "in device 0"]);
    sandbox.write("devices.json", devices.to_string().replacen("compute_units", "computeUnits", 1));
    sandbox
        .run("pick --estimate devices.json")
        .fails(2, &["device 0 has `computeUnits`", "did you mean `compute_units`?"]);
}

#[test]
fn a_pin_is_every_commands_default_until_it_is_removed() {
    let sandbox = variants("dst[I] = src[I];", 1);
    let default =
        || sandbox.run_on_two("bench job.toml --time 0.01 --json").json(0)["device"]["index"].clone();
    assert_eq!(default(), 1);
    assert_eq!(sandbox.run_on_two("pick --pin 0 --print indices").stdout, "0:0\n");
    assert_eq!(default(), 0);
    assert_eq!(
        sandbox.run_on_two("pick --device 1 --print pyopencl").stdout,
        "Portable Computing Language:1\n"
    );
    assert_eq!(sandbox.run_on_two("pick --unpin --print index").stdout, "1\n");
}

#[test]
fn a_pick_is_remembered_until_the_job_changes() {
    let sandbox = variants("dst[I] = src[I];", 1);
    let pick = |flags: &str| sandbox.run_on_two(&format!("pick job.toml --json {flags}")).json(0);
    let first = pick("");
    assert!(
        first["reused"] == false
            && items(&first["ranking"]).len() == 2
            && first["ranking"][0]["basis"] == "job"
    );
    assert!(
        number(&first["ranking"][0]["job"]["total"]["median_ns"])
            <= number(&first["ranking"][1]["job"]["total"]["median_ns"])
    );
    assert!(pick("")["reused"] == true && pick("")["ranking"] == first["ranking"]);
    assert!(pick("--resident")["reused"] == false && pick("--arg src.fill=1")["reused"] == false);
    assert_eq!(items(&pick("--over global=1024,4096")["points"]).len(), 2);
}

#[test]
fn a_device_that_gives_wrong_output_is_never_picked() {
    let sandbox = variants("dst[I] = src[I] + FLAW;", 1);
    let flawed = sandbox.wrap_opencl(include_str!("drivers/flawed.c"));
    sandbox.write_floats("right.bin", [1.0; 4096]);
    for answer in ["", "--arg dst.expect=right.bin"] {
        let line = format!("pick job.toml --json --arg src.fill=1 {answer}");
        let result =
            Output::of(sandbox.on_several("pthread basic basic", &line).env("OPENCL_DYLIB_PATH", &flawed))
                .json(0);
        assert!(
            items(&result["ranking"]).len() == 2 && result["excluded"][0]["index"] == 2,
            "{}",
            result["excluded"]
        );
        assert!(result["excluded"][0]["reason"].as_str().unwrap().contains("is 2.0, not 1.0"));
    }
}

#[test]
fn a_winner_is_still_timed_when_the_search_has_used_up_the_time() {
    let sandbox = variants("dst[I] = src[I];", 8);
    let result = sandbox.run_on_two("pick job.toml --time 0.001 --json").json(0);
    assert!(!items(&result["ranking"]).is_empty());
}

#[test]
fn a_hopeless_device_is_dropped_and_the_pick_remembered_on_the_cpu() {
    // The kernel ends only on the device with the flaw, which has the most cores and so goes first.
    let sandbox = variants("while (!FLAW && *(volatile global const float *)src > 0) {} dst[I] = src[I];", 1);
    let flawed = sandbox.wrap_opencl(include_str!("drivers/flawed.c"));
    let pick = |flags: &str| {
        // The `basic` device runs a kernel while it is enqueued, which counts as building.
        let line = format!("pick job.toml --json --arg src.fill=1 --build-timeout 8 {flags}");
        Output::of(sandbox.on_several("pthread basic", &line).env("OPENCL_DYLIB_PATH", &flawed)).json(0)
    };
    let result = pick("");
    assert!(items(&result["ranking"]).len() == 1 && result["ranking"][0]["index"] == 1, "{result}");
    let reasons: Vec<_> = items(&result["excluded"]).iter().map(|it| &it["reason"]).collect();
    assert_eq!(reasons, ["it was dropped, as hopelessly slow"]);
    assert_eq!(pick("")["reused"], true);

    // A limit that the user set says nothing about the leader, so to pass it is a failure.
    let limited = pick("--fresh --timeout 2");
    assert!(limited["excluded"][0]["reason"].as_str().unwrap().starts_with("it failed"), "{limited}");
}
