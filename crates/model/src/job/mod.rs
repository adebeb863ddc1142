//! A job: kernels with their arguments, sizes and tunable parameters.

mod draft;
mod kernel_tuner;
mod macros;
pub mod node;
mod over;
mod port;
mod settings;
pub mod source;
mod step;
pub mod template;
#[cfg(test)]
mod tests;
mod validate;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use crate::data::DataFile;
use crate::device::Backend;
use crate::error::{InputError, Place, Result};
use crate::expr::{Expr, Scope, Value};
use crate::space::{Dimension, Space};
pub use draft::JobDraft;
pub use macros::Macros;
pub use over::Over;
use source::Source;
pub use step::{AXES, Local, Step};
pub(crate) use validate::step_prefix;

/// A validated job. Its expressions read slots: first the parameters, then the open local sizes.
#[derive(Clone, Debug)]
pub struct Job {
    pub place: Place,
    /// What paths in the job are relative to.
    pub folder: PathBuf,
    pub short_form: bool,
    pub source: Source,
    /// The launches that are timed as one, in order.
    pub steps: Vec<Step>,
    pub reference: Option<Reference>,
    pub sizes: IndexMap<String, Value>,
    pub params: Vec<Dimension>,
    pub constraints: Vec<Expr>,
    /// Constraints on the search that do not bind the default configuration.
    pub filters: Vec<Expr>,
    pub flops: Option<Expr>,
    pub bytes: Option<Expr>,
    /// Checked later, against the kernels' signatures.
    pub args: node::Table,
    /// `args` go by their order, as a T1 problem's do.
    pub positional: bool,
    /// Trials, where the caller gives no budget.
    pub budget: Option<usize>,
    /// The dimension that `split` divides; `None` for the last.
    pub split_axis: Option<usize>,
    pub scope: Scope,
    /// What it was made from.
    draft: Arc<JobDraft>,
    unrunnable: Option<InputError>,
    settings: OnceLock<Result<Arc<[Vec<Value>]>>>,
    macros: macros::Definitions,
}

/// A kernel whose output is the right answer.
#[derive(Clone, Debug)]
pub struct Reference {
    /// `None` where it lives in the job's own source.
    pub source: Option<Source>,
    pub step: Step,
}

impl Job {
    /// The macros of the configuration whose slots hold `values`.
    pub fn macros(&self, values: &[Value]) -> Result<Macros> {
        self.macros.evaluate(values)
    }

    /// Whether the source gets macros other than the parameters, which may depend on the sizes.
    pub fn has_computed_macros(&self) -> bool {
        self.macros.names().any(|name| {
            name != "kernel_tuner"
                && !name.starts_with("block_size_")
                && self.params.iter().all(|it| it.name != name)
        })
    }

    /// The parameters that may change the program. Configurations that agree on them share a build.
    pub fn build_slots(&self) -> Vec<usize> {
        self.macros.slots()
    }

    /// The settings of the parameters, apart from open local sizes, which depend on a device.
    pub fn parameter_space(&self, filtered: bool) -> Space {
        let filters = self.filters.iter().filter(|_| filtered);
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
        self.unrunnable.clone().map_or(Ok(()), Err)
    }

    /// The first kernel's name where the job gives it, else the first source's.
    pub fn name(&self) -> String {
        let stem =
            || self.source.files[0].path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.steps[0].kernel.clone().unwrap_or_else(stem)
    }

    /// Changes with the source, its headers, the options or the choice of kernels, but not with the sizes.
    pub fn program_id(&self) -> String {
        let kernels = self.steps.iter().filter_map(|step| step.kernel.as_deref());
        kernels.fold(format!("{:032x}", self.source.digest), |id, kernel| id + " " + kernel)
    }

    /// The file or the held array that a setting names.
    pub fn data_file(&self, setting: &node::Node) -> Result<DataFile> {
        let (name, place) = (setting.text()?, setting.place.clone());
        Ok(match self.draft.held.get(name) {
            Some(held) => DataFile { held: Some(held.clone()), ..DataFile::new(name, place) },
            None => DataFile::new(self.folder.join(name), place),
        })
    }

    /// Changes with any setting, source or data file. `None` where a header cannot be seen.
    pub fn digest(&self) -> Option<String> {
        let files = self.data_paths().filter_map(|path| path.metadata().ok());
        let stamps: Vec<_> = files.map(|file| (file.len(), file.modified().ok())).collect();
        let JobDraft { root, fixed_local, filters, held, .. } = &*self.draft;
        let settings: Vec<_> =
            [root].into_iter().chain(fixed_local).chain(filters).map(node::Node::to_json).collect();
        let text =
            format!("{settings:?} {stamps:?} {:?}", self.sources().map(|it| it.digest).collect::<Vec<_>>());
        let text = held.values().fold(text, |text, array| format!("{text} {:x}", array.digest()));
        self.sources()
            .all(|it| !it.has_unknown_headers)
            .then(|| format!("{:032x}", xxhash_rust::xxh3::xxh3_128(text.as_bytes())))
    }

    /// The problem's size: the job's whole-number sizes and arguments or, in the short form, the work-items too.
    pub fn size_vector(&self) -> Result<IndexMap<String, u64>> {
        let whole = |value: &Value| u64::try_from(value.as_int()?).ok();
        let plain = self.args.iter().filter_map(|(name, node)| {
            if let node::Kind::Scalar(value) = &node.kind { Some((name, value)) } else { None }
        });
        let mut sizes: IndexMap<String, u64> = self
            .sizes
            .iter()
            .chain(plain)
            .filter_map(|(name, value)| Some((name.clone(), whole(value)?)))
            .collect();
        if self.short_form || self.sizes.values().all(|size| whole(size).is_none()) {
            for (axis, global) in AXES.iter().zip(&self.steps[0].global) {
                sizes.insert(format!("global_{axis}"), global.count(&self.default_values()?)?);
            }
        }
        Ok(sizes)
    }

    /// The job with another value for one item of its `size_vector`.
    pub fn with_size(&self, name: &str, size: u64) -> Result<Self> {
        JobDraft::clone(&self.draft).vary(name, &size.to_string())?.validate()
    }

    /// Whether the global size or a constraint names this item of the `size_vector`.
    pub fn launch_follows(&self, size: &str) -> bool {
        let mut exprs = self.steps.iter().flat_map(|step| &step.global).chain(&self.constraints);
        size.starts_with("global_") || exprs.any(|it| source::has_word(it.text(), size))
    }

    /// For each argument that the job names, the settings that loosen or tighten its check.
    pub fn tolerances(&self) -> IndexMap<String, String> {
        let of = |node: &node::Node| -> String {
            let setting = |key: &&str| Some(format!("{key}={};", node.get(key)?.to_json()));
            ["check", "rtol", "atol"].iter().filter_map(setting).collect()
        };
        self.args.iter().map(|(name, node)| (name.clone(), of(node))).collect()
    }

    /// Every file that the job reads, for any back end.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        let ports: Vec<Self> = Backend::ALL.into_iter().flat_map(|it| self.for_backend(it)).collect();
        let sources = ports.iter().chain([self]).flat_map(Self::sources).flat_map(Source::all_files);
        sources.map(|file| file.path.clone()).chain(self.data_paths()).collect()
    }

    fn sources(&self) -> impl Iterator<Item = &Source> {
        self.reference.iter().flat_map(|it| &it.source).chain([&self.source])
    }

    /// With some text that is no path, such as `random`.
    fn data_paths(&self) -> impl Iterator<Item = PathBuf> {
        let settings = self.args.values().flat_map(|node| [Some(node), node.get("file"), node.get("expect")]);
        settings.flatten().filter_map(|path| Some(self.folder.join(path.as_text()?)))
    }

    pub fn has_open_local(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.local, Local::Open { .. }))
    }
}
