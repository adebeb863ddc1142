//! Captures whose headers are hard to find again, and one that an earlier release made.

use super::*;

#[test]
fn a_capture_finds_its_headers_under_a_path_with_a_space() {
    let sandbox = launcher(ADD);
    sandbox.write("a b/k.cl", sandbox.read("k.cl").replace("\"offset.h\"", "<offset.h>"));
    sandbox.write("a b/include/offset.h", "#include <seven.h>\n#define OFFSET SEVEN");
    sandbox.write("a b/seven.h", "#define SEVEN 7");
    let mut trace = sandbox.command("trace --capture add --into ../job -- ../program k.cl 64 1 1 add");
    Output::of(trace.current_dir(sandbox.path("a b")).env("OPTIONS", "-I include")).fails(0, &["Captured"]);
    sandbox.json("bench job/job.toml --time 0.1 --arg out.save=out.bin");
    assert_eq!(sandbox.floats("out.bin")[0], 7.0);
}

#[test]
fn a_launch_whose_header_has_been_rewritten_is_not_captured() {
    let source = "#include \"value.h\"\nkernel void k(global int *out) { out[I] = VALUE; }";
    let sandbox = with_program(source, include_str!("../programs/rebuild.c"));
    let trace = |launch: u32| {
        let line = format!("trace --capture k --launch {launch} -- ./program value.h 1 value.h 2");
        Output::of(sandbox.command(&line).env("OPTIONS", "-I."))
    };
    trace(1).fails(1, &["value.h", "after its build"]);
    trace(2).fails(0, &["Captured"]);
}

#[test]
fn a_capture_of_the_first_release_repeats_its_launch() {
    let sandbox = Sandbox::new("");
    let kept = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1/capture");
    for file in kept.read_dir().unwrap().map(Result::unwrap) {
        sandbox
            .write(&format!("capture/{}", file.file_name().display()), std::fs::read(file.path()).unwrap());
    }
    sandbox.json("bench capture/job.toml --time 0.1 --arg out.save=found.bin");
    let (found, printed) = (sandbox.floats("found.bin"), sandbox.read("capture/printed.txt"));
    assert_eq!(found.len(), printed.lines().count());
    for (found, printed) in found.iter().zip(printed.lines()) {
        assert!((found - printed.parse::<f32>().unwrap()).abs() < 1e-5, "{found} is not {printed}");
    }
}
