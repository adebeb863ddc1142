//! Generated, mutated and random sources.

use clpace_testing::seeded;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{SAMPLE, printed, read};
use crate::syntax::{Binary, Stmt, print, tokens};

/// Each `$` stands for an operand. Every form has its own brackets, so the parser needs no precedence for it.
const EXPRESSIONS: [&str; 20] = [
    "(-$)",
    "(+$)",
    "(!$)",
    "(~$)",
    "(*$)",
    "(&$)",
    "(++$)",
    "(--$)",
    "($++)",
    "($--)",
    "((long)$)",
    "($ = $)",
    "($ <<= $)",
    "($ ? $ : $)",
    "($[$])",
    "($.x)",
    "max($, $)",
    "((float2)($, $))",
    "((S){$, .y = $})",
    "((__global int (*)[2])$)",
];
const LEAVES: [&str; 7] = ["a", "p", "v", "s", "'1'", "M_PI_F", "sizeof(S)"];
/// Each `@` stands for a statement, and each `$` for an expression.
const STATEMENTS: [&str; 10] = [
    "if ($) @",
    "if ($) @ else @",
    "while ($) @",
    "do @ while ($);",
    "for (int i = $, *j; $; $) @",
    "\n#pragma unroll 2\nfor (;;) @",
    "switch ($) { case 1: @ default: @ }",
    "{ @ @ }",
    "{ const int a = $; @ }",
    "label: @",
];

fn fill(form: &str, mark: char, parts: &[String]) -> String {
    let mut pieces = form.split(mark);
    let first = pieces.next().unwrap().to_owned();
    pieces.zip(parts).fold(first, |text, (piece, part)| text + part + piece)
}

fn expressions() -> impl Strategy<Value = String> {
    let binary = Binary::ALL.map(|(_, symbol, _)| format!("($ {symbol} $)"));
    let forms: Vec<String> = EXPRESSIONS.map(String::from).into_iter().chain(binary).collect();
    select(&LEAVES).prop_map(|leaf| format!("({leaf})")).prop_recursive(4, 40, 3, move |inner| {
        (select(forms.clone()), prop::array::uniform3(inner))
            .prop_map(|(form, parts)| fill(&form, '$', &parts))
    })
}

fn statements() -> impl Strategy<Value = String> {
    let simple = (select(&["$;", "return $;", "break;", ";"]), expressions());
    simple.prop_map(|(form, part)| fill(form, '$', &[part])).prop_recursive(4, 16, 2, |inner| {
        (select(&STATEMENTS), prop::array::uniform3(expressions()), prop::array::uniform2(inner))
            .prop_map(|(form, values, bodies)| fill(&fill(form, '$', &values), '@', &bodies))
    })
}

fn in_function(body: &str) -> String {
    format!("typedef struct {{ int x, y; }} S; int f(int a, int *p, float2 v, S s) {{ {body} }}")
}

fn body_of(text: &str) -> Vec<Stmt> {
    read(text).unwrap().function("f").unwrap().body.clone().unwrap()
}

/// The sample's tokens and line breaks.
fn pieces() -> Vec<String> {
    let spaced =
        |token: &tokens::Token| format!("{}{}", if token.follows_space { " " } else { "" }, token.text);
    let lines = tokens::lines(SAMPLE, 0);
    lines.iter().flat_map(|line| line.iter().map(spaced).chain(["\n".into()])).collect()
}

/// Whatever the text, the outcome is a tree that prints, or an error with a line of the text.
fn assert_is_handled(text: &str) {
    match read(text) {
        Ok(unit) => drop(read(&print(&unit))),
        Err(error) => {
            let error = error.to_string();
            let line: usize = error.split(':').nth(1).unwrap().parse().unwrap();
            assert!((1..=text.split(['\n', '\r']).count()).contains(&line), "{error}");
        }
    }
}

#[test]
fn the_printed_sample_prints_the_same() {
    let once = printed(SAMPLE);
    assert_eq!(printed(&once), once);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_printed_expression_has_the_same_tree(expr in expressions()) {
        let text = in_function(&format!("return {expr};"));
        prop_assert_eq!(body_of(&printed(&text)), body_of(&text));
    }

    #[test]
    fn printed_statements_have_the_same_tree_and_text(stmt in statements()) {
        let text = in_function(&stmt);
        let once = printed(&text);
        prop_assert_eq!(body_of(&once), body_of(&text));
        prop_assert_eq!(printed(&once), once);
    }

    #[test]
    fn mutated_sources_are_handled(edits in prop::collection::vec((0..4, any::<[Index; 2]>()), 1..4)) {
        let mut pieces = pieces();
        for (kind, places) in edits {
            let [at, other] = places.map(|it| it.index(pieces.len()));
            match kind {
                0 => drop(pieces.remove(at)),
                1 => pieces.insert(at, pieces[other].clone()),
                2 => pieces[at] = pieces[other].clone(),
                _ => pieces.swap(at, other),
            }
        }
        assert_is_handled(&pieces.concat());
    }

    #[test]
    fn cut_sources_are_handled(end in 0..SAMPLE.len()) {
        assert_is_handled(&SAMPLE[..end]);
    }

    #[test]
    fn random_tokens_are_handled(
        start in select(&["", "void f() {", "struct {", "#if", "#define F(a, ...)"]),
        pieces in prop::collection::vec(select(pieces()), 0..12),
    ) {
        assert_is_handled(&format!("{start} {}\nF(1, 2)", pieces.concat()));
    }

    #[test]
    fn random_characters_are_handled(text in "([ -~\n\r]|[\"'\\\\#/*.0]|\\PC){0,60}") {
        assert_is_handled(&text);
    }
}
