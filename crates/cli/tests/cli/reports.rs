//! `report`.

use std::process::Command;

use serde_json::json;

use crate::support::*;

const HOSTILE: &str = "=1+1|<script>console.error('run')</script><img src=//x.invalid/>&$x^2$";

/// Saves a result of each command, with a hostile name for the device.
fn results(sandbox: &Sandbox) -> String {
    let job = format!("{} --set width=64 --set height=64 --time 0.2", example("transpose.toml"));
    let lines = [
        "devices".into(),
        "probe --device 1".into(),
        format!("bench {job}"),
        format!("tune {} --set width=64 --set height=64 --where PADDING==0", example("transpose.toml")),
        format!("tune {job} --count"),
        format!("export {job}"),
        format!("scale {job} --over width=64,128"),
        format!("scale {job} --over ROWS=4,16 --over TILE=8,16"),
        format!("compare {} {job}", example("transpose.toml")),
        format!("pick {job} --over width=64,128"),
        "split k.cl --global 64 --time 0.1".into(),
        "store".into(),
    ];
    let save = |(number, line): (usize, &String)| {
        let result = sandbox.run_on_two(&format!("{line} --json")).json(0);
        sandbox.write(
            &format!("{number}.json"),
            result.to_string().replace("\"pthread", &format!("\"{HOSTILE}")),
        );
        format!("{number}.json ")
    };
    lines.iter().enumerate().map(save).collect()
}

#[test]
fn every_commands_result_makes_a_page_that_a_browser_opens_cleanly() {
    let sandbox = Sandbox::new("kernel void k(global float *x) { x[I] = 1; }");
    let report =
        sandbox.json(&format!("report {} --out page.html --charts out --tables out", results(&sandbox)));
    // One for each result, and one that has the bench and the tuning side by side.
    assert_eq!(items(&report["findings"]).len(), 13);
    let saved = |ending: &str| -> Vec<&str> {
        items(&report["files"])
            .iter()
            .filter_map(|it| it.as_str())
            .filter(|it| it.ends_with(ending))
            .collect()
    };
    assert!(saved(".png").len() >= 12 && saved(".png").len() == saved(".svg").len());
    assert!(
        saved(".png").iter().all(|name| std::fs::read(sandbox.path(name)).unwrap().starts_with(b"\x89PNG"))
    );
    assert!(
        [saved(".svg"), saved(".md"), saved(".html")]
            .concat()
            .iter()
            .all(|name| !sandbox.read(name).contains("<script>"))
    );
    assert!(sandbox.read("out/1-devices.csv").contains(",'=1+1|"));

    // A page that does log an error shows that the log is being heard.
    sandbox.write("noisy.html", "<script>console.error('planted')</script>");
    let open = |page: &str| {
        let mut chromium = Command::new(std::env::var("CHROMIUM").unwrap_or("chromium".into()));
        chromium.args([
            "--headless",
            "--disable-gpu",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
        ]);
        chromium
            .args(["--enable-logging=stderr", "--dump-dom"])
            .arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
        // Chromium's sandbox does not start as root.
        chromium
            .args((Output::of(Command::new("id").arg("-u")).stdout.trim() == "0").then_some("--no-sandbox"));
        Output::of(chromium.arg(format!("file://{}", sandbox.path(page).display())))
    };
    assert!(open("noisy.html").stderr.contains("CONSOLE"));
    let page = open("page.html");
    assert!(!page.stderr.contains("CONSOLE"), "{}", page.stderr);
    assert!(
        page.stdout.matches("<svg").count() == saved(".svg").len() && page.stdout.contains("&lt;script&gt;")
    );
    assert!(!page.stdout.contains("<script") && !page.stdout.contains("<img"));
}

#[test]
fn a_result_that_is_cut_short_or_newer_is_named_and_nothing_is_lost() {
    let sandbox = Sandbox::new("");
    let mut result = sandbox.json("devices --out good.json");
    sandbox.write("page.html", "the old page");
    sandbox.write("cut.json", &sandbox.read("good.json")[..200]);
    result["format_version"] = json!(99);
    sandbox.write("new.json", result.to_string());
    sandbox.run("report good.json cut.json --out page.html").fails(2, &["cut.json", "cut short"]);
    sandbox.run("compare good.json new.json").fails(2, &["no single kernel time"]);
    sandbox.run("report new.json --out page.html").fails(2, &["new.json", "newer clpace", "99"]);
    sandbox.run("report good.json --out new.json").fails(2, &["a result's place"]);
    assert_eq!(sandbox.read("page.html"), "the old page");
}
