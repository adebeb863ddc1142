//! Runs the commands that README.md and docs/*.md show, each page in its own copy of `examples/`.
//!
//! - In a `console` block, a line that starts with `$ ` is a command, and the lines below are what it prints.
//!   It must exit with 0, unless `$ echo $?` follows and shows another code.
//! - If the paragraph before the block says "was recorded on", only the exit codes are checked.
//! - So are those of an `sh` block that calls `clpace`.
//!
//! With `CLPACE_REWRITE_MANUAL=1`, the pages get the real output in place of what they show.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Output, Sandbox};

const RECORDED_ELSEWHERE: &str = "was recorded on";
/// Whether a line with one of these is printed, or how it is worded, depends on the times or on the machine.
const VARYING_LINES: &[&str] = &[
    "note:",
    "faster",
    "slower",
    "the default.",
    "than the default",
    " tie",
    "Finalists",
    "mattered",
    "of the variation",
    "95% CI",
    "samples",
    "Splitting",
    "speed-up of",
    " as fast as",
    "The new one",
    "for drift",
    "driver's choice",
    "idle for",
    "roofline",
    "occupancy",
    "No cuda",
    "local[]",
    "clEnqueueNDRangeKernel",
];
/// These come and go within a line.
const VARYING_WORDS: &[&str] = &["slow", "best", "million", "billion", "local"];

/// A command of a page, with what the page says of it.
#[derive(Debug, PartialEq)]
struct Example {
    command: String,
    code: i32,
    /// The page's lines that hold its output, if that is to be checked.
    shown: Option<Range<usize>>,
}

fn examples_in(lines: &[&str]) -> Vec<Example> {
    let mut examples = Vec::new();
    for (fence, line) in lines.iter().enumerate() {
        if !["```console", "```sh"].contains(line) {
            continue;
        }
        let start = fence + 1;
        let block = start..start + lines[start..].iter().position(|it| *it == "```").unwrap();
        if *line == "```console" {
            examples.extend(console_examples(lines, block));
        } else if lines[block.clone()].iter().any(|it| it.starts_with("clpace ")) {
            examples.push(Example { command: lines[block].join("\n"), code: 0, shown: None });
        }
    }
    examples
}

fn console_examples(lines: &[&str], block: Range<usize>) -> Vec<Example> {
    let before = lines[..block.start - 1].join("\n");
    let paragraph = before.trim_end().rsplit("\n\n").next().unwrap().replace('\n', " ");
    let mut examples: Vec<Example> = Vec::new();
    for at in block.clone() {
        let Some(command) = lines[at].strip_prefix("$ ") else { continue };
        if command == "echo $?" {
            examples.last_mut().unwrap().code = lines[at + 1].parse().unwrap();
            continue;
        }
        let end = (at + 1..block.end).find(|&next| lines[next].starts_with("$ ")).unwrap_or(block.end);
        let shown = if paragraph.contains(RECORDED_ELSEWHERE) { None } else { Some(at + 1..end) };
        examples.push(Example { command: command.to_owned(), code: 0, shown });
    }
    examples
}

/// A line's plain words, which leaves out numbers, units, settings, device names and asides in brackets.
fn wording(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut depth = 0;
    for (at, token) in line.split_whitespace().enumerate() {
        let in_brackets = depth > 0 || token.starts_with('(');
        if in_brackets {
            depth = (depth + token.matches('(').count()).saturating_sub(token.matches(')').count());
        }
        let word = token.trim_matches(['`', '.', ',', ':', ';']);
        let plain = word.chars().all(|it| it.is_ascii_lowercase() || (at == 0 && it.is_ascii_uppercase()));
        if plain && !in_brackets && word.len() > 2 && !VARYING_WORDS.contains(&word) {
            words.push(word);
        }
    }
    words
}

/// The shown lines whose words no printed line has in that order.
fn lines_not_printed<'a>(shown: &[&'a str], printed: &str) -> Vec<&'a str> {
    let is_printed = |line: &str| {
        printed.split('\n').any(|real| {
            let mut real = wording(real).into_iter();
            wording(line).iter().all(|word| real.any(|it| it == *word))
        })
    };
    let varies = |line: &str| VARYING_LINES.iter().any(|part| line.contains(part));
    shown.iter().copied().filter(|line| !varies(line) && !is_printed(line)).collect()
}

/// Runs `script` as a reader with only PoCL would, and gives stdout and stderr together in `stdout`.
fn run_in_shell(sandbox: &Sandbox, script: &str) -> Output {
    let clpace = sandbox.on_several("pthread", "");
    let folder = Path::new(clpace.get_program()).parent().unwrap();
    let home = sandbox.path("home");
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("exec 2>&1\n{script}")]).current_dir(sandbox.path(""));
    for (name, value) in clpace.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    // The pages show the machine's real number of cores.
    shell.env_remove("POCL_MAX_PTHREAD_COUNT");
    shell.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    shell.env("HOME", &home).env("CLPACE_HOME", home.join(".local/share/clpace"));
    shell.env("POCL_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual-kernels"));
    let mut output = Output::of(&mut shell);
    output.stdout = output.stdout.replace(home.to_str().unwrap(), "~");
    output
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs a page's examples, and describes each one that does not do what the page says.
fn faults_of(page: &Path, rewrite: bool) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let sandbox = Sandbox::new("");
    assert!(
        Command::new("cp")
            .arg("-R")
            .arg(root().join("examples"))
            .arg(sandbox.path(""))
            .status()
            .unwrap()
            .success()
    );

    let (mut faults, mut outputs) = (Vec::new(), Vec::new());
    for Example { command, code, shown } in examples_in(&lines) {
        let Output { code: real_code, stdout: printed, .. } = run_in_shell(&sandbox, &command);
        let place = format!("{}: `{command}`", page.file_name().unwrap().display());
        if real_code != code {
            faults.push(format!("{place} exits with {real_code}, not {code}:\n{printed}"));
            continue;
        }
        let Some(shown) = shown else { continue };
        let missing = lines_not_printed(&lines[shown.clone()], &printed);
        if rewrite {
            outputs.push((shown, printed));
        } else if !missing.is_empty() {
            faults.push(format!("{place} does not print {missing:#?}, but:\n{printed}"));
        } else if shown.is_empty() && !printed.is_empty() {
            faults.push(format!("{place} is shown as silent, but prints:\n{printed}"));
        }
    }

    if !outputs.is_empty() {
        let mut lines = lines;
        for (shown, printed) in outputs.iter().rev() {
            lines.splice(shown.clone(), printed.trim_end().lines().map(str::trim_end));
        }
        clpace_base::files::write_atomically(page, (lines.join("\n") + "\n").as_bytes()).unwrap();
    }
    faults
}

#[test]
fn every_command_in_the_manual_does_what_its_page_shows() {
    let rewrite = std::env::var_os("CLPACE_REWRITE_MANUAL").is_some();
    let docs = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut pages: Vec<_> = docs.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    pages.sort();
    pages.insert(0, root().join("README.md"));
    let faults: Vec<_> = pages.iter().flat_map(|page| faults_of(page, rewrite)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_page_gives_its_commands_with_their_codes_and_output() {
    let page = "```console\n$ one\nprinted\n$ echo $?\n1\n$ two\n```\n\nThis was\nrecorded on a GPU.\n\n\
                ```console\n$ three\nfast\n```\n```sh\nclpace four\n```\n```sh\ncargo install\n```";
    let example = |command: &str, code, shown| Example { command: command.to_owned(), code, shown };
    assert_eq!(
        examples_in(&page.lines().collect::<Vec<_>>()),
        [
            example("one", 1, Some(2..3)),
            example("two", 0, Some(6..6)),
            example("three", 0, None),
            example("clpace four", 0, None),
        ]
    );
}

#[test]
fn other_numbers_and_devices_pass_and_other_words_do_not() {
    let shown = ["blur on NVIDIA H100 (driver 580)", "Tried 8 of 16 configurations in 1.9 s: 5 ok, 3 slow"];
    let printed = "blur on cpu-haswell-AMD EPYC (driver 5.0)\nTried 9 of 16 configurations in 80 ms: 9 ok";
    assert_eq!(lines_not_printed(&shown, printed), [""; 0]);
    assert_eq!(lines_not_printed(&shown, &printed.replace("configurations", "settings")), [shown[1]]);
}
