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
