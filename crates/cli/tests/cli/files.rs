//! No file is lost or misread, and no result is lost to a file.

use crate::support::*;

const COPY: &str =
    "kernel void k(global const float *x, global float *y, global float *z) { y[I] = z[I] = x[I]; }";
const CITIES: &str = "x,y\n0,0\n0,3\n4,0\n";

#[cfg(unix)]
#[test]
fn no_output_replaces_an_input_by_any_path() {
    let sandbox =
        Sandbox::with_job(&format!("#define NAME \"hidden.h\"\n#include NAME\n{COPY}"), "global = 4");
    sandbox.write("f.cl", "#include \"f.h\"\nfloat objective(const float *x) { return x[0]; }");
    let kept = ["hidden.h", "f.h", "inc/swept.h", "x.bin", "kernels.txt"];
    kept.iter().for_each(|name| sandbox.write(name, "// keep"));
    sandbox.write("s.cl", "#include <swept.h>");
    std::os::unix::fs::symlink("x.bin", sandbox.path("soft")).unwrap();
    std::fs::hard_link(sandbox.path("x.bin"), sandbox.path("hard")).unwrap();
    for line in [
        "scale k.cl --over global=4,8 --arg x.file=x.bin --out soft",
        "tune k.cl --over global=4,8 --arg y.expect=soft --out hard",
        "scale s.cl --global 4 --over options=-I.,-Iinc --out inc/swept.h",
        "scale s.cl --over global=4,8 --baseline k.cl --out hidden.h",
        "export job.toml --out hidden.h",
        "init k.cl --out hidden.h",
        "bench job.toml --arg y.save=job.toml",
        "minimize f.cl --bounds=0:1 --dim 1 --out f.h",
        "gallery blur --picture x.bin --save hard",
    ] {
        sandbox.run(line).fails(2, &["one of the command's inputs"]);
    }
    sandbox.run("trace --out kernels.txt -- true").fails(2, &["one of the program's inputs"]);
    sandbox.run("store --out home/store.sqlite").fails(2, &["clpace's store"]);
    kept.iter().for_each(|name| assert_eq!(sandbox.read(name), "// keep"));
}

#[test]
fn no_output_replaces_another() {
    let sandbox = Sandbox::with_job(COPY, "global = 4");
    sandbox.write("cities.csv", CITIES);
    sandbox.json("bench job.toml --time 0.01 --out r.json");
    let chart = sandbox.json("report r.json --charts .")["files"][1].as_str().unwrap().to_owned();
    for line in [
        "bench job.toml --arg y.save=o.bin --out ./o.bin",
        "bench job.toml --arg y.save=o.bin --arg z.save=./o.bin",
        "init k.cl --out k.toml",
        "trace --capture k --out k-capture -- true",
        &format!("report r.json --charts . --out {chart}"),
    ] {
        sandbox.run(line).fails(2, &["writes", "too"]);
    }
    sandbox.run("gallery blur --copy . --out blur.toml").fails(2, &["the run itself wrote"]);
    assert!(sandbox.read("blur.toml").contains("source ="));

    sandbox.json("tsp cities.csv --tours 10 --out cities.tour");
    assert!(sandbox.read("cities-2.tour").contains("TOUR_SECTION"));
    for _ in 0..2 {
        sandbox.run("trace --out t.json --chrome c.json -- true").fails(0, &[]);
    }
}

#[cfg(unix)]
#[test]
fn an_output_that_cannot_be_written_is_an_error_and_the_result_is_printed() {
    let sandbox = Sandbox::with_job(COPY, "global = 4\nlocal = 4");
    sandbox.write("cities.csv", CITIES);
    std::os::unix::fs::symlink("/dev/full", sandbox.path("full.svg")).unwrap();
    for (line, command) in [
        ("tsp cities.csv --tours 10 --tour /dev/full --chart t.svg", "tsp"),
        ("minimize ackley --dim 2 --evaluations 5000 --chart full.svg", "minimize"),
        ("bench job.toml --time 0.01 --arg y.save=/dev/full --arg z.save=z.bin --out r.json", "bench"),
        ("tune job.toml --arg y.save=/dev/full", "tune"),
        ("tune job.toml --over global=4,8 --arg y.save=/dev/full", "tune-sizes"),
        ("tune job.toml --out /dev/full --t4 t4.json", "tune"),
        ("export job.toml --out /dev/full --format json", "export"),
        ("report r.json --out /dev/full", "report"),
    ] {
        let output = sandbox.run(&format!("{line} --json"));
        assert_eq!(output.fails(2, &["cannot write the file"]).json(2)["command"], command);
    }
    assert!(["t.svg", "z.bin", "t4.json"].iter().all(|name| sandbox.path(name).exists()));
    assert!(sandbox.run("export job.toml --out /dev/full").stdout.contains("#define"));
}

#[test]
fn text_is_not_read_as_numbers_and_a_huge_file_is_not_read() {
    let sandbox = Sandbox::new(COPY);
    for name in ["x.dat", "x.bin", "x"] {
        sandbox.write(name, "1.5\n2.5\n");
        sandbox.run(&format!("bench k.cl --global 2 --arg x.file={name}")).fails(2, &["is text"]);
    }
    std::fs::File::create(sandbox.path("huge.csv")).unwrap().set_len(1 << 31).unwrap();
    sandbox.run("tsp huge.csv").fails(2, &["larger than the limit"]);
}

#[test]
fn names_that_a_built_in_also_has_stay_the_users() {
    let source = "struct mix { float a; }; // Not _cl_step.
        kernel void dot(global struct mix *length, float step, int _cl_own) { length[I].a = step; }";
    let sandbox = Sandbox::new(source);
    let job = sandbox.json("init k.cl")["job"].as_str().unwrap().to_owned();
    assert!(job.contains("\nstep = ") && job.contains("\n_cl_own = "), "{job}");
    assert_eq!(job.matches("_cl_").count(), 1, "{job}");
    sandbox.json("bench k.toml --set n=4 --arg step=2 --arg length.save=o.bin --time 0.01");
    assert_eq!(sandbox.floats("o.bin"), [2.0; 4]);
    sandbox.write("k.toml", job.replace("\nstep = ", "\n_cl_step = "));
    sandbox.run("bench k.toml").fails(2, &["rename it to `step`"]);
}
