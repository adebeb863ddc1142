//! A job: kernels with their arguments, sizes and tunable parameters.

mod device_names;
mod fingerprint;
mod kernel_tuner;
mod loops;
mod macros;
mod objectives;
mod over;
mod port;
mod reach;
mod settings;
mod sizes;
mod step;
pub mod template;
#[cfg(test)]
mod tests;
mod validate;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use crate::data::DataFile;
use crate::description::{Argument, Edit, List, Setting, Term, Values};
use crate::draft::{AXES, CheckFunction, JobDraft};
use clpace_base::error::{Place, Result};
use clpace_base::overwrites::FileUse;
use clpace_results::Fingerprint;
use clpace_source::text::Source;
use clpace_space::expr::{Expr, Scope, Value};
use clpace_space::{Dimension, Space};
pub(crate) use loops::{ITERATION, Loop};
pub use macros::Macros;
pub use objectives::Objectives;
pub use over::Over;
pub use step::{Local, Step};
pub(crate) use validate::step_prefix;

/// A validated job. Its expressions read slots: first the parameters, then the open local sizes.
#[derive(Clone, Debug)]
pub struct Job {
    /// The job file, or the caller's name for the job.
    pub place: Place,
    /// What paths in the job are relative to.
    pub folder: PathBuf,
    /// It was made of a source and flags, with no job file.
    pub short_form: bool,
    /// The OpenCL C with its headers and build options.
    pub source: Source,
    /// The launches that are timed as one, in order.
    pub steps: Vec<Step>,
    /// The kernel that gives the right answer.
    pub reference: Option<Reference>,
    /// The problem's sizes, evaluated.
    pub sizes: IndexMap<String, Value>,
    /// The tuned macros, with their values.
    pub params: Vec<Dimension>,
    /// Conditions that every configuration meets.
    pub constraints: Vec<Expr>,
    /// Constraints on the search that do not bind the default configuration.
    pub filters: Vec<Expr>,
    /// Operations in one launch.
    pub flops: Option<Expr>,
    /// Bytes moved in one launch.
    pub bytes: Option<Expr>,
    /// Checked later, against the kernels' signatures.
    pub(crate) args: IndexMap<String, Argument>,
    /// `args` go by their order, as a T1 problem's do.
    pub positional: bool,
    /// Trials, where the caller gives no budget.
    pub budget: Option<usize>,
    /// A winner is not checked for races, bounds and barriers.
    pub allows_faults: bool,
    /// The dimension that `split` divides; `None` for the last.
    pub(crate) split_axis: Option<usize>,
    pub(crate) scope: Scope,
    matrices: crate::matrix::Matrices,
    /// What it was made from.
    draft: Arc<JobDraft>,

    settings: OnceLock<Result<Arc<[Vec<Value>]>>>,
    whole_settings: OnceLock<Result<Arc<[Vec<Value>]>>>,
    fingerprint: OnceLock<Result<Fingerprint>>,
    macros: macros::Definitions,
}

/// A kernel whose output is the right answer.
#[derive(Clone, Debug)]
pub struct Reference {
    /// `None` where it lives in the job's own source.
    pub source: Option<Source>,
    /// Its launch.
    pub step: Step,
}

impl Job {
    /// A draft to make another job from. Its description has the local size that the caller chose, so it can
    /// be written as a job file. Filters, arrays in memory and source in memory are not in the description.
    pub fn to_draft(&self) -> JobDraft {
        let mut draft = JobDraft::clone(&self.draft);
        let Some(chosen) = draft.fixed_local.take() else { return draft };
        let job = &mut draft.description;
        let launch = job.steps.first_mut().map_or(&mut job.launch, |step| &mut step.launched_mut()[0].launch);
        let Local::Given(sizes) = &self.steps[0].local else {
            launch.default_local = Some(chosen);
            return draft;
        };
        if let Some(local) = &mut launch.local {
            local.items = sizes.iter().map(|size| Term::new(size.text(), size.place())).collect();
        }
        for param in sizes.iter().filter_map(Expr::as_slot).map(|slot| &self.params[slot]) {
            job.params[&param.name] = Values::Listed(List::of(param.values.clone(), &chosen.place));
        }
        draft
    }

    /// Every file that the job reads, for any back end, and those that it saves.
    pub fn files(&self) -> FileUse {
        self.draft.files()
    }

    /// How the job's author or its caller would make a change, for the fix of an error.
    pub fn example(&self, edit: Edit) -> String {
        self.draft.example(edit)
    }

    /// The macros of the configuration whose slots hold `values`.
    pub fn macros(&self, values: &[Value]) -> Result<Macros> {
        self.macros.evaluate(values)
    }

    /// The parameters that may change the program. Configurations that agree on them share a build.
    pub fn build_slots(&self) -> Vec<usize> {
        if self.draft.source_function.is_some() {
            (0..self.params.len()).collect()
        } else {
            self.macros.slots()
        }
    }

    /// The source of the configuration whose slots hold `values`.
    pub fn source_for(&self, values: &[Value]) -> Result<Cow<'_, Source>> {
        let named = self.params.iter().zip(values).map(|(param, value)| (param.name.clone(), value.clone()));
        Ok(validate::written_source(&self.draft, named.collect())?
            .map_or(Cow::Borrowed(&self.source), Cow::Owned))
    }

    /// The caller's functions that judge outputs, by their buffers' names.
    pub(crate) fn check_functions(&self) -> &IndexMap<String, CheckFunction> {
        &self.draft.check_functions
    }

    /// The settings of the parameters, apart from open local sizes, which depend on a device.
    pub fn parameter_space(&self, filtered: bool) -> Space {
        let filters = if filtered { &self.filters[..] } else { &[] };
        let constraints = self.constraints.iter().chain(filters).flat_map(Expr::conjuncts);
        let of_parameters = |expr: &Expr| expr.slots().iter().all(|&slot| slot < self.params.len());
        Space::new(self.params.clone(), constraints.filter(of_parameters), &self.place)
    }

    /// The first value of each parameter or, where the constraints forbid that, the nearest setting.
    pub fn default_values(&self) -> Result<Vec<Value>> {
        Ok(self.settings()?[0].clone())
    }

    /// The default setting of the parameters, then all the others or a sample. Each has sizes that can be evaluated.
    pub fn settings(&self) -> Result<Arc<[Vec<Value>]>> {
        self.settings.get_or_init(|| settings::examine(self).map(Arc::from)).clone()
    }

    /// Fails for another tuner's problem that can only be counted.
    pub fn check_runnable(&self) -> Result<()> {
        match &self.draft.unrunnable {
            Some(why) => Err(why.clone()),
            None => Ok(()),
        }
    }

    /// The first kernel's name where the job gives it, else the first source's.
    pub fn name(&self) -> String {
        let stem =
            || self.source.files[0].path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.steps[0].kernel.clone().unwrap_or_else(stem)
    }

    /// The sizes and scalars with their values, if the job says that they are guesses.
    pub fn guessed_values(&self) -> Option<Vec<String>> {
        if self.draft.description.guessed != Some(true) {
            return None;
        }
        let sizes = self.sizes.iter().map(|(name, value)| format!("{name} = {value}"));
        let scalars = self.args.iter().filter(|(_, it)| it.as_table().is_none());
        let scalars =
            scalars.map(|(name, it)| format!("{name} = {}", it.to_setting().to_json()).replace('"', ""));
        Some(sizes.chain(scalars).collect())
    }

    /// The file or the held array that a setting names.
    pub(crate) fn data_file(&self, setting: &Setting) -> Result<DataFile> {
        let (name, place) = (setting.text()?, setting.place.clone());
        if let Some(array) = self.matrices.array(name, &place)? {
            return Ok(DataFile { held: Some(array), converts: true, ..DataFile::new(name, place) });
        }
        Ok(match self.draft.held.get(name) {
            Some(held) => DataFile { held: Some(held.clone()), ..DataFile::new(name, place) },
            None => DataFile::new(self.folder.join(name), place),
        })
    }

    /// Whether the job has no `expect` and no reference, so that the whole job's default gives the right answer.
    pub fn default_is_the_answer(&self) -> bool {
        self.reference.is_none()
            && self.draft.check_functions.is_empty()
            && self.args.values().filter_map(Argument::as_table).all(|it| it.expect.is_none())
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        self.reference.iter().flat_map(|it| &it.source).chain([&self.source])
    }

    /// How a result names the configuration whose slots hold `values`.
    pub fn configuration(
        &self,
        values: &[Value],
        launches: Vec<clpace_results::LaunchSize>,
    ) -> clpace_results::Configuration {
        let params = self.params.iter().zip(values).map(|(param, value)| (param.name.clone(), value.clone()));
        clpace_results::Configuration::new(params.collect(), launches)
    }

    /// Whether the local size of any step is searched.
    pub fn has_open_local(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.local, Local::Open { .. }))
    }
}
