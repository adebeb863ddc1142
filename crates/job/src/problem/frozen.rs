//! One configuration of a problem as a job of its own, which has another source and lies in another folder.

use std::path::Path;

use clpace_base::error::{Place, Result};
use clpace_base::files::folder_of;
use clpace_source::kernel::Launch;
use clpace_source::text::{INCLUDE_OPTION, Source, option_for_folder};
use clpace_space::expr::{Expr, Value};
use regex_lite::{Captures, Regex};

use super::{Binding, BoundStep, Memory, Problem};
use crate::description::{
    Argument, ArgumentTable, JobDescription, LaunchDescription, List, ReferenceDescription, Setting,
    StepDescription, Term, Text, Values,
};
use crate::job::Local;

/// What differs between a problem and the job that is made from it.
pub struct Frozen<'a> {
    /// The configuration's slots.
    pub values: &'a [Value],
    /// The name of the new source.
    pub source: &'a str,
    /// Build options that follow the job's own.
    pub options: &'a str,
    /// One for each of the problem's steps.
    pub steps: Vec<FrozenStep<'a>>,
    /// The name of a copy of the problem's own source.
    pub original: &'a str,
    /// The launch of that copy that gives the right answer, for a job of one step.
    pub reference: Option<&'a Launch>,
    /// What each memory starts with, unless it is only written.
    pub data: Vec<Option<&'a [u8]>>,
}

/// How one step is launched in the new job.
pub struct FrozenStep<'a> {
    /// Its kernel and sizes.
    pub launch: &'a Launch,
    /// The kernel was written for this launch alone.
    pub is_rewritten: bool,
    /// The parameters whose values the kernel takes for granted.
    pub integers: Vec<(String, i128)>,
}

/// A job to write.
pub struct FrozenJob {
    /// Its paths are absolute, but for the files that lie beside it.
    pub description: JobDescription,
    /// The arrays that were in memory, by the names of the files that it expects beside it.
    pub files: Vec<(String, Vec<u8>)>,
}

impl Problem {
    /// The job with one configuration. Its constraints refuse sizes that a rewritten step is not made for.
    pub fn frozen(&self, frozen: &Frozen) -> Result<FrozenJob> {
        let (mut job, place) = (self.job.to_draft().description, &self.job.place);
        (job.budget, job.split_axis, job.openmp, job.cuda) = (None, None, None, None);
        job.objective = None;
        for (param, value) in self.job.params.iter().zip(frozen.values) {
            job.params.insert(param.name.clone(), Values::Listed(List::of([value.clone()], place)));
        }
        crate::matrix::change_paths(&mut job, |path| self.absolute(path));
        let mut files = Vec::new();
        for (memory, data) in self.memories.iter().zip(&frozen.data) {
            let key = if self.job.positional { self.key_by_position(&memory.name) } else { &memory.name };
            let table = self.frozen_memory(memory, job.args.get(key), *data, &mut files)?;
            job.args.insert(key.into(), table.into());
        }
        if self.job.positional {
            let names = self.steps[0].kernel.parameters.iter().map(|it| it.name.clone());
            job.args = names.zip(job.args.into_values()).collect();
        }
        job.reference = self.frozen_reference(&job, frozen);
        job.source = Some(List::of([frozen.source], place));
        job.options = self.movable_options(&self.job.source, frozen.options);
        self.freeze_steps(&mut job, frozen)?;
        Ok(FrozenJob { description: job, files })
    }

    fn key_by_position<'a>(&'a self, memory: &'a str) -> &'a str {
        let is_it =
            |it: &Binding| matches!(it, Binding::Memory(index) if self.memories[*index].name == memory);
        let position = self.steps[0].bindings.iter().position(|(_, binding)| is_it(binding));
        position.and_then(|index| self.job.args.get_index(index)).map_or(memory, |(key, _)| key)
    }

    /// States what followed from the launch, the parameters or the job's folder.
    fn frozen_memory(
        &self,
        memory: &Memory,
        argument: Option<&Argument>,
        data: Option<&[u8]>,
        files: &mut Vec<(String, Vec<u8>)>,
    ) -> Result<ArgumentTable> {
        let place = &memory.place;
        let mut table = match argument {
            Some(Argument::Table(table)) => Some(ArgumentTable::clone(table)),
            Some(Argument::Value(short)) => ArgumentTable::from_short_form(short, &self.job.folder),
            None => None,
        }
        .unwrap_or_else(|| ArgumentTable::at(place));
        let follows_parameters = |it: &Setting| self.job.params.iter().any(|param| it.mentions(&param.name));
        let shape = memory
            .shape
            .as_ref()
            .map(|sizes| Setting::list_of(sizes.iter().map(|&size| Setting::scalar(size, place)), place));
        let is_held = |it: &Setting| self.job.data_file(it).is_ok_and(|file| file.held.is_some());
        let has_held = table.file.iter().chain(&table.expect).any(is_held);
        if memory.len_is_guessed || table.len.iter().any(follows_parameters) {
            table.len = Some(Setting::scalar(memory.len, place));
        }
        if table.shape.as_ref().map_or(table.save.is_some() || has_held, follows_parameters) {
            table.shape = shape;
        }
        if memory.fill_is_guessed && data.is_some() {
            table.fill = Some(Setting::scalar("random", place));
        }
        let mut beside = |role: &str, bytes: Vec<u8>| {
            let name = format!("{}.{role}.bin", memory.name.replace(|c: char| !c.is_alphanumeric(), "_"));
            let setting = Setting::scalar(&*name, place);
            files.push((name, bytes));
            setting
        };
        let anchored = |setting: &Setting| match setting.as_text() {
            Some(path) => Setting::scalar(&*self.absolute(path), place),
            None => setting.clone(),
        };
        table.save = table.save.as_ref().map(anchored);
        table.file = match (&table.file, data) {
            (Some(file), Some(data)) if is_held(file) => Some(beside("input", data.to_vec())),
            (file, _) => file.as_ref().map(anchored),
        };
        table.expect = match (&table.expect, &memory.expect) {
            (Some(file), Some(fill)) if is_held(file) => {
                let elements = if memory.rule.expects_total { 1 } else { memory.len as usize };
                let mut bytes = vec![0; elements * memory.layout.size];
                fill.generate(&memory.layout, 0, &mut bytes)?;
                Some(beside("expected", bytes))
            }
            (file, _) => file.as_ref().map(anchored),
        };
        Ok(table)
    }

    /// The original where it can serve, and else the job's own reference.
    fn frozen_reference(&self, job: &JobDescription, frozen: &Frozen) -> Option<ReferenceDescription> {
        let place = &self.job.place;
        let original = Some(List::of([frozen.original], place));
        // Without options of its own, a reference would take those of the new source.
        let options = |source| self.movable_options(source, "").or(Some(List::of([""], place)));
        if let Some(launch) = frozen.reference {
            let outer = job.steps.first().cloned().unwrap_or_default();
            let (args, repetition) = (outer.launched()[0].args.clone(), outer.repetition.clone());
            let own = &self.steps[0].step;
            // It follows the sizes, which may still change where the kernel is not rewritten.
            let global = own.global.iter().map(|size| match size.text().parse::<u64>() {
                Ok(number) => Value::from(number),
                Err(_) => size.text().into(),
            });
            let (global, pad) = (Some(List::of(global, place)), Some(own.pad));
            let launch = LaunchDescription { global, pad, ..described(launch, place) };
            let step = StepDescription { place: place.clone(), launch, repetition, steps: Vec::new(), args };
            return Some(ReferenceDescription { source: original, options: options(&self.job.source), step });
        }
        let (mut reference, bound) = job.reference.clone().zip(self.reference.as_ref())?;
        reference.step.launch.kernel = Some(Text::new(&bound.kernel.name, place));
        reference.options = options(self.reference_source());
        reference.source = match &reference.source {
            Some(own) => Some(List::of(own.items.iter().map(|it| self.absolute(&it.value)), place)),
            None => original,
        };
        Some(reference)
    }

    fn freeze_steps(&self, job: &mut JobDescription, frozen: &Frozen) -> Result<()> {
        let place = &self.job.place;
        let own = job.constraints.take().into_iter().flat_map(|list| list.items);
        let mut constraints: Vec<String> =
            own.map(|it| it.value.to_string()).filter(|it| !it.contains("local_")).collect();
        for (index, (bound, step)) in self.steps.iter().zip(&frozen.steps).enumerate() {
            let (launch, args) = match job.steps.iter_mut().flat_map(StepDescription::launched_mut).nth(index)
            {
                Some(step) => (&mut step.launch, &mut step.args),
                None => (&mut job.launch, &mut job.args),
            };
            let new = described(step.launch, place);
            if !step.is_rewritten {
                launch.kernel = new.kernel;
                if matches!(bound.step.local, Local::Open { .. }) {
                    launch.default_local = new.local;
                }
                continue;
            }
            *launch = new;
            for size in &bound.step.global {
                constraints.extend(pin(size.text(), &size.eval(frozen.values)?));
            }
            for (name, expr) in scalars(bound) {
                if expr.text().contains("local_") {
                    args.insert(name.into(), Setting::scalar(expr.eval(frozen.values)?, place).into());
                } else if let Some((_, value)) = step.integers.iter().find(|(assumed, _)| assumed == name) {
                    let is_plain = !bound.step.renames.contains_key(name) && is_number(expr.text());
                    constraints.extend(pin(if is_plain { name } else { expr.text() }, &Value::Int(*value)));
                }
            }
        }
        let distinct: indexmap::IndexSet<String> = constraints.into_iter().collect();
        if !distinct.is_empty() {
            job.constraints = Some(List::of(distinct.iter().map(String::as_str), place));
        }
        Ok(())
    }

    /// Options with which a copy of `source` finds its headers from any folder.
    fn movable_options(&self, source: &Source, more: &str) -> Option<List<Text>> {
        let include = |folder: &Path| {
            option_for_folder(&std::path::absolute(folder).unwrap_or(folder.into())).unwrap_or_default()
        };
        let pattern = Regex::new(INCLUDE_OPTION).expect("the pattern is a valid constant");
        let own = pattern.replace_all(&source.options, |found: &Captures| {
            let folder = found.get(1).or(found.get(2)).map_or("", |it| it.as_str());
            format!(" {}", include(&self.job.folder.join(folder)))
        });
        let mut words = Vec::new();
        if source.mentions("include") {
            words.extend(source.files.iter().map(|file| include(folder_of(&file.path))));
            words.dedup();
        }
        words.extend([own.trim().to_owned(), more.to_owned()]);
        words.retain(|it| !it.is_empty());
        if words.is_empty() { None } else { Some(List::of([words.join(" ")], &self.job.place)) }
    }

    fn absolute(&self, path: &str) -> String {
        let path = self.job.folder.join(path);
        std::path::absolute(&path).unwrap_or(path).display().to_string()
    }
}

/// The parameters that take one number, with what computes it.
fn scalars(step: &BoundStep) -> impl Iterator<Item = (&str, &Expr)> {
    step.bindings.iter().filter_map(|(name, binding)| match binding {
        Binding::Value { fields, .. } if fields.len() == 1 => Some((name.as_str(), &fields[0])),
        _ => None,
    })
}

fn is_number(text: &str) -> bool {
    text.parse::<f64>().is_ok()
}

/// The constraint that `expression` keeps its value. A number needs none.
fn pin(expression: &str, value: &Value) -> Option<String> {
    if is_number(expression) {
        None
    } else if expression.chars().all(|c| c.is_alphanumeric() || c == '_') {
        Some(format!("{expression} == {value}"))
    } else {
        Some(format!("({expression}) == {value}"))
    }
}

fn described(launch: &Launch, place: &Place) -> LaunchDescription {
    let sizes = |sizes: &Vec<u64>| List::<Term>::of(sizes.iter().copied(), place);
    LaunchDescription {
        kernel: Some(Text::new(&launch.kernel, place)),
        global: Some(sizes(&launch.global)),
        local: launch.local.as_ref().map(sizes),
        ..LaunchDescription::default()
    }
}
