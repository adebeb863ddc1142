//! On a GPU, workers build before they are asked to. PoCL stands in for one here.

use crate::support::{Output, items, pretend_gpu, variants};

/// Writes a line for each build, and dies on the one with `V` as 13.
const LOGGED_BUILDS: &str = r#"
    #include <stdio.h>
    #include <stdlib.h>
    void *clCreateProgramWithSource(void *context, unsigned count, const char **texts, size_t *lengths, int *status) {
        char *text = strndup(texts[0], lengths ? lengths[0] : -1), *value = strstr(text, "define V ");
        FILE *log = fopen(getenv("BUILD_LOG"), "a");
        if (value) fprintf(log, "%d\n", atoi(value + 9));
        fclose(log);
        if (value && atoi(value + 9) == 13) abort();
        return ((void *(*)())REAL(clCreateProgramWithSource))(context, count, texts, lengths, status);
    }
"#;

#[test]
fn programs_that_are_built_ahead_are_built_once_and_fail_as_their_own_trials() {
    let body = "#if V == 12\n#error no\n#endif\ndst[I] = src[I] + (V == 11);";
    let sandbox = variants(body, 14);
    let mut command = sandbox.command("tune job.toml --workers 6 --json");
    command
        .env("OPENCL_DYLIB_PATH", pretend_gpu(&sandbox, LOGGED_BUILDS))
        .env("BUILD_LOG", sandbox.path("log"));
    let result = Output::of(&mut command).json(0);

    let trials = items(&result["trials"]);
    assert_eq!((trials.len(), &result["search"]["stop"]), (14, &"complete".into()));
    assert_eq!((&trials[0]["params"]["V"], &trials[1]["params"]["V"]), (&0.into(), &9.into()));
    let log = sandbox.read("log");
    for trial in trials {
        let value = trial["params"]["V"].as_u64().unwrap();
        let statuses: &[&str] = match value {
            11 => &["wrong"],
            12 | 13 => &["build-failed"],
            _ => &["ok", "slow"],
        };
        assert!(statuses.contains(&trial["status"].as_str().unwrap()), "{trial}");
        // The audit builds a wrong one again, and the build behind the crash is lost.
        if (1..=8).contains(&value) {
            assert_eq!(log.lines().filter(|line| *line == value.to_string()).count(), 1, "{value} in {log}");
        }
    }
}

#[test]
fn the_spare_worker_still_finds_a_race_in_the_winner() {
    let sandbox = variants("dst[I] = src[I]; if (I == 70 + V) dst[0] = src[0] * 1.000001f;", 8);
    let mut command = sandbox.command("tune job.toml --workers 6 --json");
    let output = Output::of(command.env("OPENCL_DYLIB_PATH", pretend_gpu(&sandbox, "")));
    assert!(output.json(1)["best"].is_null() && output.stdout.contains("race"), "{}", output.stdout);
}
