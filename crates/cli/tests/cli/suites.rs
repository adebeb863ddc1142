//! Folders of jobs: `bench FOLDER` and `compare --against`.

use std::process::Command;

use serde_json::Value as Json;

use crate::support::{Sandbox, items, note};

/// No noise reaches this limit, so only outputs and broken jobs can fail it.
const GATE: &str = "compare --against HEAD jobs --time 0.1 --fail-if-slower 100000%";

pub fn git(sandbox: &Sandbox, line: &str) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"]);
    let output = git.args(line.split_whitespace()).current_dir(sandbox.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

pub fn commit(sandbox: &Sandbox) {
    sandbox.write(".gitignore", "home\n*.bin\n*.json\n");
    for line in ["init -q", "add .", "commit -qm change"] {
        git(sandbox, line);
    }
}

/// `jobs/NAME.toml`, whose source lies outside that folder.
pub fn write_job(sandbox: &Sandbox, name: &str, value: &str) {
    let kernel = "kernel void k(global const float *x, global float *y)";
    let body = format!("float v = x[get_global_id(0)]; y[get_global_id(0)] = {value};");
    sandbox.write(&format!("src/{name}.cl"), format!("{kernel} {{ {body} }}"));
    let args = "[args]\nx = { len = 64, fill = 'random' }\ny = { len = 64 }";
    sandbox.write(&format!("jobs/{name}.toml"), format!("source = '../src/{name}.cl'\nglobal = 64\n{args}"));
}

fn status<'a>(result: &'a Json, name: &str) -> &'a str {
    let job = items(&result["jobs"]).iter().find(|it| it["job"] == format!("jobs/{name}.toml"));
    job.unwrap()["status"].as_str().unwrap()
}

#[test]
fn a_folder_is_timed_past_a_broken_job() {
    let sandbox = Sandbox::new("");
    write_job(&sandbox, "a", "v");
    sandbox.write("jobs/deep/b.toml", "source = '../../src/a.cl'\nglobal = 64");
    sandbox.write("jobs/Cargo.toml", "[package]");
    sandbox.write("jobs/.hidden/c.toml", "source = ");
    assert_eq!(items(&sandbox.json("bench jobs --time 0.05")["results"]).len(), 2);
    sandbox.run("bench jobs --out src/a.cl").fails(2, &["inputs"]);
    sandbox.run("bench src").fails(2, &["no .toml jobs", "fix:"]);
    sandbox.write("jobs/0.toml", "source = ");
    let result = sandbox.run("bench jobs --time 0.05 --json").fails(2, &["0.toml:1"]).json(2);
    assert_eq!((items(&result["results"]).len(), items(&result["broken"]).len()), (2, 1));
}

#[test]
fn each_kind_of_change_is_named_and_the_repository_is_left_alone() {
    let sandbox = Sandbox::new("");
    let odd = "a<b>&|c";
    for (name, value) in [("kept", "v"), (odd, "v"), ("gone", "v"), ("mended", "v +")] {
        write_job(&sandbox, name, value);
    }
    commit(&sandbox);
    for (name, value) in [(odd, "2 * v"), ("added", "v"), ("mended", "v")] {
        write_job(&sandbox, name, value);
    }
    git(&sandbox, "rm -q jobs/gone.toml");
    let state = || {
        (std::fs::read(sandbox.path(".git/index")).unwrap(), git(&sandbox, "--no-optional-locks status -s"))
    };
    let before = state();
    std::fs::create_dir_all(sandbox.path("home")).unwrap();
    let output = sandbox.run(&format!("{GATE} --json --markdown home/r.md --junit home/r.xml"));
    let result = output.fails(1, &["the outputs differ"]).json(1);
    assert!(state() == before);
    let statuses = [odd, "added", "gone", "mended"].map(|name| status(&result, name));
    assert_eq!(statuses, ["output-changed", "new", "removed", "no-baseline"]);
    assert!(["same", "faster"].contains(&status(&result, "kept")));
    assert!(sandbox.read("home/r.md").contains(r"| jobs/a\<b\>\&\|c.toml |"));
    let xml = sandbox.read("home/r.xml");
    assert!(xml.contains(r#"tests="5" failures="1" errors="0" skipped="3""#), "{xml}");
    assert!(xml.contains("a&lt;b&gt;&amp;|c") && !xml.contains("<b>"));
    sandbox.json(&format!("{GATE} --allow-different-outputs"));
}

#[test]
fn a_slowdown_is_confirmed_by_a_second_round() {
    let sandbox = Sandbox::new("");
    write_job(&sandbox, "a", "v");
    commit(&sandbox);
    // Thousands of times the work, which no noise can hide.
    write_job(&sandbox, "a", "v; for (volatile int i = 0; i < 100000; i++) {}");
    let result = sandbox.run("compare --against HEAD jobs --json").fails(1, &["slower"]).json(1);
    assert_eq!(status(&result, "a"), "slower");
    assert!(result["jobs"][0]["first_ratio"].is_object());
}

#[test]
fn the_older_job_has_its_own_headers_and_borrows_ignored_data() {
    let sandbox = Sandbox::new("");
    write_job(&sandbox, "a", "GAIN * v");
    sandbox.write("src/a.cl", format!("#include \"gain.h\"\n{}", sandbox.read("src/a.cl")));
    sandbox.write("src/gain.h", "#define GAIN 2");
    sandbox.write_floats("data/x.bin", (0..64).map(|it| it as f32));
    sandbox.write(
        "jobs/a.toml",
        sandbox.read("jobs/a.toml").replace("fill = 'random'", "file = '../data/x.bin'"),
    );
    commit(&sandbox);
    assert!(note(&sandbox.json(GATE), "unlike").contains("x.bin"));
    sandbox.write("src/gain.h", "#define GAIN 3");
    sandbox.run(GATE).fails(1, &["the outputs differ"]);
}

#[test]
fn bad_input_names_its_fix() {
    let sandbox = Sandbox::new("");
    write_job(&sandbox, "a", "v");
    sandbox.run(GATE).fails(2, &["no git repository", "fix:"]);
    commit(&sandbox);
    for revision in ["nowhere", "--all", "^HEAD", "HEAD:jobs"] {
        sandbox.run(&format!("compare --against={revision} jobs")).fails(2, &["no such commit", "fix:"]);
    }
    sandbox.run("compare --against HEAD absent").fails(2, &["no such folder"]);
    sandbox.run(&format!("{GATE} --junit src/a.cl")).fails(2, &["inputs"]);
    sandbox.run("compare jobs/a.toml jobs/a.toml --junit r.xml").fails(2, &["--junit"]);
    write_job(&sandbox, "a", "v +");
    assert_eq!(status(&sandbox.run(&format!("{GATE} --json")).json(2), "a"), "broken");
}
