//! Builds that are kept between runs, and programs that keep their own binaries.

use super::*;

const SOURCE: &str = "kernel void k(global float *out) { out[I] += VALUE; }";

fn sandbox() -> Sandbox {
    with_program(SOURCE, include_str!("../programs/handles.c"))
}

#[test]
fn a_kept_build_serves_only_the_same_source_and_options() {
    let sandbox = sandbox();
    let served = |options: &str| {
        number(&wrapped(&sandbox, "run", &format!("OPTIONS={options} ./program"))["builds"]["served"])
    };
    let boosted = wrapped(&sandbox, "boost --time 300", "OPTIONS=-DVALUE=1 ./program");
    // A driver with a fast cache of its own has nothing kept.
    assert_eq!(served("-DVALUE=1"), number(&boosted["forecast"]["kept_builds"]));
    assert_eq!(served("-DVALUE=2"), 0.0);
    sandbox.write("k.cl", sandbox.read("k.cl").replace("+=", "-="));
    assert_eq!(served("-DVALUE=1"), 0.0);
    sandbox.json("store clear");
    assert_eq!(sandbox.path("home/programs").read_dir().unwrap().count(), 0);
}

#[test]
fn a_winner_holds_once_the_program_loads_its_own_binary() {
    let (sandbox, line) = (sandbox(), "CACHE=k.bin OPTIONS=-DVALUE=1 ./program");
    // By itself it runs first, so its cache is filled before clpace sees it.
    let boosted = wrapped(&sandbox, "boost", line);
    assert!(kernel(&boosted, "k")["left_alone"].as_str().unwrap().contains("move that cache away"));

    std::fs::remove_file(sandbox.path("k.bin")).unwrap();
    sandbox.run(&format!("trace -- env {line}")).fails(0, &[]);
    let boosted = wrapped(&sandbox, "boost --time 300 --verify", line);
    assert_eq!(boosted["verified"]["same_output"], true);
    assert_eq!(changed(&wrapped(&sandbox, "run", line)), 1, "{}", boosted["kernels"]);
}

#[test]
fn a_kept_build_serves_only_while_its_headers_are_the_same() {
    let sandbox = sandbox();
    sandbox.write("k.cl", format!("#include \"value.h\"\n{}", sandbox.read("k.cl")));
    sandbox.write("second/value.h", "#define VALUE 1\n");
    let line = "OPTIONS=-Isecond ./program";
    let served = || number(&wrapped(&sandbox, "run", line)["builds"]["served"]);
    let kept = number(&wrapped(&sandbox, "boost --time 300", line)["forecast"]["kept_builds"]);
    assert_eq!(served(), kept);
    sandbox.write("second/value.h", "#define VALUE 2\n");
    assert_eq!(served(), 0.0);
    sandbox.write("second/value.h", "#define VALUE 1\n");
    assert_eq!(served(), kept);
    sandbox.write("value.h", "#define VALUE 3\n");
    assert_eq!(served(), 0.0);
}
