//! Drivers that are missing, broken or lying.

use crate::support::*;

#[test]
fn with_no_driver_it_says_what_to_install() {
    let sandbox = variants("", 1);
    for line in ["devices", "bench job.toml"] {
        let mut command = sandbox.command(line);
        Output::of(command.env("OCL_ICD_VENDORS", sandbox.path("")).env_remove("OCL_ICD_FILENAMES"))
            .fails(3, &["pocl-opencl-icd"]);
    }
    sandbox.run("bench job.toml --device no-such-card").fails(3, &["no device matches", "use one of 0 ("]);
}

fn beside_broken_driver(misdeed: &str) -> (Sandbox, impl Fn(&Sandbox, &str) -> serde_json::Value) {
    let sandbox = variants("dst[I] = src[I];", 2);
    let source = format!(
        "#include <stdlib.h>\n#include <unistd.h>\n__attribute__((constructor)) static void start(void) {{ {misdeed}; }}"
    );
    let library = sandbox.compile("broken.so", &source, &[]);
    sandbox.write("vendors/broken.icd", library.display().to_string());
    sandbox.write("vendors/pocl.icd", std::fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap());
    (sandbox, |sandbox, line| {
        Output::of(sandbox.command(line).env("OCL_ICD_VENDORS", sandbox.path("vendors"))).json(0)
    })
}

#[test]
fn a_driver_that_crashes_is_named_and_the_others_work() {
    let (sandbox, run) = beside_broken_driver("abort()");
    let list = run(&sandbox, "devices --json");
    assert!(list["broken_drivers"][0]["driver"].as_str().unwrap().ends_with("broken.icd"));
    assert_eq!(list["devices"][0]["platform"], "Portable Computing Language");
    let tuned = run(&sandbox, "tune job.toml --json --device cpu");
    assert!(statuses(&tuned) == ["ok", "ok"] && note(&tuned, "broken-driver").contains("SIGABRT"));
}

#[test]
fn a_driver_that_hangs_is_named_and_the_others_appear() {
    let (sandbox, run) = beside_broken_driver("for (;;) pause()");
    let list = run(&sandbox, "devices --json");
    assert!(list["broken_drivers"][0]["problem"].as_str().unwrap().contains("hung"));
    assert_eq!(items(&list["devices"]).len(), 1);
}

#[test]
fn broken_timestamps_give_way_to_the_wall_clock_on_the_cpu() {
    let sandbox = variants("float x = src[I]; for (int i = 0; i < 100; i++) x = sin(x);\ndst[I] = x;", 2);
    let library = sandbox.wrap_opencl(include_str!("drivers/timestamps.c"));
    // `tune` has no time limit here, which could leave no time for the finals that give its wall time.
    let bench = "bench job.toml --time 1";
    for (fault, line) in
        [("zero", bench), ("backwards", bench), ("slow", bench), ("fast", bench), ("zero", "tune job.toml")]
    {
        let mut command = sandbox.command(&format!("{line} --json --device cpu"));
        let result = Output::of(command.env("OPENCL_DYLIB_PATH", &library).env("FAULT", fault)).json(0);
        assert!(
            result["clock"] == "wall" && note(&result, "broken-timestamps").contains("wall clock"),
            "{fault}"
        );
        let timed = result.get("best").unwrap_or(&result);
        assert!(number(&timed["wall"]["median_ns"]) > 0.0, "{fault}");
        assert_eq!(timed["kernel"], timed["wall"], "{fault}");
    }
}
