//! A worker process with what it has built and loaded. When the worker dies, the next call starts another.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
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
        let process = match self.process.take() {
            Some(process) if process.is_alive() => process,
            dead => {
                drop(dead);
                self.programs.clear();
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
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub fn set_limits(&mut self, limits: Limits) {
        self.process.iter_mut().for_each(|worker| worker.limits = limits.clone());
        self.limits = limits;
    }

    pub fn build(&mut self, program: &ProgramSource) -> Result<Arc<Built>> {
        if let Some(failure) = self.unbuildable.get(&program.key()) {
            return Err(failure.clone());
        }
        self.process()?;
        if let Some(loaded) = self.programs.get(&program.key()) {
            return Ok(loaded.built.clone());
        }
        self.build_as(program, program.prelude).inspect_err(|failure| {
            if !failure.is_stop() && !matches!(failure, Failure::Killed(_)) {
                self.unbuildable.insert(program.key(), failure.clone());
            }
        })
    }

    /// Builds with a `prelude` that may make the build fail, but changes nothing if it does not.
    pub fn build_as(&mut self, program: &ProgramSource, prelude: &str) -> Result<Arc<Built>> {
        let text = program.macros.program(&program.source, prelude, "");
        let built = Arc::new(self.process()?.build(text, &program.source.driver_options())?);
        self.builds += 1;
        self.build_ns += built.build_ns;
        self.programs.insert(program.key(), Loaded { built: built.clone(), warm: HashSet::new() });
        Ok(built)
    }

    pub fn holds(&self, program: ProgramKey) -> bool {
        self.is_open() && self.programs.contains_key(&program)
    }

    pub fn is_warm(&self, program: ProgramKey, sizes: &[LaunchSize]) -> bool {
        let locals: Vec<_> = sizes.iter().map(|size| size.local.clone()).collect();
        self.holds(program) && self.programs[&program].warm.contains(&locals)
    }

    pub fn programs_held(&self) -> usize {
        self.programs.len()
    }

    pub fn release_all_but(&mut self, keep: &HashSet<ProgramKey>) -> Result<()> {
        let released: Vec<_> = self.programs.extract_if(|key, _| !keep.contains(key)).collect();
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
        let ran = self.process()?.run(built.program, &candidate.launches)?;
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
        self.process()?.time(built.program, &candidate.launches, count, mode)
    }
}

fn locals(candidate: &Candidate) -> Vec<Option<Vec<u64>>> {
    candidate.launches.iter().map(|launch| launch.local.clone()).collect()
}
