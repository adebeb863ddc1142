//! Matching a job's arguments with its kernels' parameters.

use std::collections::BTreeMap;

use super::memory::{self, Memory, Request};
use super::{Binding, BoundStep, Kernels, Problem, loops, values};
use crate::description::{Argument, ArgumentTable, Edit, Setting};
use crate::job::{ITERATION, Job, Step};
use clpace_base::error::{InputError, Result, suggest};
use clpace_results::device::DeviceInfo;
use clpace_results::units;
use clpace_source::kernel::{KernelInfo, POCL_PREFIX, Parameter, ParameterKind};
use clpace_source::type_probe::TypeProbe;
use clpace_source::types::{Class, Layout, Scalar};
use clpace_space::expr::{Expr, Scope, Value};

/// A kernel's parameter, with the job's name for it and the job's setting.
struct Use<'a> {
    kernel: &'a str,
    parameter: &'a Parameter,
    name: &'a str,
    argument: Option<&'a Argument>,
}

fn uses<'a>(
    job: &'a Job,
    step: &'a Step,
    kernel: &'a KernelInfo,
    like: Option<&[Use<'a>]>,
) -> Result<Vec<Use<'a>>> {
    let names = || kernel.parameters.iter().map(|parameter| &parameter.name);
    if let Some((name, argument)) = step.renames.iter().find(|(name, _)| !names().any(|known| known == *name))
    {
        return Err(argument
            .place()
            .error(format!("`{}` has no argument `{name}`", kernel.name))
            .fix(advice(name, names().map(String::as_str))));
    }
    if job.positional {
        if job.args.len() != kernel.parameters.len() {
            let (given, takes) = (job.args.len(), kernel.parameters.len());
            return Err(job
                .place
                .error(format!("the problem has {given} arguments, but `{}` takes {takes}", kernel.name)));
        }
        let in_order =
            |(index, (parameter, (given, argument))): (usize, (&'a Parameter, (&'a String, _)))| {
                let is_unnamed = job.steps.len() == 1 && *given == format!("argument_{index}");
                let own = like.map_or(&*parameter.name, |like| like[index].name);
                Use {
                    kernel: &kernel.name,
                    parameter,
                    name: if is_unnamed { own } else { given },
                    argument: Some(argument),
                }
            };
        return Ok(kernel.parameters.iter().zip(&job.args).enumerate().map(in_order).collect());
    }
    // A reference with names of its own takes the arguments by position.
    let has_own_names = |like: &[Use]| {
        names().any(|name| !job.args.contains_key(name) && like.iter().all(|it| it.name != name))
    };
    let like = match like {
        Some(like) if like.len() == kernel.parameters.len() && has_own_names(like) => Some(like),
        _ => None,
    };
    let bind = |(index, parameter): (usize, &'a Parameter)| {
        let name = match (step.renames.get(&parameter.name), like) {
            (Some(argument), _) if parameter.kind.is_memory() => argument.text()?,
            (Some(argument), _) => {
                return Ok(Use {
                    kernel: &kernel.name,
                    parameter,
                    name: &parameter.name,
                    argument: Some(argument),
                });
            }
            (None, Some(like)) => like[index].name,
            (None, None) => &parameter.name,
        };
        Ok(Use { kernel: &kernel.name, parameter, name, argument: job.args.get(name) })
    };
    kernel.parameters.iter().enumerate().map(bind).collect()
}

/// The uses of each step, then those of the reference.
fn all_uses<'a>(job: &'a Job, kernels: &'a Kernels) -> Result<Vec<Vec<Use<'a>>>> {
    let steps = job.steps.iter().zip(&kernels.steps);
    let mut all = steps.map(|(step, kernel)| uses(job, step, kernel, None)).collect::<Result<Vec<_>>>()?;
    if let Some((reference, kernel)) = job.reference.as_ref().zip(kernels.reference.as_ref()) {
        let like = if let [only] = &all[..] { Some(&only[..]) } else { None };
        all.push(uses(job, &reference.step, kernel, like)?);
    }
    let is_known =
        |name: &str| job.args.contains_key(name) || all.iter().flatten().any(|it| it.parameter.name == name);
    if let Some(Use { name, .. }) = all.iter().flatten().find(|it| !is_known(it.name)) {
        return Err(job
            .place
            .error(format!("`[args]` has no buffer `{name}`"))
            .fix(suggest(name, job.args.keys())));
    }
    let names = || all.iter().flatten().map(|it| it.name);
    if let Some((name, argument)) =
        job.args.iter().find(|(name, _)| !job.positional && !names().any(|known| known == *name))
    {
        return Err(argument
            .place()
            .error(format!("the kernel has no argument `{name}`"))
            .fix(advice(name, names())));
    }
    Ok(all)
}

/// The types that only the compiler knows: those of the job's own source, then those of the reference's.
pub fn type_probe(job: &Job, kernels: &Kernels) -> Result<[TypeProbe; 2]> {
    let mut probes = [TypeProbe::default(), TypeProbe::default()];
    let own_source = job.reference.as_ref().is_some_and(|reference| reference.source.is_some());
    for (step, uses) in all_uses(job, kernels)?.iter().enumerate() {
        let probe = &mut probes[usize::from(own_source && step == job.steps.len())];
        let unknown =
            |it: &&Use| it.parameter.kind.has_layout() && Layout::builtin(&it.parameter.type_name).is_none();
        for Use { parameter, argument, .. } in uses.iter().filter(unknown) {
            let by_value = parameter.kind == ParameterKind::Value;
            let contents = match argument {
                Some(value) if by_value => Some(value.to_setting()),
                Some(Argument::Table(buffer)) => buffer.fill.clone(),
                _ => None,
            };
            let members = contents.as_ref().map(values::members).unwrap_or_default();
            let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
            if let Some((name, member)) = members.iter().find(|(name, _)| !is_name(name)) {
                return Err(member.place.error(format!("`{name}` cannot name a member")));
            }
            probe
                .0
                .entry(parameter.type_name.clone())
                .or_default()
                .extend(members.into_iter().map(|it| it.0));
        }
    }
    Ok(probes)
}

/// `memories` are those that are settled already.
pub fn bind(
    job: Job,
    kernels: Kernels,
    layouts: BTreeMap<String, Layout>,
    device: DeviceInfo,
    memories: Vec<Memory>,
) -> Result<Problem> {
    let uses = all_uses(&job, &kernels)?;
    let (mut settings, own) = (job.whole_settings()?, job.settings()?);
    if settings != own {
        settings = [settings, own].concat().into();
    }
    let mut binder =
        Binder { job: &job, device: &device, layouts: &layouts, uses: &uses, settings, memories };
    let all_steps = job.steps.iter().chain(job.reference.iter().map(|it| &it.step));
    let all_kernels = kernels.steps.iter().chain(&kernels.reference);
    let mut steps = Vec::new();
    for ((step, kernel), uses) in all_steps.zip(all_kernels).zip(&uses) {
        steps.push(BoundStep {
            bindings: binder.step(step, uses)?,
            bindings_in_passes: binder.step_in_passes(step, uses)?,
            starts: None,
            step: step.clone(),
            kernel: kernel.clone(),
        });
    }
    let mut memories = binder.memories;
    for step in &mut steps {
        step.starts = step.step.starts.as_ref().map(|it| loops::bind(it, &memories)).transpose()?;
    }
    memory::bind_checks(&job, &mut memories)?;
    check_fit(&job, &memories, &device)?;
    if memories.iter().any(|memory| memory.save.is_some()) {
        job.files().check()?;
    }
    let reference = steps.split_off(job.steps.len()).pop();
    Ok(Problem { job, device, memories, steps, reference, layouts })
}

struct Binder<'a> {
    job: &'a Job,
    device: &'a DeviceInfo,
    layouts: &'a BTreeMap<String, Layout>,
    uses: &'a [Vec<Use<'a>>],
    /// The whole job's, with its default first, and then any that `--set` chose.
    settings: std::sync::Arc<[Vec<Value>]>,
    memories: Vec<Memory>,
}

impl Binder<'_> {
    fn step(&mut self, step: &Step, uses: &[Use]) -> Result<Vec<(String, Binding)>> {
        let mut scope = self.job.scope.clone();
        step.name_local_size("", &mut scope)?;
        if step.is_repeated() {
            scope.constant(ITERATION, Value::Int(0));
        }
        uses.iter().map(|it| Ok((it.parameter.name.clone(), self.argument(step, it, &scope)?))).collect()
    }

    fn step_in_passes(&mut self, step: &Step, uses: &[Use]) -> Result<Vec<(String, Binding)>> {
        let mut scope = self.job.scope.clone();
        step.name_local_size("", &mut scope)?;
        scope.slot(ITERATION, step.in_passes.slot);
        let changes = |it: &&Use| {
            step.is_repeated()
                && !it.parameter.kind.is_memory()
                && it.argument.is_some_and(|it| it.mentions(ITERATION))
        };
        uses.iter()
            .filter(changes)
            .map(|it| Ok((it.parameter.name.clone(), self.argument(step, it, &scope)?)))
            .collect()
    }

    fn argument(
        &mut self,
        step: &Step,
        &Use { kernel, parameter, name, argument }: &Use,
        scope: &Scope,
    ) -> Result<Binding> {
        let place = self.job.source.place_in(kernel, &parameter.name).unwrap_or(self.job.place.clone());
        let type_name = &parameter.type_name;
        let layout = Layout::builtin(type_name).or_else(|| self.layouts.get(type_name).cloned());
        let empty = Argument::from(ArgumentTable::at(&place));
        match (parameter.kind, layout) {
            (ParameterKind::Global { .. } | ParameterKind::Constant, _)
                if argument.is_some_and(Argument::is_null) =>
            {
                // OpenCL takes a handle of zeros as a null pointer.
                let layout = Layout::vector(Scalar::new(Class::Unsigned, size_of::<usize>()), 1);
                Ok(Binding::Value { fields: vec![Expr::constant(Value::Int(0), &place)], layout })
            }
            (kind, layout) if kind.is_memory() => {
                self.memory(step, kernel, name, argument, kind, layout).map(Binding::Memory)
            }
            (ParameterKind::Sampler, _) => {
                values::sampler(argument.unwrap_or(&empty).table()?).map(Binding::Sampler)
            }
            (ParameterKind::Local, Some(layout)) => {
                let example = self.job.example(Edit::Key(name, "len", "\"local_size\""));
                let advise = |error: InputError| error.fix(format!("write {example}"));
                let keys = argument.unwrap_or(&empty).table().map_err(advise)?;
                keys.allow_keys(&["len"]).map_err(advise)?;
                let len = match &keys.len {
                    Some(len) => len.expr(scope)?,
                    None => Expr::parse("local_size", scope, &place)?,
                };
                Ok(Binding::Local { len, element_bytes: layout.size as u64, guessed: keys.len.is_none() })
            }
            (ParameterKind::Value, Some(layout)) => {
                let value = match argument {
                    Some(Argument::Table(keys)) if keys.file.is_some() => {
                        let error = keys.place.error(format!("`{name}` is a `{type_name}`, not a buffer"));
                        return Err(error.fix("give a number, or a list of its numbers"));
                    }
                    Some(given) => given.to_setting(),
                    None if self.job.sizes.contains_key(name) => Setting::scalar(name, &place),
                    None => {
                        let value = if layout.fields.len() == 1 { "VALUE" } else { "[V1,V2,...]" };
                        let error =
                            self.job.place.error(format!("the argument `{type_name} {name}` has no value"));
                        return Err(error.fix(format!("add {}", self.job.example(Edit::Value(name, value)))));
                    }
                };
                let fields = values::per_field(&value, &layout)?.into_iter().map(|it| it.expr(scope));
                Ok(Binding::Value { fields: fields.collect::<Result<_>>()?, layout })
            }
            _ => {
                Err(place
                    .error(format!("clpace cannot make an argument of type `{type_name}`, as `{name}` is")))
            }
        }
    }

    fn memory(
        &mut self,
        step: &Step,
        kernel: &str,
        name: &str,
        argument: Option<&Argument>,
        kind: ParameterKind,
        layout: Option<Layout>,
    ) -> Result<usize> {
        if let Some(known) = self.memories.iter().position(|memory| memory.name == name) {
            return Ok(known);
        }
        let global = step.global.iter().map(|it| it.count(&self.settings[0])).collect::<Result<Vec<_>>>()?;
        let all_steps = self.job.steps.iter().chain(self.job.reference.iter().map(|it| &it.step));
        let is_changed_by_host =
            all_steps.flat_map(|it| &it.starts).flat_map(|it| it.changed_names()).any(|it| it.value == name);
        let writable = is_changed_by_host
            || self.uses.iter().flatten().any(|it| it.name == name && it.parameter.kind.is_writable());
        let (job, device, settings) = (self.job, self.device, &self.settings);
        let request = Request {
            name,
            kernel,
            argument,
            kind,
            layout,
            writable,
            global: &global,
            job,
            device,
            settings,
        };
        self.memories.push(memory::read(request)?);
        Ok(self.memories.len() - 1)
    }
}

fn check_fit(job: &Job, memories: &[Memory], device: &DeviceInfo) -> Result<()> {
    let total: u64 = memories.iter().map(Memory::bytes).sum();
    if total > device.global_memory_bytes {
        let (needed, has) = (units::bytes(total), units::bytes(device.global_memory_bytes));
        let error = job.place.error(format!("the buffers need {needed} together, but the device has {has}"));
        return Err(error.fix("make the problem smaller, or choose another `--device`"));
    }
    Ok(())
}

/// The fix for an argument that the kernel does not have.
fn advice<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.collect();
    match name.strip_prefix(POCL_PREFIX) {
        Some(own) if known.contains(&own) => {
            format!("rename it to `{own}`, as the source has it; `{name}` is PoCL's internal name")
        }
        _ => suggest(name, known),
    }
}
