use proptest::prelude::*;

use super::affine::{Affine, Ranges};
use super::*;

/// Over 64 by 8 work-items if it uses `y`, and else over 64. `n` is 50.
fn verdict(before: &str, body: &str) -> Proof<Safe> {
    let text = format!(
        "{before} __kernel void k(__global float *out, __global const float *in, __global const int *map, int n, int other, float f) {{
            const int i = get_global_id(0), y = get_global_id(1); {body} }}"
    );
    let ids = if body.contains('y') { &[0..=63, 0..=7][..] } else { &[0..=63] };
    examine(&text, "k", ids, &[None, None, None, Some(50), Some(3), None])
}

#[test]
fn work_items_with_elements_of_their_own_are_safe() {
    for (body, pinned) in [
        ("out[i] += _cl_sqrt(in[map[i]]) * f;", vec![]),
        ("if (i >= n) return; out[y * n + i] = in[i];", vec![3]),
        ("if (i < n && y < 5) { size_t at = mad24(y, n, i); out[at] = out[at] * 2; }", vec![3]),
        ("float s = 0; for (int j = 0; j < n; j++) s += in[i * n + j]; out[i] = s;", vec![]),
        ("for (int j = 0; j < n; ++j) out[i * n + j] = 0;", vec![3]),
        ("__global float *row = out + 2 * i; row[0] = 1; *(row + 1) = row[0];", vec![]),
        ("vstore4((float4)(1.0f, 2.0f, 3.0f, f), i, out);", vec![]),
        ("((__global float4 *)out)[i].x = 1; if (i == 0) ((global float4 *)out)[64] = 0;", vec![]),
        ("float t[4][4]; for (int a = 0; a < 4; a++) t[a][map[a]] = f; out[63 - i] = t[1][2];", vec![]),
        ("switch (map[i]) { case 0: case 1: out[i] = 1; break; default: out[i + 64] = 2; }", vec![]),
        ("int row = i / n, column = i % n; out[row * n + column] = in[column];", vec![3]),
        ("out[min(i, 63)] = 1;", vec![]),
        ("int2 at = (int2)(i, y); out[at.x * 8 + at.y] = 0;", vec![]),
    ] {
        assert_eq!(verdict("", body), Ok(Safe { pinned, may_split: true }), "{body}");
    }
    let strided = verdict("", "for (int j = i; j < 1000; j += get_global_size(0)) out[j] = 0;");
    assert_eq!(strided, Ok(Safe { pinned: vec![], may_split: false }));
    let others = "typedef float real; __constant int STEP = 2; inline void put(global real *to, int at) { to[at * STEP] = 1; }
        __kernel __attribute__((reqd_work_group_size(8, 1, 1))) void sum(__local int *a) { barrier(1); }";
    assert!(verdict(others, "put(out, i);").is_ok());
}

#[test]
fn anything_that_another_local_size_could_change_is_doubted() {
    let helpers = "int lane(void) { return get_local_id(0); } typedef volatile int flag; void bump(int *at) { *at /= 2; }
        typedef struct { global float *p; } Holder; int seen; typedef uchar small;";
    for (body, words) in [
        ("out[i] = lane();", "`get_local_id`"),
        ("__local float tile[4]; out[i] = 0;", "local memory"),
        ("flag v = 1; out[i] = v;", "volatile"),
        ("out[i] = mystery(i);", "`mystery`"),
        ("seen = i;", "share"),
        ("out[map[i]] = in[i];", "scatter"),
        ("int at = i; if (in[i] > 0) at = 0; out[at] = 1;", "scatter"),
        ("int at = i; bump(&at); out[at] = 1;", "scatter"),
        ("int at = i; for (int j = 0; j < 2; j++) { out[at] = 1; at = 0; }", "scatter"),
        ("small at = i * 8; out[at] = 1;", "scatter"),
        ("out[i / 2] = 1;", "store to one element"),
        ("out[i % 8] = 1;", "store to one element"),
        ("if (i < 8) f = i / 8; out[i % 8] = 1;", "store to one element"),
        ("out[min(i, n)] = 1;", "scatter"),
        ("out[(int)(i * f)] = 1;", "scatter"),
        ("sincos(f, out + map[i]);", "scatter"),
        ("out[0] += in[i];", "one element"),
        ("out[i] = y;", "store to one element"),
        ("out[y * n + i] = 1;", "store to one element"),
        ("if (i < n || f > 0) out[y * n + i] = 1;", "store to one element"),
        ("out[i] = out[i + 1];", "read what others"),
        ("out[i] = out[map[i]];", "read what others"),
        ("for (int j = 0; j <= n; j++) out[i * n + j] = 0;", "store to one element"),
        ("for (int j = 0; j < 1 && out[2 * i + 2 * j] > 0; j++) out[2 * i] = 0;", "read what others"),
        ("vstore4((float4)(f), 0, out + i);", "store to one element"),
        ("out[i] = 0; ((global char *)out)[i] = 1;", "one element"),
        ("Holder h; h.p = out; h.p[0] = 1;", "pointer in a struct"),
        ("global float *p = f > 0 ? out : (global float *)in; p[i] = 1;", "cannot follow"),
        ("again: out[i] = 1; if (f < 0) goto again;", "label"),
    ] {
        let doubt = verdict(helpers, body).expect_err(body);
        assert!(doubt.contains(words), "{body}: {doubt}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    /// Two ids and a loop's counter, against trying every pair of work-items.
    #[test]
    fn a_meeting_is_never_missed(a in [-9..9i128, -9..9, -3..4, -9..9], changes in [0..9i128, 0..9, -3..4, -9..9], tops in [0..4i128, 0..4, 0..3]) {
        let b = [a[0] + changes[0] / 8, a[1] + changes[1] / 8, changes[2], changes[3]];
        let ranges: Ranges = [(0, (0, tops[0])), (1, (0, tops[1])), (2, (0, 0)), (3, (0, tops[2]))].into();
        let affine = |[x, y, turn, constant]: [i128; 4]| Affine::of(constant).plus(x, &Affine::unknown(0)).plus(y, &Affine::unknown(1)).plus(turn, &Affine::unknown(3));
        let all: Vec<[i128; 3]> = (0..48).map(|nth| [nth % 4, nth / 4 % 4, nth / 16]).filter(|it| (0..3).all(|d| it[d] <= tops[d])).collect();
        let at = |of: [i128; 4], it: &[i128; 3]| of[0] * it[0] + of[1] * it[1] + of[2] * it[2] + of[3];
        let meet = all.iter().any(|p| all.iter().any(|q| p[..2] != q[..2] && at(a, p) == at(b, q)));
        let found = races::may_meet((&affine(a), &ranges), (&affine(b), &ranges));
        prop_assert!(found == meet || found && a[..2] != b[..2]);
    }
}
