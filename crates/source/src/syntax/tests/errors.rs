//! Errors and trees have the user's files and lines.

use super::{read_files, refusal};
use crate::syntax::Stmt;

#[test]
fn an_error_has_its_line_and_cause() {
    for (text, expected) in [
        ("/* one\ntwo */\nint a = ;", "k.cl:3: expected an expression, found `;`"),
        ("#define A 1 + \\\n 2\r\nint a = A\r\nint b;", "k.cl:4: expected `;`, found `int`"),
        ("#define BAD(x) (x + )\n\nint a = BAD(1);", "k.cl:3: expected an expression, found `)`"),
        ("#define F(a, b) a\nint a = F(1);", "k.cl:2: `F` takes 2 argument(s)"),
        ("#define F(a) a\nint a = F(1;\n", "k.cl:2: the call of `F` has no `)`"),
        ("\n#define F(a, a) a", "k.cl:2: the macro's head is malformed"),
        ("#if 0\n#error no\n#else\n#error yes\n#endif", "k.cl:4: #error yes"),
        ("\n#if 1\nint a;", "k.cl:2: this `#if` has no `#endif`"),
        ("\n#if 1 / 0\n#endif", "k.cl:2: the condition is no integer constant"),
        ("\n#include \"absent.h\"", "k.cl:2: cannot find the header \"absent.h\""),
        ("void f() {\n int a;\n", "k.cl:2: expected an expression, found the end"),
        ("\nconst real x;", "k.cl:2: expected a type, found `real`"),
        ("void f() {\n int a = ({ 1; });\n}", "k.cl:2: clpace cannot read a `({ })` whose value is used"),
        ("\nint n = sizeof \"text\";", "k.cl:2: clpace cannot tell the size or type of this operand"),
    ] {
        assert_eq!(refusal(text), expected);
    }
}

#[test]
fn an_error_in_a_header_has_the_headers_name() {
    let files =
        [("k.cl", "#include \"sub/a.h\""), ("sub/a.h", "\n#include \"b.h\""), ("sub/b.h", "\n\nint = 1;")];
    let error = read_files(&files).unwrap_err().to_string();
    assert!(error.ends_with("b.h:3: expected a name, found `=`"), "{error}");
}

#[test]
fn code_from_a_headers_macro_has_the_line_where_it_is_used() {
    let header = "#pragma once\n#define STORE(p) \\\n *p = 1\nvoid g(int *p) { *p = 2; }";
    let text = "#include \"a.h\"\n#include \"a.h\"\nvoid f(int *p) {\n\n STORE(p);\n}";
    let unit = read_files(&[("k.cl", text), ("a.h", header)]).unwrap();
    assert_eq!(unit.functions().count(), 2);
    for (function, file, line) in [("f", "k.cl", 5), ("g", "a.h", 4)] {
        for expr in Stmt::all_expressions(unit.function(function).unwrap().body.as_ref().unwrap()) {
            assert!(unit.files[expr.at.file as usize].ends_with(file));
            assert_eq!(expr.at.line, line);
        }
    }
}
