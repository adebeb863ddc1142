//! Other tuners' files and kernels.

use serde_json::json;

use crate::support::*;

const FOR_KERNEL_TUNER: &str = "#ifndef kernel_tuner\n#define block_size_x 7\n#endif
    kernel void add(global float *c, global const float *a, int n) {
        int i = get_group_id(0) * block_size_x * block_size_y + get_local_id(0);
        if (i < n && grid_size_x == get_num_groups(0)) c[i] = a[i] + 1;
    }";

#[test]
fn a_kernel_for_kernel_tuner_tunes_unchanged() {
    let result = Sandbox::new(FOR_KERNEL_TUNER).json("tune k.cl --global 1000 --arg n=1000 --param block_size_x=32,64 --arg c.expect.fill=i+1 --arg a.fill=i");
    assert_eq!(statuses(&result), ["ok", "ok"]);
    assert_eq!(
        (&result["trials"][1]["local"], &result["trials"][1]["global"]),
        (&json!([64]), &json!([1024]))
    );
}

#[test]
fn a_t1_problem_runs_and_its_t4_results_replay() {
    let sandbox = Sandbox::new(FOR_KERNEL_TUNER);
    let mut problem = json!({
        "ConfigurationSpace": {
            "TuningParameters": [{ "Name": "block_size_x", "Type": "int", "Values": "[2**i for i in range(3, 7)]", "Default": 32 }],
            "Conditions": [{ "Expression": "block_size_x > 8", "Parameters": ["block_size_x"] }],
        },
        "KernelSpecification": {
            "Language": "OpenCL", "KernelName": "add", "KernelFile": "k.cl", "Unknown": 1, "GlobalSizeType": "CUDA",
            "GlobalSize": { "X": "256 // block_size_x", "Y": "1" }, "LocalSize": { "X": "block_size_x", "Y": "1" },
            "Arguments": [
                { "Name": "result", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": "4 * max(block_size_x)" },
                { "Type": "float", "MemoryType": "Vector", "FillType": "Generator", "DataSource": "2 * i", "Size": 256 },
                { "Type": "int32", "MemoryType": "Scalar", "FillValue": 256 },
            ],
            "ReferenceArguments": [{ "Name": "r", "TargetName": "result", "FillType": "Generator", "DataSource": "2 * i + 1" }],
        },
    });
    sandbox.write("t1.json", problem.to_string());
    let result = sandbox.json("tune t1.json --t4 t4.json --out own.json");
    assert!(statuses(&result) == ["ok"; 3] && result["trials"][0]["local"] == json!([32]));
    assert_eq!(sandbox.run("export own.json --format t4").stdout, sandbox.read("t4.json"));
    let fastest = items(&result["trials"])
        .iter()
        .map(|it| number(&it["kernel"]["median_ns"]))
        .fold(f64::INFINITY, f64::min);
    for recording in ["t4.json", "own.json"] {
        let replayed = sandbox.json(&format!("tune --replay {recording}"));
        assert!((number(&replayed["best"]["kernel"]["median_ns"]) / fastest - 1.0).abs() < 1e-9);
    }

    problem["KernelSpecification"]["Language"] = json!("CUDA");
    sandbox.write("t1.json", problem.to_string());
    assert_eq!(sandbox.json("tune t1.json --count")["configurations"], 3);
    sandbox.run("tune t1.json").fails(2, &["\"CUDA\", not OpenCL", "--count"]);
}

#[test]
fn a_replay_sees_only_the_trials_it_has_paid_for() {
    let sandbox = Sandbox::new("");
    let replay = |time: &dyn Fn(u64, u64) -> f64| {
        let entry = |(a, b)| (format!("{a},{b}"), json!({ "a": a, "b": b, "time": time(a, b) }));
        let cache: serde_json::Map<_, _> =
            (0..40).flat_map(|a| (0..40).map(move |b| (a, b))).map(entry).collect();
        let values: Vec<u64> = (0..40).collect();
        sandbox.write(
            "cache.json",
            json!({ "tune_params": { "a": values, "b": values }, "cache": cache }).to_string(),
        );
        let mut command = sandbox.command("tune --replay cache.json --budget 40 --seed 3 --json");
        let result = Output::of(command.env("OCL_ICD_VENDORS", sandbox.path(""))).json(0);
        let tried = items(&result["trials"])
            .iter()
            .map(|it| (number(&it["params"]["a"]) as u64, number(&it["params"]["b"]) as u64));
        (tried.collect::<Vec<_>>(), number(&result["best"]["kernel"]["median_ns"]))
    };
    let bowl = |a: u64, b: u64| 1.0 + (a.abs_diff(29).pow(2) + b.abs_diff(11).pow(2)) as f64 / 100.0;
    let (tried, best_ns) = replay(&bowl);
    assert!(tried.len() == 40 && best_ns <= 1.05e6, "{best_ns}");
    assert_eq!(
        replay(&|a, b| if tried.contains(&(a, b)) { bowl(a, b) } else { 0.001 }),
        (tried.clone(), best_ns)
    );
}

#[test]
fn a_replay_chooses_without_the_times_of_the_trials_in_flight() {
    let sandbox = Sandbox::new("");
    let values: Vec<u64> = (0..40).collect();
    let tried = |workers: usize, time: &dyn Fn(u64, u64) -> f64| {
        let entry = |(a, b)| (format!("{a},{b}"), json!({ "a": a, "b": b, "time": time(a, b) }));
        let cache: serde_json::Map<_, _> =
            (0..40).flat_map(|a| (0..40).map(move |b| (a, b))).map(entry).collect();
        let recording = json!({ "tune_params": { "a": values, "b": values }, "cache": cache });
        sandbox.write("cache.json", recording.to_string());
        let result = sandbox.json(&format!("tune --replay cache.json --budget 40 --workers {workers}"));
        let point = |it: &serde_json::Value| (number(&it["a"]) as u64, number(&it["b"]) as u64);
        items(&result["trials"]).iter().map(|it| point(&it["params"])).collect::<Vec<_>>()
    };
    let bowl = |a: u64, b: u64| 1.0 + (a.abs_diff(29).pow(2) + b.abs_diff(11).pow(2)) as f64 / 100.0;
    // The trials of a replay, and those of another in which the thirteenth turns out the worst of all.
    let with_surprise = |workers| {
        let plain = tried(workers, &bowl);
        let surprised = tried(workers, &|a, b| if (a, b) == plain[12] { 1000.0 } else { bowl(a, b) });
        (plain, surprised)
    };

    let (plain, surprised) = with_surprise(16);
    assert_eq!(plain.iter().collect::<std::collections::HashSet<_>>().len(), 40);
    assert_eq!(plain[..12 + 16], surprised[..12 + 16]);
    assert_ne!(plain[12 + 16..], surprised[12 + 16..]);

    let (plain, surprised) = with_surprise(1);
    assert_ne!(plain[..12 + 16], surprised[..12 + 16]);
}
