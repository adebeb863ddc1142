mod enumerated;
mod idioms;

use super::*;

/// Over 64 by 8 work-items if it uses `y`, and else over 64. `n` is 50.
fn verdict(before: &str, body: &str) -> Proof<Safe> {
    let text = format!(
        "{before} __kernel void k(__global float *out, __global const float *in, __global const int *map, int n, int other, float f) {{
            const int i = get_global_id(0), y = get_global_id(1); {body} }}"
    );
    let global = if body.contains('y') { vec![64..=64, 8..=8] } else { vec![64..=64] };
    let integers = vec![None, None, None, Some(50..=50), Some(3..=3), None];
    examine(&text, "k", &Launches { global, local: None, integers })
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
        assert_eq!(verdict("", body).map(|it| (it.pinned, it.may_split)), Ok((pinned, true)), "{body}");
    }
    let strided = verdict("", "for (int j = i; j < 1000; j += get_global_size(0)) out[j] = 0;");
    assert_eq!(strided.map(|it| (it.pinned, it.may_split)), Ok((vec![], false)));
    let others = "typedef float real; __constant int STEP = 2; inline void put(global real *to, int at) { to[at * STEP] = 1; }
        __kernel __attribute__((reqd_work_group_size(8, 1, 1))) void sum(__local int *a) { barrier(1); }";
    assert!(verdict(others, "put(out, i);").is_ok());
}

#[test]
fn a_kernel_that_sees_its_group_is_told_from_one_that_does_not() {
    let required = "__attribute__((reqd_work_group_size(8, 1, 1)))";
    for (before, body, sees) in
        [("", "out[i] = f;", false), ("", "out[i] = get_local_id(0);", true), (required, "out[i] = f;", true)]
    {
        assert_eq!(
            verdict(before, body).map(|it| (it.sees_group, it.may_split)),
            Ok((sees, !sees)),
            "{body}"
        );
    }
}

#[test]
fn only_a_call_is_a_function_of_the_group() {
    assert!(verdict("", "int work_group_start = i; out[work_group_start] = 1;").is_ok());
    assert!(verdict("", "out[i] = work_group_all(i);").is_err());
}

#[test]
fn anything_that_another_local_size_could_change_is_doubted() {
    let helpers = "int lane(void) { return get_sub_group_local_id(); } typedef volatile int flag; void bump(int *at) { *at /= 2; }
        typedef struct { global float *p; } Holder; int seen; typedef uchar small;";
    for (body, words) in [
        ("out[i] = lane();", "`get_sub_group_local_id`"),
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
        ("out[min(i, n)] = 1;", "store to one element"),
        ("out[convert_int_sat(i * f)] = 1;", "scatter"),
        ("sincos(f, out + map[i]);", "scatter"),
        ("out[0] += in[i];", "one element"),
        ("out[i] = y;", "store to one element"),
        ("out[y * n + i] = 1;", "store to one element"),
        ("if (i < n || f > 0) out[y * n + i] = 1;", "store to one element"),
        ("out[i] = out[i + 1];", "read what others"),
        ("out[i] = out[map[i]];", "read what others"),
        ("for (int j = 0; j <= n; j++) out[i * n + j] = 0;", "store to one element"),
        ("for (int j = 0; out[2 * i + 2 * j] > 0 && j < 1; j++) out[2 * i] = 0;", "read what others"),
        ("vstore4((float4)(f), 0, out + i);", "store to one element"),
        ("out[i] = 0; ((global char *)out)[i] = 1;", "one element"),
        ("Holder h; h.p = out; h.p[0] = 1;", "pointer in a struct"),
        ("global float *p = f > 0 ? out : (global float *)in; p[i] = 1;", "cannot follow"),
        ("again: out[i] = 1; if (f < 0) goto again;", "label"),
    ] {
        let doubt = verdict(helpers, body).expect_err(body).to_string();
        assert!(doubt.contains(words), "{body}: {doubt}");
    }
}

#[test]
fn what_the_walk_does_not_model_is_doubted() {
    let rows = "typedef struct { float a[2]; } Row; typedef float Two[2]; typedef Two Four[2];";
    for (before, body, words) in [
        ("", "int2 p = (int2)(i + 1, 0); f = out[--p.x]; out[i + 1] = f;", "read what others"),
        (
            "typedef float f4 __attribute__((ext_vector_type(4)));",
            "((global f4 *)out)[i] = 0;",
            "`ext_vector_type`",
        ),
        ("typedef int tiny __attribute__((unused, mode(QI)));", "tiny at = i * 8; out[at] = 0;", "`mode`"),
        ("", "int at __attribute__((cleanup(g))) = i; out[at] = 0;", "`cleanup`"),
        ("clpace_pragma pack\n", "out[i] = 0;", "`pack`"),
        ("_Pragma(\"clang fp reassociate(on)\") void g(void) {}", "out[i] = 0;", "`clang`"),
        ("", "{ enum { i }; out[i] = f; }", "enumerator"),
        ("", "int2 p = (int2)((i, 0)); out[p.x] = f;", "syntax"),
        ("", "{ int i = i; out[i] = f; }", "before it has a value"),
        ("", "float s; for (int j = 0; j < n; j++) s += in[j]; out[i] = s;", "before it has a value"),
        ("", "float s; if (f > 0) s = 1; out[i] = s;", "before it has a value"),
        ("", "int j = i; out[j++] = out[j];", "no set order"),
        ("", "int at = 0; for (int j = 0; j < 2; j += (at = i, 1)) out[at] = f;", "scatter"),
        ("", "uint u = 0; if (u - 1 + (long)2 > 1) out[0] = i;", "one element"),
        ("", "out[i] = (size_t)&f;", "pointer and a number"),
        ("", "out[i] = (i < 0 && vload2(i, out) > 0).x;", "condition"),
        ("", "long long at = i; out[at] = 0;", "type"),
        ("typedef long unsigned long wide;", "wide at = i; out[at] = 0;", "type"),
        ("", "((global float __attribute__((vector_size(16))) *)out)[i] = 0;", "`vector_size`"),
        ("", "out[i] = 1/*in; out[0] = i;", "one element"),
        ("", "out[i] = UNDECLARED;", "type"),
        ("", "out[i] = __builtin_astype((&f), ulong);", "pointer and a number"),
        ("", "int4 p = (int4)(i, 0, 0, 0); p.lo[0] = 0; out[p.x] = f;", "expression"),
        ("", "float4 p = f; out[i] = p[n];", "expression"),
        ("", "_Static_assert(1, \"so\"); out[i] = f;", "does not"),
        ("", "_Bool set = f; out[i] = set;", "does not"),
        ("", &format!("out[i] = {}f;", "- ".repeat(300)), "limit of 256"),
        ("enum { NONE = (~0u + 1ul) % 2 + (~0u < 1) };", "out[i * NONE] = f;", "scatter"),
        ("typedef enum { A } E;", "E e = 0; if (e - 1 + (long)2 > 1) out[0] = i;", "one element"),
        ("typedef size_t S;", "((global S *)out)[i] = 0; ((global ulong *)out)[i] = 1;", "one element"),
        (rows, "((global Row *)out)[i].a[2] = f;", "scatter"),
        (rows, "1[((global Row *)out)[0].a] = i;", "cannot follow"),
        (rows, "**((global Two *)out + i) = 0; ***((global Four *)out + i) = 1;", "one element"),
        ("typedef float T;", "{ typedef float2 T; } ((global T *)out)[i] = 0;", "twice"),
        (
            "struct S { float a; };",
            "((global struct S *)out)[i].a = 0; struct S { float b, a; };",
            "two structs",
        ),
    ] {
        let doubt = verdict(before, body).expect_err(body).to_string();
        assert!(doubt.contains(words), "{body}: {doubt}");
    }
    for (before, body) in [
        ("__attribute__((always_inline)) float g(float x) { return x; }", "out[i] = g(f);"),
        ("", "float s; int j; if (f > 0) s = 1; else s = 2; for (j = 0; j < n; j++) s += 1; out[i] = s;"),
        ("", "float2 p; p.s0 = p.s1 = f; out[i] = p.x + (float)((i) + max(i, n));"),
        ("", "float t[2][2] = {{f}}; float (*row)[2] = t; out[i] = row[1][0];"),
        ("", "global const float (*rows)[4] = (global const float (*)[4])in; out[i] = rows[i][1];"),
        ("", "uint u = i; if (u > 0) out[u - 1] = 0;"),
        (
            "",
            "uint u = __builtin_astype((f), uint); out[y * 64 + i] = u ? (__builtin_inff()) : __builtin_astype((u), float);",
        ),
        ("int unreached(void) { return ({ 1; }); }", "out[i] = f;"),
        ("typedef struct { float a; } queue_t;", "queue_t q = {f}; out[i] = q.a;"),
        (
            "float g(float x);",
            "int j = 0; do { out[i] += g(f); } while (++j < n); } float g(float x) { return x;",
        ),
    ] {
        assert_eq!(verdict(before, body).err(), None, "{body}");
    }
}

#[test]
fn a_float_becomes_an_integer_only_where_it_is_sure_to_fit() {
    let helpers = "typedef struct { float t; int id; } Hit; int whole(float x) { return x; } float twice(int x) { return 2 * x; }";
    for body in [
        "out[i] = (uchar)(in[i] * 255.0f);",
        "((global uchar *)out)[i] = in[i];",
        "int level = floor(f); out[i] = level;",
        "int level = 0; level += f; out[i] = level;",
        "out[i] = whole(f);",
        "out[i] = twice(f);",
        "out[i] = convert_uchar4(vload4(i, in)).x;",
        "int2 p = (int2)(f, 0); out[i] = p.x;",
        "Hit hit = {0, f}; out[i] = hit.t;",
        "Hit hit; hit.id = f; out[i] = 0;",
        "out[i] = (uchar)clamp(f, 0.0f, 256.0f);",
        "out[i] = (uchar)min(max(f, 0.0f), 255.0f);",
        "float g = clamp(f, 0.0f, 1.0f); g *= 300; out[i] = (uchar)g;",
    ] {
        assert!(verdict(helpers, body).expect_err(body).to_string().contains("converts a float"), "{body}");
    }
    for body in [
        "out[i] = convert_uchar_sat(in[i] * 255.0f);",
        "out[i] = (uchar)(clamp(in[i], 0.0f, 1.0f) * 255.0f + 0.5f);",
        "float g = fmin(fmax(f, -1.0f), 1.0f); out[i] = (char)round(g * 127);",
        "uchar c = map[i]; out[i] = (uchar)(0.3f * c + 0.7f * c);",
        "Hit hit = {f, i}; int above = f > 0; bool set = f; out[i] = hit.t + twice(above) + set;",
    ] {
        assert_eq!(verdict(helpers, body).err(), None, "{body}");
    }
}

#[test]
fn fast_maths_and_unknown_options_are_doubted() {
    let floats = verdict("", "out[i] = in[i] / f;").unwrap();
    let integers = verdict("", "((global int *)out)[i] = map[i];").unwrap();
    assert!(check_options("-D A=1 -DB=\"a -b\" -I \"x y\" -cl-std=CL1.2", &floats).is_ok());
    assert_eq!(
        check_options("-DA -cl-fast-relaxed-math", &floats),
        Err(Doubt::FastMaths("-cl-fast-relaxed-math".into()))
    );
    assert!(check_options("-cl-fast-relaxed-math", &integers).is_ok());
    assert_eq!(check_options("-ffast-math", &integers), Err(Doubt::UnknownOption("-ffast-math".into())));
}

#[test]
fn data_that_steers_is_told_from_data_that_does_not() {
    for (body, steers) in [
        ("for (int j = 0; j < n; j++) out[i] += in[j] * map[i];", false),
        ("out[i] = in[map[i]];", true),
        ("for (int j = 0; j < map[i]; j++) out[i] += 1;", true),
        ("int at = 0; for (int j = 0; j < 4; j++) if (in[j] > 0) out[i] += in[at++];", true),
        ("int at = 0; for (int j = 0; j < 4; j++) if (j < i) out[i] += in[at++];", false),
        ("float s = 0; for (int j = 0; j < 4; j++) s += out[4 * i + j]; out[4 * i] = s;", false),
        ("while (out[i] > f) out[i] /= 2;", true),
        ("float t[2] = {1, 2}; out[i] = t[map[i]];", true),
    ] {
        assert_eq!(verdict("", body).map(|it| it.is_steered_by_data), Ok(steers), "{body}");
    }
}
