//! Input past a limit is refused, and a tree within the limits is safe to recurse over.

use super::{printed, read, read_files, refusal};
use crate::syntax::{MOST_DEPTH, MOST_TOKENS, print};

/// A source is its start, its opening so many times, its middle, its closing as many times, and its end.
const NESTINGS: [[&str; 5]; 19] = [
    ["int a = ", "(", "1", ")", ";"],
    ["int a = ", "- ", "1", "", ";"],
    ["int a = ", "(int)", "1", "", ";"],
    ["int a = ", "1 + ", "1", "", ";"],
    ["int a = ", "1 + 2 * (", "1", ")", ";"],
    ["int a = (", "1, ", "1", "", ");"],
    ["int a = ", "a = ", "1", "", ";"],
    ["int a = ", "a ? 1 : ", "1", "", ";"],
    ["int a = ", "f(", "1", ")", ";"],
    ["int a = ", "", "a", "[0]", ";"],
    ["int a = ", "{", "1", "}", ";"],
    ["int a = ", "sizeof(int[", "1", "])", ";"],
    ["int ", "*", "a", "", ";"],
    ["int ", "(*", "a", ")", ";"],
    ["", "struct {", "int a;", "} a;", ""],
    ["void f() ", "{", "", "}", ""],
    ["void f() {", "if (1); else ", ";", "", "}"],
    ["#define F(x) x\nint a = ", "F(", "1", ")", ";"],
    ["#if ", "!", "1", "", "\n#endif"],
];

fn nest([start, opening, middle, closing, end]: [&str; 5], times: usize) -> String {
    [start, &opening.repeat(times), middle, &closing.repeat(times), end].concat()
}

fn assert_past_a_limit(text: &str) {
    let error = refusal(text);
    assert!(error.starts_with("k.cl:") && error.contains("limit"), "{error}");
}

/// Lines that each use the one before. `line` gets their numbers for `$` and `@`.
fn chain(line: &str, count: usize) -> String {
    (0..count).map(|n| line.replace('$', &(n + 1).to_string()).replace('@', &n.to_string()) + "\n").collect()
}

#[test]
fn deep_nesting_is_refused() {
    for nesting in NESTINGS {
        assert_past_a_limit(&nest(nesting, 20 * MOST_DEPTH));
    }
}

#[test]
fn the_deepest_trees_can_be_printed_and_dropped_on_a_threads_stack() {
    let depths: Vec<usize> = (1..4 * MOST_DEPTH).collect();
    for nesting in NESTINGS {
        let deepest = depths.partition_point(|&times| read(&nest(nesting, times)).is_ok());
        assert!(deepest >= MOST_DEPTH / 4, "{nesting:?} stops at {deepest}");
        let unit = read(&nest(nesting, deepest)).unwrap();
        assert_eq!(print(&unit.clone()), print(&unit));
    }
}

#[test]
fn short_chains_within_brackets_add_up() {
    assert_past_a_limit(&nest(["int a = ", "(", "1", &(" + 1".repeat(100) + ")"), ";"], 50));
}

#[test]
fn long_flat_code_is_not_deep() {
    let text = format!(
        "int a[] = {{{0}}}; void f() {{ g({0} 1); {1} }}",
        "1 + 1,".repeat(5000),
        "a[0]++;".repeat(5000)
    );
    assert_eq!(printed(&text).matches("1 + 1").count(), 10_000);
}

#[test]
fn types_cannot_grow_from_one_declaration_to_the_next() {
    for line in ["typedef T@ *T$;", "typedef T@ T$[1];", "typedef int T$[sizeof(T@) + sizeof(T@)];"] {
        assert_past_a_limit(&format!("typedef int T0;\n{}", chain(line, 2 * MOST_DEPTH)));
    }
    assert_past_a_limit(&format!("{} int a;", "static ".repeat(2 * MOST_DEPTH)));
}

#[test]
fn macros_that_multiply_are_refused() {
    let word = "w".repeat(1000);
    assert_past_a_limit(&format!("#define M0 {word}\n{}M40", chain("#define M$ M@ M@", 40)));
    assert_past_a_limit(&format!("#define M0(x) x\n{}M60({word})", chain("#define M$(x) M@(x##x)", 60)));
    assert_past_a_limit(&format!("{}M1000", chain("#define M$ M@", 1000)));
}

#[test]
fn too_many_tokens_are_refused() {
    assert_past_a_limit(&";".repeat(MOST_TOKENS + 1));
}

#[test]
fn headers_that_multiply_are_refused() {
    let endless = read_files(&[("k.cl", "#include \"k.cl\"")]).unwrap_err();
    assert!(endless.message.starts_with("headers nest deeper"), "{endless}");

    let (includes, comment) = ("#include \"a.h\"\n".repeat(1000), format!("/*{}*/", "c".repeat(1 << 20)));
    let repeated = read_files(&[("k.cl", &includes), ("a.h", &comment)]).unwrap_err();
    assert!(repeated.message.contains("more tokens than the limit"), "{repeated}");
}
