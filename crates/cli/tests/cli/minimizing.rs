//! `minimize`, on real kernels.

use std::f64::consts::TAU;

use serde_json::Value as Json;

use crate::support::*;

const RASTRIGIN: &str = include_str!("../../../../examples/minimize/rastrigin.cl");

fn point(result: &Json) -> Vec<f64> {
    result["best_point"].as_array().unwrap().iter().map(|x| x.as_f64().unwrap()).collect()
}

#[track_caller]
fn assert_near(result: &Json, expected: &[f64], tolerance: f64) {
    let point = point(result);
    assert!(point.len() == expected.len(), "{point:?}");
    assert!(point.iter().zip(expected).all(|(x, y)| (x - y).abs() <= tolerance), "{point:?}");
}

#[test]
fn every_method_solves_a_multimodal_function_without_the_polish() {
    let sandbox = Sandbox::new(RASTRIGIN);
    for method in ["pso", "sa", "de", "ga"] {
        let flags = format!("--method {method} --no-polish --target 1e-3 --evaluations 2e7");
        let result = sandbox.json(&format!("minimize k.cl --dim 10 --bounds=-5.12:5.12 {flags}"));
        assert_eq!(result["stop"], "target", "{method}");
        assert_near(&result, &[1.3; 10], 0.01);
    }
}

#[test]
fn a_budget_gives_one_answer_under_every_shape_and_its_value_is_true() {
    let sandbox = Sandbox::new(RASTRIGIN);
    for method in ["pso", "de"] {
        let answer = |flags: &str| {
            let line = "minimize k.cl --dim 9 --bounds=-5:5 --population 128 --evaluations 20000";
            let result = sandbox.json(&format!("{line} --method {method} --no-polish {flags}"));
            assert_eq!(result["evaluations"], 19968);
            (point(&result), result["best_value"].as_f64().unwrap())
        };
        let (usual, value) = answer("");
        assert_eq!(answer("--set LANES=32 --set GROUP=2"), (usual.clone(), value));
        assert_ne!(answer("--seed 2").0, usual);
        let truth: f64 = usual.iter().map(|x| x - 1.3).map(|z| z * z + 10.0 * (1.0 - (TAU * z).cos())).sum();
        assert!((truth - value).abs() < 1e-3, "{truth} {value}");
    }
}

#[test]
fn a_tuned_shape_is_stored_and_used_again() {
    let sandbox = Sandbox::new("float objective(const float *x) { return fabs(x[0] - 1); }");
    let line = "minimize k.cl --dim 1 --bounds=0:3 --population 32 --evaluations 999";
    let [before, tuned, after] = ["", "--tune", ""].map(|flag| sandbox.json(&format!("{line} {flag}")));
    assert_eq!(
        (&before["shape"]["tuned"], &tuned["shape"]["tuned"]),
        (&false.into(), &true.into()),
        "{tuned}"
    );
    assert_eq!((&after["shape"], &after["best_point"]), (&tuned["shape"], &before["best_point"]));
}

#[test]
fn nan_and_infinity_are_worst_and_bounds_hold() {
    let source = "#define ISLAND 3\n#define value 1\nfloat draw(float x) { return x < -0.5f ? -INFINITY : x < 0 ? NAN : x; }
        float objective(const float *x) { return draw(x[0]) + x[1] - x[2] + x[3]; }";
    let sandbox = Sandbox::new(source);
    let result =
        sandbox.json("minimize k.cl --bounds=-1:1,0.1:0.7,0:0.3,0.2:0.2 --evaluations 1e5 --method pso");
    assert_near(&result, &[0.0, 0.1, 0.3, 0.2], 1e-6);
    assert!(matches!(point(&result)[..], [(0.0..), (0.1..), ..=0.3, 0.2]));
    sandbox.run("minimize k.cl --dim 4 --bounds=-2:-1 --evaluations 1e3").fails(1, &["NaN or infinity"]);
}

#[test]
fn constraints_hold_in_fp64_and_impossible_ones_fail() {
    let sandbox = Sandbox::new("double objective(const double *x) { return x[0] + x[1]; }");
    let line = "minimize k.cl --dim 2 --bounds=-2:2 --evaluations 3e5 --constraint x[0]*x[0]+x[1]*x[1]<=2";
    let result = sandbox.json(line);
    assert_near(&result, &[-1.0, -1.0], 1e-5);
    assert!((result["best_value"].as_f64().unwrap() + 2.0).abs() < 1e-10, "{result}");
    assert_eq!(sandbox.run(&format!("{line} --constraint x[0]>=1.9 --json")).json(1)["feasible"], false);
}

#[test]
fn the_example_fits_its_data_and_is_charted() {
    let sandbox = Sandbox::new(include_str!("../../../../examples/minimize/ringing.cl"));
    sandbox.write("d.csv", include_str!("../../../../examples/minimize/ringing.csv"));
    let line = "minimize k.cl --data d.csv --bounds=0:10,0:2,0:20,-3.2:3.2,-5:5 --evaluations 5e4";
    assert_near(
        &sandbox.json(&format!("{line} --chart c.svg --out r.json")),
        &[2.5, 0.3, 4.2, 0.8, 0.4],
        0.05,
    );
    assert!(sandbox.read("c.svg").contains("The best value so far"));
    assert!(sandbox.json("report r.json")["findings"][0].as_str().unwrap().starts_with("The least value"));
}

#[test]
fn a_start_is_tried_even_in_a_thousand_dimensions() {
    let source = "float objective(const float *x) { int off = 0; for (int i = 0; i < DIM; i++) off |= x[i] != 7; return off; }";
    let result =
        Sandbox::new(source).json("minimize k.cl --dim 1000 --bounds=0:9 --start 7 --evaluations 500");
    assert_near(&result, &[7.0; 1000], 0.0);
}

#[test]
fn bad_input_is_named() {
    let sandbox = Sandbox::new("float objective(const float *x, global const float *y) {\nreturn oops; }");
    sandbox.write("y.csv", "y\n1\n2\n");
    for (flags, words) in [
        ("--dim 1 --bounds=0:1", "`y` has no data"),
        ("--dim 1 --bounds=0:1 --data y.csv", "k.cl:3"),
        ("--dim 1 --bounds=0:1 --data y.csv --fp64", "not `double`"),
        ("--dim 1 --bounds=0:1 --data z=y.csv", "takes no `z`"),
        ("--dim 1 --bounds=1:0", "lower bound above"),
        ("--dim 3 --bounds=0:1,0:1", "2 pairs for 3"),
        ("--dim 1001 --bounds=0:1", "1 to 1000"),
        ("--dim 1 --bounds=0:1 --start 2", "outside its bounds"),
    ] {
        sandbox.run(&format!("minimize k.cl {flags}")).fails(2, &[words]);
    }
}

#[test]
fn an_endless_objective_ends_with_its_time_on_the_cpu() {
    let sandbox =
        Sandbox::new("float objective(const float *x) { volatile float v = x[0]; while (v < 9); return v; }");
    sandbox.run("minimize k.cl --dim 1 --bounds=0:1 --time 0.2").fails(1, &["did not end in time"]);
}

/// A CPU scores several points at once, where that keeps the objective's meaning.
#[test]
fn objectives_that_vectors_would_change_keep_their_meaning() {
    for body in [
        "return fabs(x[0] - 2) + ((global float *)y)[1];",
        "return fabs(x[0] - 2) + (any((int2)(x[0] > 2.5f ? -1 : 0)) ? 9.0f : y[1]);",
        "if (x[0] < 2) return 9; return x[0] - 2 + y[1];",
        "return x[0] < 2 ? 9.0f : pow(x[0] - 2, 2.0f) + x[0] - 2 + y[1];",
    ] {
        let sandbox =
            Sandbox::new(&format!("float objective(const float *x, global const float *y) {{ {body} }}"));
        sandbox.write("y.csv", "1\n5\n");
        let result = sandbox.json("minimize k.cl --dim 1 --bounds=0:4 --data y.csv --evaluations 2e4");
        assert!((number(&result["best_value"]) - 5.0).abs() < 1e-5, "{body}: {result}");
    }
}

/// The source's own `#ifdef` stands in for a driver whose vector function is wrong in one small place.
#[test]
fn a_value_that_only_vectors_give_is_never_the_answer() {
    let source = "float objective(const float *x) {\n#ifdef float\nreturn fabs(x[0] - 3) < 1e-4f ? -9.0f : fabs(x[0] - 3);
        #endif\nreturn fabs(x[0] - 3); }";
    let result = Sandbox::new(source).json("minimize k.cl --dim 1 --bounds=0:4 --evaluations 5e4");
    assert!((0.0..1e-5).contains(&number(&result["best_value"])), "{result}");
}

#[test]
fn an_objective_that_reads_past_its_point_is_refused() {
    let sandbox = Sandbox::new("float objective(const float *p) { return p[0] + p[2]; }");
    sandbox.run("minimize k.cl --bounds=0:1,0:1").fails(2, &["reads p[2]"]);
}

#[test]
fn data_may_be_called_x_and_constraints_use_the_points_own_name() {
    let sandbox = Sandbox::new(
        "float objective(const float *p, global const float *x, global const float *y) {
            float sum = 0;
            for (int i = 0; i < x_len; i++) sum += fabs(p[0] * x[i] - y[i]);
            return sum; }",
    );
    sandbox.write("d.csv", "x,y\n1,3\n2,6\n");
    let line = "minimize k.cl --dim 1 --bounds=0:5 --data d.csv --evaluations 2e4";
    assert_near(&sandbox.json(line), &[3.0], 1e-4);
    assert_near(&sandbox.json(&format!("{line} --constraint p[0]<=x[1]")), &[2.0], 1e-4);
    sandbox.write("y.csv", "3\n");
    sandbox.run("minimize k.cl --dim 1 --bounds=0:5 --data x=d.csv --data y=y.csv").fails(2, &["end of `y`"]);
}
