//! Everyday indices over ranges of launches, each beside a neighbour that races.

use std::ops::RangeInclusive;

use crate::safety::{Doubt, Launches, Safe, examine};

/// The arguments `n` and `t`.
const N: usize = 3;
const T: usize = 4;

fn launches(global: &[RangeInclusive<u64>], [n, t, pitch]: [RangeInclusive<i128>; 3]) -> Launches {
    let integers = vec![None, None, None, Some(n), Some(t), Some(pitch)];
    Launches { global: global.to_vec(), local: None, integers }
}

fn verdict(launches: &Launches, body: &str) -> Result<Safe, Doubt> {
    let text = format!(
        "kernel void k(global float *a, global uchar *bytes, global const float *in, int n, int t, int pitch) {{
            int x = get_global_id(0), y = get_global_id(1); {body} }}"
    );
    examine(&text, "k", launches)
}

/// Each body is safe, and is doubted once its one text is replaced by the other.
#[track_caller]
fn assert_safe_until(launches: &Launches, cases: &[(&str, &str, &str)]) {
    for (body, right, wrong) in cases {
        assert_eq!(verdict(launches, body).err(), None, "{body}");
        let racy = body.replacen(right, wrong, 1);
        let doubt = verdict(launches, &racy);
        let is_race = matches!(
            doubt,
            Err(Doubt::ConflictingStores(_) | Doubt::ReadsOthersStores(_) | Doubt::Scatter(_))
        );
        assert!(is_race, "{racy}: {doubt:?}");
    }
}

const ELIMINATION: &str =
    "if (x < n - 1 - t && y < n - t) a[n * (x + 1 + t) + y + t] -= in[x] * a[n * t + y + t];";

#[test]
fn a_step_argument_is_used_together_with_its_guard() {
    for n in [4096..=4096, 100..=4096] {
        let square = launches(&[32..=4096, 8..=4104], [n.clone(), 0..=4096, 0..=0]);
        assert_safe_until(
            &square,
            &[
                (ELIMINATION, "x + 1 + t", "x + t"),
                (ELIMINATION, "y < n - t", "y <= n - t + 1"),
                ("if (x < n - 1 - t && y == 0) a[x + 1 + t] -= a[t];", " && y == 0", ""),
                (
                    "x += t + 1; y += t + 1; if (x < n && y < n) a[y * n + x] -= a[y * n + t] * a[t * n + x];",
                    "x += t + 1",
                    "x += t",
                ),
                ("if (x >= n) return; if (y) a[y * n + x] = 1; else a[x] = 2;", "a[x]", "a[x + 1]"),
            ],
        );
        assert_eq!(verdict(&square, ELIMINATION).map(|it| it.pinned), Ok(vec![N, T]));
        let line = launches(&[32..=4096], [n, 0..=4095, 0..=0]);
        assert_safe_until(
            &line,
            &[
                ("x += t + 1; if (x < n) a[t * n + x] /= a[t * n + t];", "t + 1", "t"),
                ("if (x < n - 1 - t) a[n * (x + t + 1) + t] = 1;", "n * (x", "t * (x"),
                (
                    "x += t + 1; if (x < n) for (int i = 0; i < n; i++) a[i * n + x] -= a[i * n + t];",
                    "x < n",
                    "x <= n + 1",
                ),
            ],
        );
    }
}

#[test]
fn a_proof_holds_for_every_size_and_value_in_its_ranges() {
    let plane = "a[t * n * pitch + y * n + x] = 1;";
    assert!(verdict(&launches(&[8..=64, 8..=64], [64..=64, 1..=62, 64..=64]), plane).is_ok());
    assert!(verdict(&launches(&[8..=65, 8..=64], [64..=64, 1..=62, 64..=64]), plane).is_err());
    assert!(verdict(&launches(&[8..=64, 8..=64], [63..=64, 1..=62, 64..=64]), plane).is_err());
    let box_of_any_shape = launches(&[1..=300, 1..=300, 1..=300], [1..=300, 0..=0, 1..=300]);
    assert_safe_until(
        &box_of_any_shape,
        &[
            (
                "if (x < n && y < pitch) a[get_global_id(2) * (n * pitch) + y * n + x] = 1;",
                "y < pitch",
                "y <= pitch",
            ),
            (
                "a[(get_global_id(2) * get_global_size(1) + y) * get_global_size(0) + x] = 1;",
                "size(1)",
                "size(0)",
            ),
        ],
    );
    let line = launches(&[1..=5000], [1..=70, -9..=9, 0..=0]);
    assert_safe_until(
        &line,
        &[
            ("a[x / n * n + x % n] = 1;", " + x % n", ""),
            ("a[(x >> 3) * 9 + (x & 7)] = 1;", "* 9", "* 7"),
            ("if (t > 0) a[x * t] = 1;", "t > 0", "t >= 0"),
            ("if (t < 0) a[x] = 1; else a[x + 1] = 2;", "t < 0", "t < x"),
            // An unsigned comparison makes a large number of a negative one.
            ("if (x < t - 8) a[0] = x;", "x <", "(uint)x <"),
            ("a[x * 65536] = 1;", "65536", "65536 * 16384"),
        ],
    );
}

fn in_groups(local: &[u64], launches: Launches) -> Launches {
    Launches { local: Some(local.to_vec()), ..launches }
}

#[test]
fn group_and_local_ids_make_an_index() {
    let rebuilt = "int i = get_group_id(0) * get_local_size(0) + get_local_id(0); if (i < n) a[y * n + i] = a[y * n + x];";
    let tiled = "int g = get_group_id(0), l = get_local_id(0); int at = (g << 7) + l + y * 65536;
        a[at] = 1; a[at + 32] = 2; a[at + 64] = 3; a[at + 96] = 4;";
    let turned = "if (y == 0) a[get_local_id(0) * get_num_groups(0) + get_group_id(0)] = 1;";
    for sizes in [4096..=4096, 64..=4096] {
        let grouped = in_groups(&[32, 2], launches(&[sizes.clone(), 8..=8], [50..=4000, 0..=0, 0..=0]));
        assert_safe_until(
            &grouped,
            &[
                (rebuilt, "get_local_size(0)", "31"),
                (tiled, "at + 96", "at + 97"),
                (tiled, "y * ", "get_group_id(1) * "),
                (turned, "get_num_groups(0)", "100"),
                ("if (get_local_id(0) == 0 && y == 0) a[get_group_id(0)] = 1;", "== 0", "< 2"),
            ],
        );
        let needs = |body| verdict(&grouped, body).map(|it| (it.sees_group, it.needs_whole_groups));
        assert_eq!(needs(rebuilt), Ok((true, sizes.start() != sizes.end())));
        assert_eq!(needs(tiled), Ok((true, false)));
    }
    let uneven = launches(&[100..=100, 8..=8], [50..=50, 0..=0, 0..=0]);
    assert_eq!(verdict(&uneven, rebuilt), Err(Doubt::NoLocalSize));
    let uneven = in_groups(&[32, 2], uneven);
    assert_eq!(verdict(&uneven, rebuilt), Err(Doubt::PartialGroup));
    assert!(verdict(&uneven, tiled).is_ok());
}

#[test]
fn bytes_are_counted_through_casts() {
    let pixel = "if (x < n) { int at = mad24(y, pitch, mad24(x, (int)sizeof(float) * 3, t));
        vstore3(vload3(0, (global float *)(bytes + at)), 0, (global float *)(bytes + at)); }";
    for pitch in [12_000..=12_000, 12_001..=12_001, 12_000..=16_384] {
        let image = launches(&[64..=1024, 2..=2160], [1..=1000, 0..=4096, pitch]);
        assert_safe_until(
            &image,
            &[
                (pixel, "x < n", "x <= n"),
                (pixel, "sizeof(float)", "sizeof(short)"),
                (pixel, "vload3", "0 * vload4(0, (global float *)(bytes + at)).xyz + vload3"),
                ("if (x < 750) *(global float3 *)(bytes + y * pitch + x * 16) = 0;", "* 16", "* 12"),
                (
                    "if (x < n) { global uchar *p = bytes + y * pitch + 4 * x; *(global int *)p = p[3]; }",
                    "p[3]",
                    "p[4]",
                ),
                (
                    "if (x < n) { global uchar *p = bytes + y * pitch + 4 * x; p[0] = *(global int *)p; }",
                    "*)p",
                    "*)(p + 1)",
                ),
            ],
        );
    }
    assert_safe_until(
        &launches(&[1..=4096], [0..=0, 0..=64, 0..=0]),
        &[
            (
                "a = (global float *)((global char *)a + t); a[x] += 1;",
                "a[x] += 1",
                "a[x] = vload2(0, a + x).x",
            ),
            ("vstore_half4((float4)(1), x, (global half *)bytes); bytes[8 * x + 7] = 0;", "+ 7", "+ 8"),
            // These have other sizes on some devices.
            ("((global ulong *)bytes)[x] = bytes[8 * x];", "ulong", "size_t"),
            ("vstore8((uchar8)(0), 0, bytes + x * sizeof(long));", "(long)", "(get_global_id(0) + 1)"),
        ],
    );
}

#[test]
fn indices_and_pointers_run_with_a_loop() {
    let rows = "int first = y * 4, at = mad24(first, pitch, mad24(x, 4, t));
        if (x < 1000) for (int row = first, end = min(n, first + 4); row < end; ++row, at += pitch)
            *(global float *)(bytes + at) += 1;";
    let guarded = "y *= 4; int at = mad24(y, pitch, x * 3);
        if (x < 1000) for (int turn = 0; turn < 4; ++turn) if (y < n) { bytes[at] = bytes[at + 2]; ++y; at += pitch; }";
    for pitch in [4000..=4000, 4000..=8192] {
        let image = launches(&[64..=1024, 2..=540], [1..=2160, 0..=4096, pitch]);
        assert_safe_until(
            &image,
            &[
                (rows, "first + 4", "first + 5"),
                (rows, "at += pitch", "at += 4"),
                (rows, "+= 1;", "+= 1, row -= in[0] > 0;"),
                (guarded, "turn < 4", "turn <= 4"),
                (guarded, "at += pitch;", "at += pitch; at = at + pitch;"),
            ],
        );
    }
    let planes =
        "int at = x; a[at] = 0; at += 64; for (int z = 1; z < n; z++) { a[at] = 1; at += 64; } a[at] = 2;";
    assert_safe_until(
        &launches(&[8..=64], [2..=100, 0..=0, 0..=0]),
        &[
            (planes, "a[at] = 2", "a[at - 1] = 2"),
            (planes, "at += 64; }", "at += 63; }"),
            ("global float *p = a + x * n; for (int j = 0; j < n; j++) *p++ = 1;", "*p++", "*++p = 0, *p++"),
            ("for (int j = n - 1; j >= 0; j--) a[x * n + j] = 1;", "n - 1", "n"),
            ("for (uint j = 8; j > 0; j -= 1) a[x * 8 + j] = 1;", "j > 0", "j >= 0"),
            ("for (uchar j = 0; j < 255; j++) a[x * 255 + j] = 1;", "j++", "j += 7"),
            (
                "int j = 0; while (j < 4) { a[4 * x + j] = 1; j++; }",
                "a[4 * x + j] = 1; j++;",
                "j++; a[4 * x + j] = a[4 * x];",
            ),
            (
                "int at = 4 * x; for (int j = 0; j < 4; j++) { if (in[j] > 0) continue; a[at++] = 1; }",
                "4 * x",
                "3 * x",
            ),
            (
                "int at = 4 * x, j = 0; for (; j < 4; j++) { at++; a[at] = 1; }",
                "j++) { at++;",
                "j += 0) { at++; if (in[at] > 0) continue; j++;",
            ),
            ("int j = 0; for (; j < 4; j++) {} a[x] = a[x + j - 4];", "{}", "if (in[j] > 0) break;"),
        ],
    );
}

#[test]
fn a_loop_strides_over_a_grid_of_any_size() {
    let plain = "for (int i = x; i < n; i += get_global_size(0)) a[2 * i] = a[2 * i + 1];";
    let by_groups = "int lane = get_local_id(0), all = get_global_size(0), first = get_local_size(0) * get_group_id(0);
        long i; a = (global float *)((global char *)a + t); for (i = first + lane; i < n; i += all) a[i] += in[i];";
    let line = in_groups(&[32], launches(&[32..=1 << 17], [1..=1 << 28, 0..=1 << 20, 0..=0]));
    assert_safe_until(
        &line,
        &[
            (plain, "get_global_size(0)", "get_global_size(0) - 1"),
            (plain, "get_global_size(0)", "4096"),
            (plain, "+ 1]", "+ 2]"),
            (by_groups, "first + lane", "lane"),
            (
                "for (size_t i = x; i < n; i += get_local_size(0) * get_num_groups(0)) a[i] = 1;",
                "get_local_size(0) *",
                "31 *",
            ),
            ("while (x < n) { a[x] = 1; x += get_global_size(0); }", "size(0)", "size(1)"),
        ],
    );
    assert_eq!(verdict(&line, plain).map(|it| (it.pinned, it.is_steered_by_data)), Ok((vec![N], false)));
    let both = "for (int row = y; row < t; row += get_global_size(1))
        for (int i = x; i < n; i += get_global_size(0)) a[row * 2048 + i] = 1;";
    assert_safe_until(
        &launches(&[8..=512, 8..=512], [1..=2048, 1..=2048, 0..=0]),
        &[(both, "i < n", "i <= n")],
    );
}
