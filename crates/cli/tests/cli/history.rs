//! What several results show together, and figures for print.

use crate::suites::{commit, git, write_job};
use crate::support::{Sandbox, items};

#[test]
fn results_record_their_code_and_make_a_trend() {
    let sandbox = Sandbox::new("");
    write_job(&sandbox, "a", "2 * v");
    write_job(&sandbox, "b", "3 * v");
    let outside = sandbox.json("bench jobs/a.toml --time 0.02");
    assert!(outside["commit"].is_null() && outside["date"].as_str().unwrap().ends_with('Z'));
    commit(&sandbox);
    sandbox.json("probe --time 1");
    let first = sandbox.json("bench jobs --time 0.05 --out first.json");
    assert_eq!(first["commit"], git(&sandbox, "rev-parse HEAD"));
    assert!(first["uncommitted_changes"].is_null());
    write_job(&sandbox, "a", "v + v");
    let second = sandbox.json("bench jobs/a.toml --time 0.02 --out second.json");
    assert_eq!(second["uncommitted_changes"], true);
    assert_eq!(first["results"][0]["job"]["source_digest"], outside["job"]["source_digest"]);
    assert_ne!(second["job"]["source_digest"], outside["job"]["source_digest"]);

    let report = sandbox.json("report first.json second.json --charts out --tables out --size 4x3in");
    assert_eq!(items(&report["findings"]).len(), 4);
    let trend = sandbox.read("out/3-trend.csv");
    assert_eq!(trend.matches(&git(&sandbox, "rev-parse --short=7 HEAD")).count(), 2, "{trend}");
    let roofline = sandbox.read("out/4-roofline.svg");
    assert!(roofline.contains("a.toml") && roofline.contains("b.toml"));
    let pdf = std::fs::read(sandbox.path("out/3-trend.pdf")).unwrap();
    assert!(pdf.starts_with(b"%PDF") && String::from_utf8_lossy(&pdf).contains("/MediaBox [0 0 288 216]"));
    for size in ["85x60", "0x0mm", "nanxnanmm"] {
        sandbox.run(&format!("report first.json --charts out --size {size}")).fails(2, &["--size"]);
    }
}

#[test]
fn two_devices_share_a_roofline_and_a_sweeps_chart() {
    let sandbox = Sandbox::new("kernel void k(global float *x) { x[I] = 2 * x[I] + 1; }");
    for device in [0, 1] {
        for line in [
            "probe --time 0.5".into(),
            format!("bench k.cl --global 64 --time 0.02 --out bench{device}.json"),
            format!("scale k.cl --global 64 --over global=64,128 --time 0.1 --out scale{device}.json"),
        ] {
            sandbox.run_on_two(&format!("{line} --device {device} --json")).json(0);
        }
    }
    sandbox.json("report bench0.json bench1.json scale0.json scale1.json --tables out");
    let roofline = sandbox.read("out/5-roofline.csv");
    // Each device has three corners of a roof, and one kernel.
    assert_eq!(roofline.lines().count(), 1 + 2 * 4, "{roofline}");
    assert_eq!(sandbox.read("out/6-sweeps.csv").lines().count(), 1 + 2 * 2);
}
