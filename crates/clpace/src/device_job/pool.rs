//! The workers of one device. They can serve one job after another, which spares a GPU's slow start.

use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use clpace_device::{Device, Limits};
use clpace_job::Job;
use parking_lot::Mutex;

use crate::trials::{TuneOptions, most_workers, useful_workers};
use crate::worker::{ManagedWorker, ProgramKey};
use crate::{Options, Result};

/// Keeps a device's workers between jobs. They end once the pool and every [`Workers`] from it are dropped.
pub struct WorkerPool {
    pub device: Device,
    folder: PathBuf,
    limits: Limits,
    size: usize,
    idle: Arc<IdleWorkers>,
}

impl WorkerPool {
    /// With as many workers as a search of `job` can use.
    pub fn for_search(device: &Device, job: &Job, options: &Options, tune: &TuneOptions) -> Self {
        let ported = job.for_backend(device.info.backend);
        let size = useful_workers(ported.as_ref().unwrap_or(job), &device.info, tune);
        Self { size, ..Self::single(device, &job.folder, options) }
    }

    /// With a worker for each core, for work in which every trial has its own build.
    pub fn for_builds(device: &Device, folder: &Path, options: &Options, asked: Option<usize>) -> Self {
        Self { size: most_workers(&device.info, asked), ..Self::single(device, folder, options) }
    }

    /// With one worker. Relative paths in its builds start at `folder`.
    pub fn single(device: &Device, folder: &Path, options: &Options) -> Self {
        let (device, folder) = (device.clone(), folder.to_owned());
        Self { device, folder, limits: options.limits(), size: 1, idle: Arc::default() }
    }

    /// The pool's workers, or new ones while those are in use.
    pub fn take(&self) -> Workers {
        let mut all = std::mem::take(&mut *self.idle.0.lock());
        if all.is_empty() {
            all.resize_with(self.size, || {
                ManagedWorker::new(&self.device, &self.folder, self.limits.clone())
            });
        }
        Workers { all, home: self.idle.clone() }
    }

    /// For a pool that nothing follows on its device. A GPU's driver frees one context after another, and the
    /// result need not wait for that.
    pub fn end_in_background(self) {
        if !self.device.info.is_cpu() {
            // Where no thread can be had, the pool is dropped here.
            let _ = thread::Builder::new().spawn(move || drop(self));
        }
    }

    /// Starts one worker ahead of its first job.
    pub fn start(&self) -> Result<()> {
        self.take().lead().start()
    }
}

/// At least one worker. They go back to their pool when this is dropped.
pub struct Workers {
    all: Vec<ManagedWorker>,
    home: Arc<IdleWorkers>,
}

impl Workers {
    /// The worker for whatever is not shared out.
    pub fn lead(&mut self) -> &mut ManagedWorker {
        self.lead_and_rest().0
    }

    pub fn lead_and_rest(&mut self) -> (&mut ManagedWorker, &mut [ManagedWorker]) {
        self.all.split_first_mut().expect("a pool has at least one worker")
    }

    /// One that need not build `program` again, or else the lead.
    pub fn holding(&mut self, program: ProgramKey) -> &mut ManagedWorker {
        match self.all.iter().position(|worker| worker.holds(program)) {
            Some(index) => &mut self.all[index],
            None => self.lead(),
        }
    }

    pub fn set_limits(&mut self, limits: &Limits) {
        for worker in &mut self.all {
            worker.set_limits(limits.clone());
        }
    }

    /// Ends the workers beyond the first `most`. The lead always stays.
    pub fn keep_at_most(&mut self, most: usize) {
        self.all.truncate(most.max(1));
    }
}

impl Deref for Workers {
    type Target = [ManagedWorker];

    fn deref(&self) -> &[ManagedWorker] {
        &self.all
    }
}

impl DerefMut for Workers {
    fn deref_mut(&mut self) -> &mut [ManagedWorker] {
        &mut self.all
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.home.0.lock().append(&mut self.all);
    }
}

#[derive(Default)]
struct IdleWorkers(Mutex<Vec<ManagedWorker>>);

/// A GPU's worker takes a moment to end, so they do it together.
impl Drop for IdleWorkers {
    fn drop(&mut self) {
        thread::scope(|scope| {
            for worker in self.0.get_mut().drain(..) {
                scope.spawn(|| drop(worker));
            }
        });
    }
}
