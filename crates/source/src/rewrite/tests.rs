//! What the rewrites look like, and when they are offered. The differential tests show that they are right.

use std::path::Path;

use super::*;
use crate::syntax::parse;
use crate::text::{Source, SourceFile};

const GPU: Target = Target {
    is_cpu: false,
    is_nvidia: true,
    vector_width: 1,
    compute_units: 100,
    local_memory_bytes: 48 << 10,
    max_group_size: 1024,
};
const CPU: Target = Target { is_cpu: true, is_nvidia: false, vector_width: 8, compute_units: 2, ..GPU };

const PRODUCT: &str = "kernel void k(global float *a, global float *b, global float *c, int n) {
    int i, row = get_global_id(1), column = get_global_id(0);
    if (row >= n || column >= n) return;
    for (i = 0; i < n; i++) c[row * n + column] += a[row * n + i] * b[column * n + i];
}";
const SMOOTH: &str = "float at(global const float *x, int i, int n) { return x[clamp(i, 0, n - 1)]; }
kernel void k(global const float *x, global float *y, int n) {
    int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i < n) y[i] = (at(x, i - 2, n) + at(x, i + 1, n)) / n;
}";

/// The kernel `k`, whose argument `n` is 100.
fn rewriter(text: &str, global: &[u64], target: &Target) -> Rewriter {
    let file = SourceFile { path: "k.cl".into(), text: text.into() };
    let unit = parse(&Source::new(vec![file], "", Path::new(".")).unwrap(), &[]).unwrap();
    let launch = LaunchFacts {
        kernel: "k".into(),
        global: global.to_vec(),
        local: Some(vec![16; global.len()]),
        integers: [("n".into(), 100)].into(),
        aliased: false,
        largest_global: Default::default(),
    };
    Rewriter::new(unit, &launch, target).unwrap()
}

fn text(rewriter: &Rewriter, setting: Setting) -> String {
    rewriter.program(&[&rewriter.rewrite(&setting.numbers()).unwrap()])
}

fn first_guess(rewriter: &Rewriter) -> Setting {
    Setting::of_numbers(&rewriter.guesses()[0]).unwrap()
}

#[test]
fn a_sum_in_global_memory_moves_to_a_register() {
    let setting = Setting { level: Level::NoOverlap, ..Setting::UNCHANGED };
    insta::assert_snapshot!(text(&rewriter(PRODUCT, &[112, 112], &GPU), setting));
}

#[test]
fn a_gpu_stages_the_loads_of_merged_work_items() {
    let setting =
        Setting { level: Level::Tiled, local: [8, 4], merge: [2, 4, 1], stage: 8, ..Setting::UNCHANGED };
    insta::assert_snapshot!(text(&rewriter(PRODUCT, &[112, 112], &GPU), setting));
}

#[test]
fn a_cpu_runs_the_interior_as_vectors() {
    let setting = Setting { level: Level::Interior, local: [1, 1], width: 4, ..Setting::UNCHANGED };
    insta::assert_snapshot!(text(&rewriter(SMOOTH, &[112], &CPU), setting));
}

#[test]
fn the_first_guess_puts_neighbours_at_neighbouring_addresses() {
    let across =
        "kernel void k(global float *y, int n) { y[get_global_id(0) * 128 + get_global_id(1)] = 1; }";
    let along = "kernel void k(global float *y, int n) { y[get_global_id(1) * 128 + get_global_id(0)] = 1; }";
    assert_eq!(first_guess(&rewriter(across, &[128, 128], &GPU)).layout, 1);
    assert_eq!(first_guess(&rewriter(along, &[128, 128], &GPU)).layout, 0);
}

#[test]
fn an_id_that_is_taken_apart_becomes_axes() {
    let flat = "kernel void k(global float *x, global float *y, int n) {
        int i = get_global_id(0), row = i / n, column = i - row * n;
        if (row < 40) y[i] = x[row] * x[column];
    }";
    let layouts = rewriter(flat, &[4096], &GPU).kernel.layouts;
    let lens = |layout: &layouts::Layout| Vec::from_iter(layout.domain.whole.axes.iter().map(|it| it.len));
    assert_eq!(lens(&layouts[0]), [4000]);
    assert!(layouts.iter().any(|it| lens(it) == [100, 40]));
}

#[test]
fn a_kernel_with_a_barrier_keeps_its_launch_and_sees_other_stores() {
    let waiting = "kernel void k(global float *x, global float *y, int n) {
        y[get_global_id(0)] = x[n];
        barrier(CLK_GLOBAL_MEM_FENCE);
    }";
    let rewriter = rewriter(waiting, &[64], &GPU);
    assert!(rewriter.limits()[0].to_string().starts_with("k.cl:3 sees or waits"));
    for guess in rewriter.guesses() {
        let rewritten = rewriter.rewrite(&guess).unwrap();
        assert!(rewriter.program(&[&rewritten]).contains("restrict x, __global float *y"));
        assert_eq!((rewritten.global, rewritten.local), (vec![64], Some(vec![16])));
    }
}

#[test]
fn a_ladder_ends_at_its_setting_and_names_each_rewrite() {
    for (source, global) in [(PRODUCT, &[112, 112][..]), (SMOOTH, &[112])] {
        for target in [CPU, GPU] {
            let rewriter = rewriter(source, global, &target);
            for guess in rewriter.guesses() {
                let (kinds, rungs): (Vec<_>, Vec<_>) = rewriter.ladder(&guess).into_iter().unzip();
                assert_eq!(rungs.last(), Some(&guess));
                assert_eq!(kinds, rewriter.rewrite(&guess).unwrap().kinds);
            }
        }
    }
}

#[test]
fn only_integers_that_decide_an_address_or_a_loop_steer() {
    let steers = |statement: &str| {
        let source = format!(
            "kernel void k(global int *v, global int *y, int n) {{ int i = get_global_id(0); {statement} }}"
        );
        rewriter(&source, &[64], &CPU).is_steered_by_data()
    };
    assert!(!steers("y[i] = v[i] > 0 ? n : 0;"));
    assert!(steers("int j = v[i] + 1; y[j] = 0;"));
    assert!(steers("for (int j = 0; j < v[i]; j++) y[i]++;"));
    assert!(steers("int j = 0; if (v[i] > 0) j = n; y[i] = n / j;"));
}

fn as_vectors(body: &str) -> Option<String> {
    let source = format!("kernel void k(global float *x, global float *y, int n) {{ {body} }}");
    let rewriter = rewriter(&source, &[16], &CPU);
    let setting = Setting { level: Level::Tiled, local: [1, 1], width: 4, ..Setting::UNCHANGED };
    Some(rewriter.program(&[&rewriter.rewrite(&setting.numbers()).ok()?]))
}

#[test]
fn lanes_of_a_variable_that_may_have_wrapped_are_widened_one_by_one() {
    let text = as_vectors("uint i = get_global_id(0) - 2; long wide = i; y[get_global_id(0)] = wide;");
    assert!(text.unwrap().contains("long4 wide = convert_long4("));
}

#[test]
fn a_vector_is_no_factor_of_a_stride_even_where_its_range_is_one_value() {
    let text = as_vectors("short i = get_global_id(0); int step = x[0]; y[i] = x[(i >> 4) * step];").unwrap();
    assert!(!text.contains("x[(i >> 4) * step]"), "{text}");
}

#[test]
fn a_product_behind_a_constant_test_still_fuses() {
    let sum = |test: &str| {
        as_vectors(&format!(
            "const int on = 1; int i = get_global_id(0); y[i] = ({test} ? x[i] * x[0] : 0) + x[1];"
        ))
    };
    assert!(sum("on").unwrap().contains("* (float4)(x[0]) + (float4)(x[1])"));
    assert_eq!(sum("0.5f > 0"), None);
}

#[test]
fn a_product_behind_a_variable_test_still_does_not_fuse() {
    let source =
        "kernel void k(global float *y, int n) { int on = 1; y[n] = (on ? y[0] * y[1] : 0) + y[2]; }";
    let setting = Setting { level: Level::Constants, ..Setting::UNCHANGED };
    assert!(text(&rewriter(source, &[1], &CPU), setting).contains("(on ? y[0] * y[1]"));
}

#[test]
fn a_known_test_leaves_no_product_of_two_literals() {
    let with_default = |default: &str| {
        let source =
            format!("kernel void k(global float *y, int n) {{ y[0] += (n < 5 ? y[1] : {default}) * 0.7f; }}");
        text(&rewriter(&source, &[1], &CPU), Setting { level: Level::Constants, ..Setting::UNCHANGED })
    };
    assert!(with_default("0.3f").contains("(n < 5 ? y[1] : 0.3f) * 0.7f"));
    assert!(with_default("0.0f").contains("0.0f * 0.7f"));
}

#[test]
fn a_known_test_leaves_no_product_behind_a_test_of_literals() {
    let source =
        "kernel void k(global float *y, int n) { y[0] += (n < 5 ? y[1] : 0) < 1 ? y[2] * y[3] : 0; }";
    let setting = Setting { level: Level::Constants, ..Setting::UNCHANGED };
    assert!(text(&rewriter(source, &[1], &CPU), setting).contains("(n < 5 ? y[1] : 0) < 1"));
}
