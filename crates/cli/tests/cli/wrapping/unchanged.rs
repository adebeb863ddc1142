//! `run` never changes a program's output, or ends it.

use super::*;

#[track_caller]
fn assert_left_alone(result: &Json, name: &str, why: &str) {
    let found = kernel(result, name);
    assert!(found["left_alone"].as_str().is_some_and(|it| it.contains(why)), "{found}");
}

#[test]
fn a_kernel_whose_bits_are_left_to_the_compiler_is_left_alone() {
    let sandbox = launcher(
        "typedef float wide __attribute__((ext_vector_type(2)));
        kernel void narrow(...) { out[I] = (uchar)(in[I] * 255); }
        kernel void by_attribute(...) { *(global wide *)(out + I / 2 * 2) = 1; }
        kernel void divide(...) { out[I] = in[I] / 3; }",
    );
    let boost = |options: &str, kernels: &str| {
        wrapped(&sandbox, "boost", &format!("OPTIONS={options} ./program k.cl 1048576 1 1 {kernels}"))
    };
    let boosted = boost("-I.", "narrow by_attribute");
    assert_left_alone(&boosted, "narrow", "converts a float");
    assert_left_alone(&boosted, "by_attribute", "ext_vector_type");
    assert_left_alone(&boost("-cl-fast-relaxed-math", "divide"), "divide", "-cl-fast-relaxed-math");
    sandbox.write("offset.h", "#pragma clang fp contract(fast)");
    assert_left_alone(&boost("-I.", "divide"), "divide", "pragma");
}

#[test]
fn headers_count_as_they_were_at_each_build() {
    let source = "#include <value.h>\nkernel void k(global int *out) { out[I] = VALUE; }";
    let sandbox = with_program(source, include_str!("../programs/rebuild.c"));
    sandbox.write("first/other.h", "");
    sandbox.write("second/other.h", "");
    let under = |command: &str, builds: &str| {
        sandbox
            .write("go.sh", format!("OPTIONS='-I first -I second' ./program {builds}; rm -f first/value.h"));
        wrapped(&sandbox, command, "sh go.sh")
    };
    let (proved, other) = ("second/value.h 5", "second/value.h 'get_group_id(0)'");
    under("boost --time 300", proved);
    assert_eq!(changed(&under("run", &format!("{proved} {other}"))), 1);
    assert_eq!(changed(&under("run", &format!("{other} {proved}"))), 1);
    assert_eq!(changed(&under("run", &format!("{proved} first/value.h 'get_group_id(0)'"))), 1);
    assert_eq!(changed(&under("run", &format!("first/value.h 'get_group_id(0)' {proved}"))), 0);
}

#[test]
fn no_command_of_another_thread_comes_between_the_parts_of_a_launch() {
    let source = "kernel void k(global int *counts) { counts[I] += 1; }";
    let sandbox = with_program(source, include_str!("../programs/snapshots.c"));
    let boosted = wrapped(&sandbox, "boost --time 300", "./program");
    assert!(changed(&wrapped(&sandbox, "run", "./program")) > 0, "{}", boosted["kernels"]);
}

#[test]
fn a_winner_from_before_todays_checks_waits_for_another_boost() {
    let (sandbox, line) = (launcher(ADD), "OPTIONS=-I. ./program k.cl 1048576 1 1 add");
    wrapped(&sandbox, "boost --time 300", line);
    assert_eq!(sandbox.json("store list")["tunings"], json!([]));
    // The first release stored no `checks`. A kept store would not do, since a winner names its device.
    let mut store = std::fs::read(sandbox.path("home/store.sqlite")).unwrap();
    let at = store.windows(8).position(|it| it == b"\"checks\"").unwrap();
    store[at..at + 8].copy_from_slice(b"\"absent\"");
    sandbox.write("home/store.sqlite", store);

    let ran = wrapped(&sandbox, "run", line);
    assert_eq!(changed(&ran), 0);
    assert!(note(&ran, "not-tuned").contains("`clpace boost` again"));
    wrapped(&sandbox, "boost --time 300", line);
    let ran = wrapped(&sandbox, "run", line);
    assert_eq!((changed(&ran), &ran["notes"]), (3, &json!([])));
}

#[test]
fn a_program_runs_on_where_nothing_can_be_written() {
    let sandbox = launcher(ADD);
    // Its buffers have 16 MiB each, and its files may have 8.
    sandbox.write("limited.sh", "ulimit -f 16384; exec ./program k.cl 4194304 64 1 add");
    let traced = wrapped(&sandbox, "trace --capture add", "sh limited.sh");
    assert!(note(&traced, "cut-short").contains("too little room") && !sandbox.path("add-capture").exists());
    assert_left_alone(&wrapped(&sandbox, "boost", "sh limited.sh"), "add", "too little room");

    Output::of(sandbox.command("run -- sh limited.sh").env("TMPDIR", "absent")).fails(0, &["of 3 launch"]);
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 1; exec \"$0\" run -- sh -c 'exit 7'", env!("CARGO_BIN_EXE_clpace")]);
    Output::of(limited.env("CLPACE_HOME", sandbox.path("home"))).fails(7, &["without the hook"]);
}
