//! What particular pieces of source mean.

use super::{SAMPLE, printed, read, source};
use crate::syntax::{
    Expr, ExprKind, Number, Printer, Space, Stmt, Type, TypeKind, Unit, driver_macros_used, parse, print,
    read_macro_probe,
};

const VARIABLES: &str = "typedef struct { float x; int list[2]; union { short s; }; } S;
    void f(char c, uint u, long l, float x, double d, float4 v, uchar8 b, __global volatile S *p, image2d_t image)";

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn last_expression(unit: &Unit) -> Expr {
    unit.function("f").unwrap().body.as_ref().unwrap().last().unwrap().expressions()[0].clone()
}

fn expression(text: &str) -> Expr {
    last_expression(&read(&format!("{VARIABLES} {{ {text}; }}")).unwrap())
}

#[test]
fn every_expression_in_the_sample_has_a_type() {
    let unit = read(SAMPLE).unwrap();
    let bodies = unit.functions().filter_map(|function| function.body.as_deref());
    let expressions: Vec<&Expr> = bodies.flat_map(Stmt::all_expressions).collect();
    assert!(expressions.len() > 200);
    for expr in expressions {
        assert_ne!(expr.ty.kind, TypeKind::Unknown, "{expr:?}");
    }
}

#[test]
fn expressions_have_the_types_that_opencl_gives_them() {
    for (text, name) in [
        ("c + c", "int"),
        ("u + 1", "uint"),
        ("u + l", "long"),
        ("c << l", "int"),
        ("x * 2", "float"),
        ("x * 0.5", "double"),
        ("0xFFFFFFFF", "uint"),
        ("4294967295", "long"),
        ("x < d", "int"),
        ("v < x", "int4"),
        ("b == b", "char8"),
        ("b + b", "uchar8"),
        ("v.xyz", "float3"),
        ("v.xyz.hi", "float2"),
        ("b.s0246", "uchar4"),
        ("(float4)(x).y", "float"),
        ("p->s", "short"),
        ("p - p", "long"),
        ("(c ? NULL : p)->x", "float"),
        ("c ? u : x", "float"),
        ("abs(c)", "uchar"),
        ("clamp(v, 0.0f, 1.0f)", "float4"),
        ("dot(v, v)", "float"),
        ("convert_int4_sat_rte(v)", "int4"),
        ("vload2(0, p->list)", "int2"),
        ("read_imageui(image, (int2)(0, 0))", "uint4"),
        ("atomic_inc(p->list)", "int"),
        ("get_global_id(0) + 1", "ulong"),
        ("M_PI_F", "float"),
        ("mad24(get_local_id(0), 3, get_local_id(1))", "int"),
        ("select(0.0f, v, v > 0)", "float4"),
        ("enum E { A, B }; B", "int"),
        ("enum E { A, B }; (enum E)1", "uint"),
        ("enum E { A = 1 << 31 }; (enum E)1", "int"),
        ("enum E { A = ~0u }; A", "uint"),
    ] {
        assert_eq!(expression(text).ty.kind, Type::builtin(name).unwrap().kind, "{text}");
    }
}

#[test]
fn a_part_has_the_qualifiers_of_its_whole() {
    for text in ["p->x", "p[1].list[0]"] {
        let qualifiers = expression(text).ty.qualifiers;
        assert_eq!((qualifiers.space, qualifiers.is_volatile), (Some(Space::Global), true), "{text}");
    }
}

#[test]
fn an_option_makes_literals_single() {
    let unit = parse(&source("void f() { 0.5; }", "-cl-single-precision-constant"), &[]).unwrap();
    assert_eq!(last_expression(&unit).ty.number(), Some(Number::Float));
}

#[test]
fn printing_keeps_the_meaning() {
    for (body, expected) in [
        ("if (c) again: u++; l++;", "if (c) { again: u++; } l++;"),
        ("switch (c) { case 1: case 2: ; int n; default: ; }", "case 1: case 2:; int n; default:; }"),
        ("int a[] = {1, 2, 3}; u = sizeof a;", "u = sizeof(int [3]);"),
        ("int a[][2] = {1, 2, 3, 4};", "int a[][2] = {1, 2, 3, 4};"),
        ("unsigned long long n;", "unsigned long long n;"),
        ("const n = 1;", "const int n = 1;"),
        ("__typeof__(v.xy) pair;", "float2 pair;"),
        ("({ u++; });", "{ u++; }"),
        ("u = - -u - (u - u);", "u = -(-u) - (u - u);"),
        ("u = ((union U { int i; }){1}).i;", "union U { int i; }; u = ((union U){1}).i;"),
        ("\n#define N 4\n_Pragma(\"unroll N\") for (;;);", "#pragma unroll 4 for"),
        ("\n#define F(n)n\n#pragma unroll F(4)\nfor (;;);", "#pragma unroll 4 for"),
    ] {
        let text = on_one_line(&printed(&format!("{VARIABLES} {{ {body} }}")));
        assert!(text.contains(expected), "{body} gave {text}");
    }
}

#[test]
fn a_cast_to_a_vector_is_not_printed_as_a_vector_literal() {
    let unit = read(&format!("{VARIABLES} {{ (v + v).x; }}")).unwrap();
    let cast = last_expression(&unit).cast(Type::of_numbers(Number::Float, 4));
    let text = Printer { variables: &unit.variables, records: &unit.records }.expr(&cast);
    assert!(matches!(expression(&text).kind, ExprKind::Vector(_)), "{text}");
}

#[test]
fn a_tag_of_ours_differs_from_the_sources() {
    let unit = read("struct unnamed_1 { int a; }; typedef struct { int b; } B;").unwrap();
    assert_ne!(unit.records[0].tag, unit.records[1].tag);
}

#[test]
fn macros_expand_as_in_c() {
    for (definitions, used, expected) in [
        ("#define a a + b\n#define b a", "a", "a + a"),
        ("#define f(x) x * g\n#define g(x) f(x)", "f(2)(9)", "2 * 9 * g"),
        ("#define J(a, b) a##b\n#define N 1", "J(N, 2) + J(, N)", "N2 + 1"),
        ("#define Q(a) #a", "Q(a  + \"b\")", r#""a + \"b\"""#),
        ("#define C(...) h(0, ##__VA_ARGS__)", "C() + C(1, 2)", "h(0) + h(0, 1, 2)"),
        ("#define F(a, b) a + b", "F(1,\n#if 0\n2\n#else\n3\n#endif\n)", "1 + 3"),
        ("#if LONG_MIN < INT_MIN && CHAR_BIT == 8 && !UNSET\n#define N 1\n#endif", "N", "1"),
    ] {
        assert_eq!(printed(&format!("{definitions}\nint n = {used};")), format!("int n = {expected};\n"));
    }
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    for text in [SAMPLE.replace('\n', "\r\n"), SAMPLE.replace('\n', "\r"), format!("\u{feff}{SAMPLE}")] {
        assert_eq!(printed(&text), printed(SAMPLE));
    }
}

#[test]
fn the_drivers_constants_win_over_fallbacks_and_stay_names() {
    let source = source(SAMPLE, "");
    let names = driver_macros_used(&source, &[]);
    assert_eq!(names, ["INT_MAX", "M_PI_F", "__OPENCL_VERSION__"]);
    let kernels = ["defined_0", "defined_1", "defined_2", "bit_2_8"].map(String::from);
    let text = print(&parse(&source, &read_macro_probe(&names, &kernels)).unwrap());
    assert!(text.contains("* M_PI_F") && text.contains("Row[4]"), "{text}");
}
