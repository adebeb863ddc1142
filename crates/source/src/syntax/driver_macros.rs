//! Asking a driver about those of its own macros that a source tests.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::builtins;
use super::tokens::{self, Kind, Token};
use crate::text::Source;

/// How the names start that compilers and OpenCL define.
const PREFIXES: [&str; 8] = ["_", "cl_", "cles_", "CL_", "FP_FAST", "NV_", "POCL", "LLVM"];
/// Enough for any version number.
const BITS: u32 = 32;

/// The names that the source's conditions test, and that the driver may define. `macros` are defined already.
pub fn driver_macros_used(source: &Source, macros: &[(String, String)]) -> Vec<String> {
    let words = |line: &[Token]| -> Vec<String> {
        line.iter().filter(|it| it.kind == Kind::Word).map(|it| it.text.to_string()).collect()
    };
    let mut pending = Vec::new();
    let mut bodies: BTreeMap<String, Vec<String>> =
        macros.iter().map(|(name, text)| (name.clone(), words(&tokens::lines(text, 0).concat()))).collect();
    let mut names = BTreeSet::new();
    for line in source.all_files().flat_map(|file| tokens::lines(&file.text, 0)) {
        let [hash, directive, rest @ ..] = &line[..] else { continue };
        match (&*hash.text, &*directive.text, rest) {
            ("#", "ifdef" | "ifndef", _) => names.extend(words(rest)),
            ("#", "if" | "elif", _) => pending.extend(words(rest)),
            ("#", "define", [name, body @ ..]) => {
                bodies.entry(name.text.to_string()).or_default().extend(words(body))
            }
            _ => {}
        }
    }
    // A condition may reach the driver's macros through the user's.
    while let Some(name) = pending.pop() {
        pending.extend(bodies.remove(&name).unwrap_or_default());
        names.insert(name);
    }
    let may_be_the_drivers = |name: &String| {
        (has_drivers_prefix(name) || builtins::is_builtin(name))
            && !name.starts_with("__has_")
            && macros.iter().all(|(own, _)| own != name)
    };
    names.into_iter().filter(may_be_the_drivers).collect()
}

/// Such a macro is a flag or a version. The driver's others, such as `M_PI_F`, need not be integers.
fn has_drivers_prefix(name: &str) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// A program whose kernels' names say which of `names` are defined, and which bits their values have.
pub fn macro_probe(names: &[String]) -> String {
    let kernel = |name: String| format!("__kernel void {name}(__global int *out) {{ *out = 1; }}\n");
    let mut text = kernel("probe".into());
    for (index, name) in names.iter().enumerate() {
        let _ = write!(text, "#ifdef {name}\n{}", kernel(format!("defined_{index}")));
        let bits = if has_drivers_prefix(name) { BITS } else { 0 };
        for bit in 0..bits {
            let _ = write!(
                text,
                "#if (({name} + 0) >> {bit}) & 1\n{}#endif\n",
                kernel(format!("bit_{index}_{bit}"))
            );
        }
        text += "#endif\n";
    }
    text
}

/// The driver's macros among `names`, from the kernels that [`macro_probe`] turned out to have.
pub fn read_macro_probe(names: &[String], kernel_names: &[String]) -> Vec<(String, String)> {
    let value = |index: usize| -> u64 {
        (0..BITS).filter(|bit| kernel_names.contains(&format!("bit_{index}_{bit}"))).map(|bit| 1 << bit).sum()
    };
    let defined =
        names.iter().enumerate().filter(|(index, _)| kernel_names.contains(&format!("defined_{index}")));
    // A macro that is defined as itself counts as defined, and stays a name.
    let text =
        |index, name: &String| if has_drivers_prefix(name) { value(index).to_string() } else { name.clone() };
    defined.map(|(index, name)| (name.clone(), text(index, name))).collect()
}
