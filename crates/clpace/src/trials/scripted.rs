//! A worker with no device behind it, whose times and failures a test writes down.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clpace_device::Limits;
use clpace_device::protocol::{Built, Failure, Result};
use clpace_job::JobDraft;
use clpace_job::problem::{Kernels, Problem};
use clpace_results::clock::{Sample, Stamps};
use clpace_results::device::DeviceInfo;
use clpace_results::{LaunchSize, Status};
use clpace_source::kernel::KernelInfo;
use parking_lot::Mutex;
use tempfile::TempDir;

use super::worker::{Readiness, TrialWorker};
use super::{SharedSearch, TuneOptions, TuningStorage};
use crate::Options;
use crate::store::TuningKey;
use crate::worker::{Candidate, ProgramKey, ProgramSource};

/// What a checked launch does in place of passing.
#[derive(Clone)]
pub enum Mishap {
    Wrong,
    Fails(Failure),
    /// Runs until it is stopped.
    Hangs,
}

pub fn killed() -> Mishap {
    Mishap::Fails(Failure::Killed("killed".into()))
}

pub fn crashed() -> Mishap {
    Mishap::Fails(Failure::Crashed("crashed".into()))
}

/// A job with one configuration for each time. Its parameter `V` is the index, and 0 is the default.
pub struct Script {
    pub options: Options,
    problem: Problem,
    times_ns: Vec<u64>,
    /// By `V`, and by how many checks of it came before.
    mishaps: HashMap<(usize, usize), Mishap>,
    checks: Mutex<Vec<usize>>,
    _home: TempDir,
}

fn kernel() -> KernelInfo {
    let (name, parameters) = ("k".into(), Vec::new());
    KernelInfo {
        name,
        parameters,
        required_local: None,
        local_memory_bytes: 0,
        private_memory_bytes: 0,
        max_group_size: None,
    }
}

impl Script {
    pub fn new(times_ns: &[u64]) -> Self {
        let draft =
            JobDraft::from_toml("global = 1\nlocal = 1").unwrap().with_source("kernel void k() { V; }");
        let job = draft.param(&format!("V=range({})", times_ns.len())).unwrap().validate().unwrap();
        let device = DeviceInfo { max_group_size: 1, max_local_sizes: vec![1; 3], ..DeviceInfo::default() };
        let kernels = Kernels { steps: vec![kernel()], reference: None };
        let home = tempfile::tempdir().unwrap();
        Self {
            options: Options { home: Some(home.path().into()), ..Options::default() },
            problem: Problem::bind(job, kernels, Default::default(), device).unwrap(),
            times_ns: times_ns.into(),
            mishaps: HashMap::new(),
            checks: Mutex::new(vec![0; times_ns.len()]),
            _home: home,
        }
    }

    /// `checks` count from 0, which is the trial's. The finals make the next.
    pub fn with(mut self, variant: usize, checks: &[usize], mishap: Mishap) -> Self {
        self.mishaps.extend(checks.iter().map(|&check| ((variant, check), mishap.clone())));
        self
    }

    pub fn checks(&self) -> Vec<usize> {
        self.checks.lock().clone()
    }

    /// A search that goes on from what the earlier ones stored.
    pub fn search(&self) -> SharedSearch<'_> {
        let shared = self.search_with(TuningStorage::open(&self.problem, self.key(), &self.options));
        shared.resume().unwrap();
        shared
    }

    /// A search as a cluster's worker has it.
    pub fn unstored_search(&self) -> SharedSearch<'_> {
        self.search_with(TuningStorage::unstored(&self.problem, self.key(), &self.options))
    }

    fn search_with<'a>(&'a self, storage: TuningStorage<'a>) -> SharedSearch<'a> {
        let tune = TuneOptions::default();
        SharedSearch::new(&self.problem, 1e3, storage, &self.options, &tune, Instant::now(), 1).unwrap()
    }

    fn key(&self) -> TuningKey {
        let fingerprint = self.problem.job.fingerprint().unwrap();
        let key = fingerprint.key(serde_json::Value::Null);
        TuningKey { key, fingerprint, kernels: "k".into(), device: "scripted".into() }
    }

    pub fn worker(&self) -> ScriptedWorker<'_> {
        self.worker_that_starts(usize::MAX)
    }

    pub fn worker_that_starts(&self, times: usize) -> ScriptedWorker<'_> {
        ScriptedWorker { script: self, limits: self.options.limits(), running: false, starts_left: times }
    }

    /// Each configuration's status, by `V`.
    pub fn statuses(&self, shared: &SharedSearch) -> Vec<Option<Status>> {
        let mut statuses = vec![None; self.times_ns.len()];
        for entry in shared.progress.lock().entries.values() {
            statuses[entry.assignment.values[0].as_int().unwrap() as usize] = Some(entry.trial.status);
        }
        statuses
    }
}

pub struct ScriptedWorker<'a> {
    script: &'a Script,
    limits: Limits,
    running: bool,
    starts_left: usize,
}

fn variant(candidate: &Candidate) -> usize {
    let macros = &candidate.program.macros.values;
    macros.iter().find(|(name, _)| name == "V").unwrap().1.parse().unwrap()
}

impl TrialWorker for ScriptedWorker<'_> {
    fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    fn is_ready(&self) -> bool {
        self.running
    }

    /// Every call begins with this, so it is also where the work is stopped.
    fn start(&mut self) -> Result<()> {
        if self.limits.cancel.is_requested() {
            return Err(Failure::Cancelled);
        }
        if self.limits.cancel.is_due() {
            return Err(Failure::OutOfTime);
        }
        if !self.running {
            self.starts_left = self.starts_left.checked_sub(1).ok_or(Failure::Crashed("no device".into()))?;
            self.running = true;
        }
        Ok(())
    }

    fn load_buffers(&mut self) -> Result<()> {
        self.start()
    }

    fn build(&mut self, _: &ProgramSource) -> Result<(Arc<Built>, f64)> {
        self.start()?;
        let built = Built {
            program: serde_json::from_str("0").unwrap(),
            kernels: vec![kernel()],
            log: String::new(),
            build_ns: 1.0,
        };
        Ok((Arc::new(built), 1.0))
    }

    fn check(&mut self, candidate: &Candidate) -> Result<Option<String>> {
        self.start()?;
        let variant = variant(candidate);
        let earlier = self.script.checks()[variant];
        self.script.checks.lock()[variant] += 1;
        match self.script.mishaps.get(&(variant, earlier)) {
            None => Ok(None),
            Some(Mishap::Wrong) => Ok(Some("it is wrong".into())),
            Some(Mishap::Fails(failure)) => {
                self.running = !failure.is_fatal();
                Err(failure.clone())
            }
            Some(Mishap::Hangs) => {
                assert!(self.limits.cancel.deadline().is_some(), "nothing would end this launch");
                loop {
                    std::thread::sleep(Duration::from_millis(1));
                    self.start()?;
                }
            }
        }
    }

    fn time(&mut self, candidate: &Candidate, count: usize) -> Result<Vec<Sample>> {
        self.start()?;
        let ns = self.script.times_ns[variant(candidate)];
        // Timestamps of zero leave the wall clock to decide.
        Ok(vec![Sample { events: vec![Stamps::default()], wall_ns: ns, cost_ns: ns }; count])
    }

    fn readiness(&self, _: ProgramKey, _: &[LaunchSize]) -> Readiness {
        if self.running { Readiness::Running } else { Readiness::Stopped }
    }

    fn programs_held(&self) -> usize {
        0
    }

    fn release_all_but(&mut self, _: &HashSet<ProgramKey>) -> Result<()> {
        Ok(())
    }
}
