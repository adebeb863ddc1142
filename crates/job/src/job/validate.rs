//! From a draft's description to a job.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::macros::Definitions;
use super::step::{self, Local, Step};
use super::{Job, Reference, device_names, kernel_tuner};
use crate::description::{
    Argument, Edit, JobDescription, List, ReferenceDescription, StepDescription, Term, Text, Values,
};
use crate::draft::{AXES, JobDraft};
use crate::matrix::Matrices;
use clpace_base::error::{Place, Result, excerpt};
use clpace_base::limits;
use clpace_source::text::{Source, SourceFile};
use clpace_space::Dimension;
use clpace_space::expr::{Expr, Scope, Value};

impl JobDraft {
    /// Reads the sources and checks all that can be checked without a device.
    pub fn validate(&self) -> Result<Job> {
        validate(self)
    }
}

fn validate(draft: &JobDraft) -> Result<Job> {
    let job = &draft.description;
    let mut scope = device_names::scope(draft);
    let mut matrices = Matrices::default();
    let sizes = read_sizes(draft, &mut scope, &mut matrices)?;
    let mut params = read_params(job, &mut scope)?;

    let mut next_slot = params.len();
    let mut steps = read_steps(draft, &scope, &mut next_slot)?;
    kernel_tuner::take_block_size(&job.launch, &mut steps, &params, &scope)?;
    if let Some(local) = &draft.fixed_local {
        fix_local(draft, local, &mut steps, &mut params, &scope)?;
    }
    let first_value = |param: &Dimension| match draft.before_set.get(&param.name) {
        Some(whole) => Ok((param.name.clone(), param_values(whole, &scope)?.swap_remove(0))),
        None => Ok((param.name.clone(), param.values[0].clone())),
    };
    let written = written_source(draft, params.iter().map(first_value).collect::<Result<_>>()?)?;
    let source = match (written, &draft.inline_source) {
        (Some(source), _) => source,
        (None, Some(file)) => Source::new(vec![file.clone()], &options(&job.options), &draft.folder)?,
        (None, None) => read_source(&job.source, &job.place, &options(&job.options), draft)?,
    };
    check_for_stray_keys(job, &source)?;
    let reference =
        job.reference.as_ref().map(|it| read_reference(it, draft, &scope, next_slot)).transpose()?;

    let mut macros = kernel_tuner::macros(&steps, &params, &source)?;
    for param in &params {
        macros.push((param.name.clone(), Expr::parse(&param.name, &scope, &job.place)?));
    }
    for (name, term) in &job.defines {
        check_identifier(name, &term.place)?;
        macros.push((name.clone(), term.expr(&scope)?));
    }
    let sources: Vec<&Source> = reference.iter().flat_map(|it| &it.source).chain([&source]).collect();
    let macros = Definitions::new(macros, &sources);

    let mut launch_scope = scope.clone();
    for (index, step) in steps.iter().enumerate() {
        step.name_local_size(&step_prefix(index, steps.len()), &mut launch_scope)?;
    }
    let count = |term: &Option<Term>| term.as_ref().map(|it| it.expr(&scope)).transpose();
    Ok(Job {
        place: job.place.clone(),
        folder: draft.folder.clone(),
        short_form: draft.short_form,
        constraints: job.constraints.as_ref().map_or(Ok(Vec::new()), |it| it.exprs(&launch_scope))?,
        filters: draft
            .filters
            .iter()
            .filter(|it| !is_for_another_backend(it, job, &scope))
            .map(|it| it.expr(&launch_scope))
            .collect::<Result<_>>()?,
        flops: count(&job.flops)?,
        bytes: count(&job.bytes)?,
        args: job.args.clone(),
        positional: draft.positional,
        allows_faults: job.allow_faults.unwrap_or(false),
        split_axis: job.split_axis.as_ref().map(axis).transpose()?,
        draft: draft.clone().into(),
        budget: count(&job.budget)?
            .map(|budget| budget.count(&[]))
            .transpose()?
            .map(|budget| budget as usize),

        settings: Default::default(),
        whole_settings: Default::default(),
        fingerprint: Default::default(),
        source,
        steps,
        reference,
        sizes,
        matrices,
        params,
        scope,
        macros,
    })
}

/// What the caller's function makes of these parameters, where there is one.
pub(super) fn written_source(draft: &JobDraft, params: IndexMap<String, Value>) -> Result<Option<Source>> {
    let Some(function) = &draft.source_function else { return Ok(None) };
    let text = function.0(&params)
        .map_err(|why| Place::new("source").error(format!("its function failed: {why}")))?;
    let mut source = Source::new(
        vec![SourceFile { path: "<source>".into(), text }],
        &options(&draft.description.options),
        &draft.folder,
    )?;
    // Another configuration's text may use any macro, and nothing stored can vouch for it.
    source.has_unknown_headers = true;
    Ok(Some(source))
}

/// Whether a condition names a parameter that only another back end has.
fn is_for_another_backend(condition: &Term, job: &JobDescription, scope: &Scope) -> bool {
    job.versions().flat_map(|it| it.params.keys()).any(|name| !scope.has(name) && condition.mentions(name))
}

/// In TOML, a key that is added at the end of a file lands in its last table.
fn check_for_stray_keys(job: &JobDescription, source: &Source) -> Result<()> {
    let keys = [
        ("local", job.launch.local.is_some()),
        ("default_local", job.launch.default_local.is_some()),
        ("pad", job.launch.pad.is_some()),
        ("constraints", job.constraints.is_some()),
        ("allow_faults", job.allow_faults.is_some()),
        ("objective", job.objective.is_some()),
        ("flops", job.flops.is_some()),
        ("bytes", job.bytes.is_some()),
    ];
    for (key, is_given) in keys {
        let (section, place) = if let Some(size) = job.sizes.get(key) {
            ("sizes", &size.place)
        } else if let Some(values) = job.params.get(key) {
            ("params", values.place())
        } else if let Some(define) = job.defines.get(key) {
            ("defines", &define.place)
        } else if let Some(argument) = job.args.get(key) {
            ("args", argument.place())
        } else {
            continue;
        };
        let is_in_source = key != "local" && source.may_use(key);
        if !is_given && !is_in_source && !job.mentions(key) {
            let error = place.error(format!("`{key}` is under `[{section}]`, where nothing uses it"));
            return Err(error.fix("move it above the first table"));
        }
    }
    Ok(())
}

/// What precedes `local_x` in the name of a step's local size.
pub fn step_prefix(index: usize, steps: usize) -> String {
    if steps == 1 { String::new() } else { format!("step{}_", index + 1) }
}

fn axis(term: &Term) -> Result<usize> {
    let axis = match &term.value {
        Value::Int(index @ 0..=2) => Some(*index as usize),
        Value::Str(name) => AXES.iter().position(|axis| *axis == &**name),
        _ => None,
    };
    axis.ok_or_else(|| term.mismatch("0, 1 or 2"))
}

fn read_sizes(
    draft: &JobDraft,
    scope: &mut Scope,
    matrices: &mut Matrices,
) -> Result<IndexMap<String, Value>> {
    let job = &draft.description;
    // A plain number among the arguments serves as a size, which spares the short form a second flag.
    for (name, argument) in &job.args {
        if let Some(value @ (Value::Int(_) | Value::Float(_))) = Argument::as_scalar(argument) {
            scope.constant(name, value.clone());
        }
    }
    let mut sizes = IndexMap::new();
    for (name, term) in &job.sizes {
        // A size may follow from a matrix, and a random matrix from a size.
        matrices.load(draft, scope, |size| term.mentions(size))?;
        let value = term.expr(scope)?.eval(&[])?;
        scope.constant(name, value.clone());
        sizes.insert(name.clone(), value);
    }
    matrices.load(draft, scope, |_| true)?;
    Ok(sizes)
}

fn read_params(job: &JobDescription, scope: &mut Scope) -> Result<Vec<Dimension>> {
    let mut params = Vec::new();
    for (name, values) in &job.params {
        let place = values.place();
        check_identifier(name, place)?;
        if params.len() == limits::PARAMETERS {
            return Err(place.error(format!("more parameters than the limit of {}", limits::PARAMETERS)));
        }
        if job.sizes.contains_key(name) {
            return Err(place.error(format!("`{name}` is both a size and a parameter")).fix("rename one"));
        }
        params.push(Dimension { name: name.clone(), values: param_values(values, scope)? });
    }
    params.iter().enumerate().for_each(|(slot, param)| scope.slot(&param.name, slot));
    Ok(params)
}

fn param_values(given: &Values, scope: &Scope) -> Result<Vec<Value>> {
    let literal = |item: &Term| match &item.value {
        Value::List(_) => Err(item.mismatch("a number or text")),
        value => Ok(value.clone()),
    };
    let mut values = match given {
        Values::Listed(list) => list.items.iter().map(literal).collect::<Result<_>>()?,
        Values::Computed(term) => match term.expr(scope)?.eval(&[])? {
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
        return Err(given
            .place()
            .error(format!("`{}` cannot be a macro's value", excerpt(&value.to_string()))));
    }
    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(value.to_c()));
    if values.is_empty() {
        return Err(given.place().error("the parameter has no values").fix("give it at least one"));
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

fn read_steps(draft: &JobDraft, scope: &Scope, next_slot: &mut usize) -> Result<Vec<Step>> {
    let job = &draft.description;
    if job.steps.is_empty() {
        let only = StepDescription {
            place: job.place.clone(),
            launch: job.launch.clone(),
            ..StepDescription::default()
        };
        return Step::read_all(&only, draft, scope, next_slot);
    }
    if let Some(stray) = job.launch.local.as_ref().or(job.launch.default_local.as_ref()) {
        return Err(stray.place.error("each step has its own local size").fix("move it under `[[steps]]`"));
    }
    Ok(job
        .steps
        .iter()
        .map(|step| Step::read_all(step, draft, scope, next_slot))
        .collect::<Result<Vec<_>>>()?
        .concat())
}

fn read_reference(
    given: &ReferenceDescription,
    draft: &JobDraft,
    scope: &Scope,
    mut next_slot: usize,
) -> Result<Reference> {
    let (job, place) = (&draft.description, &given.step.place);
    let Ok([mut step]) = <[Step; 1]>::try_from(Step::read_all(&given.step, draft, scope, &mut next_slot)?)
    else {
        return Err(place
            .error("a reference has one kernel")
            .fix("give the right answer with `expect`, or leave it to the default"));
    };
    let names_kernel = given.step.launch.kernel.is_some();
    if given.source.is_none() && given.options.is_none() {
        if !names_kernel {
            return Err(place.error("the reference names no kernel").fix("give it a `kernel` or a `source`"));
        }
        return Ok(Reference { source: None, step });
    }
    if given.source.is_some() && !names_kernel {
        step.kernel = None;
    }
    let options = options(if given.options.is_some() { &given.options } else { &job.options });
    let source = match given.source {
        Some(_) => read_source(&given.source, place, &options, draft)?,
        None => read_source(&job.source, &job.place, &options, draft)?,
    };
    Ok(Reference { source: Some(source), step })
}

fn options(given: &Option<List<Text>>) -> String {
    given.as_ref().map(List::joined).unwrap_or_default()
}

/// `holder` is the place of the table that should name the files.
fn read_source(
    paths: &Option<List<Text>>,
    holder: &Place,
    options: &str,
    draft: &JobDraft,
) -> Result<Source> {
    let paths = paths.as_ref().map_or(&[][..], |list| &list.items);
    if paths.is_empty() {
        return Err(holder.error("the job names no source").fix("add `source = \"kernel.cl\"`"));
    }
    let read = |path: &Text| {
        SourceFile::read(draft.folder.join(&path.value))
            .map_err(|error| if draft.short_form { error } else { path.place.error(error) })
    };
    Source::new(paths.iter().map(read).collect::<Result<_>>()?, options, &draft.folder)
}

/// Applies `--local`. Where a size is a parameter, that is set, so that the source sees it too.
fn fix_local(
    draft: &JobDraft,
    chosen: &List<Term>,
    steps: &mut [Step],
    params: &mut [Dimension],
    scope: &Scope,
) -> Result<()> {
    let [step] = steps else {
        return Err(chosen
            .place
            .error("the job has several steps")
            .fix("give each its `local` in the job file"));
    };
    let wanted = step::local_sizes(chosen, step.global.len(), scope)?;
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
                let fix =
                    format!("choose those parameters with {}", draft.example(Edit::Set("NAME", "VALUE")));
                return Err(chosen.place.error(message).fix(fix));
            }
        }
    }
    Ok(())
}
