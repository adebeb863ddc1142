//! What tells a job from others: its program, its sizes, its checks and its files.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::source::{self, Source};
use super::{AXES, Job, JobDraft, node};
use crate::device::Backend;
use crate::error::Result;
use crate::expr::Value;

impl Job {
    /// Changes with the source, its headers, the options or the choice of kernels, but not with the sizes.
    pub fn program_id(&self) -> String {
        let kernels = self.steps.iter().filter_map(|step| step.kernel.as_deref());
        kernels.fold(format!("{:032x}", self.source.digest), |id, kernel| id + " " + kernel)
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
}
