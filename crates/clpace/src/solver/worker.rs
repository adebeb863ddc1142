//! A worker that holds a solver's program and memories.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Instant;

use clpace_base::error::{InputError, Place};
use clpace_device::protocol::{self, Chunk, Failure, MemorySetup, ProgramId, Slice, Start};
use clpace_device::{Blob, Limits};
use clpace_job::check::Pattern;
use clpace_results::device::DeviceInfo;
use clpace_results::units;
use clpace_results::{Note, Role, Shape};
use clpace_source::kernel::{Argument, KernelInfo, Launch, ParameterKind};

use super::{SolveOptions, shape, source};
use crate::device_job::WorkerPool;
use crate::devices::Chosen;
use crate::error::out_of_memory;
use crate::prepared::inspect;
use crate::worker::ProgramSource;
use crate::{CheckError, Error, Event, Options, Result};

/// What a solver needs of a device.
pub struct Plan {
    /// Where errors point.
    pub place: Place,
    pub source: String,
    pub build_options: String,
    /// The kernel that takes the time. It runs `items` things, on `LANES` work-items each, and `GROUP`
    /// of them share a work-group.
    pub kernel: &'static str,
    pub items: u64,
    /// The choices, with the default first.
    pub lanes: Vec<u64>,
    pub groups: Vec<u64>,
    pub memories: Vec<Memory>,
}

/// A kernel's parameter of this name takes it.
pub struct Memory {
    pub(super) name: &'static str,
    pub(super) len: usize,
    bytes: usize,
    /// The host's copy, whose pages exist only once they are used.
    host: Blob,
    filled: bool,
}

impl Memory {
    pub fn zeros(name: &'static str, len: usize, element_bytes: usize) -> Result<Self> {
        let (len, bytes) = (len.max(1), len.max(1).saturating_mul(element_bytes));
        Ok(Self { name, len, bytes, host: Blob::new(bytes).map_err(out_of_memory)?, filled: false })
    }

    pub fn of<T: bytemuck::Pod>(name: &'static str, elements: &[T]) -> Result<Self> {
        let mut memory = Self::zeros(name, elements.len(), size_of::<T>())?;
        memory.host[..size_of_val(elements)].copy_from_slice(bytemuck::cast_slice(elements));
        Ok(Self { filled: true, ..memory })
    }

    fn setup(&self) -> MemorySetup {
        let zeros = MemorySetup::plain(self.bytes, Pattern(0), Role::Output);
        if self.filled { MemorySetup { start: Start::Data(self.host.path()), ..zeros } } else { zeros }
    }
}

/// Bytes of a memory, by its name.
pub type Part = (&'static str, Range<usize>);

pub struct SolverWorker {
    pub(super) plan: Plan,
    pub(super) pool: WorkerPool,
    pub(super) kernels: Vec<KernelInfo>,
    program: Option<ProgramId>,
    spare: Option<ProgramId>,
    /// The most work-items in a group of each kernel, which can be fewer than the device's.
    group_limits: HashMap<String, u64>,
    /// What ended the worker, and with it the search's state.
    lost: Option<Failure>,
    pub shape: Shape,
    /// When the device had started.
    pub opened: Instant,
    pub notes: Vec<Note>,
}

impl SolverWorker {
    pub fn open(
        (device, notes): Chosen,
        plan: Plan,
        options: &Options,
        solve: &SolveOptions,
    ) -> Result<Self> {
        check_fit(&plan, &device.info)?;
        let pool = WorkerPool::single(&device, ".".as_ref(), options);
        pool.start()?;
        let kernels = source::signatures(&plan.source);
        let (source, shape) = (plan.source.clone(), Shape::default());
        let mut solver = Self {
            plan,
            pool,
            kernels,
            program: None,
            spare: None,
            group_limits: HashMap::new(),
            lost: None,
            shape,
            opened: Instant::now(),
            notes,
        };
        options.report(Event::Stage("building"));
        solver.adopt(source, options, solve).map(|()| solver)
    }

    pub fn source(&self) -> &str {
        &self.plan.source
    }

    /// Changes to another program with the same kernels, in its stored shape if it has one.
    pub fn adopt(&mut self, source: String, options: &Options, solve: &SolveOptions) -> Result<()> {
        self.plan.source = source;
        self.shape =
            shape::stored_or_default(&shape::draft(&self.plan, solve)?.validate()?, self.device(), options)?;
        self.load()?;
        // Where the driver finds the shape too large for the kernel, the widest one that fits stands in.
        let most = self.group_limit(self.plan.kernel);
        if self.shape.lanes * self.shape.group > most {
            let fitting =
                |choices: &[u64], most| choices.iter().copied().filter(|&it| it <= most).max().unwrap_or(1);
            self.shape.lanes = fitting(&self.plan.lanes, most.min(self.shape.lanes));
            self.shape.group = fitting(&self.plan.groups, most / self.shape.lanes);
            self.load()?;
        }
        Ok(())
    }

    pub fn group_limit(&self, kernel: &str) -> u64 {
        self.group_limits.get(&format!("clpace_{kernel}")).copied().unwrap_or(self.device().max_group_size)
    }

    /// Where that is asked for or worth it. `trial` readies the memories for a launch that the tuner may
    /// time, and gives its scalars.
    pub fn tune(
        &mut self,
        options: &Options,
        solve: &SolveOptions,
        trial: impl FnOnce(&mut Self) -> protocol::Result<Vec<(&'static str, u32)>>,
    ) -> Result<()> {
        if !shape::is_worth_tuning(self, options, solve) {
            return Ok(());
        }
        let scalars = trial(self).map_err(|failure| self.explain(failure))?;
        shape::tune(self, &scalars, options, solve)?;
        self.load()
    }

    /// Builds a second program with the same kernels, in the present shape.
    pub fn keep_spare(&mut self, source: &str) -> Result<()> {
        self.spare = Some(self.build(source)?);
        Ok(())
    }

    /// Makes the spare the program, and the program the spare.
    pub fn swap(&mut self) {
        std::mem::swap(&mut self.program, &mut self.spare);
    }

    fn build(&mut self, source: &str) -> Result<ProgramId> {
        let job = shape::draft(&self.plan, &SolveOptions::default())?.with_source(source).validate()?;
        let program =
            ProgramSource::new(&job.source, job.macros(&[self.shape.lanes.into(), self.shape.group.into()])?);
        let mut workers = self.pool.take();
        let worker = workers.lead();
        worker.signature.clone_from(&self.kernels);
        let built = inspect::build(worker, &program).map_err(|error| match error {
            Error::Input(error) => InputError { place: self.plan.place.clone(), ..error }.into(),
            error => error,
        })?;
        self.group_limits =
            built.kernels.iter().filter_map(|it| Some((it.name.clone(), it.max_group_size?))).collect();
        Ok(built.program)
    }

    /// Builds for the present shape, and gives every memory its starting contents.
    fn load(&mut self) -> Result<()> {
        self.program = Some(self.build(&self.plan.source.clone())?);
        self.lost = None;
        let mut workers = self.pool.take();
        let worker = workers.lead();
        let setups: Vec<MemorySetup> = self.plan.memories.iter().map(Memory::setup).collect();
        worker.prepare(&[]).and_then(|()| worker.prepare(&setups)).map_err(|failure| self.explain(failure))
    }

    pub fn device(&self) -> &DeviceInfo {
        &self.pool.device.info
    }

    /// A launch of the plan's kernel.
    pub fn main_launch(&self, scalars: &[(&str, u32)]) -> Launch {
        let Shape { lanes, group, .. } = self.shape;
        self.launch(self.plan.kernel, self.plan.items * lanes, lanes * group, scalars)
    }

    pub fn launch(&self, kernel: &str, global: u64, local: u64, scalars: &[(&str, u32)]) -> Launch {
        let kernel = format!("clpace_{kernel}");
        let parameters = self.kernels.iter().filter(|it| it.name == kernel).flat_map(|it| &it.parameters);
        let args = parameters.filter_map(|parameter| {
            let argument = match parameter.kind {
                ParameterKind::Value => {
                    Argument::Bytes(scalars.iter().find(|it| it.0 == parameter.name)?.1.to_le_bytes().into())
                }
                _ => Argument::Memory(self.index(&parameter.name)),
            };
            Some((parameter.name.clone(), argument))
        });
        let (global, args) = (vec![global.next_multiple_of(local)], args.collect());
        Launch { kernel, global, local: Some(vec![local]), args, ..Launch::default() }
    }

    /// One round trip to the worker: uploads, then launches, then downloads.
    pub fn trip(
        &mut self,
        uploads: &[Part],
        launches: Vec<Launch>,
        downloads: &[Part],
    ) -> protocol::Result<()> {
        let slice = |(name, bytes): &Part| {
            let memory = self.index(name);
            Slice { memory, bytes: bytes.clone(), host: self.plan.memories[memory].host.path() }
        };
        let [uploads, downloads] = [uploads, downloads].map(|parts| parts.iter().map(slice).collect());
        // A new worker would have lost the state.
        if let Some(failure) = &self.lost {
            return Err(failure.clone());
        }
        let program = self.program.expect("`open` has built the program");
        let outcome =
            self.pool.take().lead().process()?.work_on(program, Chunk { launches, uploads, downloads });
        if let Err(failure) = &outcome
            && failure.is_fatal()
        {
            self.lost = Some(failure.clone());
        }
        outcome
    }

    /// Launches, and then reads a part of a memory.
    pub fn read(&mut self, launches: Vec<Launch>, part: Part) -> protocol::Result<&[u8]> {
        self.trip(&[], launches, std::slice::from_ref(&part))?;
        Ok(&self.host(part.0)[part.1])
    }

    pub(super) fn read_whole(&mut self, name: &str) -> protocol::Result<&[u8]> {
        let memory = &self.plan.memories[self.index(name)];
        self.read(Vec::new(), (memory.name, 0..memory.bytes))
    }

    pub fn host(&mut self, name: &str) -> &mut [u8] {
        let index = self.index(name);
        &mut self.plan.memories[index].host
    }

    pub(super) fn index(&self, name: &str) -> usize {
        self.plan
            .memories
            .iter()
            .position(|it| it.name == name)
            .expect("a solver's kernels name only its own memories")
    }

    pub(super) fn give_up_at(&mut self, deadline: Option<Instant>, options: &Options) {
        self.pool.take().set_limits(&Limits { cancel: options.cancel.until(deadline), ..options.limits() });
    }

    pub fn explain(&self, failure: Failure) -> Error {
        match failure {
            Failure::Cancelled | Failure::OutOfTime | Failure::Timeout(_) => failure.into(),
            failure => CheckError::SolverFailed { problem: self.plan.place.clone().into(), failure }.into(),
        }
    }
}

fn check_fit(plan: &Plan, device: &DeviceInfo) -> Result<()> {
    let sizes =
        || plan.memories.iter().map(|memory| (memory.bytes + 2 * MemorySetup::LEAST_GUARD_BYTES) as u64);
    let too_much = |needed, has| {
        let (needed, has) = (units::bytes(needed), units::bytes(has));
        let error =
            plan.place.error(format!("the search needs {needed}, where {} allows {has}", device.name));
        Err(error.fix("use a smaller population, or less data").into())
    };
    match (sizes().max().unwrap_or(0), sizes().sum()) {
        (largest, _) if largest > device.max_buffer_bytes => too_much(largest, device.max_buffer_bytes),
        (_, all) if all > device.global_memory_bytes => too_much(all, device.global_memory_bytes),
        _ if !plan.lanes.iter().any(|&lanes| lanes <= device.max_group_size) => {
            Err(Error::NoDevice(format!("{} has too small work-groups", device.name)))
        }
        _ => Ok(()),
    }
}
