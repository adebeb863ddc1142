//! The source as the driver's own preprocessor leaves it. No driver gives that out, but each can turn
//! expanded tokens into a string, which a kernel then copies to the host.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::text::{Source, SourceFile, captures};

/// Takes `text` and `room`, and writes a C string.
pub const KERNEL: &str = "clpace_expansion";
/// Brackets each stretch of code, so that its commas do not divide a macro's arguments.
const OPEN: &str = "(clpace_mark";
const CLOSE: &str = "clpace_mark)";
/// Stands in the text for a `#pragma` that may change what the code means, before that pragma's first word.
const PRAGMA: &str = "clpace_pragma";
/// The starts of those that do not.
const HARMLESS_PRAGMAS: [&str; 5] = ["once", "unroll", "nounroll", "OPENCL EXTENSION", "OPENCL FP_CONTRACT"];
/// They do to the expansion what they do to the source.
const KEPT_DIRECTIVES: [&str; 11] =
    ["", "if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef", "error", "warning"];
/// Headers that include each other many times are not followed beyond this.
const MOST_BYTES: usize = 32 << 20;

/// Directives stay where they are, between the stretches of code, so each has the effect that it had.
pub fn expansion_program(source: &Source) -> String {
    let mut lines = String::new();
    for file in &source.files {
        inline(source, file, &mut Vec::new(), &mut lines);
    }
    let mut text = String::new();
    let mut is_open = false;
    let mut depth = 0;
    let mut at_branch = Vec::new();
    for line in lines.lines().chain(["#"]) {
        match directive(line).map(|(name, _)| name) {
            Some("if" | "ifdef" | "ifndef") => at_branch.push(depth),
            Some("else" | "elif") => depth = at_branch.last().copied().unwrap_or(depth),
            Some("endif") => _ = at_branch.pop(),
            Some(_) => {}
            None => depth += line.matches('(').count() as i64 - line.matches(')').count() as i64,
        }
        // Within brackets, as in a list of parameters, a stretch goes on around a directive.
        match (directive(line).is_some(), is_open) {
            (true, true) if depth == 0 => {
                text = text + CLOSE + ")\n";
                is_open = false;
            }
            (false, false) => {
                text = text + "CLPACE_TEXT(" + OPEN + "\n";
                is_open = true;
            }
            _ => {}
        }
        text = text + line + "\n";
    }
    format!(
        "#define CLPACE_QUOTED(clpace_tokens) #clpace_tokens
        #define CLPACE_TEXT(clpace_tokens) CLPACE_QUOTED(clpace_tokens)
        extern __constant char clpace_text[];
        __kernel void {KERNEL}(__global char *text, uint room) {{
            for (uint i = 0; i < room && (text[i] = clpace_text[i]); i++) {{}}
        }}
        __constant char clpace_text[] = \"\"\n{text};\n"
    )
}

/// The options that build [`expansion_program`].
pub fn expansion_options(source: &Source) -> String {
    // A value can use a macro or a parameter only if it has a name.
    let name = Regex::new(r"\b[A-Za-z_]").expect("the pattern is a valid constant");
    let define =
        Regex::new(r#"((?:^|\s)-D\s*[^\s=]+=)((?:"[^"]*"|\S)+)"#).expect("the pattern is a valid constant");
    let options = source.driver_options();
    let options = define.replace_all(&options, |found: &Captures| match &found[2] {
        // A space would end the option, and a comment counts as one in the string.
        value if name.is_match(value) => found[1].to_owned() + &kept_apart(value, "/**/"),
        _ => found[0].to_owned(),
    });
    format!("{options} -w")
}

/// A string has spaces only where the source had them, so `-NEG(j)` would come as `--j` where `NEG(x)` is
/// `-x`. This puts `space` around what could join its neighbour and still parse: `+`, `-`, `&`, and the
/// bracket that ends a macro's call, which may stand between two words.
fn kept_apart(code: &str, space: &str) -> String {
    // Characters, numbers and words stay whole. A `/` stays before its operator, or it would start `//`.
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"'(?:\\.|[^'\\])'|\.?\d(?:[eEpP][-+]|[\w.])*|\w+|(/?(?:\+\+|--|&&|->|[-+&]=?|\)))")
            .expect("the pattern is a valid constant")
    });
    let spaced = |found: &Captures| match found.get(1) {
        Some(token) => format!("{space}{}{space}", token.as_str()),
        None => found[0].to_owned(),
    };
    TOKEN.replace_all(code, spaced).into_owned()
}

/// From what the kernel wrote. `None` where it had too little room.
pub fn expanded(written: &[u8]) -> Option<String> {
    Some(
        std::ffi::CStr::from_bytes_until_nul(written)
            .ok()?
            .to_string_lossy()
            .replace(OPEN, " ")
            .replace(CLOSE, " "),
    )
}

/// The first word of a pragma in the expanded text that may change what any of the code means.
pub(super) fn unknown_pragma(text: &str) -> Option<String> {
    let words = captures(&format!(r#"\b(?:{PRAGMA}|_Pragma\W*)\s*(\w+)"#), text);
    words.into_iter().find(|word| !HARMLESS_PRAGMAS.contains(&word.as_str()))
}

fn directive(line: &str) -> Option<(&str, &str)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    Some(rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len())))
}

/// A file's logical lines with no comments, and with each header's in its place.
fn inline<'a>(source: &'a Source, file: &'a SourceFile, within: &mut Vec<&'a Path>, lines: &mut String) {
    let comment = Regex::new(r#"("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//[^\n]*|(?s:/\*.*?\*/)"#)
        .expect("the pattern is a valid constant");
    let joined = file.text.replace("\r\n", "\n").replace("\\\n", "");
    let bare = comment
        .replace_all(&joined, |found: &Captures| found.get(1).map_or(" ", |it| it.as_str()).to_owned());
    let once = bare
        .lines()
        .any(|line| directive(line).is_some_and(|(name, rest)| (name, rest.trim()) == ("pragma", "once")));
    let guard = format!("CLPACE_ONCE_{:x}", xxhash_rust::xxh3::xxh3_64(file.text.as_bytes()));
    *lines += &if once { format!("#ifndef {guard}\n#define {guard}\n") } else { "#if 1\n".into() };
    within.push(&file.path);
    for line in bare.lines().filter(|line| !line.trim().is_empty()) {
        match directive(line) {
            Some(("line", _)) => {}
            Some(("pragma", rest)) => {
                let words: Vec<&str> = rest
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .filter(|it| !it.is_empty())
                    .collect();
                if !HARMLESS_PRAGMAS.iter().any(|start| words.join(" ").starts_with(start)) {
                    *lines += &format!("{PRAGMA} {}\n", words.first().unwrap_or(&"once"));
                }
            }
            Some(("include", operand)) => {
                let name = operand.trim().trim_matches(['"', '<', '>']).trim_start_matches(['.', '/']);
                let mut headers =
                    source.all_files().skip(source.files.len()).filter(|it| it.path.ends_with(name));
                match (headers.next(), headers.next()) {
                    (Some(header), None)
                        if within.iter().filter(|it| **it == header.path).count() < 2
                            && lines.len() < MOST_BYTES =>
                    {
                        inline(source, header, within, lines)
                    }
                    _ => *lines += "#error it is unclear which header is meant\n",
                }
            }
            Some((name, _)) if !KEPT_DIRECTIVES.contains(&name) => {
                *lines += "#error this directive is not followed\n"
            }
            None | Some(("define", _)) => *lines += &(kept_apart(line, " ") + "\n"),
            _ => *lines += &format!("{line}\n"),
        }
    }
    within.pop();
    *lines += "#endif\n";
}
