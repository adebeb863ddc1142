//! What users stored with a released clpace. `fixtures/v1` was written by commit d399ad4, and is never edited.

use std::path::{Path, PathBuf};

use clpace::{Catalog, JobDraft, Origin};
use serde_json::Value as Json;

use crate::support::*;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1").join(name)
}

fn read_json(path: &Path) -> Json {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// With the released job and store.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new("");
    for (from, to) in
        [("rows.cl", "rows.cl"), ("rows.toml", "rows.toml"), ("store.sqlite", "home/store.sqlite")]
    {
        sandbox.write(to, std::fs::read(fixture(from)).unwrap());
    }
    sandbox
}

/// The store's tunings become this machine's.
fn move_to_this_device(sandbox: &Sandbox) {
    // Any command would migrate the store.
    let name =
        self::sandbox().json("export rows.toml --fresh")["device"]["name"].as_str().unwrap().to_owned();
    let store = rusqlite::Connection::open(sandbox.path("home/store.sqlite")).unwrap();
    store
        .execute("UPDATE tunings SET device = ?1, winner = json_set(winner, '$.device', ?1)", [name])
        .unwrap();
}

#[track_caller]
fn assert_holds_all_of(new: &Json, old: &Json, path: &str) {
    match old {
        Json::Object(entries) => {
            entries
                .iter()
                .for_each(|(key, old)| assert_holds_all_of(&new[key], old, &format!("{path}.{key}")));
        }
        Json::Array(old) => {
            assert_eq!(items(new).len(), old.len(), "{path}");
            old.iter()
                .zip(items(new))
                .for_each(|(old, new)| assert_holds_all_of(new, old, &format!("{path}[]")));
        }
        _ => assert_eq!(new, old, "{path}"),
    }
}

#[test]
fn every_saved_result_opens_whole_and_makes_a_report() {
    let (sandbox, mut names) = (Sandbox::new(""), Vec::new());
    for entry in std::fs::read_dir(fixture("results")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        assert_holds_all_of(
            &serde_json::to_value(clpace_report::read_result(&path).unwrap()).unwrap(),
            &read_json(&path),
            &name,
        );
        sandbox.write(&name, std::fs::read(path).unwrap());
        names.push(name);
    }
    assert!(names.len() >= 15);
    sandbox.json(&format!("report {}", names.join(" ")));
    assert_eq!(sandbox.run("export tune-sizes.json --format options").stdout, "-DUNROLL=8 -DGAIN=2\n");
    assert!(
        sandbox.run("export tune.json").fails(0, &["only the tuned sizes"]).stdout.contains("rows_best(")
    );
}

#[test]
fn every_old_tuning_is_listed() {
    let listed = &sandbox().json("store list")["tunings"];
    assert_holds_all_of(listed, &read_json(&fixture("results/store.json"))["tunings"], "tunings");
}

#[test]
fn an_old_winner_is_exported_once_a_run_has_shown_it_right() {
    let sandbox = sandbox();
    move_to_this_device(&sandbox);
    let options = clpace::Options { home: Some(sandbox.path("home")), ..Default::default() };
    let job = JobDraft::open(sandbox.path("rows.toml")).unwrap().validate().unwrap();
    assert!(clpace::catalog(&job, &options).unwrap().tuned.is_empty(), "they have not run yet");

    let export = sandbox.json("export rows.toml");
    assert!(export["best"]["origin"] == "tuned" && export["best"]["params"]["UNROLL"] == 8, "{export}");
    // At 512, a run under `--set UNROLL=33` had stored that wrong configuration as the winner.
    let mut sizes: Vec<u64> =
        items(&export["tuned"]).iter().map(|it| it["sizes"]["n"].as_u64().unwrap()).collect();
    sizes.sort_unstable();
    assert_eq!(sizes, [128, 256, 1024]);
    assert_eq!(sandbox.run("export rows.toml --set n=512 --format options").stdout, "-DUNROLL=8 -DGAIN=2\n");
    assert_eq!(statuses(&sandbox.json("tune rows.toml")), ["ok", "ok", "wrong"]);
}

#[test]
fn an_old_export_serves_its_job_and_no_edited_one() {
    let text = std::fs::read_to_string(fixture("results/export.json")).unwrap();
    let (catalog, sandbox) = (Catalog::from_json(&text).unwrap(), sandbox());
    let origin = |from: &str, to: &str| {
        sandbox.write("edited.toml", sandbox.read("rows.toml").replace(from, to));
        let job = JobDraft::open(sandbox.path("edited.toml")).unwrap().validate().unwrap();
        catalog.choose(&job, &catalog.tuned[0].device).unwrap().origin
    };
    assert_eq!(origin("n = 256", "n = 1024"), Origin::Tuned);
    assert_eq!(origin("n = 256", "n = 2048"), Origin::NearestSize);
    assert_eq!(origin("k = 64", "k = 60"), Origin::Default);
    assert_eq!(origin("GAIN = 2", "GAIN = 3"), Origin::Default);
}

#[test]
fn an_old_capture_with_pocls_own_names_opens() {
    let sandbox = Sandbox::new("kernel void k(global float *length, float step) { length[I] += step; }");
    sandbox.write_floats("_cl_length.bin", [1.0; 8]);
    let job = "source = 'k.cl'\nkernel = 'k'\nglobal = [8]\n[args]\n_cl_step = 2.0\n[args._cl_length]\nfile = '_cl_length.bin'";
    sandbox.write(
        "job.toml",
        format!("# A captured launch. Its .bin files hold the program's own data.\n{job}"),
    );
    sandbox.json("bench job.toml --time 0.01 --arg length.save=out.bin");
    assert_eq!(sandbox.floats("out.bin"), [3.0; 8]);
}
