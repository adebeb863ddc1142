//! Resuming, and never reusing a stale time.

use std::process::Stdio;

use serde_json::Value as Json;

use crate::support::*;

fn reused(result: &Json) -> Vec<bool> {
    items(&result["trials"]).iter().map(|trial| trial["reused"] == true).collect()
}

#[test]
fn a_rerun_resumes_and_times_its_finalists_afresh() {
    let sandbox = variants("dst[I] = src[I] + (V == 1);", 4);
    assert_eq!(reused(&sandbox.json("tune job.toml --budget 2 --strategy exhaustive")), [false, false]);
    let resumed = sandbox.json("tune job.toml");
    assert_eq!(
        (reused(&resumed), statuses(&resumed)),
        (vec![true, true, false, false], vec!["ok", "wrong", "ok", "ok"])
    );
    let again = sandbox.json("tune job.toml");
    assert!(reused(&again) == [true; 4] && again["best"]["wall"].is_object());
    assert_eq!(reused(&sandbox.json("tune job.toml --where V>1")), [true; 2]);
    assert_eq!(reused(&sandbox.json("tune job.toml --budget 3")), [true; 3]);
    assert_eq!(reused(&sandbox.json("tune job.toml --fresh")), [false; 4]);
}

#[test]
fn no_edit_reuses_a_time() {
    let source = "#include \"h.h\"\nkernel void k(global const float *src, global float *dst, float gain) { dst[I] = gain * src[I] + H + (V < 0); }";
    let job = "global = \"n\"\nlocal = 8\nsizes = { n = 64 }\nparams = { V = [0, 1] }\n[args]\ngain = 2.0\nsrc = { file = \"in.bin\" }\ndst = { len = 128 }";
    let sandbox = Sandbox::with_job(source, job);
    sandbox.write("h.h", "#define H 1");
    sandbox.write_floats("in.bin", [1.0; 128]);
    let reuses = |flags: &str| reused(&sandbox.json(&format!("tune job.toml {flags}"))).contains(&true);
    assert!(!reuses("") && reuses(""));
    for flags in [
        "--set n=128",
        "--arg gain=3.0",
        "--options -cl-mad-enable",
        "--arg dst.len=256",
        "--arg dst.rtol=0",
        "--local 16",
    ] {
        assert!(!reuses(flags), "{flags}");
    }
    sandbox.write("h.h", "#define H 2");
    assert!(!reuses(""));
    sandbox.write_floats("in.bin", [2.0; 128]);
    assert!(!reuses(""));
    sandbox.write(
        "k.cl",
        sandbox.read("k.cl").replace("#include \"h.h\"", "#define HEADER \"h.h\"\n#include HEADER"),
    );
    assert!(!reuses("") && !reuses(""), "a header that cannot be seen");
}

#[test]
fn a_timeout_is_tried_again_under_another_limit_on_the_cpu() {
    let sandbox =
        variants("while (V == 1 && ((volatile global const float *)src)[0] >= 0) {}\ndst[I] = src[I];", 2);
    let run = |limit| reused(&sandbox.json(&format!("tune job.toml --device cpu --timeout {limit}")));
    assert_eq!([run(0.5), run(0.5), run(0.6)], [[false, false], [true, true], [true, false]]);
}

#[test]
fn a_guided_search_starts_from_another_sizes_winner() {
    let body = "float x = src[I]; for (int i = 0; i < (V == 777 ? 1 : 1000); i++) x = sin(x);\ndst[I] = src[I] + (x > 2);";
    let sandbox = variants(body, 1000);
    sandbox.json("tune job.toml --global 2048 --where V%777==0");
    assert_eq!(sandbox.json("tune job.toml --budget 2")["best"]["params"]["V"], 777);
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_run_keeps_its_finished_trials() {
    let sandbox = variants("dst[I] = src[I] + (V < 0);", 100_000);
    let mut child = sandbox.command("tune job.toml --time 600").stderr(Stdio::null()).spawn().unwrap();
    let stored = || sandbox.json("store list")["tunings"][0]["trials"].as_u64().unwrap_or(0) as usize;
    crate::signals::wait_until(|| stored() >= 3);
    child.kill().unwrap();
    child.wait().unwrap();
    let kept = stored();
    assert_eq!(
        reused(&sandbox.json(&format!("tune job.toml --budget {}", kept + 1))),
        [vec![true; kept], vec![false]].concat()
    );
}

#[test]
fn four_runs_at_once_lose_nothing() {
    let sandbox = variants("dst[I] = src[I] + (V < 0);", 12);
    let start = |part| {
        sandbox
            .command(&format!("tune job.toml --json --where V%4=={part}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for child in [0, 1, 2, 3].map(start) {
        assert_eq!(Output::from(child.wait_with_output().unwrap()).json(0)["notes"], serde_json::json!([]));
    }
    assert_eq!(reused(&sandbox.json("tune job.toml")), [true; 12]);
    assert_eq!(sandbox.json("store clear other")["tunings"], serde_json::json!([]));
    assert_eq!(sandbox.json("store clear k")["tunings"][0]["trials"], 12);
    assert_eq!(sandbox.json("store")["tunings"], serde_json::json!([]));
}

#[test]
fn a_damaged_store_is_named_and_kept() {
    let sandbox = variants("dst[I] = src[I];", 1);
    let garbage = "not a database, but somebody's bytes".repeat(50);
    sandbox.write("home/store.sqlite", &garbage);
    assert!(note(&sandbox.json("tune job.toml"), "store").contains("store.sqlite: the store is damaged"));
    sandbox.run("store list").fails(2, &["is damaged", "store clear"]);
    assert!(sandbox.run("store clear").stdout.contains("store.sqlite.damaged1"));
    assert_eq!(sandbox.read("home/store.sqlite.damaged1"), garbage);
    assert_eq!(sandbox.json("tune job.toml")["notes"], serde_json::json!([]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_from_outside_in_the_finals_is_not_stored_as_a_crash() {
    let body =
        "float x = src[I]; for (int i = 0; i < (V ? 1 : 2000); i++) x = sin(x);\ndst[I] = src[I] + (x > 2);";
    let sandbox = variants(body, 2);
    sandbox.json("tune job.toml");
    // The trials are stored, so only the finals build `V = 1`.
    let killer = sandbox.wrap_opencl(
        r##"#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <signal.h>
        #include <string.h>
        void *clCreateProgramWithSource(void *context, unsigned count, const char **texts, const size_t *lengths, int *error) {
            if (memmem(texts[0], lengths ? lengths[0] : strlen(texts[0]), "#define V 1", 11)) raise(SIGKILL);
            void *(*create)() = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clCreateProgramWithSource");
            return ((void *(*)(void *, unsigned, const char **, const size_t *, int *))create)(context, count, texts, lengths, error);
        }"##,
    );
    let killed = Output::of(sandbox.command("tune job.toml --json").env("OPENCL_DYLIB_PATH", killer)).json(0);
    assert_eq!(statuses(&killed), ["ok", "crashed"]);
    assert_eq!(sandbox.run("export job.toml --format options").stdout, "-DV=1\n");
    assert_eq!(statuses(&sandbox.json("tune job.toml")), ["ok", "ok"]);
}

#[test]
fn a_store_in_wal_mode_leaves_it_and_keeps_its_trials() {
    let sandbox = variants("dst[I] = src[I] + (V < 0);", 2);
    let open = || rusqlite::Connection::open(sandbox.path("home/store.sqlite")).unwrap();
    let is_wal =
        || open().pragma_query_value(None, "journal_mode", |row| row.get::<_, String>(0)).unwrap() == "wal";
    sandbox.json("tune job.toml");
    assert!(!is_wal());
    open().pragma_update(None, "journal_mode", "WAL").unwrap();
    assert!(is_wal());
    assert_eq!(reused(&sandbox.json("tune job.toml")), [true; 2]);
    assert!(!is_wal());
}
