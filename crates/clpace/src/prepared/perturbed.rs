//! Running the reference on slightly changed inputs, to learn what rounding can do to each number of its
//! output. Most jobs never need this, so it waits for the first comparison that does.

use std::sync::{Arc, OnceLock};

use clpace_device::Blob;
use clpace_device::protocol::{self, Failure, Start};
use clpace_job::Macros;
use clpace_job::check::{Method, Perturbation, Sensitivity};
use clpace_job::problem::{Memory, Problem};
use clpace_source::kernel::Launch;
use parking_lot::Mutex;

use super::buffers::Buffers;
use crate::worker::{Candidate, ManagedWorker, ProgramSource};

/// The reference's launch, with a worker of its own: the one that asks holds an output that is being judged,
/// and may belong to another back end.
pub struct PerturbedRuns {
    problem: Problem,
    macros: Macros,
    launches: Vec<Launch>,
    seed: u64,
    worker: Mutex<ManagedWorker>,
    /// One for each memory.
    measured: OnceLock<protocol::Result<Vec<Sensitivity>>>,
    unmeasured: Sensitivity,
}

impl PerturbedRuns {
    /// Starts nothing.
    pub fn new(problem: &Problem, reference: &Candidate, seed: u64, worker: &ManagedWorker) -> Arc<Self> {
        Arc::new(Self {
            problem: problem.clone(),
            macros: reference.program.macros.clone(),
            launches: reference.launches.clone(),
            seed,
            worker: Mutex::new(worker.beside(worker.device())),
            measured: OnceLock::new(),
            unmeasured: Sensitivity::default(),
        })
    }

    /// Empty where the reference fails on the changed inputs, which leaves the check stricter.
    pub fn sensitivity(&self, memory: usize) -> &Sensitivity {
        let measure = || {
            let mut worker = self.worker.lock();
            let measured = self.measure(&mut worker);
            worker.close();
            measured
        };
        self.measured.get_or_init(measure).as_ref().map_or(&self.unmeasured, |all| &all[memory])
    }

    /// A verdict must not be kept if it is stricter only because these runs were ended from outside.
    pub fn check_not_interrupted(&self) -> protocol::Result<()> {
        match self.measured.get() {
            Some(Err(
                failure @ (Failure::Cancelled
                | Failure::OutOfTime
                | Failure::Killed(_)
                | Failure::TooManyResets),
            )) => Err(failure.clone()),
            _ => Ok(()),
        }
    }

    fn measure(&self, worker: &mut ManagedWorker) -> protocol::Result<Vec<Sensitivity>> {
        let memories = &self.problem.memories;
        let has_floats = |memory: &Memory| memory.layout.fields.iter().any(|it| it.scalar.is_float());
        if !memories.iter().any(|it| has_floats(it) && it.fill.is_some()) {
            return Ok(vec![Sensitivity::default(); memories.len()]);
        }
        let Buffers { mut setups, data } = Buffers::generate(&self.problem, self.seed)
            .map_err(|error| Failure::Refused(error.to_string()))?;
        let program = ProgramSource::new(self.problem.reference_source(), self.macros.clone());
        let reference = Candidate { program, launches: self.launches.clone() };

        let ran = worker.run(&reference, &setups)?;
        let mut outputs = Vec::new();
        for (index, memory) in memories.iter().enumerate() {
            if ran.memories[index].changed && has_floats(memory) && memory.rule.method != Some(Method::Skip) {
                let mut base = Blob::new(setups[index].bytes)?;
                worker.process()?.download(index, &mut base)?;
                outputs.push((index, base, Blob::new(setups[index].bytes)?));
            }
        }
        let filled = data.iter().enumerate().filter_map(|(index, data)| Some((index, data.as_ref()?)));
        let unobserved =
            Sensitivity::new(filled.clone().map(|(index, data)| (&memories[index].layout, &data[..])));
        let mut all = vec![unobserved; memories.len()];
        let inputs: Vec<_> = filled.filter(|(index, _)| has_floats(&memories[*index])).collect();
        for perturbation in Perturbation::ALL {
            // A worker knows data by its blob, so changed data needs a new one.
            let mut held = Vec::new();
            for (nth, &(index, data)) in inputs.iter().enumerate() {
                let mut changed = Blob::new(data.len())?;
                changed.copy_from_slice(data);
                perturbation.apply(nth, &memories[index].layout, &mut changed);
                setups[index].start = Start::Data(changed.path());
                held.push(changed);
            }
            worker.run(&reference, &setups)?;
            for (index, base, moved) in &mut outputs {
                worker.process()?.download(*index, moved)?;
                all[*index].observe(perturbation, &memories[*index].layout, base, moved);
            }
        }
        Ok(all)
    }
}
