//! The commented job that `clpace init` writes for a kernel.

use std::fmt::Write;

use super::Job;
pub use crate::guess::Kernel;
use crate::guess::{self, Amount, Choice, Guess};
use clpace_source::kernel::{Parameter, ParameterKind};
use clpace_source::sample::{Origins, Outcome};

/// The text of the job file. `short` is the short form of the source, which the job should spell as `path`.
pub fn write(path: &str, short: &Job, kernel: &Kernel) -> String {
    let (source, name) = (&short.source, &kernel.info.name);
    let axes = source.find_in(name, r"get_(?:global|group|local)_id\s*\(\s*([012])\s*\)");
    let last_axis = axes.iter().filter_map(|axis| axis.parse::<usize>().ok()).max().unwrap_or(0);
    let guess = guess::best(kernel, last_axis + 1);
    let (shape, outcome) = (&guess.shape, kernel.sample(&guess));

    let mut job =
        format!("# Time it with `clpace bench`, or tune it with `clpace tune`.\nsource = {}\n", quote(path));
    let _ = writeln!(job, "kernel = {}", quote(name));
    job += &match source.options.as_str() {
        "" => "# options = \"-cl-mad-enable\"\n".into(),
        options => format!("options = {}\n", quote(options)),
    };
    job += "guessed = true  # the sizes and arguments are guesses; remove this line once you have checked them\n";
    let global = list(shape.global_formulas().iter().map(|it| quote(it)));
    let _ = writeln!(job, "global = {global}  # work-items, not groups");
    let local = list(shape.local.iter().map(u64::to_string));
    if shape.sees_group && kernel.info.required_local.is_none() {
        let _ = writeln!(job, "default_local = {local}  # guessed: the size that the kernel was written for");
    }
    let _ = writeln!(job, "# local = {local}  # left out, `tune` searches the legal sizes");
    job += "# pad = true  # the kernel checks its bounds, so `global` may be rounded up\n";
    let _ = writeln!(job, "# flops = \"2 * {}\"  # with `bytes`, gives rates", shape.names().join(" * "));
    job += "# constraints = [\"TILE <= 8\"]\n\n[sizes]  # `--set NAME=VALUE` overrides one\n";
    for (name, size) in shape.names().iter().zip(&shape.sizes) {
        let _ = writeln!(job, "{name} = {size}");
    }
    job += "\n[params]  # macros to tune; the first value is the default\n# TILE = [1, 2, 4, 8]\n";
    for param in &short.params {
        let _ = writeln!(job, "{} = {}", param.name, serde_json::json!(param.values));
    }
    job += "\n[args]  # a buffer may take `file = \"x.npy\"` in place of its length and fill\n";
    let arguments = Arguments { kernel, guess: &guess, outcome: &outcome };
    for (nth, len) in guess::lengths(kernel, &guess, &outcome).into_iter().enumerate() {
        let Parameter { name, type_name, .. } = &kernel.info.parameters[nth];
        job += &match arguments.setting(nth, len) {
            (Some(setting), remark) => format!("{name} = {setting}  # {type_name}{remark}\n"),
            (None, remark) => format!("# {name}: {type_name}{remark}\n"),
        };
    }
    job
}

struct Arguments<'a> {
    kernel: &'a Kernel<'a>,
    guess: &'a Guess,
    outcome: &'a Outcome,
}

impl Arguments<'_> {
    /// A parameter's setting, if it needs one, and what follows its type in the comment.
    fn setting(&self, nth: usize, len: Option<String>) -> (Option<String>, String) {
        let (parameter, shape) = (&self.kernel.info.parameters[nth], &self.guess.shape);
        let amount = |it: &Amount| it.to_toml(shape.names());
        let (setting, remark) = match (parameter.kind, &self.guess.choices[nth]) {
            (_, Choice::Numbers(amounts)) => match &amounts[..] {
                [only] if amount(only) == quote(&parameter.name) => {
                    return (None, ", takes the size of that name".into());
                }
                [only] => (amount(only), format!(", guessed{}", self.purpose(nth))),
                _ => (list(amounts.iter().map(amount)), ", its numbers in order, guessed".into()),
            },
            (ParameterKind::Global { .. } | ParameterKind::Constant, _) => self.buffer(nth, len),
            (ParameterKind::Local, _) => {
                (format!("{{ len = {} }}", quote(len.as_deref().unwrap_or("local_size"))), " *, local".into())
            }
            (ParameterKind::Image { dimensions, .. }, _) => {
                let sides = list((0..dimensions).map(|axis| amount(&shape.image_side(axis))));
                let accessor = self.outcome.parameters[nth].accessor.as_deref();
                let format = match accessor.and_then(crate::problem::format_for_accessor) {
                    Some(format) => format!(", format = {}", quote(format)),
                    None => String::new(),
                };
                (format!("{{ shape = {sides}, channels = 4{format} }}"), ", guessed".into())
            }
            (ParameterKind::Sampler, _) => (
                "{ normalized = false, address = \"clamp_to_edge\", filter = \"nearest\" }".into(),
                String::new(),
            ),
            _ => return (None, ", which clpace cannot make".into()),
        };
        (Some(setting), remark)
    }

    fn buffer(&self, nth: usize, len: Option<String>) -> (String, String) {
        let (usage, shape) = (&self.outcome.parameters[nth], &self.guess.shape);
        let basis = match len {
            Some(_) => "the length follows from its indices",
            None => "no access was seen, so the length is a blind guess",
        };
        let len = match (len, self.kernel.info.parameters[nth].kind) {
            (Some(len), _) if len.parse::<u64>().is_ok() => len,
            (Some(len), _) => quote(&len),
            (None, ParameterKind::Constant) => "256".into(),
            (None, _) => quote(&shape.global_formulas().join(" * ")),
        };
        let fill = match &self.guess.choices[nth] {
            Choice::Below(high) => format!(", range = [0, {}]", high.to_toml(shape.names())),
            Choice::Ramp(0) => ", fill = 0".into(),
            Choice::Ramp(1) => ", fill = \"i\"".into(),
            Choice::Ramp(step) => format!(", fill = \"{step} * i\""),
            _ => ", fill = \"random\"".into(),
        };
        let (role, fill) = match (usage.stored_reach > 0, usage.is_loaded) {
            (true, false) => ("an output", ""),
            (true, true) => ("read and written", &*fill),
            (false, _) => ("an input", &*fill),
        };
        (format!("{{ len = {len}{fill} }}"), format!(" *, {role}{}; {basis}", self.purpose(nth)))
    }

    /// What the kernel does with a parameter's values.
    fn purpose(&self, nth: usize) -> String {
        let (own, parameters) = (Origins::parameter(nth), &self.kernel.info.parameters);
        let indexed = parameters.iter().zip(&self.outcome.parameters).filter(|it| it.1.indexed_by.has(own));
        let indexed = clpace_base::error::quoted_list(indexed.map(|it| &it.0.name));
        match (self.outcome.loop_bounds.has(own), indexed.is_empty()) {
            (true, true) => ", bounds a loop".into(),
            (true, false) => format!(", bounds a loop and indexes {indexed}"),
            (false, true) => String::new(),
            (false, false) => format!(", indexes {indexed}"),
        }
    }
}

fn quote(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}
