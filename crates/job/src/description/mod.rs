//! A job as its author states it, before anything is evaluated.
//!
//! Job files, T1 problems, flags, Rust and Python all fill in a [`JobDescription`], and each setting in it
//! remembers the [`Place`] that it came from. The doc comments of its fields are the descriptions in the
//! [schema](JobDescription::schema).

mod argument;
mod caller;
pub(crate) mod capture_format;
mod placed;
mod read;
mod setting;
pub(crate) mod t1;

use clpace_base::error::Place;
use clpace_results::device::Backend;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;

pub use argument::{Argument, ArgumentTable};
pub use caller::{Caller, Edit};
pub use placed::{List, Placed, Term, Text, Values};
pub use setting::{Form, Setting};

/// Kernels with their arguments, sizes and tunable parameters.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(title = "A clpace job", deny_unknown_fields, extend("required" = ["source"]))]
pub struct JobDescription {
    /// The job file, or the caller's name for the job.
    #[serde(skip)]
    pub place: Place,
    /// The files of OpenCL C, relative to the job file.
    pub source: Option<List<Text>>,
    /// Build options.
    pub options: Option<List<Text>>,
    /// The launch of a job with one kernel. Steps and the reference inherit all of it but the local size.
    #[serde(flatten)]
    pub launch: LaunchDescription,
    /// Conditions that a configuration has to meet.
    pub constraints: Option<List<Term>>,
    /// Operations in one launch.
    pub flops: Option<Term>,
    /// Bytes moved in one launch.
    pub bytes: Option<Term>,
    /// Configurations to try.
    pub budget: Option<Term>,
    /// What `tune` minimises: one or two expressions over `time`, `energy`, `power`, `error` and the parameters.
    pub objective: Option<List<Term>>,
    /// A winner is not checked for races, bounds and barriers.
    pub allow_faults: Option<bool>,
    /// The dimension along which `split` divides.
    pub split_axis: Option<Term>,
    /// The sizes and arguments are guesses of `init`, so a fault or a timeout names them.
    pub guessed: Option<bool>,
    /// Sparse matrices: each a `file`, or the `rows`, `columns`, `per_row` and `seed` of a random one.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub matrices: IndexMap<String, Argument>,
    /// The problem's sizes. Each may use those before it.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub sizes: IndexMap<String, Term>,
    /// Tuned macros. The first value is the default.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: IndexMap<String, Values>,
    /// Macros that are computed, not tuned.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub defines: IndexMap<String, Term>,
    /// The launches of a job with several kernels, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepDescription>,
    /// The kernels' arguments, by name.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub args: IndexMap<String, Argument>,
    /// A kernel that gives the right answer.
    pub reference: Option<ReferenceDescription>,
    /// The job in C.
    pub openmp: Option<BackendVersion>,
    /// The job in CUDA.
    pub cuda: Option<BackendVersion>,
}

/// A kernel and its launch sizes.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct LaunchDescription {
    /// The kernel's name. It is optional where the source has one kernel.
    pub kernel: Option<Text>,
    /// Work-items along each dimension.
    pub global: Option<List<Term>>,
    /// The local size. Where it is left out, the legal sizes are searched.
    pub local: Option<List<Term>>,
    /// The local size whose output is right, where `local` is searched.
    pub default_local: Option<List<Term>>,
    /// The kernel checks its bounds, so `global` may be rounded up.
    pub pad: Option<bool>,
}

/// One launch of a job with several.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct StepDescription {
    /// Where the step starts.
    #[serde(skip)]
    pub place: Place,
    /// Its kernel and sizes.
    #[serde(flatten)]
    pub launch: LaunchDescription,
    /// How often it runs.
    #[serde(flatten)]
    pub repetition: RepetitionDescription,
    /// The steps of a group, which repeat together. A group has no kernel of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepDescription>,
    /// For a parameter of the kernel, a buffer of the job's that has another name, or a value.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub args: IndexMap<String, Argument>,
}

/// How often a step or a group runs, and what the host does between its passes.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct RepetitionDescription {
    /// It runs only where this holds.
    pub when: Option<Term>,
    /// Its passes, or the most that it may have. Its expressions get the pass's number as `iteration`, from 0.
    pub repeat: Option<Term>,
    /// Two buffers whose names change places after each pass, or a list of such pairs.
    pub swap: Option<Setting>,
    /// Buffers that become zeros before each pass.
    pub clear: Option<List<Text>>,
    /// It stops after a pass that leaves this buffer's first element other than zero.
    pub until: Option<Text>,
    /// It stops after a pass that leaves this buffer's first element zero.
    #[serde(rename = "while")]
    pub go_on_while: Option<Text>,
}

impl RepetitionDescription {
    pub(crate) fn is_loop(&self) -> bool {
        self.repeat.is_some()
            || self.swap.is_some()
            || self.clear.is_some()
            || self.until.is_some()
            || self.go_on_while.is_some()
    }
}

impl StepDescription {
    /// The steps of a group, or else itself.
    pub(crate) fn launched(&self) -> &[Self] {
        if self.steps.is_empty() { std::slice::from_ref(self) } else { &self.steps }
    }

    pub(crate) fn launched_mut(&mut self) -> &mut [Self] {
        if self.steps.is_empty() { std::slice::from_mut(self) } else { &mut self.steps }
    }
}

/// A kernel whose output is the right answer.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct ReferenceDescription {
    /// Its files, where they are not the job's.
    pub source: Option<List<Text>>,
    /// Its build options, where they are not the job's.
    pub options: Option<List<Text>>,
    /// Its launch.
    #[serde(flatten)]
    pub step: StepDescription,
}

/// The job's implementation for another back end, with the same data and arguments.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct BackendVersion {
    /// Where its table starts.
    #[serde(skip)]
    pub place: Place,
    /// Its files.
    pub source: Option<List<Text>>,
    /// Its kernel or function.
    pub kernel: Option<Text>,
    /// Build options, which follow the job's own.
    pub options: Option<List<Text>>,
    /// Conditions on its parameters.
    pub constraints: Option<List<Term>>,
    /// Its own tuned macros. The first value is the default.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub params: IndexMap<String, Values>,
}

impl JobDescription {
    /// The text of a job file. Paths are written as they were given, so the file belongs in the job's folder.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("every setting has a form in TOML")
    }

    /// The JSON schema of job files.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(Self).to_value()
    }

    pub(crate) fn version_for(&self, backend: Backend) -> Option<&BackendVersion> {
        match backend {
            Backend::OpenCl => None,
            Backend::OpenMp => self.openmp.as_ref(),
            Backend::Cuda => self.cuda.as_ref(),
        }
    }

    pub(crate) fn versions(&self) -> impl Iterator<Item = &BackendVersion> {
        self.openmp.iter().chain(&self.cuda)
    }

    /// Whether it is the name of a size, a parameter or an argument.
    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.params.contains_key(name) || self.sizes.contains_key(name) || self.args.contains_key(name)
    }

    /// Whether a launch size, an argument, a constraint or another back end's parameter has this word.
    pub(crate) fn launches_mention(&self, word: &str) -> bool {
        let outer = || self.steps.iter().chain(self.reference.iter().map(|it| &it.step));
        let steps = || outer().chain(outer().flat_map(|it| &it.steps));
        let launches = steps().map(|step| &step.launch).chain([&self.launch]);
        let sizes = launches.flat_map(|it| [&it.global, &it.local, &it.default_local]);
        let constraints = self.versions().map(|it| &it.constraints).chain([&self.constraints]);
        sizes.chain(constraints).flatten().any(|list| list.mentions(word))
            || steps()
                .flat_map(|step| step.args.values())
                .chain(self.args.values())
                .any(|it| it.mentions(word))
            || steps()
                .flat_map(|it| [&it.repetition.when, &it.repetition.repeat])
                .flatten()
                .any(|it| it.mentions(word))
            || self.versions().flat_map(|it| it.params.values()).any(|it| it.mentions(word))
    }

    /// Whether any expression has this word.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        let counts = [&self.flops, &self.bytes, &self.budget].into_iter().flatten();
        self.launches_mention(word)
            || self.objective.iter().any(|it| it.mentions(word))
            || self.params.values().any(|it| it.mentions(word))
            || self.sizes.values().chain(self.defines.values()).chain(counts).any(|it| it.mentions(word))
    }
}
