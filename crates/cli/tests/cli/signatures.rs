//! Real signatures, checked by the values that reach the kernel.

use crate::support::*;

const QUICK: &str = "--time 0.1 --arg out.save=out.bin";

#[test]
fn scalars_vectors_and_typedefs() {
    let source = "#define REAL float
        typedef uint index_t;
        __kernel void k(__global REAL *out, constant float3 *table, char a, index_t b, ulong c, float3 d, double e
        #ifdef NEVER
            , int hidden
        #endif
        ) { out[0] = a; out[1] = b; out[2] = c >> 60; out[3] = d.z; out[4] = e; out[5] = table[1].y; }";
    let sandbox = Sandbox::new(source);
    let args = "--arg a=-3 --arg b=4000000000 --arg c=0xF000000000000000 --arg d=[1,2,3.5] --arg e=b/8e9";
    sandbox.json(&format!(
        "bench k.cl --global 1 --arg out.len=6 --arg table.len=2 --arg table.fill=10*i+j {args} {QUICK}"
    ));
    assert_eq!(sandbox.floats("out.bin"), [-3.0, 4e9, 15.0, 3.5, 0.5, 11.0]);
}

#[test]
fn structs_by_value_and_by_pointer() {
    let source = "struct inner { short s[2]; double d; };
        typedef struct { char c; float3 v; struct inner in; int n; } Settings;
        typedef struct { float mass; int id; } Body;
        kernel void k(global float *out, Settings named, struct inner listed, global const Body *bodies, global Body *moved) {
            out[0] = named.c; out[1] = named.v.z; out[2] = named.in.s[1]; out[3] = named.in.d; out[4] = named.n;
            out[5] = listed.d; out[6] = bodies[2].mass; out[7] = bodies[2].id;
            moved[0].mass = V == 1 ? 1.000001f : 1; moved[0].id = V == 2;
        }";
    let job = "global = 1\nlocal = 1\n[params]\nV = [0, 1, 2]\n[args]\nout = { len = 8, save = \"out.bin\" }\nmoved = { len = 1 }
        named = { n = 7, c = -1, v = [1, 2, 3], in = { s = [4, 5], d = 6.5 } }
        listed = [0, 0, 0.25]
        bodies = { len = 3, fill = { mass = \"i / 4\", id = \"-i\" } }";
    let sandbox = Sandbox::with_job(source, job);
    assert_eq!(statuses(&sandbox.json("tune job.toml")), ["ok", "ok", "wrong"]);
    assert_eq!(sandbox.floats("out.bin"), [-1.0, 3.0, 5.0, 6.5, 7.0, 0.25, 0.5, -2.0]);
    sandbox.run("bench job.toml --arg named.nn=1").fails(2, &["nn"]);
    sandbox.run("bench job.toml --arg listed=[1,2]").fails(2, &["has 3 number(s), but 2 are given"]);
}

#[test]
fn images_and_samplers() {
    let source = "kernel void k(read_only image2d_t flat, read_only image3d_t cube, sampler_t sampler, write_only image2d_t out) {
        int2 at = (int2)(I, get_global_id(1));
        float left = read_imagef(flat, sampler, at - (int2)(1, 0)).x;
        write_imagef(out, at, (float4)(left + read_imageui(cube, sampler, (int4)(at, 1, 0)).y + V));
    }";
    let sandbox = Sandbox::new(source);
    let args = "--global 2x2 --param V=0,1 --arg flat.fill=i --arg cube.shape=[2,2,2] --arg cube.fill=10*i --arg out.channels=1";
    let result = sandbox.json(&format!("tune k.cl {args} --arg out.save=out.bin --where local_size==0"));
    assert_eq!(statuses(&result), ["ok", "wrong"]);
    assert_eq!(sandbox.floats("out.bin"), [40.0, 50.0, 62.0, 72.0]);
}

#[test]
fn pictures_and_arrays_go_in_and_out() {
    let sandbox = Sandbox::new(
        "kernel void k(global const float *in, global float *out) { int i = get_global_id(1) * 3 + I; out[i] = 1 - in[i]; }",
    );
    sandbox.write("in.pgm", b"P5 3 2 255\n\x00\x33\x66\x99\xcc\xff");
    sandbox.json("bench k.cl --global 3x2 --time 0.1 --arg in=in.pgm --arg out.save=a.png");
    sandbox.json("bench k.cl --global 3x2 --time 0.1 --arg in.file=a.png --arg out.save=b.npy");
    sandbox.json(&format!("bench k.cl --global 3x2 --arg in.file=b.npy --arg out.expect=a.png {QUICK}"));
    let levels: Vec<f32> = sandbox.floats("out.bin").iter().map(|it| (it * 5.0).round()).collect();
    assert_eq!(levels, [5.0, 4.0, 3.0, 2.0, 1.0, 0.0]);
    sandbox.run("bench k.cl --global 3x2 --arg in.file=b.npy --arg out.save=b.npy").fails(2, &["overwrite"]);
}

#[test]
fn headers_and_several_files_in_folders_with_spaces() {
    let sandbox = Sandbox::new("");
    sandbox.write(
        "my job/job.toml",
        "source = [\"first.cl\", \"the src/k.cl\"]\noptions = \"-I inc\"\nglobal = 1\n[args]\nout = {}",
    );
    sandbox.write("my job/first.cl", "#define FIRST 1");
    sandbox.write("my job/inc/far.h", "#define FAR 300");
    sandbox.write("my job/the src/k.cl", "#include \"near.h\"\n#include <far.h>\nkernel void k(global float *out) { *out = FIRST + NEAR + FAR; }");
    for near in [20.0, 40.0] {
        sandbox.write("my job/the src/near.h", format!("#define NEAR {near}"));
        Output::of(sandbox.command(&format!("bench --json {QUICK}")).arg("my job/job.toml")).json(0);
        assert_eq!(sandbox.floats("out.bin"), [301.0 + near]);
    }
}

#[test]
fn init_writes_a_job_that_runs() {
    let source = "typedef struct { float gain; int shift; } Settings;
        kernel void k(global const int *in, global float *out, local float *tile, constant float *taps, Settings s, int width, float4 bias) {
            int i = get_global_id(1) * width + get_global_id(0);
            tile[get_local_id(1) * get_local_size(0) + get_local_id(0)] = in[i];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = tile[0] * taps[3] * s.gain + bias.w;
        }";
    let sandbox = Sandbox::new(source);
    sandbox.json("init k.cl");
    assert!(sandbox.read("k.toml").contains("global = [\"width\", \"height\"]"));
    assert_eq!(sandbox.json("bench k.toml --time 0.1")["local"], serde_json::json!([16, 16]));
    sandbox.write("k.toml", "# edited");
    sandbox.run("init k.cl").fails(2, &["already there", "--force"]);
    assert_eq!(sandbox.read("k.toml"), "# edited");
}

#[test]
fn an_image_takes_its_channels_from_its_array_and_its_format_from_its_own_kernel() {
    let sandbox = Sandbox::new(
        "kernel void make(global float *y) { y[get_global_id(1) * 3 + I] = I; }
        kernel void other(read_only image2d_t a, global uint *y) { *y = read_imageui(a, (int2)0).x; }
        kernel void k(read_only image2d_t a, global float *y) {
            y[get_global_id(1) * 3 + I] = 2 * read_imagef(a, (int2)(I, get_global_id(1))).x; }",
    );
    sandbox.json("bench k.cl --global 3x2 --time 0.1 --kernel make --arg y.save=a.npy");
    sandbox.json("bench k.cl --global 3x2 --time 0.1 --kernel k --arg a=a.npy --arg y.save=y.bin");
    assert_eq!(sandbox.floats("y.bin"), [0.0, 2.0, 4.0, 0.0, 2.0, 4.0]);
}
