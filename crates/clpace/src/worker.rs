//! A worker process with what it has built and loaded. When the worker dies, the next call starts another.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::timer::Sample;
use clpace_base::error::InputError;
use clpace_device::protocol::{Built, Failure, MemorySetup, Ran, Result, TimeMode};
use clpace_device::{Device, Limits, Worker};
use clpace_job::problem::Problem;
use clpace_job::{Job, Macros};
use clpace_results::LaunchSize;
use clpace_source::kernel::{KernelInfo, Launch};
use clpace_source::text::Source;
use clpace_space::expr::Value;

use crate::Error;

/// A source with one configuration's macros.
#[derive(Clone)]
pub struct ProgramSource<'a> {
    pub source: Cow<'a, Source>,
    pub macros: Macros,
    /// Text of our own that comes before the source.
    pub prelude: &'a str,
}

pub type ProgramKey = u64;

impl<'a> ProgramSource<'a> {
    pub fn new(source: &'a Source, macros: Macros) -> Self {
        Self { source: Cow::Borrowed(source), macros, prelude: "" }
    }

    /// For text of our own making, which needs no macros.
    pub fn generated(source: Source) -> Self {
        Self { source: Cow::Owned(source), macros: Macros::default(), prelude: "" }
    }

    /// One configuration's program.
    pub fn of(problem: &'a Problem, values: &[Value]) -> std::result::Result<Self, InputError> {
        Self::of_job(&problem.job, values)
    }

    pub fn of_job(job: &'a Job, values: &[Value]) -> std::result::Result<Self, InputError> {
        Ok(Self { source: job.source_for(values)?, macros: job.macros(values)?, prelude: "" })
    }

    pub fn key(&self) -> ProgramKey {
        BuildHasherDefault::<DefaultHasher>::default().hash_one((
            self.source.digest,
            &self.macros,
            self.prelude,
        ))
    }
}

/// A configuration that is ready to launch.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub program: ProgramSource<'a>,
    pub launches: Vec<Launch>,
}

struct Loaded {
    built: Arc<Built>,
    /// The local sizes that have run. A CPU driver compiles once more for each.
    warm: HashSet<Vec<Option<Vec<u64>>>>,
}

pub struct ManagedWorker {
    device: Device,
    folder: PathBuf,
    limits: Limits,
    process: Option<Worker>,
    programs: HashMap<ProgramKey, Loaded>,
    /// Builds that were begun ahead of their use: those under way, and those that nobody has asked for yet.
    building: VecDeque<ProgramKey>,
    unclaimed: HashMap<ProgramKey, Built>,
    /// Outlives the worker, since a compiler that crashed will do so again.
    unbuildable: HashMap<ProgramKey, Failure>,
    prepared: Vec<MemorySetup>,
    /// The kernels that a back end other than OpenCL should expect in a source.
    pub signature: Vec<KernelInfo>,
    /// Builds so far, and the nanoseconds that they took.
    pub builds: usize,
    pub build_ns: f64,
}

impl ManagedWorker {
    pub fn new(device: &Device, folder: &Path, limits: Limits) -> Self {
        Self {
            device: device.clone(),
            folder: folder.to_owned(),
            limits,
            process: None,
            programs: HashMap::new(),
            building: VecDeque::new(),
            unclaimed: HashMap::new(),
            unbuildable: HashMap::new(),
            prepared: Vec::new(),
            signature: Vec::new(),
            builds: 0,
            build_ns: 0.0,
        }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A worker like this one on another device.
    pub fn beside(&self, device: &Device) -> Self {
        Self::new(device, &self.folder, self.limits.clone())
    }

    /// For a device that must work.
    pub fn start(&mut self) -> crate::Result<()> {
        self.process().map(drop).map_err(|failure| Error::unusable(&self.device.info, &failure))
    }

    pub fn is_open(&self) -> bool {
        self.process.as_ref().is_some_and(Worker::is_alive)
    }

    pub fn is_ready(&self, setups: &[MemorySetup]) -> bool {
        self.is_open() && self.prepared == setups
    }

    pub fn process(&mut self) -> Result<&mut Worker> {
        self.finish_builds();
        let process = match self.process.take() {
            Some(process) if process.is_alive() => process,
            dead => {
                drop(dead);
                self.programs.clear();
                self.unclaimed.clear();
                self.prepared.clear();
                self.device.open(&self.folder, self.limits.clone())?
            }
        };
        let process = self.process.insert(process);
        process.signature.clone_from(&self.signature);
        Ok(process)
    }

    /// Makes the next `prepare` put every memory back as it started.
    pub fn forget_contents(&mut self) {
        self.prepared.clear();
    }

    pub fn close(&mut self) {
        self.process = None;
        self.building.clear();
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub fn set_limits(&mut self, limits: Limits) {
        self.process.iter_mut().for_each(|worker| worker.limits = limits.clone());
        self.limits = limits;
    }

    pub fn build(&mut self, program: &ProgramSource) -> Result<Arc<Built>> {
        while self.building.contains(&program.key()) {
            self.finish_build();
        }
        if let Some(failure) = self.unbuildable.get(&program.key()) {
            return Err(failure.clone());
        }
        self.process()?;
        if let Some(loaded) = self.programs.get(&program.key()) {
            return Ok(loaded.built.clone());
        }
        if let Some(built) = self.unclaimed.remove(&program.key()) {
            return Ok(self.keep(program.key(), built));
        }
        self.build_as(program, program.prelude)
            .inspect_err(|failure| self.note_failure(program.key(), failure))
    }

    fn note_failure(&mut self, program: ProgramKey, failure: &Failure) {
        if !failure.is_stop() && !matches!(failure, Failure::Killed(_)) {
            self.unbuildable.insert(program, failure.clone());
        }
    }

    /// Has a running worker start on a build, and returns at once. The next call waits for it.
    pub fn build_ahead(&mut self, program: &ProgramSource) {
        if self.is_open()
            && !self.holds(program.key())
            && let Some(process) = &mut self.process
        {
            let text = program.macros.program(&program.source, program.prelude, "");
            if process.begin_build(text, &program.source.driver_options()).is_ok() {
                self.building.push_back(program.key());
            }
        }
    }

    /// The programs from `build_ahead` that `build` has not been asked for.
    pub fn built_ahead(&self) -> HashSet<ProgramKey> {
        self.building.iter().chain(self.unclaimed.keys()).copied().collect()
    }

    /// Whether a call would have to wait for `build_ahead`.
    pub fn is_building(&mut self) -> bool {
        while !self.building.is_empty() && self.process.as_mut().is_some_and(Worker::has_built) {
            self.finish_build();
        }
        !self.building.is_empty()
    }

    fn finish_builds(&mut self) {
        while !self.building.is_empty() {
            self.finish_build();
        }
    }

    fn finish_build(&mut self) {
        let (Some(program), Some(process)) = (self.building.pop_front(), &mut self.process) else { return };
        // The builds behind one that ended the worker are not to blame.
        if !process.is_alive() {
            return;
        }
        match process.finish_build() {
            Ok(built) => drop(self.unclaimed.insert(program, built)),
            Err(failure) => self.note_failure(program, &failure),
        }
    }

    /// Builds with a `prelude` that may make the build fail, but changes nothing if it does not.
    pub fn build_as(&mut self, program: &ProgramSource, prelude: &str) -> Result<Arc<Built>> {
        let text = program.macros.program(&program.source, prelude, "");
        let built = self.process()?.build(text, &program.source.driver_options())?;
        Ok(self.keep(program.key(), built))
    }

    fn keep(&mut self, program: ProgramKey, built: Built) -> Arc<Built> {
        let built = Arc::new(built);
        self.builds += 1;
        self.build_ns += built.build_ns;
        self.programs.insert(program, Loaded { built: built.clone(), warm: HashSet::new() });
        built
    }

    pub fn holds(&self, program: ProgramKey) -> bool {
        self.is_open() && (self.programs.contains_key(&program) || self.built_ahead().contains(&program))
    }

    pub fn is_warm(&self, program: ProgramKey, sizes: &[LaunchSize]) -> bool {
        let locals: Vec<_> = sizes.iter().map(|size| size.local.clone()).collect();
        self.is_open() && self.programs.get(&program).is_some_and(|loaded| loaded.warm.contains(&locals))
    }

    pub fn programs_held(&self) -> usize {
        self.programs.len()
    }

    pub fn release_all_but(&mut self, keep: &HashSet<ProgramKey>) -> Result<()> {
        let released: Vec<_> = self.programs.extract_if(|key, _| !keep.contains(key)).collect();
        self.finish_builds();
        if let Some(process) = &mut self.process
            && process.is_alive()
        {
            for (_, loaded) in released {
                process.release(loaded.built.program)?;
            }
        }
        Ok(())
    }

    pub fn prepare(&mut self, setups: &[MemorySetup]) -> Result<()> {
        if !self.is_ready(setups) {
            self.prepared.clear();
            self.process()?.prepare(setups)?;
            self.prepared = setups.to_vec();
        }
        Ok(())
    }

    /// One launch from the starting contents.
    pub fn run(&mut self, candidate: &Candidate, setups: &[MemorySetup]) -> Result<Ran> {
        let built = self.build(&candidate.program)?;
        self.prepare(setups)?;
        let ran = self.launch(candidate, |process| process.run(built.program, &candidate.launches))?;
        // On a CPU, a kernel that wrote outside its buffers may have hit the worker itself.
        if self.device.info.is_cpu() && ran.memories.iter().any(|memory| memory.overran()) {
            self.close();
        } else if let Some(loaded) = self.programs.get_mut(&candidate.program.key()) {
            loaded.warm.insert(locals(candidate));
        }
        Ok(ran)
    }

    pub fn time(
        &mut self,
        candidate: &Candidate,
        setups: &[MemorySetup],
        count: usize,
        mode: TimeMode,
    ) -> Result<Vec<Sample>> {
        let loaded = self.programs.get(&candidate.program.key());
        if self.is_open() && loaded.is_some_and(|loaded| loaded.warm.contains(&locals(candidate))) {
            self.prepare(setups)?;
        } else {
            self.run(candidate, setups)?;
            if !self.is_open() {
                return Err(Failure::Crashed("the kernel wrote outside its buffers".into()));
            }
        }
        let built = self.build(&candidate.program)?;
        self.launch(candidate, |process| process.time(built.program, &candidate.launches, count, mode))
    }

    fn launch<T>(&mut self, candidate: &Candidate, call: impl FnOnce(&mut Worker) -> Result<T>) -> Result<T> {
        if self.device.info.watchdog_ms.is_none() {
            return call(self.process()?);
        }
        let (resets, process) = (self.device.resets.clone(), self.process()?);
        let key = (candidate.program.key(), format!("{:?}", candidate.launches));
        resets.guard(BuildHasherDefault::<DefaultHasher>::default().hash_one(key), || call(process))
    }
}

fn locals(candidate: &Candidate) -> Vec<Option<Vec<u64>>> {
    candidate.launches.iter().map(|launch| launch.local.clone()).collect()
}
