//! What OpenCL gains over a plain loop, OpenMP and CUDA, measured on this machine.

mod runner;
mod solvers;
mod workload;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clpace_base::error::Place;
use clpace_base::overwrites::{FileUse, Output};
use clpace_job::JobDraft;
use clpace_job::data::DataFile;
use clpace_job::description::Caller;
use clpace_results::{GalleryResult, NoteKind, Outcome};
use clpace_source::types::{Class, Layout, Scalar};

use crate::scratch::{self, quoted};
use crate::{Error, Options, Result, devices};
use runner::{Changes, Runner};
use workload::Workload;

/// For each implementation's search, where the caller gives no time. On a GPU that is enough for most spaces.
const TUNING: Duration = Duration::from_millis(1500);
const TUNING_ON_GPU: Duration = Duration::from_secs(4);

/// Which workloads [`gallery`] runs, and at what sizes.
#[derive(Clone, Debug, Default)]
pub struct GalleryOptions {
    /// `None` runs all.
    pub workload: Option<String>,
    /// For the image filters, in place of random data.
    pub picture: Option<PathBuf>,
    /// Where the filtered picture goes.
    pub save: Option<PathBuf>,
    /// `NAME=VALUE` for the workload's sizes.
    pub sets: Vec<String>,
    /// Each OpenCL row that loses to C on all cores is followed by what [`optimize`](crate::optimize) makes of it.
    pub optimize: bool,
}

/// Writes a workload's jobs, sources and page into `folder`, and gives their paths.
pub fn copy_workload(name: &str, folder: &Path) -> Result<Vec<String>> {
    Ok(Workload::named(name)?.copy_to(folder)?)
}

/// Ctrl-C gives the workloads so far.
pub fn gallery(options: &Options, gallery: &GalleryOptions) -> Result<GalleryResult> {
    let names: Vec<&str> = match &gallery.workload {
        Some(name) => vec![name],
        None => Workload::names().collect(),
    };
    let workloads = names.into_iter().map(|name| Ok(Workload::named(name)?)).collect::<Result<Vec<_>>>()?;
    if let Some(path) = &gallery.save {
        DataFile::new(path, Place::new("--save")).check_writable(&pixel(), 1, Some(&[1, 1]))?;
        FileUse { outputs: vec![Output::new("--save", path)], ..FileUse::reading(&gallery.picture) }
            .check()?;
    }
    let (device, mut notes) = devices::choose(options)?;
    let searches: usize = workloads
        .iter()
        .map(|it| it.jobs_for(&device.info).len() * if device.info.is_cpu() { 1 } else { 2 })
        .sum();
    let time_for_each = match options.time {
        Some(time) => time / 2 / searches.max(1) as u32,
        None if device.info.is_cpu() => TUNING,
        None => TUNING_ON_GPU,
    };
    let mut runner = Runner::new(&device, options, time_for_each);
    if gallery.optimize {
        runner.optimizing = Some(Options { time: options.time.map(|_| time_for_each), ..options.clone() });
    }
    let scratch = scratch::folder()?;
    let change = |draft| changed(draft, gallery);
    let is_changed = gallery.picture.is_some() || !gallery.sets.is_empty();
    let changes = if is_changed { Some(&change as Changes) } else { None };

    let (mut results, mut saved) = (Vec::new(), Ok(()));
    for workload in &workloads {
        if gallery.picture.is_some() && !workload.takes_picture {
            return Err(Place::new("--picture")
                .error(format!("`{}` takes no picture", workload.name))
                .fix("use `blur` or `sobel`")
                .into());
        }
        let folder = scratch.path().join(&workload.name);
        workload.copy_to(&folder)?;
        let rows = match workload.solver {
            Some(_) if changes.is_some() => Err(Place::new("--set")
                .error("an optimiser's sizes are fixed here")
                .fix("use `minimize` or `tsp`")
                .into()),
            Some(solver) => solvers::run(&mut runner, workload, solver),
            None => runner.run(workload, &folder, changes),
        };
        match rows {
            Ok(rows) => results.extend(rows),
            Err(Error::Interrupted) if !results.is_empty() => {
                notes.push(NoteKind::StoppedEarly.says("the gallery was interrupted"));
                break;
            }
            Err(error) => return Err(error),
        }
        if let (Some(save), Some(job)) = (&gallery.save, workload.jobs_for(&device.info).last()) {
            let draft =
                change(JobDraft::open(folder.join(job))?)?.arg(&format!("dst.save={}", quoted(save)))?;
            saved = crate::bench(
                &draft.validate()?,
                &Options { time: Some(Duration::from_millis(1)), observer: None, ..options.clone() },
                &Default::default(),
            )
            .map(drop);
        }
    }
    let workloads = workloads.into_iter().map(|it| (it.name, it.summary)).collect();
    let result = GalleryResult {
        missing: std::mem::take(&mut runner.missing),
        device: device.info.clone(),
        workloads,
        results,
        notes,
    };
    match saved {
        Ok(()) => Ok(result),
        Err(error) => Err(error.keeping(Outcome::Gallery(result.into()))),
    }
}

fn pixel() -> Layout {
    Layout::vector(Scalar::new(Class::Float, 4), 1)
}

fn changed(draft: JobDraft, gallery: &GalleryOptions) -> Result<JobDraft> {
    let draft = draft.called_from(Caller::CommandLine);
    let mut draft = gallery.sets.iter().try_fold(draft, |draft, set| draft.set(set))?;
    if let Some(path) = &gallery.picture {
        let file = DataFile::new(path, Place::new("--picture"));
        let shape = file.extent(&pixel())?.shape.unwrap_or_default();
        let [width, height] = shape[..] else {
            return Err(file.place.error("the file is no picture").into());
        };
        draft = draft
            .set(&format!("width={width}"))?
            .set(&format!("height={height}"))?
            .arg(&format!("src.file={}", quoted(path)))?;
    }
    Ok(draft)
}
