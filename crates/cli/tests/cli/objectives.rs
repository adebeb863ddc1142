//! Tuning for energy, error and expressions, and precision as a parameter.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use crate::support::{Output, Sandbox, items, note, number, pretend_gpu, statuses, variants};

const COPY: &str = "dst[I] = src[I] + 0 * V;";

/// The board that draws 250 W. It has no setter, so a call to one would fail.
const NVML: &str = r#"
    #include <time.h>
    int nvmlInit_v2(void) { return 0; }
    int nvmlInitWithFlags(unsigned flags) { return 0; }
    int nvmlShutdown(void) { return 0; }
    int nvmlDeviceGetCount_v2(unsigned *count) { *count = 1; return 0; }
    int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **board) { *board = board; return 0; }
    int nvmlDeviceGetTotalEnergyConsumption(void *board, unsigned long long *millijoules) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        *millijoules = (now.tv_sec * 10 + now.tv_nsec / 100000000) * 25000;
        return STATUS;
    }
"#;

fn front(result: &Json) -> Vec<&Json> {
    items(&result["objectives"]["contenders"]).iter().filter(|it| it["on_front"] == true).collect()
}

#[track_caller]
fn assert_has_energy(result: &Json, counter: &str) {
    let best = front(result)[0];
    assert_eq!(
        (&result["objectives"]["energy_counter"], &best["params"]),
        (&counter.into(), &result["best"]["params"])
    );
    let joules = number(&best["power_w"]) * number(&best["time_ns"]) / 1e9;
    assert!(
        joules > 0.0 && joules == number(&best["energy_j"]) && joules == number(&best["scores"][0]),
        "{best}"
    );
}

fn with_powercap(sandbox: &Sandbox, line: &str) -> Output {
    Output::of(sandbox.command(line).env("CLPACE_POWERCAP", sandbox.path("powercap")))
}

fn write_package(sandbox: &Sandbox, microjoules: u128) {
    sandbox.write("next", microjoules.to_string());
    std::fs::rename(sandbox.path("next"), sandbox.path("powercap/intel-rapl:0/energy_uj")).unwrap();
}

#[test]
fn energy_comes_from_rapl_on_the_cpu_or_the_cause_is_named() {
    let sandbox = variants(COPY, 2);
    let tune = || with_powercap(&sandbox, "tune job.toml --objective energy --json");
    tune().fails(2, &["--objective", "has no RAPL counter", "fix:"]);
    sandbox.write("powercap/intel-rapl:0/name", "package-0\n");
    sandbox.write("powercap/intel-rapl:0/max_energy_range_uj", "20000000\n");
    write_package(&sandbox, 5);
    tune().fails(2, &["RAPL's counter does not move"]);

    let (started, is_over) = (Instant::now(), AtomicBool::new(false));
    let output = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                write_package(&sandbox, 40 * started.elapsed().as_micros() % 20_000_000);
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        let output = tune();
        is_over.store(true, Relaxed);
        output
    });
    assert_has_energy(&output.json(0), "RAPL");
}

#[test]
fn energy_comes_from_nvml_on_an_nvidia_gpu_or_the_cause_is_named() {
    let sandbox = variants(COPY, 2);
    let opencl = pretend_gpu(&sandbox, "");
    let tune = |status: &str| {
        sandbox.compile("libnvidia-ml.so.1", NVML, &[&format!("-DSTATUS={status}")]);
        let mut command = sandbox.command("tune job.toml --objective energy --json");
        Output::of(command.env("OPENCL_DYLIB_PATH", &opencl).env("LD_LIBRARY_PATH", sandbox.path("")))
    };
    tune("3").fails(2, &["cannot be read", "NVML", "not available"]);
    assert_has_energy(&tune("0").json(0), "NVML");
}

#[test]
fn a_winner_for_another_objective_is_not_served_as_the_fastest() {
    let sandbox = variants("dst[I] = src[I] + (V == 3);", 4);
    let result = sandbox.json("tune job.toml --objective -V --out least.json");
    assert_eq!((&result["best"]["params"]["V"], &result["tuned"]), (&2.into(), &Json::Null));
    assert!(note(&result, "not-served").contains("export"));
    sandbox.run("export least.json").fails(2, &["time alone"]);
    assert!(sandbox.json("store")["tunings"][0]["best"].is_null());

    sandbox.json("tune job.toml --where V==1");
    sandbox.json("tune job.toml --objective -V");
    assert!(sandbox.run("export job.toml --format options").stdout.contains("-DV=1"));
}

#[test]
fn the_front_has_what_nothing_beats_and_a_chart() {
    let sandbox = variants("dst[I] = src[I] * (1 + 1e-5f * (V == 2 ? 5 : V));", 4);
    sandbox.write("job.toml", format!("objective = [\"error\", \"3 - V\"]\n{}", sandbox.read("job.toml")));
    // Stored trials with no error are not reused.
    assert!(sandbox.json("tune job.toml --objective time")["objectives"].is_null());
    let result = sandbox.json("tune job.toml --out front.json");
    let values: Vec<f64> = front(&result).iter().map(|it| number(&it["params"]["V"])).collect();
    assert_eq!(values, [0.0, 1.0, 3.0]);
    assert!((number(&front(&result)[2]["error"]) / 3e-5 - 1.0).abs() < 0.01);
    assert_eq!(sandbox.run("report front.json --out front.html").code, 0);
    assert!(sandbox.read("front.html").contains("The Pareto front"));
}

#[test]
fn a_configuration_with_a_race_is_kept_off_the_front() {
    let sandbox = variants("dst[I] = src[I]; if (V == 2 && I == 70) dst[0] = src[0] * 1.000001f;", 3);
    let result = sandbox.json("tune job.toml --objective -V");
    assert_eq!((&result["best"]["params"]["V"], statuses(&result)), (&1.into(), vec!["ok", "ok", "wrong"]));
}

#[test]
fn a_bad_objective_is_refused_with_its_place() {
    let sandbox = variants(COPY, 2);
    let tune = |flags: &str| sandbox.run(&format!("tune job.toml {flags}"));
    tune("--objective enrgy").fails(2, &["--objective", "`enrgy`", "energy"]);
    tune("--objective 3").fails(2, &["the same for every configuration"]);
    tune("--objective time --objective error --objective V").fails(2, &["limit of 2"]);
    tune("--objective [V]").fails(2, &["expected a number"]);
    tune("--objective V+float('inf')").fails(1, &["finite value"]);
    sandbox.write("job.toml", format!("\nobjective = \"time *\"\n{}", sandbox.read("job.toml")));
    tune("").fails(2, &["job.toml:2"]);
}

/// It has a typedef, a scalar and local memory of that type, a buffer that is updated, and an unwritten border.
fn in_precisions(types: &str) -> Sandbox {
    Sandbox::with_job(
        "typedef T real;
        kernel void k(global const real *x, global real *y, global real *z, real a, local real *part) {
            part[get_local_id(0)] = a * x[I];
            if (I > 0) y[I] = part[get_local_id(0)] + (V == 1 && sizeof(real) == 8 ? 0.01f : 0);
            z[I] += x[I] / 3;
        }",
        &format!(
            "global = 256\nlocal = 64\n[params]\nT = {types}\nV = [0, 1]\n[args]\nx = {{ len = 256, fill = \"random\" }}
            y = {{ len = 256 }}\nz = {{ len = 256, fill = \"random\" }}\na = 0.1\npart = {{ len = 64 }}"
        ),
    )
}

#[test]
fn each_precision_runs_on_converted_buffers_and_is_checked() {
    let sandbox = in_precisions("[\"float\", \"double\"]");
    assert_eq!(statuses(&sandbox.json("tune job.toml")), ["ok", "ok", "ok", "wrong"]);
    let result = sandbox.json("tune job.toml --where T=='double' --fresh");
    assert!(result["tuned"].is_null() && note(&result, "not-served").contains("--set"));
}

#[test]
fn the_error_of_a_narrower_precision_is_against_the_wider_answer() {
    let result = in_precisions("[\"double\", \"float\"]").json("tune job.toml --objective error --set V=0");
    let errors: Vec<f64> = items(&result["trials"]).iter().map(|it| number(&it["error"])).collect();
    assert!(errors[0] == 0.0 && (1e-9..1e-6).contains(&errors[1]), "{errors:?}");
    assert_eq!(result["best"]["params"]["T"], "double");
}

#[test]
fn a_number_may_choose_half_storage() {
    let sandbox = Sandbox::new(
        "#if BITS == 16
        kernel void k(global const half *x, global half *y) { vstore_half(3 * vload_half(I, x), I, y); }
        #else
        kernel void k(global const float *x, global float *y) { y[I] = 3 * x[I]; }
        #endif",
    );
    let result = sandbox.json(
        "tune k.cl --global 256 --param BITS=32,16 --where local_x==8 --objective BITS --objective error",
    );
    assert_eq!(front(&result).len(), 2);
    assert!((1e-5..1e-3).contains(&number(&front(&result)[0]["error"])), "{result}");
}
