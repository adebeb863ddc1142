//! One job on several devices.

use crate::support::*;

const STENCIL: &str = "kernel void k(global const float *src, global float *dst, constant float *gain) {
    int x = get_group_id(0) * get_local_size(0) + get_local_id(0), y = get_group_id(1) * get_local_size(1) + get_local_id(1);
    int width = get_global_size(0);
    if (y > 0 && y < get_global_size(1) - 1) dst[y * width + x] = *gain * (src[(y + 1) * width + x] - src[(y - 1) * width + x]);
}";

#[test]
fn a_stencil_needs_its_halo_and_sees_the_whole_launch() {
    let job = "global = [16, 64]\nlocal = [4, 2]\n[args]\nsrc = { fill = \"i\", split = true, halo = 16 }\ndst = { save = \"dst.bin\" }\ngain = { len = 1, fill = 2 }";
    let sandbox = Sandbox::with_job(STENCIL, job);
    for devices in ["", "--device 1 --partition 1,3 --arg src.halo=[4*4,16]"] {
        let result = sandbox.run_on_two(&format!("split job.toml --json --time 0.1 {devices}")).json(0);
        assert!(
            (items(&result["devices"]).iter().map(|it| number(&it["share"])).sum::<f64>() - 1.0).abs() < 1e-9
        );
        assert_eq!(sandbox.floats("dst.bin"), [&[0.0; 16][..], &[64.0; 16 * 62], &[0.0; 16]].concat());
    }
    sandbox.run_on_two("split job.toml --arg src.halo=[16,0]").fails(1, &["merged output", "halo"]);
    sandbox.run_on_two("split job.toml --device 1 --partition 3,3").fails(2, &["its 4 compute units"]);
}

#[test]
fn an_output_that_all_share_cannot_be_split() {
    let sandbox = Sandbox::new("kernel void k(global int *count) { atomic_inc(count); }");
    sandbox
        .run_on_two("split k.cl --global 64 --arg count.len=1 --arg count.fill=0")
        .fails(2, &["`count` has 1 elements"]);
}

#[test]
fn the_others_finish_the_share_of_a_device_that_crashes_or_is_wrong() {
    for (flaw, cause) in [
        ("x[I + (FLAW && I > 999 && I < 3000 ? 1L << 44 : 0)] += 1;", "SIGSEGV"),
        ("x[I] += 1 + FLAW;", "its output is wrong"),
    ] {
        let source = format!("kernel void k(global float *x) {{ {flaw} }}");
        let sandbox = Sandbox::with_job(
            &source,
            "global = 4096\nlocal = 1\n[args]\nx = { fill = \"i\", save = \"x.bin\" }",
        );
        let mut split =
            sandbox.on_several("basic basic pthread", "split job.toml --json --time 0.1 --devices 0,1,2");
        let result =
            Output::of(split.env("OPENCL_DYLIB_PATH", sandbox.wrap_opencl(include_str!("drivers/flawed.c"))))
                .json(0);
        assert!(
            result["devices"][2]["failure"].as_str().unwrap().contains(cause)
                && result["devices"][2]["share"] == 0.0
        );
        assert_eq!(sandbox.floats("x.bin"), (1..=4096).map(|it| it as f32).collect::<Vec<_>>());
    }
}

#[test]
fn one_output_for_each_group_divides_by_groups() {
    let sandbox = Sandbox::new(
        "kernel void k(global float *firsts) { if (get_local_id(0) == 0) firsts[get_group_id(0)] = I; }",
    );
    sandbox
        .run_on_two(
            "split k.cl --global 64 --local 8 --arg firsts.len=8 --arg firsts.save=f.bin --time 0.1 --json",
        )
        .json(0);
    assert_eq!(sandbox.floats("f.bin"), [0.0, 8.0, 16.0, 24.0, 32.0, 40.0, 48.0, 56.0]);
}

#[test]
fn the_linear_id_is_that_of_the_whole_launch() {
    let sandbox =
        Sandbox::new("kernel void k(global float *y) { y[get_global_linear_id()] = get_global_id(1); }");
    sandbox
        .run_on_two("split k.cl --global 2x32 --options=-cl-std=CL3.0 --arg y.save=y.bin --time 0.1 --json")
        .json(0);
    assert_eq!(sandbox.floats("y.bin"), (0..64).map(|at| (at / 2) as f32).collect::<Vec<_>>());
}

#[test]
fn a_minimum_into_an_output_needs_its_fill() {
    let sandbox = Sandbox::new("kernel void k(global uint *y) { y[I] = min(y[I], (uint)I); }");
    let line = "split k.cl --global 64 --arg y.save=y.bin --time 0.1 --json";
    sandbox.run_on_two(line).fails(2, &["holds at the start", "`y`"]);
    sandbox.run_on_two(&format!("{line} --arg y.fill=999")).json(0);
    assert_eq!(
        std::fs::read(sandbox.path("y.bin")).unwrap(),
        Vec::from_iter((0..64).flat_map(u32::to_le_bytes))
    );
}
