//! The declarations that a kernel reaches: checked for words that show a work-group, and parsed as C.

use std::collections::HashSet;

use lang_c::ast::TranslationUnit;
use lang_c::driver::{Config, Flavor, parse_preprocessed};
use regex_lite::Regex;

use super::doubt::{Doubt, Feature, Proof};
use super::types::{builtin_names, is_builtin};

/// Each with the starts of the words that show it.
const FEATURES: [(Feature, &[&str]); 7] = [
    (Feature::LocalMemory, &["__local ", "local ", "async_work_group", "address_space "]),
    (Feature::Barrier, &["barrier ", "mem_fence ", "read_mem_fence ", "write_mem_fence "]),
    (
        Feature::WorkGroupQuery,
        &[
            "get_local_",
            "get_group_id ",
            "get_num_groups ",
            "get_enqueued_",
            "work_group_",
            "sub_group_",
            "get_sub_group_",
            "get_num_sub_groups ",
        ],
    ),
    (Feature::Atomics, &["atomic_", "atom_", "_Atomic "]),
    (Feature::Volatile, &["volatile ", "__volatile"]),
    (Feature::Printing, &["printf "]),
    (Feature::Assembly, &["asm ", "__asm"]),
];
const WHOLE_LAUNCH: [&str; 3] = ["get_global_size", "get_global_offset", "get_global_linear_id"];
const DROPPED: &str = "kernel __kernel private __private generic __generic read_only __read_only \
    write_only __write_only read_write __read_write restrict __restrict __restrict__ inline __inline __inline__";
const KEYWORDS: &str =
    "typedef struct union enum const static extern unsigned signed void global __global constant __constant";
/// They change neither a type nor what the code computes.
const HARMLESS_ATTRIBUTES: [&str; 7] = [
    "always_inline",
    "noinline",
    "unused",
    "maybe_unused",
    "opencl_unroll_hint",
    "vec_type_hint",
    "work_group_size_hint",
];
const MOST_TOKENS: usize = 200_000;

pub struct Reached {
    pub unit: TranslationUnit,
    pub sees_whole_launch: bool,
}

/// A function or another declaration at the top level.
#[derive(Default)]
struct Item<'a> {
    /// Without attributes.
    tokens: Vec<&'a str>,
    attributes: Vec<&'a str>,
    /// Those among `attributes` that name one, and are not its arguments.
    attribute_names: Vec<&'a str>,
    /// At least all that it declares.
    names: Vec<&'a str>,
}

pub fn reached(text: &str, kernel: &str) -> Proof<Reached> {
    let token = r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'|\.?\d(?:[eEpP][-+]|[\w.])*|\w+|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^<>=!]=|\S"#;
    let token = Regex::new(token).expect("the pattern is a valid constant");
    if let Some(pragma) = super::expansion::unknown_pragma(text) {
        return Err(Doubt::UnknownPragma(pragma));
    }
    // PoCL renames the built-ins.
    let items =
        divide(token.find_iter(text).map(|it| it.as_str()).map(|it| it.strip_prefix("_cl_").unwrap_or(it)));
    let mut words = HashSet::from([kernel]);
    let mut taken = vec![false; items.len()];
    while let Some(nth) =
        (0..items.len()).find(|&nth| !taken[nth] && items[nth].names.iter().any(|it| words.contains(it)))
    {
        taken[nth] = true;
        words.extend(items[nth].tokens.iter().chain(&items[nth].attributes));
    }
    for (feature, starts) in FEATURES {
        let shows = |word: &&&str| starts.iter().any(|start| format!("{word} ").starts_with(start));
        if let Some(word) = words.iter().filter(shows).filter(|word| **word != "work_group_size_hint").min() {
            return Err(Doubt::Uses { feature, word: (*word).into() });
        }
    }
    let items: Vec<&Item> = items.iter().zip(taken).filter(|it| it.1).map(|it| it.0).collect();
    let mut attributes = items.iter().flat_map(|item| &item.attribute_names);
    if let Some(name) = attributes.find(|name| !HARMLESS_ATTRIBUTES.contains(&name.trim_matches('_'))) {
        return Err(Doubt::UnknownAttribute((*name).into()));
    }
    let kept = items.iter().flat_map(|item| &item.tokens);
    let kept: Vec<&str> =
        kept.copied().filter(|word| !DROPPED.split_whitespace().any(|it| it == *word)).collect();
    if kept.len() > MOST_TOKENS {
        return Err(Doubt::TooLong);
    }
    if words.contains("_Alignas") || casts_a_sequence(&kept) {
        return Err(Doubt::UnknownSyntax);
    }
    // `volatile` cannot occur by now, so it stands for `global`, which C lacks.
    let as_c = kept.into_iter().map(|word| match word {
        "global" | "__global" => "volatile",
        "constant" | "__constant" => "const",
        same => same,
    });
    let source =
        format!("typedef int {};\n{}", builtin_names().join(", "), as_c.collect::<Vec<_>>().join(" "));
    let unit = parse_preprocessed(&Config { flavor: Flavor::StdC11, ..Config::with_gcc() }, source).map_err(
        |error| {
            let near =
                error.source.get(error.offset..).unwrap_or_default().chars().take(30).collect::<String>();
            Doubt::Unparsed(near)
        },
    )?;
    Ok(Reached { unit: unit.unit, sees_whole_launch: WHOLE_LAUNCH.iter().any(|it| words.contains(it)) })
}

/// How a token changes the depth of brackets.
fn step(token: &str) -> i32 {
    i32::from(["(", "{", "["].contains(&token)) - i32::from([")", "}", "]"].contains(&token))
}

/// The parser gives one tree for `(int2)((a, b))` and `(int2)(a, b)`, but the first is `b` twice.
fn casts_a_sequence(tokens: &[&str]) -> bool {
    (0..tokens.len()).filter(|&at| tokens[at..].starts_with(&[")", "(", "("])).any(|at| {
        let opened = tokens[at + 1..].iter().take_while(|it| **it == "(").count() as i32;
        let mut depth = opened;
        let mut lowest = opened;
        for &token in &tokens[at + 1 + opened as usize..] {
            depth += step(token);
            lowest = lowest.min(depth);
            if lowest < 2 || token == "," && depth == lowest {
                break;
            }
        }
        lowest >= 2
    })
}

fn divide<'a>(mut tokens: impl Iterator<Item = &'a str>) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    let mut item = Item::default();
    let mut depth = 0;
    let mut is_body = false;
    while let Some(token) = tokens.next() {
        if token.starts_with("__attribute") {
            let mut within = 0;
            for token in tokens.by_ref() {
                within += step(token);
                if within <= 0 {
                    break;
                }
                item.attributes.push(token);
                if within == 2 && !["(", ")", ","].contains(&token) {
                    item.attribute_names.push(token);
                }
            }
            continue;
        }
        let is_word = token.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let is_own = !is_builtin(token)
            && !KEYWORDS.split(' ').chain(DROPPED.split_whitespace()).any(|it| it == token);
        if is_word
            && is_own
            && (depth == 0 || item.tokens.first_chunk().is_some_and(|it: &[&str; 2]| it.contains(&"enum")))
        {
            item.names.push(token);
        }
        if (token, depth) == ("{", 0) && item.tokens.last() == Some(&")") && !item.tokens.contains(&"=") {
            // A function does not declare its result's type.
            item.names.drain(..item.names.len().saturating_sub(1));
            is_body = true;
        }
        item.tokens.push(token);
        depth += step(token);
        if depth == 0 && (token == ";" || is_body) {
            items.push(std::mem::take(&mut item));
            is_body = false;
        }
    }
    items
}
