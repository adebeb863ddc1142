//! The gallery, and portability.

use serde_json::json;

use crate::support::*;

#[test]
fn every_implementation_of_every_workload_is_verified() {
    let sandbox = Sandbox::new("");
    let result = sandbox.json("gallery --time 0.1 --out gallery.json");
    assert_eq!(result["workloads"].as_object().unwrap().len(), 15);
    for workload in result["workloads"].as_object().unwrap().keys() {
        let rows: Vec<_> =
            items(&result["results"]).iter().filter(|row| row["workload"] == *workload).collect();
        assert!(
            rows.iter()
                .all(|row| row["verified"] == true
                    && number(&row["speedups_with_transfers"]["all_cores"]) > 0.0),
            "{workload}"
        );
        assert_eq!(
            (&rows[0]["speedup"], &rows[1]["speedups"]["one_core"]),
            (&json!(1.0), &json!(1.0)),
            "{workload}"
        );
        assert!(rows.iter().any(|row| row["backend"] == "opencl"));
    }
    assert_eq!(items(&sandbox.json("report gallery.json")["findings"]).len(), 15);
}

#[test]
fn a_row_that_loses_to_c_is_followed_by_its_optimized_self() {
    let result = Sandbox::new("").json("gallery vector-add --set n=1000 --optimize --time 1");
    let rows = items(&result["results"]);
    let own = rows.iter().position(|row| row["rung"] == "vector-add").unwrap();
    let loses = number(&rows[own]["speedups"]["all_cores"]) < 1.0;
    let next = rows.get(own + 1).map(|row| (row["rung"].clone(), row["verified"].clone()));
    assert_eq!(next, loses.then(|| (json!("vector-add, optimized"), json!(true))));
}

#[test]
fn a_filter_takes_the_users_picture() {
    let sandbox = Sandbox::new("");
    sandbox.write("flat.pgm", [&b"P5 7 5 255\n"[..], &[200; 35]].concat());
    let result = sandbox.json("gallery blur --picture flat.pgm --save out.pgm --time 0.1");
    assert_eq!(result["results"][0]["sizes"], json!({ "width": 7, "height": 5 }));
    assert!(std::fs::read(sandbox.path("out.pgm")).unwrap().ends_with(&[200; 35]));
    sandbox.run("gallery gemm --picture flat.pgm").fails(2, &["takes no picture"]);
}

#[test]
fn a_copied_workload_is_an_ordinary_job_and_the_top_rungs_take_any_size() {
    let sandbox = Sandbox::new("");
    sandbox.json("gallery gemm --copy mine");
    for job in ["6-double-buffering.toml", "7-cpu.toml", "7-cpu.toml --backend openmp"] {
        assert!(
            sandbox.json(&format!("bench mine/{job} --set m=131 --set n=67 --set k=35 --time 0.01"))["wrong"]
                .is_null()
        );
    }
    sandbox.run("gallery gemm --copy mine").fails(2, &["already there"]);
    sandbox.run("gallery gem").fails(2, &["did you mean `gemm`?"]);
}

#[test]
fn a_winner_that_is_wrong_elsewhere_scores_nothing() {
    // The first device is quickest with V = 1, which is wrong on the second.
    let body = "float x = src[I]; for (int i = 0; i < (V == 1 ? 1 : 500); i++) x = sin(x);\ndst[I] = src[I] + (x > 2) + FLAW * V;";
    let sandbox = variants(body, 2);
    let mut command = sandbox.on_several("basic pthread", "portability job.toml --devices 0,1 --json");
    let result =
        Output::of(command.env("OPENCL_DYLIB_PATH", sandbox.wrap_opencl(include_str!("drivers/flawed.c"))))
            .json(0);
    let [best, other] = items(&result["configurations"]) else { panic!("{result}") };
    assert_eq!(
        (&best["params"]["V"], &best["won_on"], &best["efficiencies"][1]),
        (&json!(0), &json!([1]), &json!(1.0))
    );
    assert_eq!(
        (&other["won_on"], &other["score"], &other["times_ns"][1]),
        (&json!([0]), &json!(0.0), &json!(null))
    );
}
