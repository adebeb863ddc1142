//! Tuned configurations for the user's own program.

use clpace_model::catalog::{Catalog, Choice, Failure, Origin};
use clpace_model::job::Job;
use clpace_model::result::{Export, NoteKind};

use crate::store::Store;
use crate::{Options, Result, devices};

/// The job's stored winners, for every size and device. It needs no device.
pub fn catalog(job: &Job, options: &Options) -> Result<Catalog> {
    let Stored { mut catalog, .. } = stored(job, options)?;
    catalog.tuned.retain(|it| it.passed_checks_of(job));
    Ok(catalog)
}

#[derive(Default)]
struct Stored {
    catalog: Catalog,
    failures: Vec<Failure>,
}

fn stored(job: &Job, options: &Options) -> Result<Stored> {
    if options.fresh {
        return Ok(Stored::default());
    }
    let (store, program) = (Store::open(options)?, job.program_id());
    let (mut tuned, failures) = (store.winners(&program)?, store.failures(&program)?);
    let mut seen = std::collections::HashSet::new();
    tuned.retain(|it| {
        seen.insert((
            it.device.clone(),
            format!("{:?}", it.sizes),
            it.configuration.to_string(),
            it.driver.clone(),
        ))
    });
    let mut catalog = Catalog { tuned };
    catalog.heed(&failures);
    Ok(Stored { catalog, failures })
}

/// The stored winner for this device and the job's sizes, else the nearest size's, else the default.
///
/// ```
/// let source = "kernel void one(global float *y) { y[get_global_id(0)] = 1; }";
/// let (job, options) = (clpace::JobDraft::from_source(source).global("512").validate()?, Default::default());
/// // Only the first start tunes.
/// if clpace::best(&job, &options)?.origin != clpace::Origin::Tuned {
///     clpace::tune(&job, &options, &clpace::TuneOptions { budget: Some(2), ..Default::default() })?;
/// }
/// assert_eq!(clpace::best(&job, &options)?.origin, clpace::Origin::Tuned);
/// # Ok::<(), clpace::Error>(())
/// ```
///
/// A program that knows its device's name can skip the drivers' start with [`Catalog::choose`].
pub fn best(job: &Job, options: &Options) -> Result<Choice> {
    Ok(export(job, options)?.best)
}

pub fn export(job: &Job, options: &Options) -> Result<Export> {
    job.check_runnable()?;
    let (device, mut notes) = devices::choose(options)?;
    let Stored { mut catalog, failures } = stored(job, options)?;
    if catalog.tuned.extract_if(.., |it| !it.passed_checks_of(job)).count() > 0 {
        notes.push(
            NoteKind::NotTuned
                .says("winners that were tuned with another `check`, `rtol` or `atol` are left out"),
        );
    }
    catalog.tuned.sort_by_key(|it| it.device == device.info.name && it.driver != device.info.driver);
    let best = catalog.choose(job, &device.info.name)?;
    notes.extend(match best.origin {
        Origin::Tuned => None,
        Origin::Unfinished => Some(NoteKind::NotTuned.says("the tuning was interrupted, so this is its best so far")),
        Origin::NearestSize => Some(
            NoteKind::NotTuned
                .says("no winner for just these sizes fits the job, so this is the nearest size's winner, unchecked at these"),
        ),
        Origin::Default => Some(NoteKind::NotTuned.says(
            "no stored winner fits this job and device, so this is the default; run `clpace tune` first",
        )),
    });
    let sizes = job.size_vector()?;
    if failures.iter().any(|it| it.sizes == sizes && it.is_of(&best.configuration, &device.info.name)) {
        notes.push(NoteKind::NotTuned.says("the default itself failed its check in the latest tuning"));
    }
    let default = Catalog::default().choose(job, "")?;
    Ok(Export { name: job.name(), device: device.info, best, default, catalog, notes })
}
