//! Tuned configurations for the user's own program.

mod audit;

use clpace_device::Device;
use clpace_job::Job;
use clpace_job::catalog::{self, Catalog, Evidence, Offer};
use clpace_results::Fingerprint;
use clpace_results::units;
use clpace_results::{Choice, Failure, Fallback, Origin, Tuned};
use clpace_results::{Export, Note, NoteKind};
use clpace_space::{Domain, Effort};

use crate::store::{Store, Verdict};
use crate::{CheckError, Options, Result, devices};
use audit::{Audit, ExportChecker};

/// The most winners that are run for one size before the default is taken.
const MOST_CHECKS: usize = 8;

/// The job's stored winners that need no run, for every size and device. It needs no device.
pub fn catalog(job: &Job, options: &Options) -> Result<Catalog> {
    let job = &devices::on_device(job, options)?;
    let stored = Stored::read(job, open_store(options)?.as_ref())?;
    let stands = |tuned: &Tuned| {
        let Ok(own) = job.with_sizes(&tuned.fingerprint.sizes) else { return false };
        let offer = own.fingerprint_without_data().ok().and_then(|asked| Offer::of(tuned, &own, &asked));
        offer.is_some_and(|offer| offer.evidence >= Evidence::Presumed)
    };
    Ok(Catalog { tuned: stored.catalog.tuned.into_iter().filter(stands).collect() })
}

/// The stored winner for this device and the job's sizes, else the nearest size's, else the default.
/// A winner that has not yet run for this very job is run and checked first.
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
    let job = &devices::on_device(job, options)?;
    job.check_runnable()?;
    let ((device, notes), store) = (devices::choose(options)?, open_store(options)?);
    let stored = Stored::read(job, store.as_ref())?;
    let checker = ExportChecker::new(job, &device, options, store.as_ref());
    Exporter { device: &device, checker, notes }.best(job, &stored)
}

/// What [`best`] gives, with the winners for every other size and device.
pub fn export(job: &Job, options: &Options) -> Result<Export> {
    let job = &devices::on_device(job, options)?;
    job.check_runnable()?;
    let ((device, notes), store) = (devices::choose(options)?, open_store(options)?);
    let stored = Stored::read(job, store.as_ref())?;
    let checker = ExportChecker::new(job, &device, options, store.as_ref());
    let mut exporter = Exporter { device: &device, checker, notes };
    let best = exporter.best(job, &stored)?;
    let mut default = exporter.fallback(job, &best)?;
    let mut tuned = exporter.table(job, &stored.catalog)?.tuned;

    // The runs above may have found more failures.
    let Stored { failures, fingerprint, .. } = Stored::read(job, store.as_ref())?;
    Tuned::heed(&mut tuned, &failures, &fingerprint);
    default.heed(&failures, &fingerprint);
    let (sizes, notes) = (fingerprint.sizes, exporter.notes);
    Ok(Export { name: job.name(), device: device.info.clone(), sizes, best, default, tuned, notes })
}

fn open_store(options: &Options) -> Result<Option<Store>> {
    Ok(if options.fresh { None } else { Some(Store::open(options)?) })
}

/// What the store knows of a job's program.
struct Stored {
    fingerprint: Fingerprint,
    catalog: Catalog,
    failures: Vec<Failure>,
}

impl Stored {
    fn read(job: &Job, store: Option<&Store>) -> Result<Self> {
        let fingerprint = job.fingerprint()?;
        let (tuned, failures) = match store {
            Some(store) => (store.winners(&fingerprint.program)?, store.failures(&fingerprint.program)?),
            None => Default::default(),
        };
        let mut catalog = Catalog { tuned };
        Tuned::heed(&mut catalog.tuned, &failures, &fingerprint);
        Ok(Self { fingerprint, catalog, failures })
    }
}

struct Exporter<'a> {
    device: &'a Device,
    checker: ExportChecker<'a>,
    notes: Vec<Note>,
}

impl Exporter<'_> {
    fn note(&mut self, message: impl Into<String>) {
        let note = NoteKind::NotTuned.says(message);
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn best(&mut self, job: &Job, stored: &Stored) -> Result<Choice> {
        let Stored { fingerprint, catalog, failures } = stored;
        let device = &self.device.info.name;
        let failure_of = |choice: &Choice| {
            failures.iter().find(|it| {
                it.fingerprint.sizes == fingerprint.sizes
                    && it.is_of(&choice.configuration, device, fingerprint)
            })
        };
        if catalog.tuned.iter().any(|it| !it.fingerprint.checks_like(fingerprint)) {
            self.note("winners that were tuned with another `check`, `rtol` or `atol` are left out");
        }
        let mut offers = catalog.offers(job, fingerprint, device);
        offers.retain(|offer| failure_of(&offer.choice).is_none());
        if let Some(offer) = self.first_right(job, offers)? {
            match offer.choice.origin {
                Origin::Unfinished => self.note("the search was interrupted or short, so this is its best so far; `clpace tune` finishes it"),
                Origin::NearestSize => self.note(format!(
                    "no winner for just these sizes fits the job, so this is the one for {}",
                    units::sizes(&offer.winner.fingerprint.sizes)
                )),
                Origin::Tuned | Origin::Default => {}
            }
            return Ok(offer.choice);
        }

        let default = self.allowed_default(job)?;
        self.note(
            "no stored winner fits this job and device, so this is the default; run `clpace tune` first",
        );
        let mut fault = self.fault_of_default(job, &default)?;
        match failure_of(&default) {
            Some(failure) if failure.fingerprint.answers_like(fingerprint) => {
                fault = Some(failure.message.clone())
            }
            Some(_) => {
                self.note("the default itself failed its check in the latest tuning, which had other data")
            }
            None => {}
        }
        match fault {
            Some(fault) => Err(CheckError::WrongDefault { fault }.into()),
            None => Ok(default),
        }
    }

    /// The first that is right for the job. Those that were tuned for this very job on this driver come first.
    fn first_right<'c>(&mut self, job: &Job, mut offers: Vec<Offer<'c>>) -> Result<Option<Offer<'c>>> {
        let driver = &self.device.info.driver;
        let needs_no_run =
            |offer: &Offer| offer.evidence == Evidence::Checked && offer.winner.driver == *driver;
        offers.sort_by_key(|offer| (offer.choice.origin == Origin::NearestSize, !needs_no_run(offer)));
        let mut failed = Vec::new();
        for offer in offers {
            let configuration = &offer.choice.configuration;
            if needs_no_run(&offer) {
                return Ok(Some(offer));
            }
            if failed.contains(configuration) || failed.len() == MOST_CHECKS {
                continue;
            }
            let at = units::sizes(&job.size_vector()?);
            match self.checker.check(job, &offer.values, configuration)? {
                Audit::Done(Verdict::Passed) => return Ok(Some(offer)),
                Audit::Done(Verdict::Failed(fault)) => {
                    self.note(format!(
                        "the stored winner {configuration} is wrong for this job at {at}: {fault}"
                    ));
                    failed.push(configuration.clone());
                }
                Audit::Impossible(error) => {
                    self.note(format!("no winner could be checked at {at}: {error}"));
                    if offer.evidence >= Evidence::Presumed {
                        return Ok(Some(offer));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The default or, where the constraints or the sizes rule that out, the search's first configuration.
    fn allowed_default(&mut self, job: &Job) -> Result<Choice> {
        if let Ok(default) = Catalog::default().choose(job, "") {
            return Ok(default);
        }
        let prepared = self.checker.on_device(job)?.prepared();
        let domain = Domain::new(prepared.problem.space()?, Effort::Quick)?;
        let values =
            domain.values(&domain.locate(&prepared.default).unwrap_or_else(|| domain.first_choice()));
        let locals = prepared.problem.configuration(&values, None).locals();
        Ok(catalog::choice(job, &values, locals.into_iter(), Origin::Default)?)
    }

    /// The job's own default is right by definition, unless something else gives the answer.
    fn fault_of_default(&mut self, job: &Job, default: &Choice) -> Result<Option<String>> {
        let is_own = catalog::fallback(job).is_ok_and(|it| it.choice.configuration == default.configuration);
        let Some(values) = catalog::values_of(job, &default.configuration) else { return Ok(None) };
        if is_own && job.default_is_the_answer() && job.default_values()? == job.whole_default()? {
            return Ok(None);
        }
        match self.checker.check(job, &values, &default.configuration)? {
            Audit::Done(Verdict::Passed) => Ok(None),
            Audit::Done(Verdict::Failed(fault)) => Ok(Some(fault)),
            Audit::Impossible(error) => {
                self.note(format!("the default could not be checked: {error}"));
                Ok(None)
            }
        }
    }

    /// The header's row for where no winner fits.
    fn fallback(&mut self, job: &Job, best: &Choice) -> Result<Fallback> {
        let Ok(mut default) = catalog::fallback(job) else {
            let choice = Choice { origin: Origin::Default, ..best.clone() };
            return Ok(Fallback { choice, conditions: Some(Fallback::only_at(&job.size_vector()?)) });
        };
        if self.fault_of_default(job, &default.choice)?.is_some() {
            default.conditions = Some(Fallback::nowhere());
        }
        Ok(default)
    }

    /// For each device and sizes, the winners that are right for the job at those sizes, as it is today.
    fn table(&mut self, job: &Job, stored: &Catalog) -> Result<Catalog> {
        let (mut table, mut seen) = (Catalog::default(), Vec::new());
        for Tuned { device, fingerprint: Fingerprint { sizes, .. }, .. } in &stored.tuned {
            if seen.contains(&(device, sizes)) {
                continue;
            }
            seen.push((device, sizes));
            let Ok(job) = job.with_sizes(sizes) else { continue };
            let mut offers = stored.offers(&job, &job.fingerprint()?, device);
            offers.retain(|offer| offer.choice.origin != Origin::NearestSize);
            let offer = if *device == self.device.info.name {
                self.first_right(&job, offers)?
            } else if offers.iter().all(|offer| offer.evidence < Evidence::Checked) && !offers.is_empty() {
                self.note(format!("a winner for {device} is left out, as it has not run for the job as it is now; tune there again"));
                None
            } else {
                offers.into_iter().find(|offer| offer.evidence == Evidence::Checked)
            };
            let Some(Offer { winner, values, choice, .. }) = offer else { continue };
            table.tuned.push(Tuned {
                unfinished: winner.unfinished,
                failed_at_other_sizes: winner.failed_at_other_sizes,
                ..catalog::winner(
                    &job,
                    &values,
                    choice.configuration,
                    (device, &winner.driver),
                    winner.median_ns,
                )?
            });
        }
        Ok(table)
    }
}
