//! The workloads that are built in: ordinary jobs, with a note on how to run them.

use std::path::Path;

use clpace_base::error::{Place, Result, suggest};
use clpace_base::files::write_atomically;
use clpace_results::device::DeviceInfo;
use clpace_solvers::minimize::Method;
use include_dir::{Dir, include_dir};
use indexmap::IndexMap;
use serde::Deserialize;

static GALLERY: Dir = include_dir!("$CARGO_MANIFEST_DIR/gallery");
const MANIFEST: &str = "workload.toml";

pub type Sizes = IndexMap<String, u64>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    #[serde(skip)]
    pub name: String,
    pub summary: String,
    #[serde(default)]
    pub takes_picture: bool,
    /// The rungs. The last one's job also names the C source.
    #[serde(default)]
    jobs: Vec<String>,
    /// In place of jobs and functions.
    pub solver: Option<Solver>,
    /// Further rungs, which only make sense on a CPU.
    #[serde(default)]
    cpu_jobs: Vec<String>,
    /// The C functions: the plain serial loop first, and the best last.
    #[serde(default)]
    pub functions: Vec<String>,
    /// For a CPU device, for any other, and for the one-thread baselines beside that.
    pub cpu: Sizes,
    pub gpu: Sizes,
    pub serial: Option<Sizes>,
}

impl Workload {
    pub fn names() -> impl Iterator<Item = &'static str> {
        GALLERY
            .dirs()
            .filter(|folder| folder.contains(folder.path().join(MANIFEST)))
            .filter_map(|folder| folder.path().to_str())
    }

    pub fn named(name: &str) -> Result<Self> {
        let squashed = |name: &str| name.to_lowercase().replace(['-', '_'], "");
        let unknown = || {
            Place::default().error(format!("the gallery has no `{name}`")).fix(suggest(name, Self::names()))
        };
        let name = Self::names().find(|known| squashed(known) == squashed(name)).ok_or_else(unknown)?;
        let text = GALLERY
            .get_file(Path::new(name).join(MANIFEST))
            .and_then(|file| file.contents_utf8())
            .ok_or_else(unknown)?;
        Ok(Self { name: name.into(), ..toml::from_str(text).map_err(|cause| Place::new(name).error(cause))? })
    }

    pub fn sizes_for(&self, device: &DeviceInfo) -> &Sizes {
        if device.is_cpu() || device.unified_memory { &self.cpu } else { &self.gpu }
    }

    /// One core gets a smaller problem than a GPU, where the workload has one.
    pub fn serial_sizes<'a>(&'a self, sizes: &'a Sizes) -> &'a Sizes {
        match &self.serial {
            Some(serial) if *sizes == self.gpu => serial,
            _ => sizes,
        }
    }

    pub fn jobs_for(&self, device: &DeviceInfo) -> Vec<&String> {
        let further = if device.is_cpu() { &self.cpu_jobs[..] } else { &[] };
        self.jobs.iter().chain(further).collect()
    }

    /// Replaces nothing, and gives the paths that it wrote.
    pub fn copy_to(&self, folder: &Path) -> Result<Vec<String>> {
        let files = GALLERY
            .get_dir(&self.name)
            .into_iter()
            .flat_map(Dir::files)
            .filter(|file| !file.path().ends_with(MANIFEST));
        let files: Vec<_> = files
            .map(|file| (folder.join(file.path().file_name().unwrap_or_default()), file.contents()))
            .collect();
        if let Some((taken, _)) = files.iter().find(|(path, _)| path.exists()) {
            return Err(Place::new(taken.display())
                .error("the file is already there")
                .fix("choose another folder"));
        }
        std::fs::create_dir_all(folder).map_err(|cause| {
            Place::new(folder.display()).error(format!("cannot make the folder: {cause}"))
        })?;
        files
            .iter()
            .map(|(path, contents)| write_atomically(path, contents).map(|()| path.display().to_string()))
            .collect()
    }
}

/// The solver that a workload runs in place of jobs.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Solver {
    Ants,
    #[serde(untagged)]
    Minimize(Method),
}
