//! The declarations that a kernel reaches: checked for words that show a work-group, and then parsed.
//!
//! This goes by tokens. The tree drops some attributes, such as those in a cast, and code that the kernel
//! does not reach need not be readable.

use std::collections::HashSet;

use super::doubt::{Doubt, Feature, Proof};
use super::types::is_builtin;
use crate::syntax::tokens::{self, Kind, Token};
use crate::syntax::{self, Unit};

/// Each with the starts of the words that show it.
const FEATURES: [(Feature, &[&str]); 7] = [
    (Feature::LocalMemory, &["__local ", "local ", "async_work_group", "address_space "]),
    (Feature::Barrier, &["barrier ", "mem_fence ", "read_mem_fence ", "write_mem_fence "]),
    (
        Feature::GroupFunction,
        &[
            "get_enqueued_num_sub_groups ",
            "get_max_sub_group_size ",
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
pub const GROUP_QUERIES: [&str; 6] = [
    "get_local_id",
    "get_group_id",
    "get_local_size",
    "get_enqueued_local_size",
    "get_num_groups",
    "get_local_linear_id",
];
const REQUIRED_SIZE: &str = "reqd_work_group_size";
const WHOLE_LAUNCH: [&str; 3] = ["get_global_size", "get_global_offset", "get_global_linear_id"];
const KEYWORDS: &str = "typedef struct union enum const static extern unsigned signed void global __global \
    constant __constant kernel __kernel private __private __generic read_only __read_only write_only \
    __write_only read_write __read_write restrict __restrict __restrict__ inline __inline __inline__";
/// They make types that the tree does not describe exactly.
const UNMODELLED: [&str; 6] = ["_Alignas", "_Complex", "__complex__", "typeof", "__typeof", "__typeof__"];
/// They change neither a type nor what the code computes.
const HARMLESS_ATTRIBUTES: [&str; 8] = [
    REQUIRED_SIZE,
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
    pub unit: Unit,
    pub sees_whole_launch: bool,
    pub sees_group: bool,
    /// Each `sizeof` is of a name. The tree may give an expression another type than a compiler does.
    pub knows_sizes: bool,
}

/// A function or another declaration at the top level.
#[derive(Default)]
struct Item<'a> {
    /// Without attributes.
    tokens: Vec<&'a Token>,
    attributes: Vec<&'a str>,
    /// Those among `attributes` that name one, and are not its arguments.
    attribute_names: Vec<&'a str>,
    /// At least all that it declares.
    names: Vec<&'a str>,
    /// It starts with an enum, whose names stand within braces.
    is_enum: bool,
}

pub fn reached(text: &str, kernel: &str) -> Proof<Reached> {
    if let Some(pragma) = super::expansion::unknown_pragma(text) {
        return Err(Doubt::UnknownPragma(pragma));
    }
    // The text has no comments, but `a/B` comes as `a/*p` where the macro `B` is `*p`.
    let mut all: Vec<Token> = tokens::lines(&text.replace("/*", "/ *"), 0).into_iter().flatten().collect();
    if all.len() > syntax::MOST_TOKENS {
        return Err(Doubt::TooLong);
    }
    for token in &mut all {
        // PoCL renames the built-ins.
        if let Some(name) = token.text.strip_prefix("_cl_") {
            token.text = name.into();
        }
    }
    let items = divide(all.iter());
    let mut words = HashSet::from([kernel]);
    let mut taken = vec![false; items.len()];
    while let Some(nth) =
        (0..items.len()).find(|&nth| !taken[nth] && items[nth].names.iter().any(|it| words.contains(it)))
    {
        taken[nth] = true;
        words.extend(
            items[nth].tokens.iter().map(|it| &*it.text).chain(items[nth].attributes.iter().copied()),
        );
    }
    let reached = items.iter().zip(&taken).filter(|it| *it.1).flat_map(|it| it.0.tokens.windows(2));
    let called: HashSet<&str> = reached.filter(|pair| pair[1].is("(")).map(|pair| &*pair[0].text).collect();
    for (feature, starts) in FEATURES {
        // A variable may well be named `work_group_start`.
        let words = if matches!(feature, Feature::GroupFunction) { &called } else { &words };
        let shows = |word: &&&str| starts.iter().any(|start| format!("{word} ").starts_with(start));
        if let Some(word) = words.iter().filter(shows).min() {
            return Err(Doubt::Uses { feature, word: (*word).into() });
        }
    }
    let items: Vec<&Item> = items.iter().zip(taken).filter(|it| it.1).map(|it| it.0).collect();
    let mut attributes = items.iter().flat_map(|item| &item.attribute_names);
    if let Some(name) = attributes.find(|name| !HARMLESS_ATTRIBUTES.contains(&name.trim_matches('_'))) {
        return Err(Doubt::UnknownAttribute((*name).into()));
    }
    let kept: Vec<Token> = items.iter().flat_map(|item| item.tokens.iter().copied().cloned()).collect();
    if kept.len() > MOST_TOKENS {
        return Err(Doubt::TooLong);
    }
    if UNMODELLED.iter().any(|it| words.contains(it)) {
        return Err(Doubt::UnknownSyntax);
    }
    if kept.split(|it| it.kind != Kind::Word).any(has_reserved_type) {
        return Err(Doubt::UnknownType);
    }
    let knows_sizes = kept.split(|it| it.is("sizeof")).skip(1).all(starts_with_bracketed_name);
    let unit = syntax::parse_expanded(kept).map_err(|error| Doubt::Unparsed(error.message))?;
    let sees_group =
        words.iter().any(|it| GROUP_QUERIES.contains(it) || it.trim_matches('_') == REQUIRED_SIZE);
    Ok(Reached {
        unit,
        sees_group,
        knows_sizes,
        sees_whole_launch: WHOLE_LAUNCH.iter().any(|it| words.contains(it)),
    })
}

/// How a token changes the depth of brackets.
fn step(token: &str) -> i32 {
    i32::from(["(", "{", "["].contains(&token)) - i32::from([")", "}", "]"].contains(&token))
}

fn starts_with_bracketed_name(tokens: &[Token]) -> bool {
    let mut marks = tokens.iter().filter(|it| it.kind != Kind::Word);
    tokens.first().is_some_and(|it| it.is("(")) && marks.nth(1).is_some_and(|it| it.is(")"))
}

/// OpenCL only reserves `long long` and `long double`, and compilers differ on their widths.
fn has_reserved_type(words: &[Token]) -> bool {
    words.iter().any(|it| it.is("long"))
        && words.iter().filter(|it| it.is("long") || it.is("double")).count() > 1
}

fn divide<'a>(mut tokens: impl Iterator<Item = &'a Token>) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    let mut item = Item::default();
    let mut depth = 0;
    let mut is_body = false;
    while let Some(whole) = tokens.next() {
        let token = &*whole.text;
        if token.starts_with("__attribute") {
            let mut within = 0;
            for token in tokens.by_ref().map(|it| &*it.text) {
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
        let is_own = !is_builtin(token) && !KEYWORDS.split_whitespace().any(|it| it == token);
        if whole.kind == Kind::Word && is_own && (depth == 0 || item.is_enum) {
            item.names.push(token);
        }
        if (token, depth) == ("{", 0)
            && item.tokens.last().is_some_and(|it| it.is(")"))
            && !item.tokens.iter().any(|it| it.is("="))
        {
            // A function does not declare its result's type.
            item.names.drain(..item.names.len().saturating_sub(1));
            is_body = true;
        }
        item.is_enum |= token == "enum" && item.tokens.len() < 2;
        item.tokens.push(whole);
        depth += step(token);
        if depth == 0 && (token == ";" || is_body) {
            items.push(std::mem::take(&mut item));
            is_body = false;
        }
    }
    items
}
