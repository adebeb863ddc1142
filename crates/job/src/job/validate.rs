//! From a draft's tree of settings to a job.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::macros::Definitions;
use super::node::{Kind, Node};
use super::step::{self, Local, Step};
use super::{Job, JobDraft, Reference, kernel_tuner};
use clpace_base::error::{Place, Result, excerpt};
use clpace_base::limits;
use clpace_source::text::{Source, SourceFile};
use clpace_space::Dimension;
use clpace_space::expr::{Expr, Scope, Value};

const JOB_KEYS: [&str; 15] = [
    "openmp",
    "cuda",
    "split_axis",
    "budget",
    "source",
    "options",
    "constraints",
    "flops",
    "bytes",
    "sizes",
    "params",
    "defines",
    "args",
    "reference",
    "steps",
];

pub fn validate(draft: &JobDraft) -> Result<Job> {
    let root = &draft.root;
    root.allow_keys(&[&JOB_KEYS[..], &step::KEYS].concat())?;
    let mut scope = Scope::default();
    let sizes = read_sizes(root, &mut scope)?;
    let mut params = read_params(root, &mut scope)?;

    let mut next_slot = params.len();
    let mut steps = read_steps(root, &scope, &mut next_slot)?;
    kernel_tuner::take_block_size(root, &mut steps, &params, &scope)?;
    if let Some(local) = &draft.fixed_local {
        fix_local(local, &mut steps, &mut params, &scope)?;
    }
    let source = match &draft.inline_source {
        Some(file) => Source::new(vec![file.clone()], &options(root)?, &draft.folder)?,
        None => read_source(root, &options(root)?, draft)?,
    };
    check_for_stray_keys(root, &source)?;
    let reference =
        root.get("reference").map(|node| read_reference(node, draft, &scope, next_slot)).transpose()?;

    let mut macros = kernel_tuner::macros(&steps, &params, &source)?;
    for param in &params {
        macros.push((param.name.clone(), Expr::parse(&param.name, &scope, &root.place)?));
    }
    for (name, node) in root.section("defines")? {
        check_identifier(&name, &node.place)?;
        macros.push((name, node.expr(&scope)?));
    }
    let sources: Vec<&Source> = reference.iter().flat_map(|it| &it.source).chain([&source]).collect();
    let macros = Definitions::new(macros, &sources);

    let mut launch_scope = scope.clone();
    for (index, step) in steps.iter().enumerate() {
        step.name_local_size(&step_prefix(index, steps.len()), &mut launch_scope)?;
    }
    let count = |key| root.get(key).map(|node| node.expr(&scope)).transpose();
    Ok(Job {
        place: root.place.clone(),
        folder: draft.folder.clone(),
        short_form: draft.short_form,
        constraints: root.get("constraints").map_or(Ok(Vec::new()), |node| node.exprs(&launch_scope))?,
        filters: draft
            .filters
            .iter()
            .filter(|it| !draft.is_for_a_port(it, &scope))
            .map(|node| node.expr(&launch_scope))
            .collect::<Result<_>>()?,
        flops: count("flops")?,
        bytes: count("bytes")?,
        args: root.section("args")?,
        positional: draft.positional,
        split_axis: root.get("split_axis").map(axis).transpose()?,
        draft: draft.clone().into(),
        budget: count("budget")?.map(|budget| budget.count(&[])).transpose()?.map(|budget| budget as usize),
        unrunnable: draft.unrunnable.clone(),
        settings: Default::default(),
        whole_settings: Default::default(),
        fingerprint: Default::default(),
        source,
        steps,
        reference,
        sizes,
        params,
        scope,
        macros,
    })
}

/// In TOML, a key that is added at the end of a file lands in its last table.
fn check_for_stray_keys(root: &Node, source: &Source) -> Result<()> {
    for section in ["sizes", "params", "defines", "args"] {
        for (key, node) in root.section(section)? {
            let is_key =
                ["local", "default_local", "pad", "constraints", "flops", "bytes"].contains(&key.as_str());
            let is_in_source = || key != "local" && source.may_use(&key);
            if is_key && root.get(&key).is_none() && !is_in_source() && !root.mentions(&key) {
                let error =
                    node.place.error(format!("`{key}` is under `[{section}]`, where nothing uses it"));
                return Err(error.fix("move it above the first table"));
            }
        }
    }
    Ok(())
}

/// What precedes `local_x` in the name of a step's local size.
pub fn step_prefix(index: usize, steps: usize) -> String {
    if steps == 1 { String::new() } else { format!("step{}_", index + 1) }
}

fn axis(node: &Node) -> Result<usize> {
    let is_it = |(index, name): &(usize, &str)| node.as_text() == Some(name) || node.to_json() == *index;
    step::AXES
        .into_iter()
        .enumerate()
        .find(is_it)
        .map(|(index, _)| index)
        .ok_or_else(|| node.mismatch("0, 1 or 2"))
}

fn read_sizes(root: &Node, scope: &mut Scope) -> Result<IndexMap<String, Value>> {
    // A plain number among the arguments serves as a size, which spares the short form a second flag.
    for (name, node) in root.section("args")? {
        if let Kind::Scalar(value @ (Value::Int(_) | Value::Float(_))) = node.kind {
            scope.constant(&name, value);
        }
    }
    let mut sizes = IndexMap::new();
    for (name, node) in root.section("sizes")? {
        let value = node.expr(scope)?.eval(&[])?;
        scope.constant(&name, value.clone());
        sizes.insert(name, value);
    }
    Ok(sizes)
}

fn read_params(root: &Node, scope: &mut Scope) -> Result<Vec<Dimension>> {
    let mut params = Vec::new();
    for (name, node) in root.section("params")? {
        check_identifier(&name, &node.place)?;
        if params.len() == limits::PARAMETERS {
            return Err(node
                .place
                .error(format!("more parameters than the limit of {}", limits::PARAMETERS)));
        }
        if root.get("sizes").is_some_and(|sizes| sizes.get(&name).is_some()) {
            return Err(node
                .place
                .error(format!("`{name}` is both a size and a parameter"))
                .fix("rename one"));
        }
        params.push(Dimension { name, values: param_values(&node, scope)? });
    }
    params.iter().enumerate().for_each(|(slot, param)| scope.slot(&param.name, slot));
    Ok(params)
}

/// In a list, text is a macro's text. Alone, it is an expression.
fn param_values(node: &Node, scope: &Scope) -> Result<Vec<Value>> {
    let literal = |item: &Node| match &item.kind {
        Kind::Scalar(value) => Ok(value.clone()),
        _ => Err(item.mismatch("a number or text")),
    };
    let mut values = match &node.kind {
        Kind::List(items) => items.iter().map(literal).collect::<Result<_>>()?,
        _ => match node.expr(scope)?.eval(&[])? {
            Value::List(items) => items.to_vec(),
            only => vec![only],
        },
    };
    let unfit = |value: &&Value| match value {
        Value::Str(text) => text.contains(['\n', '\r', '\0']) || text.ends_with('\\'),
        Value::Float(float) => !float.is_finite(),
        Value::Int(int) => i64::try_from(*int).is_err() && u64::try_from(*int).is_err(),
        Value::List(_) => true,
        Value::Bool(_) => false,
    };
    if let Some(value) = values.iter().find(unfit) {
        return Err(node.place.error(format!("`{}` cannot be a macro's value", excerpt(&value.to_string()))));
    }
    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(value.to_c()));
    if values.is_empty() {
        return Err(node.place.error("the parameter has no values").fix("give it at least one"));
    }
    Ok(values)
}

fn check_identifier(name: &str, place: &Place) -> Result<()> {
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if starts_well && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Ok(());
    }
    Err(place.error(format!("`{}` cannot name a macro", excerpt(name))).fix("use letters, digits and `_`"))
}

fn read_steps(root: &Node, scope: &Scope, next_slot: &mut usize) -> Result<Vec<Step>> {
    let Some(steps) = root.get("steps").filter(|steps| !steps.items().is_empty()) else {
        return Ok(vec![Step::read(root, root, scope, next_slot)?]);
    };
    if let Some(stray) = ["local", "default_local"].iter().find_map(|key| root.get(key)) {
        return Err(stray.place.error("each step has its own local size").fix("move it under `[[steps]]`"));
    }
    steps.items().iter().map(|node| read_step(node, &[], root, scope, next_slot)).collect()
}

fn read_step(node: &Node, more: &[&str], root: &Node, scope: &Scope, next_slot: &mut usize) -> Result<Step> {
    node.allow_keys(&[&step::KEYS[..], &["args"], more].concat())?;
    Ok(Step { renames: node.section("args")?, ..Step::read(node, root, scope, next_slot)? })
}

fn read_reference(node: &Node, draft: &JobDraft, scope: &Scope, mut next_slot: usize) -> Result<Reference> {
    let mut step = read_step(node, &["source", "options"], &draft.root, scope, &mut next_slot)?;
    let own_source = node.get("source").is_some() || node.get("options").is_some();
    if node.get("kernel").is_none() {
        if !own_source {
            return Err(node
                .place
                .error("the reference names no kernel")
                .fix("give it a `kernel` or a `source`"));
        }
        step.kernel = step.kernel.filter(|_| node.get("source").is_none());
    }
    let holder = |key| if node.get(key).is_some() { node } else { &draft.root };
    let read = || read_source(holder("source"), &options(holder("options"))?, draft);
    Ok(Reference { source: own_source.then(read).transpose()?, step })
}

fn options(holder: &Node) -> Result<String> {
    let parts = holder.get("options").map_or(&[][..], Node::items);
    Ok(parts.iter().map(Node::text).collect::<Result<Vec<_>>>()?.join(" "))
}

fn read_source(holder: &Node, options: &str, draft: &JobDraft) -> Result<Source> {
    let paths = holder.get("source").map_or(&[][..], Node::items);
    if paths.is_empty() {
        return Err(holder.place.error("the job names no source").fix("add `source = \"kernel.cl\"`"));
    }
    let read = |node: &Node| {
        SourceFile::read(draft.folder.join(node.text()?))
            .map_err(|error| if draft.short_form { error } else { node.place.error(error) })
    };
    Source::new(paths.iter().map(read).collect::<Result<_>>()?, options, &draft.folder)
}

/// Applies `--local`. Where a size is a parameter, that is set, so that the source sees it too.
fn fix_local(node: &Node, steps: &mut [Step], params: &mut [Dimension], scope: &Scope) -> Result<()> {
    let [step] = steps else {
        return Err(node
            .place
            .error("the job has several steps")
            .fix("give each its `local` in the job file"));
    };
    let wanted = step::local_sizes(node, step.global.len(), scope)?;
    let sizes = match &mut step.local {
        Local::Given(sizes) => sizes,
        Local::Open { default, .. } => {
            *default = Some(wanted);
            return Ok(());
        }
    };
    for (size, wanted) in sizes.iter_mut().zip(wanted) {
        match size.as_slot() {
            Some(slot) => params[slot].values = vec![wanted.count(&[])?.into()],
            None if size.slots().is_empty() => *size = wanted,
            None => {
                let message = format!("the job computes its local size as `{}`", size.text());
                return Err(node.place.error(message).fix("choose those parameters with `--set`"));
            }
        }
    }
    Ok(())
}
