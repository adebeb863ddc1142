//! Ctrl-C and SIGKILL.
#![cfg(target_os = "linux")]

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::*;

#[track_caller]
pub fn wait_until(mut done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !done() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Each live process that works in the sandbox, with the seconds of CPU time that it has used.
fn processes(sandbox: &Sandbox) -> Vec<f64> {
    let folder = sandbox.path("").canonicalize().unwrap();
    let seconds = |entry: std::fs::DirEntry| {
        std::fs::read_link(entry.path().join("cwd")).ok().filter(|cwd| *cwd == folder)?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        Some(stat.rsplit_once(") ")?.1.split(' ').nth(11)?.parse::<f64>().ok()? / 100.0)
    };
    std::fs::read_dir("/proc").unwrap().flatten().filter_map(seconds).collect()
}

/// A tuning whose first trial is done, and whose second never ends.
fn stuck() -> (Sandbox, Child) {
    let sandbox =
        variants("while (V == 1 && ((volatile global const float *)src)[0] >= 0) {}\ndst[I] = src[I];", 3);
    let mut tune = sandbox.command("tune job.toml --json --device cpu --timeout 600 -j 1");
    let child = tune.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| processes(&sandbox).iter().any(|&seconds| seconds > 4.0));
    (sandbox, child)
}

#[test]
fn ctrl_c_gives_the_best_so_far_on_the_cpu() {
    let (sandbox, child) = stuck();
    Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap();
    let result = Output::from(child.wait_with_output().unwrap()).json(0);
    assert!(result["search"]["stop"] == "interrupted" && result["best"]["params"]["V"] == 0);
    assert_eq!((statuses(&result), processes(&sandbox).len()), (vec!["ok"], 0));
}

#[test]
fn no_worker_outlives_sigkill_on_the_cpu() {
    let (sandbox, mut child) = stuck();
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until(|| processes(&sandbox).is_empty());
}

#[test]
fn ctrl_c_gives_a_solvers_best_so_far_on_the_cpu() {
    let sandbox = Sandbox::new("");
    let mut command = sandbox.command("minimize ackley --dim 3 --time 29 --json --device cpu");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| processes(&sandbox).iter().any(|&seconds| seconds > 9.0));
    Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())).status().unwrap();
    let result = Output::from(child.wait_with_output().unwrap()).json(0);
    assert!(result["stop"] == "interrupted" && number(&result["best_value"]) < 0.01, "{result}");
}
