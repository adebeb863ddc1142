//! Tuning, checking and timing each implementation of a workload.

use std::path::Path;
use std::time::Duration;

use clpace_device::Device;
use clpace_device::protocol::TimeMode;
use clpace_job::{Job, JobDraft};
use clpace_results::device::Backend;
use clpace_results::units::extent;
use clpace_results::{GalleryRow, Missing, Rates, Speedups};

use super::workload::{Sizes, Workload};
use crate::device_job::{DeviceJob, WorkerPool};
use crate::prepared::PreparedJob;
use crate::{CheckError, Error, Event, OptimizeOptions, Options, Result, TuneOptions, devices};

/// For timing one implementation's winner.
const TIMING: Duration = Duration::from_millis(150);
/// A gallery job's space is small, so this is mostly the whole of it.
const TRIALS: usize = 64;
/// A baseline's one launch may be slow.
const PATIENCE: Duration = Duration::from_secs(120);

/// The workers of each implementation. They serve every workload, since a GPU's are slow to start.
pub struct Runner<'a> {
    pub options: Options,
    pub device: &'a Device,
    opencl: Option<WorkerPool>,
    cuda: Option<WorkerPool>,
    pub missing: Vec<Missing>,
    /// For `optimize`, where the rungs that lose to C are to get it.
    pub optimizing: Option<Options>,
}

/// What the user changed, which comes after the workload's own sizes.
pub type Changes<'a> = &'a dyn Fn(JobDraft) -> Result<JobDraft>;

impl<'a> Runner<'a> {
    /// `tuning` is the time for each implementation's search.
    pub fn new(device: &'a Device, options: &Options, tuning: Duration) -> Self {
        let options =
            Options { time: Some(tuning), timeout: options.timeout.or(Some(PATIENCE)), ..options.clone() };
        Self { options, device, opencl: None, cuda: None, missing: Vec::new(), optimizing: None }
    }

    /// `folder` holds the workload's files.
    pub fn run(
        &mut self,
        workload: &Workload,
        folder: &Path,
        changes: Option<Changes>,
    ) -> Result<Vec<GalleryRow>> {
        let job = |file: &str, sizes: &Sizes, function: Option<&String>| -> Result<Job> {
            let draft =
                sizes.iter().try_fold(JobDraft::open(folder.join(file))?, |draft, (name, size)| {
                    draft.set(&format!("{name}={size}"))
                })?;
            let draft = function.iter().fold(draft, |draft, function| draft.c_function(function));
            Ok(changes.iter().try_fold(draft, |draft, change| change(draft))?.validate()?)
        };
        let (sizes, mut rows, mut last_prepared) = (workload.sizes_for(&self.device.info), Vec::new(), None);
        let files = workload.jobs_for(&self.device.info);
        for file in &files {
            let (job, rung) = (job(file, sizes, None)?, file.trim_end_matches(".toml"));
            drop(last_prepared.take());
            last_prepared = self.run_on_device(&job, &row(workload, rung, &job)?, &mut rows)?;
        }
        let (Some(file), Some(plain), Some(best)) =
            (files.last(), workload.functions.first(), workload.functions.last())
        else {
            return Ok(rows);
        };
        let serial = if changes.is_none() { workload.serial_sizes(sizes) } else { sizes };
        let full_work = work(&job(file, sizes, None)?)?;

        let all_cores = workload.functions[1..].iter().rev().map(|function| (function, sizes, None));
        let mut baselines = Vec::new();
        for (function, own_sizes, threads) in
            all_cores.chain([(best, serial, Some(1)), (plain, serial, Some(1))])
        {
            // The middle of a ladder is too slow for a GPU's problem, as the one-thread baselines are.
            let own_sizes = if function == best { own_sizes } else { serial };
            let Some(host) = self.available(Backend::OpenMp, threads.or(self.options.threads)) else { break };
            let job = job(file, own_sizes, Some(function))?;
            let template =
                GalleryRow { work_factor: full_work / work(&job)?, ..row(workload, function, &job)? };
            let prepared = match last_prepared.take() {
                Some(prepared) if has_sizes_of(&prepared, &job) => Ok(prepared),
                other => {
                    drop(other);
                    self.on_opencl(&job).map(DeviceJob::into_prepared)
                }
            };
            let pool = WorkerPool::for_search(&host, &job, &self.options, &search());
            let mut ported =
                prepared.and_then(|prepared| DeviceJob::ported(&pool, prepared, &job, &self.options));
            baselines.push(measure(&mut ported, &host, &self.options, &template)?);
            last_prepared = ported.ok().map(DeviceJob::into_prepared);
        }
        drop(last_prepared);
        let all_cores_ns = baselines.first().and_then(|it| it.full_ns(it.kernel));
        let loses =
            |row: &GalleryRow| row.full_ns(row.kernel).zip(all_cores_ns).is_some_and(|(own, c)| own > c);
        for row in std::mem::take(&mut rows) {
            let mut optimized = None;
            if let Some(options) =
                self.optimizing.clone().filter(|_| row.backend == Backend::OpenCl && loses(&row))
            {
                let job = as_tuned(&job(&format!("{}.toml", row.rung), sizes, None)?, &row)?;
                optimized = Some(self.run_optimized(&job, workload, &row.rung, &options)?);
            }
            rows.extend([row].into_iter().chain(optimized));
        }
        Ok(set_speedups(baselines, rows))
    }

    /// The job that `optimize` makes of a rung, measured as the rung was.
    fn run_optimized(
        &mut self,
        job: &Job,
        workload: &Workload,
        rung: &str,
        options: &Options,
    ) -> Result<GalleryRow> {
        let settings =
            OptimizeOptions { into: Some(job.folder.join(format!("{rung}-optimized"))), workers: None };
        let mut optimized = crate::optimize(job, options, &settings)
            .and_then(|result| Ok(JobDraft::open(result.job_file)?.validate()?))
            .and_then(|optimized| self.on_opencl(&optimized));
        measure(
            &mut optimized,
            self.device,
            &self.options,
            &row(workload, &format!("{rung}, optimized"), job)?,
        )
    }

    /// One rung in OpenCL, and in CUDA where there is that. Gives its prepared job, for the C versions.
    fn run_on_device(
        &mut self,
        job: &Job,
        template: &GalleryRow,
        rows: &mut Vec<GalleryRow>,
    ) -> Result<Option<PreparedJob>> {
        let mut on_opencl = self.on_opencl(job);
        if rows.is_empty()
            && let Err(error @ Error::Input(_)) = &on_opencl
        {
            return Err(error.clone());
        }
        rows.push(measure(&mut on_opencl, self.device, &self.options, template)?);
        let cuda = self.available(Backend::Cuda, None);
        let Ok(prepared) = on_opencl.map(DeviceJob::into_prepared) else { return Ok(None) };
        let Some(device) = cuda else { return Ok(Some(prepared)) };
        let pool =
            self.cuda.get_or_insert_with(|| WorkerPool::for_search(&device, job, &self.options, &search()));
        if let Err(Error::NoDevice(reason)) = pool.start() {
            self.missing.push(Missing { backend: Backend::Cuda, reason });
            return Ok(Some(prepared));
        }
        let mut on_cuda = DeviceJob::ported(pool, prepared, job, &self.options);
        rows.push(measure(&mut on_cuda, &device, &self.options, template)?);
        Ok(on_cuda.ok().map(DeviceJob::into_prepared))
    }

    fn on_opencl(&mut self, job: &Job) -> Result<DeviceJob> {
        let pool = self
            .opencl
            .get_or_insert_with(|| WorkerPool::for_search(self.device, job, &self.options, &search()));
        DeviceJob::new(pool, job, &self.options)
    }

    pub fn available(&mut self, backend: Backend, threads: Option<u64>) -> Option<Device> {
        if self.missing.iter().any(|it| it.backend == backend) {
            return None;
        }
        let device = devices::through(self.device, backend, threads);
        device.map_err(|error| self.missing.push(Missing { backend, reason: error.to_string() })).ok()
    }
}

/// The best on all cores is the first of the `baselines`, and the last two are the best and the plain loop on
/// one core. Gives all rows, from the plain loop on.
pub fn set_speedups(baselines: Vec<GalleryRow>, mut rows: Vec<GalleryRow>) -> Vec<GalleryRow> {
    let baseline = |place: Option<usize>| baselines.get(place?).and_then(|it| it.full_ns(it.kernel));
    let [plain_loop, one_core, all_cores] =
        [baselines.len().checked_sub(1), baselines.len().checked_sub(2), Some(0)].map(baseline);
    rows.splice(..0, baselines.into_iter().rev());
    for row in &mut rows {
        let over = |ns: Option<f64>| {
            let ratio = |baseline: Option<f64>| Some(baseline? / ns?);
            Speedups { plain_loop: ratio(plain_loop), one_core: ratio(one_core), all_cores: ratio(all_cores) }
        };
        (row.speedups, row.speedups_with_transfers) =
            (over(row.full_ns(row.kernel)), over(row.full_ns(row.total)));
        row.speedup = row.speedups.plain_loop;
    }
    rows
}

/// With the row's parameters and local size as its own. Other parameters may give other bits.
fn as_tuned(job: &Job, row: &GalleryRow) -> Result<Job> {
    let mut draft = job.to_draft();
    if let Some(tuned) = &row.configuration {
        for (name, value) in &tuned.params {
            draft = draft.set(&format!("{name}={value}"))?;
        }
        if let Some(local) = tuned.launch.local.as_ref().filter(|_| job.has_open_local()) {
            draft = draft.local(&extent(local));
        }
    }
    Ok(draft.validate()?)
}

fn has_sizes_of(prepared: &PreparedJob, job: &Job) -> bool {
    prepared.problem.job.sizes.iter().all(|(name, size)| job.sizes.get(name).is_none_or(|own| own == size))
}

fn search() -> TuneOptions {
    TuneOptions { budget: Some(TRIALS), ..TuneOptions::default() }
}

fn row(workload: &Workload, rung: &str, job: &Job) -> Result<GalleryRow> {
    let (workload, sizes) = (workload.name.clone(), job.size_vector()?);
    Ok(GalleryRow { workload, rung: rung.into(), sizes, work_factor: 1.0, ..GalleryRow::default() })
}

fn work(job: &Job) -> Result<f64> {
    match job.flops.as_ref().or(job.bytes.as_ref()) {
        Some(count) => Ok(count.number(&job.default_values()?)?),
        None => Ok(1.0),
    }
}

/// An implementation that fails is a row too.
fn measure(
    job: &mut Result<DeviceJob>,
    device: &Device,
    options: &Options,
    template: &GalleryRow,
) -> Result<GalleryRow> {
    let device = &device.info;
    options.report(Event::Stage(&format!("{}: {} on {}", template.workload, template.rung, device.name)));
    let template = GalleryRow { backend: device.backend, device: device.name.clone(), ..template.clone() };
    match job.as_mut().map_err(|error| error.clone()).and_then(|job| tune_and_time(job, &template)) {
        _ if options.cancel.is_requested() => Err(Error::Interrupted),
        Ok(row) => Ok(row),
        Err(error) => Ok(GalleryRow { failure: Some(error.to_string()), ..template }),
    }
}

fn tune_and_time(job: &mut DeviceJob, template: &GalleryRow) -> Result<GalleryRow> {
    let (settings, mut values) = (&job.prepared().problem.job, job.default_values());
    if settings.has_open_local() || settings.params.iter().any(|param| param.values.len() > 1) {
        job.restart_clock();
        let found = job.search(&search())?;
        let failure = found.first_fault();
        values = found.best.ok_or(CheckError::FailedRun { failure })?;
    }
    job.free_spare_buffers();
    if let Some(failure) = job.check(&values)? {
        return Err(CheckError::FailedRun { failure }.into());
    }
    let (prepared, worker) = job.with_worker();
    let startup_ns = worker.build(&prepared.program(&values)?)?.build_ns;
    let alone = job.time(&values, TimeMode::Warm, TIMING)?;
    let total = match template.backend {
        Backend::OpenMp => alone.kernel,
        _ => job.time(&values, TimeMode::WithTransfers, TIMING)?.total,
    };
    Ok(GalleryRow {
        verified: true,
        configuration: Some(alone.configuration),
        kernel: Some(alone.kernel),
        total: Some(total),
        startup_ns,
        rates: Rates::new(job.prepared().problem.counts(&values)?, alone.kernel.median_ns),
        ..template.clone()
    })
}
